// The diffs that the API gives, other than those of a review.
import * as z from "zod/mini";
import type { Context } from "../../app/call/context.ts";
import { markNow } from "../../app/people/review.ts";
import type { Difference } from "../../git/diff.ts";
import { editsSince, type Span } from "../../run/change.ts";
import { orError, TgpError } from "../../run/errors.ts";
import type { Entry, EventOf, Mark, RunEvent } from "../../run/events.ts";
import { closesStage, findTask, lastMark, type RunState, type TaskState } from "../../run/state.ts";
import { evolve } from "../../run/steps/evolve.ts";
import { claimedPaths } from "../../run/steps/reports.ts";
import { readHistory } from "../../store/history.ts";
import type { StoredRun } from "../../store/runs.ts";
import { differenceFrom, markOf } from "../../worktree/capture.ts";
import {
  type FileDiff,
  fileDiffs,
  namedOnly,
  onLatestBase,
  taskEdits,
  wholeChange,
  withRenames,
} from "../../worktree/patches.ts";
import { snapshotStore } from "../../worktree/snapshot-store.ts";

export interface Diff {
  files: FileDiff[];
  /** For the run's whole change: the number of the mark that it ends at. */
  mark?: number;
  /** No gate examined the failed attempt, so this is the worktree as it is now. */
  is_worktree?: boolean;
}

// These reach git's command line.
const objectId = z.optional(z.string().check(z.regex(/^([0-9a-f]{40}|[0-9a-f]{64})$/)));
export const compareBody = z.object({
  pairs: z.array(z.object({ path: z.string(), from: objectId, to: objectId })),
  whole: z.optional(z.boolean()),
});
export type FilePair = z.infer<typeof compareBody>["pairs"][number];

export interface DiffQuery {
  /** Without it, the run's whole change. */
  task?: string;
  /** The task's last failed attempt, in place of its accepted report. */
  attempt: boolean;
  renames: boolean;
  /** The run has moved on, so the worktree says nothing of it. */
  isPast?: boolean;
}

const EVERY_LINE = 2 ** 30;

export function diffOf(context: Context, run: StoredRun, { task, attempt, renames, isPast }: DiffQuery): Diff {
  const { state } = run;
  const objects = snapshotStore(context.repo, state.id);
  const filesOf = (differences: Difference[]): FileDiff[] => fileDiffs(objects, differences, { renames });
  if (task === undefined) return { files: filesOf(wholeChange(state.marks)), mark: state.marks.length - 1 };
  const opened = openedTask(state, task);
  if (!attempt) return { files: filesOf(onLatestBase(objects, taskEdits(state, opened))) };
  const { edits, isWorktree } = attemptEdits(context, run, opened, isPast);
  return { files: filesOf(onLatestBase(objects, edits)), is_worktree: isWorktree };
}

export function openedTask(state: RunState, id: string): TaskState {
  const task = findTask(state, id);
  if (task) return task;
  throw new TgpError("TASK_NOT_AVAILABLE", "This run has not opened a task by that id.", "See the run's snapshot.");
}

/** Compares versions of files by the object ids that earlier diffs gave. With `whole`, it gives all their lines. */
export function compare({ repo }: Context, runId: string, { pairs, whole }: z.infer<typeof compareBody>): Diff {
  const entry = (blob: string | undefined): Entry => (blob ? { mode: "100644", blob } : null);
  const differences = pairs.map(({ path, from, to }) => ({ path, from: entry(from), to: entry(to) }));
  const options = { renames: false, context: whole ? EVERY_LINE : undefined };
  return { files: fileDiffs(snapshotStore(repo, runId), differences, options) };
}

// A snapshot is made for each line that an agent prints, and finding renames takes git.
const fileCounts = new WeakMap<RunState["marks"], number>();

/** How many files the run's diff lists, where a renamed file is one. */
export function changedFiles({ repo }: Context, { id, marks }: RunState): number {
  const count = fileCounts.get(marks) ?? withRenames(snapshotStore(repo, id), wholeChange(marks)).length;
  fileCounts.set(marks, count);
  return count;
}

/** What the ref alone says of a change: its paths, and none of their content. */
export function pathsOnly(state: RunState, task?: TaskState): Diff {
  const edits = task ? taskEdits(state, task) : editsSince(state.marks, 0);
  return { files: edits.map((edit) => ({ ...namedOnly(edit), unread: "missing" })) };
}

const ENDS: RunEvent["type"][] = ["gate_failed", "gate_passed", "rejected", "task_failed"];

/** What an agent edited in a task's last failed attempt. */
function attemptEdits(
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
