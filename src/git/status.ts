import { decodePath, records } from "./objects.ts";
import type { Repository } from "./repository.ts";

/** What `git status` lists, with `flags` added. A rename is a deletion and a new file. */
export function statusOf(repo: Repository, ...flags: string[]): { edited: string[]; untracked: string[] } {
  const entries = records(repo.bytes(["status", "--porcelain", "-z", "--no-renames", ...flags])).map(decodePath);
  const paths = (isUntracked: boolean): string[] =>
    entries.filter((entry) => entry.startsWith("??") === isUntracked).map((entry) => entry.slice(3));
  return { edited: paths(false), untracked: paths(true) };
}
