import { TgpError } from "./errors.ts";
import type {
  AcceptedConcern,
  Actor,
  ApprovalReason,
  Check,
  Concern,
  EventOf,
  GateRef,
  GateResult,
  Mark,
  Quorum,
  Report,
  Rewrite,
} from "./events.ts";
import type { CrossCheck } from "./rules/cross-checks.ts";

export const RECHECK = "recheck";

/** The id of a worker that gives none. */
export const DEFAULT_WORKER = "agent";

export type TaskStatus = "pending" | "in_progress" | "awaiting_approval" | "completed" | "failed" | "skipped";

export interface TaskState {
  id: string;
  /** From 1. The recheck's stage is the one after the last. */
  stage: number;
  lane: number;
  /** Its place in the list of a task with `for_each`. */
  item?: { value: string; number: number; of: number };
  status: TaskStatus;
  attempts: number;
  /** The event that last changed its standing. A report or a ruling that began before it is out of date. */
  turn: string;
  report_errors?: number;
  lease?: { worker: string; until: string };
  report?: Report;
  /** How the last report fared, and on which files. */
  evaluated?: { passed: boolean; results: GateResult[]; tree: string | null };
  /** What its failed attempts found, since its gates last passed. */
  cross_checks?: CrossCheck[];
  /** The mark at which its stage opened this time, and the mark of its accepted report or its override. */
  opened: number;
  mark?: number;
  approval?: {
    reasons: ApprovalReason[];
    concerns: Concern[];
    quorums?: Quorum[];
    /** Where there are quorums: each approval so far. */
    given?: { name: string; signed: boolean; note: string }[];
    /** Whose approval completed it. */
    by?: Actor;
    note?: string;
  };
  /** What a person or a reviewer sent it back with. */
  feedback?: string;
  error?: string;
  skipped?: { how: "agent" | "when" | "override"; reason: string; by: Actor; gates?: GateRef[] };
  /** The worker that held it before a person's retry. It may go on without claiming the task again. */
  last_worker?: string;
}

export interface PastRuling {
  type: "approved" | "rejected";
  by: string;
  /** The mark of the report that it was given on. */
  mark: number;
}

/** What the run keeps of its first event as it is. events.ts says what each means. */
type Given = Omit<
  EventOf<"run_started">,
  "type" | "at" | "by" | "run_id" | "mark" | "inherited" | "ignore_rules" | "worktree"
>;

export interface RunState extends Given {
  id: string;
  /** The format in which it was started. */
  format: number;
  status: "open" | "done" | "aborted";
  paused: boolean;
  abort_reason?: string;
  /** It ended as aborted because it had changed nothing. */
  is_empty?: true;
  created_at: string;
  updated_at: string;
  worktree: string | null;
  /** While the run is released, the worktree that it left. */
  released_from?: string;
  /** When the last lease given to that worktree runs out. */
  held_until: string;
  stage: number;
  /** The tasks of the open stage. Only these ever change. */
  tasks: TaskState[];
  /** The tasks of the stages before it. */
  settled: TaskState[];
  /** The workflow's tasks, and the skipped ones among `settled`, so that progress is told without reading either. */
  counts: { written: number; skipped: number };
  marks: Mark[];
  /** For each stage, the mark at which it first opened. */
  openings: number[];
  /** The marks of the last completed task, the last approval and the last override. */
  accepted_mark: number;
  approved_mark: number;
  overridden_mark: number;
  /** The mark at which the run last ended. */
  finished_mark?: number;
  /** While a recheck has reopened the run: the run as it ended, to which a cancel goes back. */
  reopened_from?: RunState;
  /** The gates of the open recheck, and by gate key the mark at which a recheck last proved each. */
  recheck: GateRef[];
  rechecked: Record<string, number>;
  reworks: Record<string, number>;
  /** The items of each task with `for_each` that has opened. */
  lists: Record<string, string[]>;
  /** The feedback with which the open stage was sent back, for each of its items. */
  sent_back?: string;
  /** The last merge point: its stage, mark and event. And the stage of the one that the open recheck is for. */
  merged?: { stage: number; mark: number; seq: number };
  recheck_for?: number;
  /** By gate key: its last cross-check, the concerns of its that stand, and the mark at which a person last excused it. */
  cross_checks: Record<string, CrossCheck>;
  concerns: Record<string, Concern[]>;
  excused: Record<string, number>;
  /** The concerns that each ruling was shown. */
  acceptances: { concerns: Concern[]; by: string; mark: number }[];
  /** What people accepted in the runs that this one builds on. */
  accepted_before: AcceptedConcern[];
  /** The paths that were changed before it started, and by no finished run. */
  uncovered: string[];
  /** Every approval and rejection, and every override with the turn that it began. Tasks forget theirs when they reopen. */
  rulings: PastRuling[];
  overrides: { task: string; turn: string; reason: string; by: string }[];
  /** Whether a person started it, or has acted in it. */
  has_person: boolean;
  /** Passing tests in the last good JUnit report, by `countKey`. */
  test_counts: Record<string, number>;
  rewrites: Rewrite[];
  pull_request?: { number: number; url: string };
  /** The causes for which it has been handed back, how many times since a person last acted, and the mark at the latest. */
  repairs?: { causes: string[]; rounds: number; mark: number };
  /** The ignore rules from outside the tree that the worktree had when it started the run. */
  ignore_rules?: { worktree: string; digests: string[] };
}

