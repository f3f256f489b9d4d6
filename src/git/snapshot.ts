// The worktree as a tree id, made through a private copy of the index. The user's index is only ever read.
import { lstatSync, type Stats } from "node:fs";
import { TgpError } from "../run/errors.ts";
import { assertWithin } from "../run/limits.ts";
import { listed } from "../run/text.ts";
import { errorCode } from "../system/files.ts";
import { decodePath, GITLINK, records } from "./objects.ts";
import { type Edits, entryPath, PrivateIndex } from "./private-index.ts";
import type { Repository } from "./repository.ts";

export interface SnapshotRequest {
  /** A private folder for the copy of the index. `repo` must write its objects to a private folder too. */
  scratch: string;
  /** The ignore rules from outside the tree. */
  excludeFile: string;
  /** Whether an untracked file belongs in the snapshot. */
  admit: (path: string) => boolean;
}

export interface Snapshot {
  tree: string;
  /** Every untracked file that is not ignored, admitted or not. */
  untracked: string[];
}

export function snapshot(repo: Repository, request: SnapshotRequest): Snapshot {
  const index = new PrivateIndex(repo, request.scratch);
  try {
    const found = survey(index.listing(request.excludeFile));
    if (found.conflicted.length > 0) {
      throw notReady(
        `Conflicts are unresolved in ${names(found.conflicted.map(entryPath))}.`,
        "Resolve them and git add the files",
      );
    }
    assertSubmodulesAreClean(repo, found.submodules.map(entryPath));

    const isThere = (entry: string): boolean => {
      const stats = statOf(repo, entryPath(entry));
      return stats !== undefined && (!stats.isDirectory() || entry.startsWith(GITLINK));
    };
    const edits: Edits = {
      modified: [],
      hidden: [],
      gone: [],
      added: found.untracked.filter((path) => request.admit(decodePath(path))),
    };
    for (const entry of found.modified) (isThere(entry) ? edits.modified : edits.gone).push(entry);
    for (const entry of found.assumed) (isThere(entry) ? edits.hidden : edits.gone).push(entry);
    // A path that a sparse checkout left out is not a deletion; one that is there is read, whatever its flags.
    for (const entry of found.skipped) if (isThere(entry)) edits.hidden.push(entry);
    assertSizes(repo, [...[...edits.modified, ...edits.hidden].map(entryPath), ...edits.added]);
    return { tree: index.treeWith(edits), untracked: found.untracked.map(decodePath) };
  } finally {
    index.remove();
  }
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
    if (tag === "C" || tag === "c") found.modified.push(rest);
    else if (tag === "M" || tag === "m") found.conflicted.push(rest);
    else if (tag === "S" || tag === "s") found.skipped.push(rest);
    else if (tag === "h") found.assumed.push(rest);
    if (rest.startsWith(GITLINK) && (tag === "H" || tag === "h")) found.submodules.push(rest);
  }
  return found;
}

function assertSubmodulesAreClean(repo: Repository, submodules: string[]): void {
  if (submodules.length === 0) return;
  const flags = ["--porcelain=v2", "-z", "--no-renames", "--ignore-submodules=none", "--untracked-files=normal"];
  const dirty = records(repo.bytes(["status", ...flags, "--", ...submodules.map(decodePath)]))
    .map((record) => /^1 \S+ S.(?:M.|.U) (?:\S+ ){5}(.*)/s.exec(record)?.[1])
    .filter((path) => path !== undefined);
  if (dirty.length > 0) {
    throw notReady(`The submodule ${names(dirty)} has uncommitted changes.`, "Commit or discard them inside it");
  }
}

function assertSizes(repo: Repository, paths: string[]): void {
  const hint = "If it is build output or data, add it to .gitignore.";
  assertWithin("changedPaths", paths.length, "Changed files in the worktree", hint);
  for (const path of paths) assertWithin("snapshotFileBytes", statOf(repo, path)?.size ?? 0, decodePath(path), hint);
}

function statOf(repo: Repository, path: string): Stats | undefined {
  try {
    return lstatSync(Buffer.concat([Buffer.from(`${repo.root}/`), Buffer.from(path, "latin1")]), {
      throwIfNoEntry: false,
    });
  } catch (error) {
    if (errorCode(error) === "ENOTDIR") return undefined;
    throw error;
  }
}

function names(paths: string[]): string {
  return listed([...new Set(paths)].map(decodePath));
}

function notReady(message: string, mend: string): TgpError {
  return new TgpError("WORKTREE_NOT_READY", message, `${mend}, then call again. This cost no attempt.`);
}
