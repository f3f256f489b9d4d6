// Set-up is planned in full before anything is written, so that a dry run and a real one cannot differ.
import { chmodSync, lstatSync, mkdirSync, renameSync, rmdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, relative, resolve, sep } from "node:path";
import { TgpError } from "../run/errors.ts";
import { errorCode, readIfThere } from "../system/files.ts";
import { isExecutable } from "../system/programs.ts";

/** `path` is absolute, or from the worktree's root. `reason` is a few words for a person: "the project's commands". */
export type FileChange = { path: string; reason: string } & (
  | { /** null removes the file. */ content: string | null; executable?: boolean; encoding?: "latin1" }
  | { movedFrom: string }
);

export interface Plan {
  changes: FileChange[];
  /** What the person must know or do next, a sentence or two each. */
  notes: string[];
}

export interface Changed {
  path: string;
  action: "created" | "updated" | "removed" | "moved";
  reason: string;
}

export function joinPlans(...plans: Plan[]): Plan {
  return { changes: plans.flatMap((plan) => plan.changes), notes: [...new Set(plans.flatMap((plan) => plan.notes))] };
}

/** Makes the changes in order, or with `dryRun` only names them. One that is already so is left out. */
export function applyChanges(root: string, changes: readonly FileChange[], dryRun = false): Changed[] {
  const vacated = new Set<string>();
  const needed = changes.flatMap((change) => {
    const action = actionFor(change, resolve(root, change.path), vacated);
    if ("movedFrom" in change) vacated.add(resolve(root, change.movedFrom));
    return action ? [{ change, action }] : [];
  });
  return needed.map(({ change, action }) => {
    const path = shownPath(root, change.path);
    try {
      if (!dryRun) apply(root, change);
    } catch (error) {
      const code = errorCode(error);
      if (code === undefined) throw error;
      const hint = "Make it a file that this user can write, then run the same command again.";
      throw new TgpError("REPOSITORY_READ_ONLY", `${path} cannot be written (${code}).`, hint);
    }
    return { path, action, reason: change.reason };
  });
}

export function shownPath(root: string, path: string): string {
  return relative(root, resolve(root, path)).replaceAll(sep, "/");
}

/** True also of a link that leads nowhere. */
export function isThere(path: string): boolean {
  try {
    return Boolean(lstatSync(path));
  } catch {
    return false;
  }
}

function actionFor(change: FileChange, file: string, vacated: Set<string>): Changed["action"] | undefined {
  if ("movedFrom" in change) return "moved";
  const there = isThere(file) && !vacated.has(file);
  if (change.content === null) return there ? "removed" : undefined;
  if (!there) return "created";
  const same = readIfThere(file, change.encoding) === change.content;
  return same && (!change.executable || isExecutable(file)) ? undefined : "updated";
}

function apply(root: string, change: FileChange): void {
  const file = resolve(root, change.path);
  if ("movedFrom" in change) {
    mkdirSync(dirname(file), { recursive: true });
    renameSync(resolve(root, change.movedFrom), file);
    removeEmptyFolders(root, dirname(resolve(root, change.movedFrom)));
  } else if (change.content === null) {
    rmSync(file);
    removeEmptyFolders(root, dirname(file));
  } else {
    mkdirSync(dirname(file), { recursive: true });
    // In place, so that the file keeps its mode, and a link such as CLAUDE.md -> AGENTS.md stays a link.
    writeFileSync(file, change.content, change.encoding);
    if (change.executable) chmodSync(file, statSync(file).mode | 0o111);
  }
}

function removeEmptyFolders(root: string, folder: string): void {
  try {
    for (let empty = folder; empty !== root; empty = dirname(empty)) rmdirSync(empty);
  } catch {}
}
