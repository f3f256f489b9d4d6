// What an index's listing shows of the worktree: the edits that a snapshot takes, and the files that it leaves out.
import { TgpError } from "../run/errors.ts";
import { assertWithin, LIMITS } from "../run/limits.ts";
import { listed } from "../run/text.ts";
import { filtersOf } from "./filters.ts";
import { withoutIgnoredRules } from "./hidden-folders.ts";
import { decodePath, GITLINK } from "./objects.ts";
import { type Edits, entryPath, isThere, PrivateIndex, pathsToRead } from "./private-index.ts";
import type { Repository } from "./repository.ts";
import { type Stat, statsIn } from "./stamps.ts";
import { uncommittedIn } from "./submodules.ts";

export interface Admission {
  /** The ignore rules from outside the tree. */
  excludeFile: string;
  /** Whether a path that `git commit -a` would leave out belongs in the snapshot. */
  admit: (path: string) => boolean;
}

export interface Strays {
  /**
   * What `git commit -a` would leave out, admitted or not: untracked files that are not ignored, also in submodules,
   * and edits that skip-worktree, assume-unchanged or a submodule's `ignore` hides.
   */
  untracked: string[];
  /** Those of them that are not in the tree. */
  leftOut: string[];
}

interface Changes extends Strays {
  edits: Edits;
  /** Every path that differs from the index, admitted or not. */
  changed: string[];
  /** Whether the index's flags hide any of the edits. */
  hidesEdits: boolean;
}

export function changesIn(
  repo: Repository,
  index: PrivateIndex,
  listing: Buffer,
  { admit, excludeFile }: Admission,
  stat: Stat,
): Changes {
  const found = survey(listing);
  if (found.conflicted.length > 0) {
    const paths = [...new Set(found.conflicted.map(pathOf))];
    throw notReady(`Conflicts are unresolved in ${listed(paths)}.`, "Resolve them and git add the files");
  }
  const inSubmodules = uncommittedIn(repo, found.submodules.map(pathOf), admit);
  if (inSubmodules.unready.length > 0) {
    const message = `The submodule ${listed(inSubmodules.unready)} has uncommitted changes.`;
    throw notReady(message, "Commit or discard them inside it");
  }

  const flagged = flaggedIn(index, found, stat);
  const strays = withoutIgnoredRules(repo, found.untracked, excludeFile);
  const candidates = [...strays, ...flagged.map(entryPath)];
  const admitted = new Set(candidates.filter((path) => admit(decodePath(path))));
  const added = strays.filter((path) => admitted.has(path));
  const hidden = flagged.filter((entry) => admitted.has(entryPath(entry)));
  const edits: Edits = { modified: [], hidden: [], gone: [], added, bulky: [] };
  for (const entry of found.modified) (isThere(entry, stat) ? edits.modified : edits.gone).push(entry);
  for (const entry of hidden) (isThere(entry, stat) ? edits.hidden : edits.gone).push(entry);
  edits.bulky = bulkyAmong(repo, pathsToRead(edits), stat);
  const named = (paths: string[]): string[] => [...paths.map(decodePath), ...inSubmodules.leftOut];
  return {
    edits,
    changed: [...[...found.modified, ...flagged].map(entryPath), ...found.untracked],
    hidesEdits: hidden.length > 0,
    untracked: named(candidates),
    leftOut: named(candidates.filter((path) => !admitted.has(path))),
  };
}

/** The paths whose edits skip-worktree or assume-unchanged hides from git status. */
export function flaggedEdits(repo: Repository, scratch: string): string[] {
  const index = new PrivateIndex(repo, scratch);
  try {
    const found = survey(repo.bytes(["ls-files", "-z", "-v", "--stage"]));
    return flaggedIn(index, found, statsIn(repo)).map(pathOf);
  } finally {
    index.remove();
  }
}

/** A path that a sparse checkout left out is not a deletion. */
function flaggedIn(index: PrivateIndex, { assumed, skipped }: Survey, stat: Stat): string[] {
  return index.differing([...assumed, ...skipped.filter((entry) => isThere(entry, stat))]);
}

type Survey = Record<"untracked" | "modified" | "conflicted" | "assumed" | "skipped" | "submodules", string[]>;

/** Sorts the output of ls-files by its tags, into untracked paths and index entries, one character a byte. */
function survey(output: Buffer): Survey {
  const found: Survey = { untracked: [], modified: [], conflicted: [], assumed: [], skipped: [], submodules: [] };
  // Nearly every record is an unchanged plain file, "H 1[02]0…", and is passed over without being cut out.
  for (const [, tag, rest = ""] of `\0${output.toString("latin1")}`.matchAll(/\0(?!H 1[02])(.) ([^\0]*)/g)) {
    if (tag === "?") {
      // A repository inside the worktree is listed as a folder.
      found.untracked.push(rest.replace(/\/$/, ""));
      continue;
    }
    if (tag === "C") found.modified.push(rest);
    else if (tag === "M" || tag === "m") found.conflicted.push(rest);
    else if (tag === "S" || tag === "s") found.skipped.push(rest);
    else if (tag === "h") found.assumed.push(rest);
    if (rest.startsWith(GITLINK) && (tag === "H" || tag === "h")) found.submodules.push(rest);
  }
  return found;
}

/** The files that no gate could read anyway. Of a file in Git LFS, only the pointer counts. */
function bulkyAmong(repo: Repository, paths: string[], stat: Stat): string[] {
  const hint = "If it is build output or data, add it to .gitignore, or track it with Git LFS.";
  assertWithin("changedPaths", paths.length, "Changed files in the worktree", hint);
  const sizeOf = (path: string): number => stat(path)?.size ?? 0;
  const large = paths.filter((path) => sizeOf(path) > LIMITS.gateFileBytes);
  const filters = filtersOf(repo, large.map(decodePath));
  const plain = large.filter((path) => filters.get(decodePath(path)) !== "lfs");
  for (const path of plain) assertWithin("snapshotFileBytes", sizeOf(path), decodePath(path), hint);
  return plain;
}

function pathOf(entry: string): string {
  return decodePath(entryPath(entry));
}

function notReady(message: string, mend: string): TgpError {
  return new TgpError("WORKTREE_NOT_READY", message, `${mend}, then call again. This cost no attempt.`);
}
