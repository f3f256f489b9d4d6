// What happened to the files while a gate's command ran.
import { lstatSync } from "node:fs";
import { join } from "node:path";
import { diffTrees } from "../git/diff.ts";
import { isHeldBy } from "../run/leases.ts";
import { readCache } from "../store/cache.ts";
import type { Context } from "./context.ts";
import type { Trial } from "./judge.ts";
import { admission, type Look, takeSnapshot, withSnapshots } from "./look.ts";
import { setAside } from "./set-aside.ts";

/** The ctime of each changed path. */
export type ChangeTimes = Map<string, bigint | undefined>;

/** An edit that was undone while a command ran leaves the content as it was, but not the ctime. */
export function changeTimes({ repo }: Context, seen: Look): ChangeTimes {
  const timeOf = (path: string): bigint | undefined => {
    try {
      const stats = lstatSync(join(repo.root, path), { bigint: true });
      return stats.isDirectory() ? undefined : stats.ctimeNs;
    } catch {
      return undefined;
    }
  };
  return new Map(seen.delta.map(({ path }) => [path, timeOf(path)]));
}

/** The paths that have moved since `seen`. Files that have appeared are set aside. */
export function movedSince(trial: Trial, seen: Look, stamps: ChangeTimes, claims: Set<string>): string[] {
  const { context, state } = trial;
  const before = new Set(seen.untracked);
  const admit = admission(context.repo, state, claims);
  const after = takeSnapshot(context.repo, state.id, (path) => before.has(path) && admit(path));
  const appeared = after.untracked.filter((path) => !before.has(path));
  if (appeared.length > 0 && !hasCompany(trial)) setAside(context.repo, state, appeared);
  const touched = [...changeTimes(context, seen)]
    .filter(([path, time]) => stamps.get(path) !== time)
    .map(([path]) => path);
  const edited = after.tree === seen.tree ? [] : changedBetween(trial, seen.tree, after.tree);
  return [...new Set([...edited, ...touched])];
}

/** While another worker is at work here, a new file may be theirs, and setting it aside would hide it from their gates. */
function hasCompany({ context, state }: Trial): boolean {
  const tasks = [...state.tasks, ...(readCache(context.repo, state.id)?.state.tasks ?? [])];
  return tasks.some((task) => task.status === "in_progress" && !isHeldBy(task, context.worker));
}

export function changedBetween({ context, state }: Trial, from: string, to: string): string[] {
  return diffTrees(withSnapshots(context.repo, state.id), from, to).map(({ path }) => path);
}