/** Whether the run, as it stands now, vouches for its change. It goes on doing so whatever a later recheck makes. */
export function covers(state: RunState): boolean {
  return state.status === "done" || state.merged?.seq === state.seq;
}

/** Only a person ends a recheck that is paused or has failed, since a new one would start with fresh attempts. */
export function mayCancelRecheck(state: RunState, by: Actor): boolean {
  return state.reopened_from !== undefined && (by.kind === "person" || !(state.paused || isBlocked(state)));
}

export function isSettled(task: Pick<TaskState, "status">): boolean {
  return task.status === "completed" || task.status === "skipped";
}

export function isWorkable(task: TaskState): boolean {
  return task.status === "pending" || task.status === "in_progress";
}

export function waitsForPerson(task: Pick<TaskState, "status">): boolean {
  return task.status === "awaiting_approval" || task.status === "failed";
}

export function isBlocked({ tasks, workflow }: RunState): boolean {
  if (!tasks.some((task) => task.status === "failed")) return false;
  return workflow.settings.stop_on_fail || tasks.every((task) => task.status === "failed" || isSettled(task));
}

/** Whether a report for this task answers for everything that the other lanes did not claim. */
export function closesStage(state: RunState, taskId: string): boolean {
  return state.tasks.every((task) => task.id === taskId || isSettled(task) || task.status === "awaiting_approval");
}

/** The tasks that have been unlocked, in order. */
export function unlockedTasks(state: RunState): TaskState[] {
  return [...state.settled, ...state.tasks];
}

export function findTask(state: RunState, id: string): TaskState | undefined {
  return state.tasks.find((task) => task.id === id) ?? findSettled(state.settled, id);
}

// A recheck asks for the task of each of its gates. The index grows from the end, only as far as it must.
const settledIndexes = new WeakMap<TaskState[], { byId: Map<string, TaskState>; unread: number }>();

function findSettled(settled: TaskState[], id: string): TaskState | undefined {
  const index = settledIndexes.get(settled) ?? { byId: new Map(), unread: settled.length };
  settledIndexes.set(settled, index);
  while (!index.byId.has(id) && index.unread > 0) {
    const task = settled[--index.unread];
    if (task && !index.byId.has(task.id)) index.byId.set(task.id, task);
  }
  return index.byId.get(id);
}

export function lastMark(state: RunState): Mark {
  return markAt(state.marks, state.marks.length - 1);
}

export function markAt(marks: readonly Mark[], index: number): Mark {
  return marks[index] ?? corrupt(`it has no mark ${index}`);
}

/** The mark from which a task's stage, or its own item, is measured. */
export function openingOf(state: RunState, task: TaskState): number {
  return task.item ? task.opened : (state.openings[task.stage - 1] ?? 0);
}

/** null when nothing was examined: a waiting `manual`, or a command that was not run. */
export function passed({ checks }: Pick<GateResult, "checks">): boolean | null {
  return checks.length === 0 ? null : checks.every((check) => check.ok);
}

/** For where only some checks can be shown or kept. */
export function failedFirst(checks: readonly Check[]): Check[] {
  return checks.toSorted((a, b) => Number(a.ok) - Number(b.ok));
}

export function corrupt(reason: string): never {
  throw new TgpError(
    "RUN_CORRUPT",
    `The run's record cannot be trusted: ${reason}.`,
    "Start a new run. To keep this one, a person can restore its ref from another clone or from the remote.",
  );
}

/** `tgp recheck` acts in the default worker's name whoever calls it, so that name says nothing about who did. */
export function isByNobodyKnown({ task, by }: { task: string; by: { name: string } }): boolean {
  return task === RECHECK && by.name === DEFAULT_WORKER;
}
