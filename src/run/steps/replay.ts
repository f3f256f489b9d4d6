// Rebuilds a run from stored events, refusing any history that the engine could not have written.

import { type Matcher, runChange, sameEntry } from "../change.ts";
import type { EventOf, GateRef, RunEvent } from "../events.ts";
import { approvalBy, approverName, quorumsOf } from "../rules/approvals.ts";
import { hasQuorum, namesApprovers } from "../rules/approvers.ts";
import { lacksChange } from "../rules/change-review.ts";
import { whenHolds } from "../rules/conditions.ts";
import { hasNextItem, itemsOf, unlisted } from "../rules/fan-out.ts";
import { closesPart, pointAtStake, waitsForMerge } from "../rules/merge-points.ts";
import { approvalReasons, letsTaskPass, unmetOnRecord } from "../rules/staleness.ts";
import { definitionOf, gatesOf } from "../rules/task-gates.ts";
import { corrupt, isSettled, lastMark, mayCancelRecheck, RECHECK, type RunState, type TaskState } from "../state.ts";
import { wasOverridden } from "./advance.ts";
import { evolve, reworksOf } from "./evolve.ts";
import { mayHandBack } from "./hand-back.ts";
import { whyNoDrop } from "./leases.ts";
import { disapproves } from "./reports.ts";

/** `visit` sees each event with the state before it. */
export function replay(
  start: RunState | undefined,
  events: readonly RunEvent[],
  match: Matcher,
  visit?: (before: RunState | undefined, event: RunEvent) => void,
): RunState {
  let state = start;
  let previous: RunEvent | undefined;
  for (const event of events) {
    if (event.seq !== (state?.seq ?? 0) + 1) corrupt(`event ${event.seq} is out of order`);
    if (!follows(event, previous) || !hasSoundMark(state, event) || !isLegal(state, event, previous, match)) {
      corrupt(`event ${event.seq} (${event.type}) is not a legal step`);
    }
    visit?.(state, event);
    state = evolve(state, event);
    previous = event;
  }
  return state ?? corrupt("it has no events");
}

/** What must come next, for the same task. Otherwise a bad verdict or a request for approval could be cut out. */
const SEQUELS: Partial<Record<RunEvent["type"], RunEvent["type"][]>> = {
  task_reported: ["gate_passed", "gate_failed"],
  gate_passed: ["awaiting_approval", "task_completed", "task_failed", "rework"],
  approved: ["task_completed"],
};

function follows(event: RunEvent, previous: RunEvent | undefined): boolean {
  const sequels = previous && SEQUELS[previous.type];
  return (
    !sequels || (sequels.includes(event.type) && "task" in event && "task" in previous && event.task === previous.task)
  );
}

/** Paths reach git's command line and the file system. A run that takes no snapshots has no gate that holds, so no edits. */
function hasSoundMark(state: RunState | undefined, event: RunEvent): boolean {
  if (!("mark" in event) || !event.mark) return true;
  const scope = event.type === "run_started" ? event.scope : state?.scope;
  const { diff, carried } = event.mark;
  if (scope === null) return event.type === "run_started" && diff.length + carried.length === 0;
  const paths = [...diff, ...carried].map(({ path }) => path);
  return [...paths, ...(scope ? [scope] : [])].every((path) => !/\0|(^|\/)\.{0,2}(\/|$)/.test(path));
}

function isLegal(
  state: RunState | undefined,
  event: RunEvent,
  previous: RunEvent | undefined,
  match: Matcher,
): boolean {
  if (!state || event.type === "run_started") return !state && event.type === "run_started";
  if (state.status === "aborted") return false;
  if (event.type === "pull_request_opened") return true;
  if (state.status === "done" && event.type !== "recheck_opened" && event.type !== "worktree_claimed") return false;
  const isStageOver = state.tasks.every(isSettled);
  switch (event.type) {
    case "stage_opened":
      return isStageOver && event.stage === state.stage + 1 && !hasNextItem(state) && !closesPart(state);
    case "items_listed":
      return isItsList(state, event.items, match);
    case "item_opened":
      return isStageOver && hasNextItem(state) && event.number === (state.tasks[0]?.item?.number ?? 0) + 1;
    case "recheck_opened":
      return (isStageOver && closesPart(state)) || waitsForMerge(state);
    case "recheck_cancelled":
      return mayCancelRecheck(state, event.by);
    case "merge_point":
    case "run_completed":
      if ((pointAtStake(state) === undefined) !== (event.type === "run_completed")) return false;
      return isStageOver && closesPart(state) && mayComplete(state, event, match);
    case "worktree_claimed":
      return true;
    case "paused":
    case "resumed":
      return event.by.kind === "person" && state.paused === (event.type === "resumed");
    case "aborted":
      if (event.empty) return isStageOver && closesPart(state) && lacksChange(state);
      return event.by.kind === "person" || (event.dropped === true && !whyNoDrop(state));
    case "released":
      return event.by.kind === "person";
    default: {
      const task = state.tasks.find(({ id }) => id === event.task);
      if (!task || isSettled(task)) return false;
      const after = previous && "task" in previous && previous.task === task.id ? previous.type : undefined;
      return isLegalForTask(state, task, event, after, match);
    }
  }
}

