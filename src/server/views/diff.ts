// The diffs that the API gives, other than those of a review.

import * as z from "zod/mini";
import type { Context } from "../../app/call/context.ts";
import type { Difference } from "../../git/diff.ts";
import { editsSince } from "../../run/change.ts";
import { TgpError } from "../../run/errors.ts";
import type { Entry } from "../../run/events.ts";
import { findTask, type RunState, type TaskState } from "../../run/state.ts";
import type { StoredRun } from "../../store/runs.ts";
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
import { attemptEdits } from "./attempt.ts";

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
