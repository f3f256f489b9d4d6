// Every new content is written beside its file before anything is put in place, so a full disk leaves all as it was.

import {
  accessSync,
  chmodSync,
  chownSync,
  constants,
  copyFileSync,
  existsSync,
  mkdirSync,
  readlinkSync,
  realpathSync,
  rmdirSync,
  rmSync,
  type Stats,
  statSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { TgpError } from "../run/errors.ts";
import { errorCode, isThere, rename } from "../system/files.ts";
import { type FileChange, type FileOutcome, neededChanges } from "./file-changes.ts";

/** Makes the changes in order. One that is already so is left out. */
export function applyChanges(root: string, changes: readonly FileChange[]): FileOutcome[] {
  const needed = neededChanges(root, changes);
  const drafts: string[] = [];
  try {
    const steps = needed.map(({ change, changed }) => {
      const finish = explained(changed.path, () => prepare(root, change, changed.action === "created", drafts));
      return () => explained(changed.path, finish);
    });
    for (const step of steps) step();
  } finally {
    for (const draft of drafts.filter(isThere)) remove(root, draft);
  }
  return needed.map(({ changed }) => changed);
}

/** Returns the function that puts the change in place. That step needs no disk space, so it cannot fail halfway. */
function prepare(root: string, change: FileChange, isNew: boolean, drafts: string[]): () => void {
  const file = resolve(root, change.path);
  if ("movedFrom" in change) {
    return () => {
      mkdirSync(dirname(file), { recursive: true });
      rename(resolve(root, change.movedFrom), file);
      removeEmptyFolders(root, dirname(resolve(root, change.movedFrom)));
    };
  }
  if (change.content === null) return () => remove(root, file);

  // A link such as CLAUDE.md -> AGENTS.md stays a link, and a file keeps its mode and owner.
  const target = isNew ? file : fileBehind(file);
  const old = isNew ? undefined : statSync(target, { throwIfNoEntry: false });
  if (old) accessSync(target, constants.W_OK);
  if (old?.isDirectory()) throw Object.assign(new Error("It is a folder."), { code: "EISDIR" });
  const draft = `${target}.${process.pid}-${drafts.length}.tmp`;
  drafts.push(draft);
  mkdirSync(dirname(draft), { recursive: true });
  writeFileSync(draft, change.content, { encoding: change.encoding, mode: old?.mode, flush: true });
  chmodSync(draft, (old ?? statSync(draft)).mode | (change.executable ? 0o111 : 0));
  return old && !canStandIn(draft, old) ? () => copyFileSync(draft, target) : () => rename(draft, target);
}

/** Not where the file has a second name, or an owner that this user cannot give the draft. */
function canStandIn(draft: string, { nlink, uid, gid }: Stats): boolean {
  try {
    chownSync(draft, uid, gid);
    return nlink === 1;
  } catch {
    return false;
  }
}

function explained<Result>(path: string, act: () => Result): Result {
  try {
    return act();
  } catch (error) {
    const code = errorCode(error);
    if (code === undefined) throw error;
    const isFull = ["ENOSPC", "EDQUOT", "EFBIG"].includes(code);
    const fix = isFull ? "Free some space" : "Make it a file that this user can write";
    throw new TgpError(
      isFull ? "DISK_FULL" : "REPOSITORY_READ_ONLY",
      `${path} cannot be written (${code}).`,
      `${fix}, then run the same command again.`,
    );
  }
}

function remove(root: string, file: string): void {
  rmSync(file);
  removeEmptyFolders(root, dirname(file));
}

function removeEmptyFolders(root: string, folder: string): void {
  try {
    for (let empty = folder; empty !== root; empty = dirname(empty)) rmdirSync(empty);
  } catch {}
}

/** The file that a write to this path would reach. Unlike `realPath`, it follows a link that leads nowhere yet. */
export function fileBehind(path: string, links = 0): string {
  if (existsSync(path)) return realpathSync(path);
  const folder = fileBehind(dirname(path), links);
  const isLink = isThere(path) && links < 10;
  return isLink ? fileBehind(resolve(folder, readlinkSync(path)), links + 1) : join(folder, basename(path));
}
