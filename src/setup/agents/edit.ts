// tgp's part of a file that belongs to the user.
import { isUtf8 } from "node:buffer";
import { existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import type { Location } from "../../git/repository.ts";
import { TgpError } from "../../run/errors.ts";
import { isThere, readDisposable, readIfThere } from "../../system/files.ts";
import { type FileChange, onlyNotes, type SetupPlan, shownPath } from "../file-changes.ts";
import { fileBehind } from "../write.ts";

/** Both take a missing file as "", and `remove` gives "" when nothing is left. Each changes nothing the second time. */
export interface FileEdit {
  path: string;
  reason: string;
  /** `indent` is what the project's formatter wants. */
  add: (text: string, indent?: string) => string;
  remove: (text: string) => string;
  /** If this is left after `remove`, the user has edited tgp's part, and it stays. */
  mark?: string;
}

export function unusable(path: string, cause: string): TgpError {
  return new TgpError(
    "CONFIG_INVALID",
    `tgp cannot edit ${path}: ${cause}.`,
    "Fix the file and run this again, or name only the other agents with --agent. Nothing was changed.",
  );
}

/** A file as it was before and after an edit that `remove` alone would not reverse: an empty `{}`, say. */
interface Original {
  before: string | null;
  after: string;
}

/** Plans one edit of a file that belongs to the user, or its undoing. */
export function planEdit(
  repo: Location,
  edit: FileEdit,
  { undo, indent }: { undo: boolean; indent?: string },
): SetupPlan {
  const path = shownPath(realpathSync(repo.root), fileBehind(join(repo.root, edit.path)));
  if (/^(\.\.|\.git)\//.test(path) || isAbsolute(path)) {
    return onlyNotes(!undo && `${edit.path} links to a place outside the worktree, and was left alone.`);
  }
  // A file that tgp never touched need not even be readable.
  const isTouched = !undo || mayHold(readIfThere(join(repo.root, path)) ?? null);
  const before = isTouched ? contentOf(join(repo.root, path), edit.path) : null;
  const record = join(repo.gitDir, "tgp", "originals", `${encodeURIComponent(path)}.json`);
  const keep = (content: string | null): FileChange => ({ path: record, reason: `${path} as it was`, content });
  const write = (content: string | null): FileChange[] =>
    content === before && isThere(join(repo.root, path)) ? [] : [{ path, reason: edit.reason, content }];
  const without = (text: string): string | null => edit.remove(text) || (text === "" ? text : null);

  if (undo) {
    const original = readDisposable<Original>(record);
    const restored = original?.after === before ? original.before : before && without(before);
    const notes =
      edit.mark && restored?.includes(edit.mark) ? [`tgp's part of ${path} has your edits, so it stays.`] : [];
    return { changes: [...write(restored), keep(null)], notes };
  }
  const after = edit.add(before ?? "", indent);
  const isFirstEdit = after !== before && (!mayHold(before) || edit.remove(before) === before);
  const original: Original = { before, after };
  const kept = isFirstEdit && without(after) !== before ? [keep(JSON.stringify(original))] : [];
  return { changes: [...kept, ...write(after)], notes: [] };
}

function mayHold(text: string | null): text is `${string}tgp${string}` {
  return text?.includes("tgp") ?? false;
}

function contentOf(file: string, name: string): string | null {
  if (!existsSync(file)) return null;
  if (!statSync(file).isFile()) throw unusable(name, "it is not a file");
  const bytes = readFileSync(file);
  // Writing it back would damage the user's text.
  if (!isUtf8(bytes)) throw unusable(name, "it is not saved as UTF-8");
  return bytes.toString();
}
