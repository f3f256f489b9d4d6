// What an event about one task changes, in that task and in the run.

import { bareConcern, concernsOf } from "../concerns.ts";
import type { Actor, Concern, EventOf, RunEvent } from "../events.ts";
import { approverName } from "../rules/approvals.ts";
import { afterAttempts, afterPass, type CrossCheck } from "../rules/cross-checks.ts";
import { countKey, keyAt } from "../rules/staleness.ts";
import { gatesOf } from "../rules/task-gates.ts";
import { markAt, passed, RECHECK, type RunState, type TaskState } from "../state.ts";

type TaskEvent = Exclude<Extract<RunEvent, { task: string }>, { type: "rework" | "handed_back" }>;

export function evolveTask(state: RunState, task: TaskState, event: TaskEvent): TaskState {
  const turned = { ...task, turn: event.id };
  switch (event.type) {
    case "task_leased":
      return {
        ...turned,
        status: "in_progress",
        last_worker: undefined,
        lease: { worker: event.worker, until: event.until },
      };
    case "lease_renewed":
      return { ...task, lease: task.lease && { ...task.lease, until: event.until } };
    case "lease_expired":
      return unleased(turned);
    case "report_invalid":
      return { ...task, report_errors: (task.report_errors ?? 0) + 1 };
    case "task_reported":
      return { ...turned, report: event.report, report_errors: undefined, evaluated: undefined, approval: undefined };
    case "gate_passed": {
      const evaluated = { passed: true, results: event.results, tree: event.tree };
      return { ...turned, evaluated, cross_checks: undefined, mark: markAfter(state, event) };
    }
    case "gate_failed": {
      const evaluated = { passed: false, results: event.results, tree: event.tree };
      const found = crossChecksIn({ ...state, recheck: event.gates ?? state.recheck }, task, event);
      const cross_checks = found.length > 0 ? [...(task.cross_checks ?? []), ...found] : task.cross_checks;
      return { ...turned, evaluated, cross_checks, attempts: task.attempts + 1 };
    }
    case "awaiting_approval":
      return {
        ...turned,
        status: "awaiting_approval",
        approval: { reasons: event.reasons, concerns: concernsOf(state).map(bareConcern), quorums: event.quorums },
      };
    case "approval_given":
      // The turn stays, so that people who looked at the same report can approve in any order.
      return { ...task, approval: withApproval(task, event) };
    case "approved":
      return { ...turned, approval: { ...withApproval(task, event), by: event.by, note: event.note } };
    case "rejected": {
      const status = task.lease ? "in_progress" : "pending";
      const feedback = event.note || "A person rejected this, and left no note.";
      return { ...turned, status, attempts: task.attempts + 1, feedback, evaluated: undefined, approval: undefined };
    }
    case "task_completed":
      return { ...turned, status: "completed", feedback: undefined };
    case "task_failed":
      return { ...turned, status: "failed", error: event.error };
    case "task_skipped": {
      const mark = event.how === "override" ? markAfter(state, event) : task.mark;
      return {
        ...turned,
        status: "skipped",
        skipped: { how: event.how, reason: event.reason, by: event.by, gates: event.gates },
        mark,
      };
    }
    case "retry":
      return {
        ...turned,
        status: "pending",
        attempts: 0,
        report_errors: undefined,
        lease: undefined,
        last_worker: task.lease?.worker,
        error: undefined,
      };
  }
}

function withApproval(
  { approval }: TaskState,
  event: EventOf<"approved" | "approval_given">,
): NonNullable<TaskState["approval"]> {
  if (!approval?.quorums) return { reasons: [], concerns: [], ...approval };
  const entry = { name: approverName(event), signed: event.signature !== undefined, note: event.note };
  return { ...approval, given: [...(approval.given ?? []), entry] };
}

function markAfter(state: RunState, event: EventOf<"gate_passed" | "task_skipped">): number {
  return state.marks.length - (event.mark ? 0 : 1);
}

