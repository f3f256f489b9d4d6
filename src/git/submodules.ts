// What lies uncommitted in submodules. A tree holds a submodule only as a commit id, so none of it can be in a snapshot.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { TgpError } from "../run/errors.ts";
import { without } from "../system/environment.ts";
import { decodePath, records } from "./objects.ts";
import { discover, REPOSITORY_VARIABLES, type Repository } from "./repository.ts";
import { statusOf } from "./status.ts";
import { resolveCommit } from "./trunk.ts";

export interface Uncommitted {
  /** The submodules with changes that would be the run's work. */
  unready: string[];
  /** Untracked files that are not the run's work, and submodules whose changes the user has told git to ignore. */
  leftOut: string[];
}

export function uncommittedIn(repo: Repository, submodules: string[], admit: (path: string) => boolean): Uncommitted {
  const found: Uncommitted = { unready: [], leftOut: [] };
  const dirty = [...statesOf(repo, submodules, "--ignore-submodules=none").keys()];
  const shown = statesOf(repo, dirty);
  for (const path of dirty) {
    const state = shown.get(path);
    const strays = state === ".U" ? untrackedIn(repo, path) : [];
    if (state === undefined) found.leftOut.push(path);
    else if (strays.length === 0 || strays.some(admit)) found.unready.push(path);
    else found.leftOut.push(...strays);
  }
  return found;
}

/** For each that git status shows as dirty: M for edits, then U for untracked files, with a dot where it has none. */
function statesOf(repo: Repository, submodules: string[], ...flags: string[]): Map<string, string> {
  if (submodules.length === 0) return new Map();
  const args = ["status", "--porcelain=v2", "-z", "--no-renames", "--untracked-files=normal", ...flags];
  const matches = records(repo.bytes([...args, "--", ...submodules])).map((record) =>
    /^1 \S+ S.(M.|.U) (?:\S+ ){5}(.*)/s.exec(record),
  );
  return new Map(matches.flatMap((match) => (match ? [[decodePath(match[2] ?? ""), match[1] ?? ""] as const] : [])));
}

/** Those of a submodule inside it are named by that submodule. */
function untrackedIn(repo: Repository, path: string): string[] {
  const inner = repositoryIn(repo, path);
  const { edited, untracked } = statusOf(inner, "--untracked-files=all");
  return [...edited, ...untracked].map((name) => `${path}/${name}`);
}

/**
 * A tree can hold an untracked folder that has a .git of its own only as a commit id, so it must be clean, as a submodule
 * must. False for another worktree of this repository.
 */
export function belongsInSnapshot(repo: Repository, path: string): boolean {
  // This is asked of every new file, and `join` takes twice as long as the check itself.
  if (!existsSync(`${repo.root}/${path}/.git`)) return true;
  const inner = repositoryIn(repo, path);
  if (inner.commonDir === repo.commonDir) return false;
  const { edited, untracked } = statusOf(inner, "--untracked-files=normal");
  if (edited.length + untracked.length === 0 && resolveCommit(inner, "HEAD")) return true;
  throw new TgpError(
    "WORKTREE_NOT_READY",
    `${path} is a git repository of its own, with no commit or with uncommitted changes.`,
    "Commit inside it, move it out of the worktree or add it to .gitignore, then call again. This cost no attempt.",
  );
}

function repositoryIn(repo: Repository, path: string): Repository {
  return discover(join(repo.root, path), without(repo.env, REPOSITORY_VARIABLES)).repo;
}
