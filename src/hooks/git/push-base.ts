// What a pushed branch is verified against, and what of this clone CI will be able to see.
import type { Repository } from "../../git/repository.ts";
import { isAncestor, resolveCommit, type Trunk } from "../../git/trunk.ts";
import { TgpError } from "../../run/errors.ts";
import { markAt } from "../../run/state.ts";
import type { Requirements } from "../../verify/cover/candidate.ts";
import type { PushedBranch } from "./push.ts";

/** The remote's old tip. On a fork, commits that upstream's trunk already has need no run. */
export function trunkPushBase(repo: Repository, branch: PushedBranch, upstream: Trunk | undefined): string | null {
  const { name, old, head } = branch;
  if (old === null) return null;
  if (!resolveCommit(repo, old)) {
    const message = `The remote's ${name} has commits that this clone lacks.`;
    throw new TgpError("NOT_FOUND", message, "Get them first: git pull");
  }
  const merged = upstream && repo.maybe(["merge-base", head, upstream.ref]);
  return merged && isAncestor(repo, old, merged) ? merged : old;
}

/** The remote's copy of the branch that this one is to be merged into, where git's config names one, as for `gh pr create`. */
export function namedBase(repo: Repository, remote: string, { name }: PushedBranch): string | undefined {
  const base = repo.maybe(["config", "--get", `branch.${name}.gh-merge-base`]);
  if (!base || base === name) return undefined;
  return resolveCommit(repo, `refs/remotes/${remote}/${base}`) ?? resolveCommit(repo, `refs/heads/${base}`);
}

/** An amended commit stays in this clone. The remote has it only if it was pushed at some time. */
export function fetchableBy(repo: Repository, heads: readonly string[]): Requirements["canFetch"] {
  let pushed: string | undefined;
  const known = new Map<string, string>();
  return (path, entry, { marks }) => {
    const { base } = markAt(marks, 0);
    pushed ??= repo.maybe(["rev-list", "--walk-reflogs", "--remotes"]) ?? "";
    const input = [...heads, ...pushed.split("\n").filter(Boolean), ...(base ? [`^${base}`] : []), ""].join("\n");
    const flags = ["--objects", "--full-history", "--ignore-missing", "--remotes", "--stdin"];
    const key = `${base} ${path}`;
    if (!known.has(key)) known.set(key, repo.maybe(["rev-list", ...flags, "--", path], { input }) ?? "");
    return entry === null || !!known.get(key)?.includes(entry.blob);
  };
}
