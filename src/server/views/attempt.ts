// What an agent edited in a task's last failed attempt.
import type { Context } from "../../app/call/context.ts";
import { markNow } from "../../app/people/review.ts";
import { editsSince, type Span } from "../../run/change.ts";
import { orError, TgpError } from "../../run/errors.ts";
import type { EventOf, Mark, RunEvent } from "../../run/events.ts";
import { closesStage, findTask, lastMark, type RunState, type TaskState } from "../../run/state.ts";
import { evolve } from "../../run/steps/evolve.ts";
import { claimedPaths } from "../../run/steps/reports.ts";
import { readHistory } from "../../store/history.ts";
import type { StoredRun } from "../../store/runs.ts";
import { differenceFrom, markOf } from "../../worktree/capture.ts";
import { taskEdits } from "../../worktree/patches.ts";
import { snapshotStore } from "../../worktree/snapshot-store.ts";

const ENDS: RunEvent["type"][] = ["gate_failed", "gate_passed", "rejected", "task_failed"];

export function attemptEdits(
  context: Context,
  { state, tip }: StoredRun,
  task: TaskState,
  isPast?: boolean,
): { edits: Span[]; isWorktree?: true } {
  const history = readHistory(context.repo, tip);
  const isEnd = (event: RunEvent): boolean => ENDS.includes(event.type) && "task" in event && event.task === task.id;
  // A task that runs out of attempts fails in the same commit, so that commit's first event says how the attempt ended.
  const end = history.findLast(({ events }) => events.some(isEnd))?.events.find(isEnd);
  if (end?.type === "gate_failed") {
    const before = history.flatMap(({ events }) => events).filter(({ seq }) => seq < end.seq);
    return { edits: examinedEdits(context, before.reduce<RunState | undefined>(evolve, undefined) ?? state, end) };
  }
  if (end?.type !== "task_failed") return { edits: taskEdits(state, task) };
  // The agent gave up, and nothing recorded its files.
  return { edits: editsIn(state, (!isPast && markNow(context, state)) || notHere()), isWorktree: true };
}

function examinedEdits({ repo }: Context, state: RunState, failure: EventOf<"gate_failed">): Span[] {
  const { task, tree, base = lastMark(state).base } = failure;
  if (!tree) return [];
  const objects = snapshotStore(repo, state.id);
  const mark = orError(() =>
    markOf(objects, state, { tree, base, head: null }, differenceFrom(objects, state.scope, base, tree)),
  );
  const edits = editsIn(state, mark instanceof TgpError ? notHere() : mark);
  // Lanes share a worktree, so while others are at work only the files that this one named are known to be its own.
  const claims = claimedPaths(state, findTask(state, task)?.report);
  return closesStage(state, task) ? edits : edits.filter(({ path }) => claims.has(path));
}

function editsIn({ marks }: RunState, mark: Mark): Span[] {
  return editsSince([...marks, mark], marks.length - 1);
}

function notHere(): never {
  throw new TgpError(
    "NOT_FOUND",
    "The files of that attempt are not here.",
    "They stay in the clone where the agent worked, until tgp prune.",
  );
}
