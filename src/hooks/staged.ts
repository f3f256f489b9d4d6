import { type Difference, parseRawDiff } from "../git/diff.ts";
import { gitFailure } from "../git/repository.ts";
import { resolveCommit } from "../git/trunk.ts";
import { runChange, sameEntry } from "../run/change.ts";
import type { RunState } from "../run/state.ts";
import type { GitHook } from "./git-hook.ts";

/** What the commit in the making changes from `parent`, or from nothing if there is no such commit. */
export function stagedChange({ repo, index }: GitHook, parent = "HEAD"): Difference[] {
  const flags = ["--cached", "-r", "-z", "--raw", "--no-abbrev", "--no-renames", "--ita-invisible-in-index"];
  const args = (tree: string): string[] => ["diff-index", ...flags, "--ignore-submodules=none", tree, "--"];
  const options = { env: { GIT_INDEX_FILE: index } };
  const result = repo.attempt(args(parent), options);
  if (result.status === 0) return parseRawDiff(result.stdout);
  if (resolveCommit(repo, parent)) throw gitFailure(args(parent), result);
  return parseRawDiff(repo.bytes(args(repo.text(["hash-object", "-t", "tree", "--stdin"], { input: "" })), options));
}

/** The staged paths that are exactly as this run left them. */
export function carriedOf(state: RunState, staged: readonly Difference[]): Difference[] {
  const change = new Map(runChange(state.marks).map(({ path, to }) => [path, to]));
  return staged.filter(({ path, to }) => change.has(path) && sameEntry(change.get(path) ?? null, to));
}
