// The worktree as a tree id, made through a private copy of the index. The user's index is only ever read.
import { copyFileSync, lstatSync, mkdirSync, rmSync, statSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { TgpError } from "../run/errors.ts";
import { assertWithin } from "../run/limits.ts";
import { listed } from "../run/text.ts";
import { errorCode } from "../system/files.ts";
import { randomId } from "../system/ids.ts";
import { decodePath, GITLINK, records } from "./objects.ts";
import type { GitOptions, Repository } from "./repository.ts";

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

const SETTINGS = [
  // A split index would write its shared half into the user's git folder.
  "core.splitIndex=false",
  "core.safecrlf=false",
  // Neither a file monitor nor assume-unchanged is taken at its word.
  "core.fsmonitor=false",
  "core.ignoreStat=false",
  // Writing an index runs the post-index-change hook.
  "core.hooksPath=/dev/null",
  // Nothing here has to outlive a crash.
  "core.fsync=none",
  "core.looseCompression=1",
  "index.skipHash=true",
].flatMap((setting) => ["-c", setting]);

export function snapshot(repo: Repository, request: SnapshotRequest): Snapshot {
  const index = join(request.scratch, `index-${randomId(8)}`);
  mkdirSync(request.scratch, { recursive: true });
  try {
    copyIndex(join(repo.gitDir, "index"), index);
    const git = (args: string[], paths?: string[]): Buffer => {
      const input = paths && Buffer.from(paths.map((path) => `${path}\0`).join(""), "latin1");
      const options: GitOptions = { input, env: { GIT_INDEX_FILE: index } };
      return repo.bytes([...SETTINGS, ...args], options);
    };
    const excludes = ["--exclude-per-directory=.gitignore", `--exclude-from=${request.excludeFile}`];
    const found = survey(git(["ls-files", "-z", "-v", "--stage", "--modified", "--others", ...excludes]));
    if (found.conflicted.length > 0) {
      throw notReady(`Conflicts are unresolved in ${names(found.conflicted)}.`, "Resolve them and git add the files");
    }
    assertSubmodulesAreClean(repo, found.submodules);

    // A path that a sparse checkout left out is not a deletion; one that is there is read, whatever its flags.
    const hidden = [...found.assumed, ...found.skipped.filter((path) => sizeOf(repo, path) !== undefined)];
    if (hidden.length > 0) {
      git(["update-index", "--no-assume-unchanged", "-z", "--stdin"], hidden);
      git(["update-index", "--no-skip-worktree", "-z", "--stdin"], hidden);
    }
    const admitted = found.untracked.filter((path) => request.admit(decodePath(path)));
    const changed = [...found.modified, ...hidden, ...admitted];
    assertSizes(repo, changed);
    // A file that has become a folder must leave the index before what is inside can enter.
    const gone = found.modified.filter((path) => !found.submodules.includes(path) && !isFile(repo, path));
    if (gone.length > 0) git(["update-index", "--force-remove", "-z", "--stdin"], gone);
    const removed = new Set(gone);
    const present = changed.filter((path) => !removed.has(path));
    if (present.length > 0) git(["update-index", "--add", "--remove", "--replace", "-z", "--stdin"], present);
    // An object that is missing here belongs to a partial clone, and must not be fetched for this.
    const tree = git(["write-tree", "--missing-ok"]).toString().trim();
    return { tree, untracked: found.untracked.map(decodePath) };
  } finally {
    for (const file of [index, `${index}.lock`]) rmSync(file, { force: true });
  }
}

function copyIndex(from: string, to: string): void {
  try {
    const { atime, mtime } = statSync(from);
    copyFileSync(from, to);
    // Git rereads a file edited in the second of the index's last write, and knows that second by the index's mtime.
    utimesSync(to, atime, mtime);
  } catch (error) {
    if (errorCode(error) !== "ENOENT") throw error;
  }
}

/** Sorts the output of ls-files by its tags. Paths stay one character a byte. */
function survey(output: Buffer) {
  const found = {
    untracked: [] as string[],
    modified: [] as string[],
    conflicted: [] as string[],
    assumed: [] as string[],
    skipped: [] as string[],
    submodules: [] as string[],
  };
  // Nearly every record is an unchanged plain file, "H 1[02]0…", and is passed over without being cut out.
  for (const [, tag, rest = ""] of `\0${output.toString("latin1")}`.matchAll(/\0(?!H 1[02])(.) ([^\0]*)/g)) {
    if (tag === "?") {
      // A repository inside the worktree is listed as a folder.
      found.untracked.push(rest.replace(/\/$/, ""));
      continue;
    }
    const path = rest.slice(rest.indexOf("\t") + 1);
    if (tag === "C" || tag === "c") found.modified.push(path);
    else if (tag === "M" || tag === "m") found.conflicted.push(path);
    else if (tag === "S" || tag === "s") found.skipped.push(path);
    else if (tag === "h") found.assumed.push(path);
    if (rest.startsWith(GITLINK) && (tag === "H" || tag === "h")) found.submodules.push(path);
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
  for (const path of paths) assertWithin("snapshotFileBytes", sizeOf(repo, path) ?? 0, decodePath(path), hint);
}

function statOf(repo: Repository, path: string) {
  try {
    return lstatSync(Buffer.concat([Buffer.from(`${repo.root}/`), Buffer.from(path, "latin1")]), {
      throwIfNoEntry: false,
    });
  } catch (error) {
    if (errorCode(error) === "ENOTDIR") return undefined;
    throw error;
  }
}

function sizeOf(repo: Repository, path: string): number | undefined {
  return statOf(repo, path)?.size;
}

function isFile(repo: Repository, path: string): boolean {
  return statOf(repo, path)?.isDirectory() === false;
}

function names(paths: string[]): string {
  return listed([...new Set(paths)].map(decodePath));
}

function notReady(message: string, mend: string): TgpError {
  return new TgpError("WORKTREE_NOT_READY", message, `${mend}, then call again. This cost no attempt.`);
}
