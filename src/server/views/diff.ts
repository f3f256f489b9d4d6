// The diffs that the API gives, other than those of a review.

import type { Context } from "../../app/call/context.ts";
import { failedTree } from "../../app/people/failed-tree.ts";
import { type Difference, diffTrees } from "../../git/diff.ts";
import type { Repository } from "../../git/repository.ts";
import { editsSince } from "../../run/change.ts";
import { orError, TgpError } from "../../run/errors.ts";
import type { Entry } from "../../run/events.ts";
import { findTask, lastMark, type RunState, type TaskState } from "../../run/state.ts";
import type { StoredRun } from "../../store/runs.ts";
import { type FileDiff, fileDiffs, namedOnly, onLatestBase, taskEdits, wholeChange } from "../../worktree/patches.ts";
import { snapshotStore } from "../../worktree/snapshot-store.ts";

export interface Diff {
  files: FileDiff[];
}

export interface DiffQuery {
  /** Without it, the run's whole change. */
  task?: string;
  /** The task's last failed attempt, in place of its accepted report. */
  attempt: boolean;
  renames: boolean;
}

const EVERY_LINE = 2 ** 30;

export function diffOf({ repo }: Context, run: StoredRun, { task, attempt, renames }: DiffQuery): Diff {
  const { state } = run;
  const objects = snapshotStore(repo, state.id);
  const differences = (): Difference[] => {
    if (task === undefined) return wholeChange(state.marks);
    const edits = taskEdits(state, openedTask(state, task));
    return attempt ? attemptEdits(objects, run, task) : onLatestBase(objects, edits);
  };
  return { files: fileDiffs(objects, differences(), { renames }) };
}

export function openedTask(state: RunState, id: string): TaskState {
  const task = findTask(state, id);
  if (task) return task;
  throw new TgpError("TASK_NOT_AVAILABLE", "This run has not opened a task by that id.", "See the run's snapshot.");
}

function attemptEdits(objects: Repository, run: StoredRun, taskId: string): Difference[] {
  const [from, to] = [lastMark(run.state).tree, failedTree(objects, run, taskId)];
  const edits = from && to ? orError(() => diffTrees(objects, from, to)) : [];
  if (!(edits instanceof TgpError)) return edits;
  throw new TgpError(
    "NOT_FOUND",
    "This clone lacks the files of that attempt.",
    "They stay in the clone where its gates ran, until tgp prune.",
  );
}

/** One file of a diff with all its lines, by the object ids that the diff gave. */
export function wholeFile({ repo }: Context, runId: string, blobs: FileDiff["blobs"]): Diff {
  const entry = (blob: string | undefined): Entry => {
    if (!blob) return null;
    if (/^([0-9a-f]{40}|[0-9a-f]{64})$/.test(blob)) return { mode: "100644", blob };
    throw new TgpError("USAGE", "from and to must be object ids.", "Take them from the blobs of a file in a diff.");
  };
  const pair = { path: "", from: entry(blobs.from), to: entry(blobs.to) };
  return { files: fileDiffs(snapshotStore(repo, runId), [pair], { context: EVERY_LINE }) };
}

/** What the ref alone says of a change: its paths, and none of their content. */
export function pathsOnly(state: RunState, task?: TaskState): Diff {
  const edits = task ? taskEdits(state, task) : editsSince(state.marks, 0);
  return { files: edits.map((edit) => ({ ...namedOnly(edit), unread: "missing" })) };
}
