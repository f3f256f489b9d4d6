// Set-up is planned in full before anything is written, so that a dry run and a real one cannot differ.
import { relative, resolve, sep } from "node:path";
import { isThere, readIfThere } from "../system/files.ts";
import { isExecutable } from "../system/programs.ts";

/** `path` is absolute, or from the worktree's root. `reason` is a few words for a person: "the project's commands". */
export type FileChange = { path: string; reason: string } & (
  | { /** null removes the file. */ content: string | null; executable?: boolean; encoding?: "latin1" }
  | { movedFrom: string }
);

export interface SetupPlan {
  changes: FileChange[];
  /** What the person must know or do next, a sentence or two each. */
  notes: string[];
}

export interface FileOutcome {
  path: string;
  action: "created" | "updated" | "removed" | "moved";
  reason: string;
}

export function joinPlans(...plans: SetupPlan[]): SetupPlan {
  return { changes: plans.flatMap((plan) => plan.changes), notes: [...new Set(plans.flatMap((plan) => plan.notes))] };
}

export function onlyChanges(...changes: FileChange[]): SetupPlan {
  return { changes, notes: [] };
}

export function onlyNotes(...notes: (string | false | undefined)[]): SetupPlan {
  return { changes: [], notes: notes.filter((note) => typeof note === "string") };
}

/** The changes that are not already so, each with what it comes to. */
export function neededChanges(
  root: string,
  changes: readonly FileChange[],
): { change: FileChange; changed: FileOutcome }[] {
  const vacated = new Set<string>();
  return changes.flatMap((change) => {
    const action = actionFor(change, resolve(root, change.path), vacated);
    if ("movedFrom" in change) vacated.add(resolve(root, change.movedFrom));
    return action ? { change, changed: { path: shownPath(root, change.path), action, reason: change.reason } } : [];
  });
}

/** What the changes would do. */
export function pendingChanges(root: string, changes: readonly FileChange[]): FileOutcome[] {
  return neededChanges(root, changes).map(({ changed }) => changed);
}

export function shownPath(root: string, path: string): string {
  return relative(root, resolve(root, path)).replaceAll(sep, "/");
}

function actionFor(change: FileChange, file: string, vacated: Set<string>): FileOutcome["action"] | undefined {
  if ("movedFrom" in change) return "moved";
  const there = isThere(file) && !vacated.has(file);
  if (change.content === null) return there ? "removed" : undefined;
  if (!there) return "created";
  const same = readIfThere(file, change.encoding) === change.content;
  return same && (!change.executable || isExecutable(file)) ? undefined : "updated";
}

/** Reads one character a byte, so that an edit and its undoing keep every other byte, whatever the file's encoding. */
export function readBytes(path: string): string | undefined {
  return readIfThere(path, "latin1");
}

/** The change that would write such text, or with null remove the file. */
export function planBytes(path: string, content: string | null, reason: string, executable?: boolean): FileChange {
  return { path, content, reason, executable, encoding: "latin1" };
}

export function lineBreakOf(text: string): string {
  return text.includes("\r\n") ? "\r\n" : "\n";
}
