// What an agent's calls do to a run.

import { runChange } from "../change.ts";
import { TgpError } from "../errors.ts";
import type { Mark } from "../events.ts";
import { unlisted } from "../rules/fan-out.ts";
import { waitsForMerge } from "../rules/merge-points.ts";
import { staleGates } from "../rules/staleness.ts";
import { definitionOf } from "../rules/task-gates.ts";
import { lastMark, type RunState } from "../state.ts";
import { advance } from "./advance.ts";
import { Decision } from "./decision.ts";
import {
  claimWork,
  hasWork,
  heldTask,
  isAtHome,
  isHeldBy,
  renew,
  takeOver,
  type Worker,
  whyNoDrop,
  workableTask,
} from "./leases.ts";
import { decideInvalidReport, decideReport, type EvaluatedReport } from "./reports.ts";

export type AgentCommand = { worker: Worker } & (
  | { type: "next"; untracked: () => string[] }
  | { type: "recheck"; untracked: () => string[] }
  | { type: "report"; evaluated: EvaluatedReport }
  | { type: "invalid_report"; task: string; error: string }
  | { type: "fail"; task: string; error: string }
  | { type: "skip"; task: string; reason: string }
  | { type: "heartbeat"; task: string }
  | { type: "drop"; reason: string }
);

export function decideForAgent(decision: Decision, command: AgentCommand): void {
  const { worker } = command;
  switch (command.type) {
    case "next":
      if (hasWork(decision.state)) takeOver(decision, command.untracked);
      // A ruling from another clone could not see the files that the list is made of.
      if (hasWork(decision.state) && unlisted(decision.state)) advance(decision, decision.inputs.capture);
      claimWork(decision, worker);
      break;
    case "recheck":
      reopen(decision, command.untracked);
      claimWork(decision, worker);
      break;
    case "report":
      decideReport(decision, worker, command.evaluated);
      break;
    case "invalid_report":
      decideInvalidReport(decision, worker, command.task, command.error);
      break;
    case "fail":
      heldTask(decision, command.task, worker);
      decision.emit({ type: "task_failed", task: command.task, error: command.error });
      break;
    case "skip":
      skip(decision, command.task, command.reason, worker);
      break;
    case "drop":
      drop(decision, command.reason, worker);
      break;
    case "heartbeat":
      renew(decision, heldTask(decision, command.task, worker));
      break;
  }
}

function skip(decision: Decision, id: string, reason: string, worker: Worker): void {
  if (!definitionOf(decision.state, workableTask(decision, id, worker)).skippable) {
    throw new TgpError(
      "NOT_SKIPPABLE",
      `Task ${id} may not be skipped.`,
      `Do it, or if you cannot, say why: tgp fail ${id}`,
    );
  }
  if (!isAtHome(decision.state, decision.inputs.worktree)) heldTask(decision, id, worker);
  decision.emit({ type: "task_skipped", task: id, how: "agent", reason });
  advance(decision, decision.inputs.capture);
  claimWork(decision, worker);
}

function drop(decision: Decision, reason: string, worker: Worker): void {
  decision.assertOpen();
  const { state, inputs } = decision;
  const isOthers = state.tasks.some((task) => task.status === "in_progress" && !isHeldBy(task, worker));
  const why =
    whyNoDrop(state) ??
    (isOthers ? "another worker holds one of its tasks" : undefined) ??
    (isAtHome(state, inputs.worktree) ? undefined : "it belongs to another worktree");
  if (why) {
    throw new TgpError(
      "HUMAN_ONLY",
      `Only a person may end this run, because ${why}.`,
      `Ask the user to run: tgp abort ${state.id}`,
    );
  }
  decision.emit({ type: "aborted", reason, dropped: true });
}

function reopen(decision: Decision, untracked: () => string[]): void {
  if (decision.state.status !== "done" && !waitsForMerge(decision.state)) {
    decision.assertOpen();
    throw new TgpError("BAD_RUN_STATE", "Only a finished run can be rechecked.", "Go on with it: tgp next");
  }
  // The capture is taken as if the run were here already; if nothing has changed, the take-over is dropped.
  const here = new Decision(decision.state, decision.inputs);
  takeOver(here, untracked);
  const mark = decision.inputs.capture(here.state);
  const gates = staleGates(here.state, mark, decision.inputs.match);
  const { tree, base } = lastMark(decision.state);
  // The same tree on another base is another change, as after a merge that dropped the trunk's edit.
  if (gates.length === 0 && (!mark || (mark.tree === tree && mark.base === base))) return;
  if (mark && holdsNoneOfTheChange(decision.state, mark)) {
    throw new TgpError(
      "WRONG_WORKTREE",
      `These files hold nothing of run ${decision.state.id}'s change: this is another branch, or it has been merged.`,
      "Switch to the run's branch to recheck it. For new work, start a new run.",
    );
  }
  takeOver(decision, () => here.state.set_aside);
  decision.emit({ type: "recheck_opened", gates });
}

/** A recheck of such files would pass other work off as this run's, without its earlier tasks. */
function holdsNoneOfTheChange({ marks }: RunState, mark: Mark): boolean {
  const before = new Set(runChange(marks).map(({ path }) => path));
  for (const { path, was } of mark.carried) if (was !== undefined && before.has(was)) before.add(path);
  return before.size > 0 && !runChange([...marks, mark]).some(({ path }) => before.has(path));
}
