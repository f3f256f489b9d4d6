import type { EventOf, RunEvent } from "../events.ts";
import { asItem, writtenId } from "../rules/fan-out.ts";
import { pointAtStake, waitsForMerge } from "../rules/merge-points.ts";
import { definitionOf } from "../rules/task-gates.ts";
import { corrupt, RECHECK, type RunState, type TaskState, unlockedTasks } from "../state.ts";
import { consequences, evolveTask, unleased } from "./evolve-task.ts";

/** Folds one event into a run. It trusts the event: `replay` checks that it was legal. */
export function evolve(state: RunState | undefined, event: RunEvent): RunState {
  if (event.type === "run_started") return begin(event);
  if (!state) return corrupt("it does not begin with run_started");
  const has_person = state.has_person || event.by.kind === "person";
  const repairs = repairsAfter(state, event);
  if (event.type === "recheck_cancelled") {
    return {
      ...(state.reopened_from ?? corrupt("it cancels no recheck")),
      has_person,
      repairs,
      pull_request: state.pull_request,
      seq: event.seq,
      updated_at: event.at,
    };
  }
  const changed = changes(state, event);
  const counts = changed.settled ? countsAfter(state, changed.settled, event) : state.counts;
  return { ...state, ...changed, counts, has_person, repairs, seq: event.seq, updated_at: event.at };
}

function repairsAfter({ repairs, marks }: RunState, event: RunEvent): RunState["repairs"] {
  if (event.type === "handed_back" && event.causes) {
    return {
      causes: [...(repairs?.causes ?? []), ...event.causes],
      rounds: (repairs?.rounds ?? 0) + 1,
      mark: marks.length - 1,
    };
  }
  return repairs && event.by.kind === "person" ? { ...repairs, rounds: 0 } : repairs;
}

function countsAfter({ counts, tasks }: RunState, settled: TaskState[], { type }: RunEvent): RunState["counts"] {
  const skippedIn = (some: TaskState[]): number => some.filter(({ status }) => status === "skipped").length;
  const goesOn = type === "stage_opened" || type === "item_opened";
  return { ...counts, skipped: goesOn ? counts.skipped + skippedIn(tasks) : skippedIn(settled) };
}

function begin(event: EventOf<"run_started">): RunState {
  const { type, at, by, run_id, mark, inherited, ignore_rules, ...given } = event;
  const { workflow, worktree } = given;
  return {
    ...given,
    id: run_id,
    format: event.format ?? 1,
    status: "open",
    paused: false,
    created_at: at,
    updated_at: at,
    held_until: at,
    stage: 0,
    tasks: [],
    settled: [],
    counts: { written: workflow.stages.reduce((sum, { tasks }) => sum + tasks.length, 0), skipped: 0 },
    marks: [mark],
    openings: [],
    accepted_mark: 0,
    approved_mark: 0,
    overridden_mark: 0,
    recheck: [],
    rechecked: {},
    reworks: {},
    lists: {},
    cross_checks: {},
    concerns: {},
    accepted_before: event.accepted_before ?? [],
    uncovered: inherited.flatMap(({ path, run_id }) => (run_id === null ? path : [])),
    rulings: [],
    overrides: [],
    excused: {},
    acceptances: [],
    has_person: by.kind === "person",
    test_counts: {},
    rewrites: [],
    ignore_rules: ignore_rules && { worktree, digests: ignore_rules },
  };
}