/** What a task's event changes in the run as a whole. */
export function consequences(state: RunState, task: TaskState, event: TaskEvent): Partial<RunState> {
  switch (event.type) {
    case "task_leased":
    case "lease_renewed":
      return { held_until: Date.parse(event.until) > Date.parse(state.held_until) ? event.until : state.held_until };
    case "gate_passed":
    case "gate_failed": {
      const evaluated = { ...state, recheck: event.gates ?? state.recheck };
      return {
        recheck: evaluated.recheck,
        set_aside: event.set_aside ? [...state.set_aside, ...event.set_aside] : state.set_aside,
        marks: event.type === "gate_passed" && event.mark ? [...state.marks, event.mark] : state.marks,
        ...(event.type === "gate_passed" && afterPass(state, crossChecksIn(evaluated, task, event))),
        rewrites: event.rewrites ? [...state.rewrites, ...event.rewrites] : state.rewrites,
        test_counts: testCounts(evaluated, task, event),
      };
    }
    case "retry":
      return { reworks: { ...state.reworks, [task.id]: 0 } };
    case "approved":
    case "rejected": {
      const mark = task.mark ?? 0;
      const rulings = [...state.rulings, { type: event.type, by: event.by.name, mark }];
      return event.type === "approved" ? { rulings, approved_mark: Math.max(state.approved_mark, mark) } : { rulings };
    }
    case "task_completed": {
      const mark = task.mark ?? 0;
      const accepted_mark = Math.max(state.accepted_mark, mark);
      const acceptances = accepting(state, task.approval?.concerns ?? [], task.approval?.by, mark);
      if (task.id !== RECHECK) return { accepted_mark, acceptances };
      const proved = gatesOf(state, task).map(({ ref }) => [keyAt(state, ref), mark]);
      return { accepted_mark, acceptances, rechecked: { ...state.rechecked, ...Object.fromEntries(proved) } };
    }
    case "task_skipped": {
      if (event.how !== "override") return {};
      const marks = event.mark ? [...state.marks, event.mark] : state.marks;
      const last = marks.length - 1;
      const excused = (event.gates ?? []).map((ref) => [keyAt(state, ref), last]);
      const found = afterAttempts(state, task, markAt(marks, last).tree);
      return {
        ...found,
        marks,
        overridden_mark: last,
        overrides: [...state.overrides, { task: task.id, turn: event.id, reason: event.reason, by: event.by.name }],
        accepted_mark: last,
        // To override the recheck is to accept the finished change as it stands, but never in its owners' place.
        approved_mark: task.id === RECHECK && !state.config.owners ? last : state.approved_mark,
        excused: { ...state.excused, ...Object.fromEntries(excused) },
        acceptances: accepting(state, concernsOf({ ...state, ...found }).map(bareConcern), event.by, last),
      };
    }
    default:
      return {};
  }
}

function accepting(state: RunState, concerns: Concern[], by: Actor | undefined, mark: number): RunState["acceptances"] {
  return by && concerns.length > 0 ? [...state.acceptances, { concerns, by: by.name, mark }] : state.acceptances;
}

function crossChecksIn(state: RunState, task: TaskState, event: EventOf<"gate_passed" | "gate_failed">): CrossCheck[] {
  if (!event.results.some(({ concerns, tests }) => concerns || tests)) return [];
  return gatesOf(state, task).flatMap(({ ref, gate }, index) => {
    const { concerns, tests, log, checks = [] } = event.results[index] ?? {};
    if (!concerns && !tests) return [];
    const isReproduction = gate.config.expect === "fail";
    return {
      // A gate that does not hold speaks of its own item, so the next item's does not replace it.
      gate: `${keyAt(state, ref)}${task.item && !gate.hold ? task.id : ""}`,
      ...(!isReproduction && { command: JSON.stringify([gate.config.run, gate.config.shell]), tests }),
      tree: event.tree,
      concerns: concerns ?? [],
      log,
      ...(!tests?.counts.passed && checks.some(({ ok }) => !ok) && { blind: true }),
      ...((event.format ?? 1) < 3 && { legacy: true }),
    };
  });
}

function testCounts(
  state: RunState,
  task: TaskState,
  event: EventOf<"gate_passed" | "gate_failed">,
): RunState["test_counts"] {
  if (event.results.every((result) => result.count === undefined)) return state.test_counts;
  const counts = { ...state.test_counts };
  gatesOf(state, task).forEach(({ gate }, index) => {
    const result = event.results[index];
    if (result?.count !== undefined && passed(result)) counts[countKey(gate)] = result.count;
  });
  return counts;
}

export function unleased(task: TaskState): TaskState {
  if (task.status === "awaiting_approval") return { ...task, lease: undefined };
  return task.status === "in_progress" ? { ...task, status: "pending", lease: undefined } : task;
}
