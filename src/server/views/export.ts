// A run as one HTML file. It is made to be passed on, so it holds nothing that the run's ref does not.

import type { Context } from "../../app/call/context.ts";
import { type Evidence, evidenceOf } from "../../app/people/evidence.ts";
import { portableFill } from "../../evaluation/placeholder-values.ts";
import { readObjects } from "../../git/objects.ts";
import { placesIn } from "../../run/maps.ts";
import { type RunState, unlockedTasks } from "../../run/state.ts";
import type { Wording } from "../../run/views/human-task.ts";
import { humanView } from "../../run/views/human-view.ts";
import { progressOf } from "../../run/views/summary.ts";
import type { TimelineEntry } from "../../run/views/timeline.ts";
import type { StoredRun } from "../../store/runs.ts";
import { matchGlobs } from "../../system/globs.ts";
import { historyOf, readSteps } from "../live/histories.ts";
import { type Diff, pathsOnly } from "./diff.ts";
import { plainLog } from "./logs.ts";
import { renderPage } from "./page.ts";
import { type PageStage, type PageTask, type PageView, pageView } from "./page-view.ts";

export interface Exported {
  /** The run at each commit, oldest first. Few stages and tasks differ between two, so each is stored once. */
  frames: (Omit<PageView, "stages" | "events"> & { stages: number[] })[];
  stages: (Omit<PageStage, "tasks"> & { tasks: number[] })[];
  tasks: PageTask[];
  events: TimelineEntry[];
  /** By task id, and under "" the whole run's. */
  diffs: Record<string, Diff>;
  /** For each task that waits for a person. */
  evidence: Record<string, Evidence>;
  logs: Record<string, string>;
}

// The frames of a run cost its commits times its tasks. Past this, only the last is kept.
const MOST_CELLS = 250_000;

export function isExportOf(html: string, runId: string): boolean {
  return html.includes(`id="exported">{"frames":[{"run_id":"${runId}"`);
}

export function exportRun(context: Context, { state, tip }: StoredRun): string {
  const steps = readSteps(context.repo, state.id, tip);
  const stages: Exported["stages"] = [];
  const tasks: PageTask[] = [];
  const [placeOfStage, placeOfTask] = [placesIn(stages), placesIn(tasks)];
  const placeOf = (stage: PageStage): number => placeOfStage({ ...stage, tasks: stage.tasks.map(placeOfTask) });
  const wordingAt = (at: RunState): Wording => ({ fill: portableFill(at), outputOf: () => undefined });
  const ends = steps.map((_, index) => index + 1);
  const frames = (steps.length * progressOf(state).total > MOST_CELLS ? ends.slice(-1) : ends).map((end) => {
    const history = historyOf(steps.slice(0, end));
    const wording = wordingAt(history.state);
    const human = humanView(history, wording, matchGlobs);
    const whole = { ...human, activity: undefined, changed_files: human.changed_paths ?? 0 };
    const { events: _events, ...view } = pageView(whole, history, wording, { tasks: Number.POSITIVE_INFINITY });
    return { ...view, stages: view.stages.map(placeOf) };
  });
  const awaiting = state.tasks.filter(({ status }) => status === "awaiting_approval");

  const logNames = [...new Set(tasks.flatMap(({ gates }) => gates.flatMap(({ log }) => log ?? [])))];
  const shared = readObjects(
    context.repo,
    logNames.map((name) => `${tip}:logs/${name}`),
  );
  return renderPage({
    frames,
    stages,
    tasks,
    events: steps.flatMap(({ events }) => events),
    diffs: Object.fromEntries(
      [undefined, ...unlockedTasks(state)].map((task) => [task?.id ?? "", pathsOnly(state, task)]),
    ),
    evidence: Object.fromEntries(awaiting.map((task) => [task.id, evidenceOf(state, task, wordingAt(state))])),
    logs: Object.fromEntries(
      logNames.flatMap((name, index) => (shared[index] ? [[name, plainLog(shared[index].toString())]] : [])),
    ),
  } satisfies Exported).html;
}
