// What happens to the files while a gate's command runs.

import { lstatSync } from "node:fs";
import { type Difference, diffTrees } from "../git/diff.ts";
import type { Repository } from "../git/repository.ts";
import type { RunState } from "../run/state.ts";
import { isHeldBy, type Worker } from "../run/steps/leases.ts";
import { readCache } from "../store/cache.ts";
import { type Capture, snapshotSince } from "./capture.ts";
import { setAside } from "./set-aside.ts";
import { snapshotStore } from "./snapshot-store.ts";

export interface CommandEdits {
  /** The tree before them. */
  tree: string;
  changed: Difference[];
  /** The paths that were written to, and hold the same bytes as before. */
  touched: string[];
  /** Every file that has appeared and was set aside. */
  appeared: string[];
}

/** Gives the function that tells what has happened since it was last called, and sets aside the files that appeared. */
export function watchEdits(
  { repo, worker }: { repo: Repository; worker: Worker },
  state: RunState,
  captured: Capture,
  claims: ReadonlySet<string>,
): () => CommandEdits {
  const before = new Set(captured.untracked);
  // An edit that was undone while a command ran leaves the content as it was, but not the ctime.
  const times = (): Map<string, number | undefined> =>
    new Map(captured.delta.map(({ path }) => [path, changeTime(repo.root, path)]));
  let last = { tree: captured.tree, times: times() };
  return () => {
    const after = snapshotSince(repo, state, claims, captured);
    const fresh = after.untracked.filter((path) => !before.has(path));
    const appeared = fresh.length > 0 && !othersAtWork(repo, state, worker) ? fresh : [];
    setAside(repo, state, appeared);
    const then = last;
    last = { tree: after.tree, times: times() };
    const changed = changedBetween(repo, state, then.tree, after.tree);
    const differs = new Set(changed.map(({ path }) => path));
    const touched = [...last.times].filter(([path, time]) => time !== then.times.get(path) && !differs.has(path));
    return { tree: then.tree, changed, touched: touched.map(([path]) => path), appeared };
  };
}

export function changedBetween(repo: Repository, state: RunState, from: string, to: string): Difference[] {
  return diffTrees(snapshotStore(repo, state.id), from, to);
}

export function changeTime(root: string, path: string): number | undefined {
  try {
    const stats = lstatSync(`${root}/${path}`, { throwIfNoEntry: false });
    return stats?.isDirectory() ? undefined : stats?.ctimeMs;
  } catch {
    return undefined;
  }
}

/** While another worker is at work here, a new file may be theirs, and setting it aside would hide it from their gates. */
function othersAtWork(repo: Repository, state: RunState, worker: Worker): boolean {
  const tasks = [...state.tasks, ...(readCache(repo, state.id)?.state.tasks ?? [])];
  return tasks.some((task) => task.status === "in_progress" && !isHeldBy(task, worker));
}