function changes(
  state: RunState,
  event: Exclude<RunEvent, { type: "run_started" | "recheck_cancelled" }>,
): Partial<RunState> {
  switch (event.type) {
    case "stage_opened":
      return { ...openStage(state, event.stage, event.id, unlockedTasks(state)), sent_back: undefined };
    case "items_listed": {
      const task = state.tasks[0] ?? corrupt("a list has no task");
      const skipped = { how: "when", reason: "its list is empty", by: event.by } as const;
      const first: TaskState =
        event.items.length > 0 ? asItem(task, event.items, 1) : { ...task, status: "skipped", skipped };
      return { tasks: [first], lists: { ...state.lists, [task.id]: event.items } };
    }
    case "item_opened": {
      const last = state.tasks[0] ?? corrupt("an item has no task");
      const fresh = {
        ...freshTask(state, last.id, last.stage, 1, event.id),
        opened: state.accepted_mark,
        feedback: state.sent_back,
      };
      return {
        tasks: [asItem(fresh, state.lists[writtenId(last.id)] ?? [], event.number)],
        settled: unlockedTasks(state),
      };
    }
    case "merge_point": {
      const stage = pointAtStake(state) ?? corrupt("it has no merge point");
      const before = unlockedTasks(state).filter((task) => task.stage <= stage);
      const mark = state.marks.length - 1;
      return {
        stage,
        tasks: before.slice(-1),
        settled: before.slice(0, -1),
        openings: state.openings.slice(0, stage),
        merged: { stage, mark, seq: event.seq },
        finished_mark: mark,
        reopened_from: undefined,
      };
    }
    case "recheck_opened": {
      const recheck_for = pointAtStake(state);
      const stage = state.workflow.stages.length + 1;
      const settled = unlockedTasks(state).filter((task) => task.stage <= (recheck_for ?? stage - 1));
      const tasks = [freshTask(state, RECHECK, stage, 1, event.id)];
      const reopened_from = state.status === "done" || waitsForMerge(state) ? state : state.reopened_from;
      return { status: "open", stage, tasks, settled, recheck: event.gates, recheck_for, reopened_from };
    }
    case "rework":
      return {
        ...backTo(state, event.target, event),
        reworks: { ...state.reworks, [event.task]: reworksOf(state, event.task) + 1 },
      };
    case "handed_back":
      return handedBack(state, event);
    case "pull_request_opened": {
      // A run that vouches for its change at a merge point goes on doing so.
      const merged = state.merged?.seq === state.seq ? { ...state.merged, seq: event.seq } : state.merged;
      return { pull_request: { number: event.number, url: event.url }, merged };
    }
    case "worktree_claimed":
      return { worktree: event.worktree, released_from: undefined, held_until: event.at, set_aside: event.set_aside };
    case "released":
      return {
        worktree: null,
        released_from: state.worktree ?? undefined,
        held_until: event.at,
        tasks: state.tasks.map(unleased),
      };
    case "paused":
    case "resumed":
      return { paused: event.type === "paused" };
    case "aborted":
      return { status: "aborted", paused: false, abort_reason: event.reason, is_empty: event.empty };
    case "run_completed":
      return { status: "done", paused: false, finished_mark: state.marks.length - 1, reopened_from: undefined };
    default: {
      const before = state.tasks.find((task) => task.id === event.task) ?? corrupt(`${event.task} was not open`);
      const tasks = state.tasks.map((task) => (task === before ? evolveTask(state, task, event) : task));
      return { tasks, ...consequences(state, before, event) };
    }
  }
}

function backTo(
  state: RunState,
  target: string,
  { id, feedback }: { id: string; feedback: string },
): Partial<RunState> {
  const { stage } =
    unlockedTasks(state).find((task) => writtenId(task.id) === target) ?? corrupt("a rework has no aim");
  const earlier = state.settled.filter((task) => task.stage < stage);
  const reopened = openStage(state, stage, id, earlier);
  return { ...reopened, tasks: reopened.tasks.map((task) => ({ ...task, feedback })), sent_back: feedback };
}

/** Work that waits for approval goes where a rejection would send it. */
function handedBack(state: RunState, event: EventOf<"handed_back">): Partial<RunState> {
  const task = state.tasks.find(({ id }) => id === event.task) ?? corrupt(`${event.task} was not open`);
  const only = (change: Partial<TaskState>): TaskState[] =>
    state.tasks.map((other) => (other === task ? { ...task, ...change, turn: event.id } : other));
  if (task.status !== "awaiting_approval") {
    return { tasks: only({ feedback: [task.feedback, event.feedback].filter(Boolean).join("\n\n") }) };
  }
  const { rework } = definitionOf(state, task);
  const anew = { status: "pending", feedback: event.feedback, evaluated: undefined, approval: undefined } as const;
  return rework ? backTo(state, rework.task, event) : { tasks: only({ ...anew, lease: undefined }) };
}

export function reworksOf(state: RunState, taskId: string): number {
  return Object.hasOwn(state.reworks, taskId) ? (state.reworks[taskId] ?? 0) : 0;
}

type OpenStage = Pick<RunState, "stage" | "tasks" | "settled" | "openings">;

function openStage(state: RunState, stage: number, turn: string, settled: TaskState[]): OpenStage {
  const definition = state.workflow.stages[stage - 1] ?? corrupt(`it has no stage ${stage}`);
  const tasks = definition.tasks.map((task, index) => freshTask(state, task.id, stage, index + 1, turn));
  const openings = stage > state.openings.length ? [...state.openings, state.accepted_mark] : state.openings;
  return { stage, tasks, settled, openings };
}

export function freshTask(state: RunState, id: string, stage: number, lane: number, turn: string): TaskState {
  // A stage that is sent back starts from the work that was turned down; any other, from the last work accepted.
  const sentBack = stage <= state.stage && id !== RECHECK;
  const opened = sentBack ? state.marks.length - 1 : state.accepted_mark;
  return { id, stage, lane, status: "pending", attempts: 0, turn, opened };
}
