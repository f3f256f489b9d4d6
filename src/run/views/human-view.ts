// What a person is shown: the whole run, locked stages included. No reply to an agent is made from this.

import { type Matcher, runChange } from "../change.ts";
import { DEFAULT_WORKER, RECHECK, type RunState } from "../state.ts";
import { agentView } from "./agent-view.ts";
import { type HumanTask, humanTasks, type Wording } from "./human-task.ts";
import { shellSyntax } from "./instructions.ts";
import { type RunSummary, summarize } from "./summary.ts";
import type { TimelineEntry } from "./timeline.ts";

export interface HumanStage {
  stage: number;
  title: string;
  locked: boolean;
  tasks: HumanTask[];
}

/** What this clone knows of an open run, beyond its ref. */
export interface Activity {
  /** The commands that are running now. */
  running: { task_id: string; gate: string; log: string; since: string }[];
  /** The agent's last sign of life, once it has had work and been silent for long. */
  idle_since?: string;
}

export interface HumanView extends RunSummary {
  /** The commit of the run that this shows. */
  commit: string;
  description: string;
  params: Record<string, string>;
  /** How many paths the run has changed; null where its workdir is outside the repository. */
  changed_paths: number | null;
  abort_reason?: string;
  /** What the agent is told now. */
  instruction: string;
  stages: HumanStage[];
  events: TimelineEntry[];
  workdir?: string;
  activity?: Activity;
}

/** A run as of one commit, with the timeline that led there. */
export interface RunHistory {
  commit: string;
  state: RunState;
  events: TimelineEntry[];
}

export function humanView({ commit, state, events }: RunHistory, wording: Wording, match: Matcher): HumanView {
  const { workflow } = state;
  const tasksOf = humanTasks(state, wording, match);
  const stages = workflow.stages.map(({ title }, index) => ({
    stage: index + 1,
    title: wording.fill(title),
    locked: index + 1 > (state.tasks[0]?.id === RECHECK ? (state.recheck_for ?? state.stage) : state.stage),
    tasks: tasksOf(index + 1),
  }));
  if (state.tasks[0]?.id === RECHECK) {
    stages.push({ stage: state.stage, title: "Recheck", locked: false, tasks: tasksOf(state.stage) });
  }
  return {
    ...summarize(state),
    commit,
    description: wording.fill(workflow.description),
    params: state.params,
    changed_paths: state.scope === null ? null : runChange(state.marks).length,
    abort_reason: state.abort_reason,
    instruction: instructionNow(state, wording),
    stages,
    events,
  };
}

function instructionNow(state: RunState, wording: Wording): string {
  const id = state.tasks.find(({ status }) => status === "in_progress")?.lease?.worker ?? DEFAULT_WORKER;
  const worker = { id, named: id !== DEFAULT_WORKER };
  return agentView(state, { ...wording, worker, syntax: shellSyntax(worker), workdir: "", canvasUrl: "" }).instruction;
}