/** `after` is the type of the event just before, where that concerned the same task. */
function isLegalForTask(
  state: RunState,
  task: TaskState,
  event: Extract<RunEvent, { task: string }>,
  after: RunEvent["type"] | undefined,
  match: Matcher,
): boolean {
  const definition = definitionOf(state, task);
  switch (event.type) {
    case "task_leased":
      return task.status === "pending" && !unlisted(state);
    case "lease_renewed":
    case "lease_expired":
    case "report_invalid":
    case "task_failed":
      return task.status === "in_progress" || (event.type === "task_failed" && after === "rejected");
    case "task_reported":
      return task.status === "in_progress" && !state.paused && task.attempts < definition.max_attempts;
    case "gate_failed":
      return after === "task_reported";
    case "gate_passed":
      return (
        after === "task_reported" && passesEveryGate(state, task, event) && skipsNoNeededGate(state, task, event, match)
      );
    case "awaiting_approval":
      if (JSON.stringify(event.quorums ?? []) !== JSON.stringify(quorumsOf(state, task, match))) return false;
      return after === "gate_passed" && !disapproves(state, task);
    case "approval_given":
    case "approved":
    case "rejected":
      if (task.status !== "awaiting_approval" || event.tree !== state.marks[task.mark ?? 0]?.tree) return false;
      if (event.asked !== task.turn || event.by.kind !== "person") return false;
      if (event.type === "rejected") return true;
      return approvalBy(task, approverName(event)) === (event.type === "approved" ? "last" : "partial");
    case "task_completed":
      if (after !== "gate_passed") return after === "approved";
      return !disapproves(state, task) && approvalReasons(state, task, match).length === 0;
    case "task_skipped":
      if (event.how === "override") return event.by.kind === "person" && mayExcuse(state, task, event.gates);
      if (event.mark || event.gates) return false;
      if (event.how === "agent") return definition.skippable && task.status !== "failed";
      // A condition is read when the stage opens, so it is no way out of a task that went badly.
      if (task.status !== "pending" || task.report || task.item) return false;
      return definition.when !== undefined && !whenHolds(state, definition.when, match);
    case "handed_back":
      return mayHandBack(task);
    case "retry":
      return task.status === "failed" && event.by.kind === "person";
    case "rework":
      return (
        (after === "rejected" || after === "gate_passed" || (after === "retry" && event.retried === true)) &&
        definition.rework?.task === event.target &&
        reworksOf(state, task.id) < definition.rework.max
      );
  }
}

/** An override that names no gates excuses them all, so it has no place where certain people must approve. */
function mayExcuse(state: RunState, task: TaskState, refs: GateRef[] | undefined): boolean {
  if (!refs) return !namesApprovers(state);
  const own = gatesOf(state, task).filter(({ gate }) => !hasQuorum(gate));
  return refs.every(({ task: id, index }) => own.some(({ ref }) => ref.task === id && ref.index === index));
}

function passesEveryGate(state: RunState, task: TaskState, event: EventOf<"gate_passed">): boolean {
  if ((task.id === RECHECK) !== (event.gates !== undefined)) return false;
  if (event.mark ? event.mark.tree !== event.tree : state.scope !== null) return false;
  const gates = gatesOf({ ...state, recheck: event.gates ?? [] }, task);
  return (
    gates.length === event.results.length &&
    event.results.every((result, index) => result.type === gates[index]?.gate.type && letsTaskPass(result, task.id))
  );
}

function skipsNoNeededGate(state: RunState, task: TaskState, event: EventOf<"gate_passed">, match: Matcher): boolean {
  if (!event.results.some(({ unneeded }) => unneeded)) return true;
  const marks = event.mark ? [...state.marks, event.mark] : state.marks;
  return gatesOf({ ...state, recheck: event.gates ?? [] }, task).every(
    ({ gate: { when } }, index) => !event.results[index]?.unneeded || (when && !whenHolds(state, when, match, marks)),
  );
}

/** The record cannot show that a list of files is complete, only that each of them matches. */
function isItsList(state: RunState, items: string[], match: Matcher): boolean {
  const source = unlisted(state);
  return source !== undefined && JSON.stringify(itemsOf(state, source, match, () => items)) === JSON.stringify(items);
}

function mayComplete(state: RunState, event: EventOf<"merge_point" | "run_completed">, match: Matcher): boolean {
  const change = runChange(state.marks);
  const recordsItsChange =
    event.tree === lastMark(state).tree &&
    event.base === lastMark(state).base &&
    change.length === event.change.length &&
    change.every(({ path, to, base }, index) => {
      const recorded = event.change[index];
      return recorded?.path === path && sameEntry(recorded.to, to) && sameEntry(recorded.base, base);
    });
  if (!recordsItsChange || wasOverridden(state)) return recordsItsChange;
  return unmetOnRecord(state, match) === undefined;
}
