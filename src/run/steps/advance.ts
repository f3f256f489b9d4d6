// What follows by itself once a task has been settled or turned down.

import { runChange } from "../change.ts";
import type { Mark } from "../events.ts";
import { lacksChange } from "../rules/change-review.ts";
import { whenHolds, whyNot } from "../rules/conditions.ts";
import { assertListFits, hasNextItem, itemsOf, unlisted } from "../rules/fan-out.ts";
import { closesPart, pointAtStake } from "../rules/merge-points.ts";
import { unmetAtEnd, unmetOnRecord } from "../rules/staleness.ts";
import { definitionOf } from "../rules/task-gates.ts";
import { isSettled, lastMark, RECHECK, type RunState, type TaskState } from "../state.ts";
import type { Decision } from "./decision.ts";
import { reworksOf } from "./evolve.ts";

/**
 * Opens items and stages until one has work. At a merge point or the end, it vouches for the change or opens the recheck.
 * `capture` gives the worktree as it is now, where no report has just recorded it.
 */
export function advance(decision: Decision, capture: (state: RunState) => Mark | undefined): void {
  for (;;) {
    listItems(decision);
    const { state } = decision;
    if (state.status !== "open" || !state.tasks.every(isSettled)) return;
    if (hasNextItem(state)) decision.emit({ type: "item_opened", number: (state.tasks[0]?.item?.number ?? 0) + 1 });
    else if (closesPart(state)) finish(decision, capture);
    else {
      decision.emit({ type: "stage_opened", stage: state.stage + 1 });
      skipUnwanted(decision);
    }
  }
}

function listItems(decision: Decision): void {
  const { state, inputs } = decision;
  const source = state.status === "open" ? unlisted(state) : undefined;
  const items = source && itemsOf(state, source, inputs.match, () => inputs.files(state));
  if (!items) return;
  assertListFits(items, state.tasks[0]?.id ?? "");
  decision.emit({ type: "items_listed", items });
}

function finish(decision: Decision, capture: (state: RunState) => Mark | undefined): void {
  const { state, inputs } = decision;
  if (!wasOverridden(state)) {
    // A fresh capture is not stored, so the record must allow the end as well as the files.
    const gates = unmetAtEnd(state, capture(state), inputs.match) ?? unmetOnRecord(state, inputs.match);
    if (gates) {
      decision.emit({ type: "recheck_opened", gates });
      return;
    }
  }
  if (pointAtStake(state) === undefined && lacksChange(state)) {
    decision.emit({ type: "aborted", reason: "It changed nothing.", empty: true });
    return;
  }
  const { tree, base } = lastMark(state);
  decision.emit({
    type: pointAtStake(state) === undefined ? "run_completed" : "merge_point",
    tree,
    base,
    change: runChange(state.marks),
  });
}

/** An override of the recheck that names no gates, as in format 1, ends the run whatever is stale. */
export function wasOverridden(state: RunState): boolean {
  return state.tasks.some((task) => task.id === RECHECK && task.skipped !== undefined && !task.skipped.gates);
}

export function skipUnwanted(decision: Decision): void {
  for (const task of decision.state.tasks) {
    const { when } = definitionOf(decision.state, task);
    if (when && !whenHolds(decision.state, when, decision.inputs.match)) {
      decision.emit({ type: "task_skipped", task: task.id, how: "when", reason: whyNot(when) });
    }
  }
}

/** Sends the work back to the task's rework target. False where the task has none. */
export function sendBack(decision: Decision, task: TaskState, feedback: string, retried?: true): boolean {
  const { rework } = definitionOf(decision.state, task);
  if (!rework) return false;
  if (reworksOf(decision.state, task.id) >= rework.max) {
    decision.emit({
      type: "task_failed",
      task: task.id,
      error: `Turned down after ${rework.max} reworks: ${feedback}`,
    });
    return true;
  }
  decision.emit({ type: "rework", task: task.id, target: rework.task, feedback, retried });
  skipUnwanted(decision);
  return true;
}

export function failIfOutOfAttempts(decision: Decision, taskId: string, why: string): void {
  const task = decision.task(taskId);
  if (task.attempts < definitionOf(decision.state, task).max_attempts) return;
  decision.emit({ type: "task_failed", task: taskId, error: `${why}, with no attempt left (${task.attempts} made).` });
}
