import { decodePath, records } from "./objects.ts";
import type { Repository } from "./repository.ts";

/** What `git status` lists, with `flags` added. A rename is a deletion and a new file. */
export function statusOf(repo: Repository, ...flags: string[]): { edited: string[]; untracked: string[] } {
  const entries = records(repo.bytes(["status", "--porcelain", "-z", "--no-renames", ...flags])).map(decodePath);
  const paths = (isUntracked: boolean): string[] =>
    entries.filter((entry) => entry.startsWith("??") === isUntracked).map((entry) => entry.slice(3));
  return { edited: paths(false), untracked: paths(true) };
}

export interface ListedWorktree {
  root: string;
  /** Undefined where its HEAD is detached. */
  branch: string | undefined;
  /** Its folder has been removed. */
  isGone?: boolean;
}

export function listWorktrees(repo: Repository): ListedWorktree[] {
  const entries = repo.text(["worktree", "list", "--porcelain", "-z"]).split("\0\0").filter(Boolean);
  return entries.map((entry) => ({
    root: entry.slice("worktree ".length).split("\0")[0] ?? "",
    branch: /\0branch refs\/heads\/([^\0]+)/.exec(entry)?.[1],
    isGone: entry.includes("\0prunable"),
  }));
}
