import { type Difference, diffStaged } from "../../git/diff.ts";
import { runChange, sameEntry } from "../../run/change.ts";
import type { RunState } from "../../run/state.ts";
import type { HookRuns } from "../../worktree/hook-runs.ts";
import type { GitHook } from "./hook.ts";

/** What the commit that is being made changes from `parent`. */
export function stagedChange({ repo, index }: GitHook, parent = "HEAD"): Difference[] {
  return diffStaged(repo, parent, index);
}

/** The open runs that can stop this commit: the branch's own, and those whose work was brought along to it. */
export function openRunsOf({ open, elsewhere }: HookRuns, staged: () => Difference[]): RunState[] {
  return [...open, ...elsewhere.filter((state) => carriedOf(state, staged()).length > 0)];
}

/** The staged paths that are exactly as this run left them. */
export function carriedOf(state: RunState, staged: readonly Difference[]): Difference[] {
  const change = new Map(runChange(state.marks).map(({ path, to }) => [path, to]));
  return staged.filter(({ path, to }) => change.has(path) && sameEntry(change.get(path) ?? null, to));
}
