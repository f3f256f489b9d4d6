// A task as it is given to an agent that knows nothing of tgp, and cannot ask it.

import { restored } from "../../evaluation/redact.ts";
import { fromWorkdir, runChange } from "../../run/change.ts";
import type { Report } from "../../run/events.ts";
import { tasksToShow } from "../../run/rules/fan-out.ts";
import { definitionOf, gatesOf, ownerOf } from "../../run/rules/task-gates.ts";
import { findTask, passed, RECHECK, type RunState } from "../../run/state.ts";
import type { Envelope, TaskView } from "../../run/views/envelope.ts";
import { type ReportNeeds, reportNeeds } from "../../run/views/instructions.ts";
import type { Gate, Task } from "../../run/workflow.ts";
import type { Context } from "../call/context.ts";
import { envelope } from "../call/open-run.ts";

export interface Assignment extends Pick<Envelope, "run_id" | "title" | "workdir" | "concerns"> {
  issue: RunState["issue"];
  task: TaskView;
  turn: string;
  needs: ReportNeeds;
  /** The agent that the workflow chose for it. */
  agent: string | undefined;
  readOnly: boolean;
  /** It asks for a verdict, but failed gates must be mended first, and not by whoever gives the verdict. */
  needsAuthor: boolean;
  allow: Task["allow"];
  /** The project's commands. */
  commands: RunState["config"]["commands"];
  earlier: { id: string; report?: Report; skipped?: string; note?: string }[];
  /** Its own last report, where that was not the end of it. */
  lastReport: Report | undefined;
  /** What the run has changed so far, and the commit from which it began. */
  changed: string[];
  since: string | null;
}

/** The first task that the caller holds. */
export function assignmentOf(context: Context, state: RunState): Assignment | undefined {
  const { run_id, title, workdir, concerns, tasks } = envelope(context, { state });
  const view = tasks.find(({ report_with }) => report_with);
  const task = view && findTask(state, view.task_id);
  if (!view || !task) return undefined;
  const gates = gatesOf(state, task);
  const definition = { ...definitionOf(state, task), gates: gates.map(({ gate }) => gate) };
  const needs = reportNeeds(definition);
  const verdict = gates.find(({ gate }) => gate.type === "verdict_consistent");
  const reviewsAgain = task.id === RECHECK && verdict !== undefined;
  const failed = (task.evaluated?.results ?? []).map((result) => passed(result) === false);
  // Where such a gate has failed, there are edits to undo.
  const mustChangeNothing = gates.some(({ gate }, index) => forbidsEdits(gate) && !failed[index]);
  return {
    ...{ run_id, title, workdir, concerns, needs },
    issue: state.issue,
    task: view,
    turn: task.turn,
    agent: reviewsAgain ? definitionOf(state, ownerOf(state, verdict.ref)).agent : definition.agent,
    readOnly: reviewsAgain || mustChangeNothing,
    needsAuthor:
      reviewsAgain &&
      (task.evaluated ? gates.some((gate, index) => gate !== verdict && failed[index]) : Boolean(task.feedback)),
    allow: definition.allow,
    commands: state.config.commands,
    earlier: tasksToShow(state.settled).map(({ id, report, skipped, approval }) =>
      skipped
        ? { id, skipped: skipped.reason }
        : { id, report: report && restored(context, report), note: approval?.note },
    ),
    lastReport: task.report,
    changed: runChange(state.marks).map(({ path }) => fromWorkdir(state.scope, path)),
    since: state.marks[0]?.head ?? null,
  };
}

function forbidsEdits({ type, config }: Gate): boolean {
  if (type === "diff_size") return String(config.max_files) === "0";
  return type === "diff_within" && Array.isArray(config.allow) && config.allow.length === 0;
}
