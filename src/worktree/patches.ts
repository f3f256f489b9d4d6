// A run's change as lines, for a person to read. The paths come from the marks, the content from this clone's objects.

import { type Difference, patches, renamesAmong, sizesOfSides } from "../git/diff.ts";
import { carryEntry } from "../git/merge.ts";
import { blobOf, GITLINK } from "../git/objects.ts";
import type { Repository } from "../git/repository.ts";
import { editsSince, type Span, sameEntry, whatHappened } from "../run/change.ts";
import type { Entry, Mark } from "../run/events.ts";
import { openingOf, RECHECK, type RunState, type TaskState } from "../run/state.ts";
import { pathsOf } from "../run/steps/reports.ts";
import { type VisibleHunks, visibleHunks, visiblePath } from "./visible-text.ts";

export interface FileDiff extends VisibleHunks {
  /** From the repository's root. */
  path: string;
  status: "added" | "modified" | "deleted" | "renamed";
  /** The path of a renamed file before. */
  was?: string;
  /** Set where the mode changed, and for a new or deleted entry that is not a plain file. */
  mode?: { from: string | null; to: string | null };
  /** The object ids of its two sides. */
  blobs: { from?: string; to?: string };
  added: number;
  removed: number;
  /** Why there are no hunks: "missing" is content that this clone lacks, "omitted" is past the bound on one diff. */
  unread?: "missing" | "large" | "binary" | "omitted";
}

const MIB = 1024 * 1024;
const BOUNDS = { fileBytes: 16 * MIB, patchBytes: MIB, readBytes: 32 * MIB, hunkCharacters: 2 * MIB, files: 2000 };
const PLAIN_FILE = "100644";
const KINDS: Record<string, string> = {
  [PLAIN_FILE]: "plain file",
  "100755": "executable",
  "120000": "symbolic link",
  [GITLINK]: "submodule",
};

/** The change that these marks record. With `marksRuledOn`, it is the change that a ruling applies to. */
export function wholeChange(marks: readonly Mark[]): Difference[] {
  // Where the run took back an edit from before its start, the base would show no difference.
  return editsSince(marks, 0).map(({ path, from, to, base }) => ({
    path,
    from: sameEntry(base, to) ? from : base,
    to,
  }));
}

/** What a task's accepted report answered for. */
export function taskEdits(state: RunState, task: TaskState): Span[] {
  if (task.mark === undefined) return [];
  const marks = state.marks.slice(0, task.mark + 1);
  // Every recheck has the same stage, so the stage's opening is that of the first.
  if (task.id === RECHECK) return editsSince(marks, task.opened);
  const own = new Set(pathsOf(state, task));
  return editsSince(marks, openingOf(state, task)).filter(({ path }) => own.has(path));
}

/** These edits, less what the trunk did to the same files meanwhile. `objects` is the run's snapshot store. */
export function onLatestBase(objects: Repository, edits: Span[]): Difference[] {
  return edits.map(({ path, from, from_base, to, base }) => ({
    path,
    from: carryEntry(objects, from, from_base, base).entry,
    to,
  }));
}

/** `objects` is the run's snapshot store. */
export function fileDiffs(
  objects: Repository,
  changed: Difference[],
  { renames = true, context = 3 } = {},
): FileDiff[] {
  if (changed.length === 0) return [];
  const differences = renames ? withRenames(objects, changed) : changed;
  const first = differences.slice(0, BOUNDS.files);
  const sizes = sizesOfSides(objects, first);
  const { readable, large } = withinBounds(first, sizes);
  const read = patches(objects, readable, { context, encoding: "latin1", sizes });
  const patchOf = new Map(readable.map(({ path }, index) => [path, read[index]]));
  let room = BOUNDS.hunkCharacters;
  return differences.map((difference): FileDiff => {
    const file = namedOnly(difference);
    const patch = patchOf.get(difference.path);
    if (large.has(difference)) return { ...file, unread: "large" };
    if (!patch || patch.unread) return { ...file, unread: patch?.unread ?? "omitted" };
    // By the changed lines alone, so that asking for more context cannot turn a diff into "binary".
    if (patch.hunks.includes("\0") && patch.hunks.split("\n").some((line) => line[0] !== " " && line.includes("\0")))
      return { ...file, unread: "binary" };

    const bytes = [patch.hunks, submoduleHunk(difference)].filter(Boolean).join("\n");
    const counts = { added: bytes.split("\n+").length - 1, removed: bytes.split("\n-").length - 1 };
    if (bytes.length > BOUNDS.patchBytes) return { ...file, ...counts, unread: "large" };
    if (bytes.length > room) return { ...file, ...counts, unread: "omitted" };
    room -= bytes.length;
    const visible = visibleHunks(bytes);
    return { ...file, ...counts, ...visible, notes: file.notes?.concat(visible.notes ?? []) ?? visible.notes };
  });
}

type Renamed = Difference & { was?: string };

/** What can be said of a file without its content. */
export function namedOnly({ path, was, from, to }: Renamed): FileDiff {
  const isPlain = from && to ? from.mode === to.mode : (from ?? to)?.mode === PLAIN_FILE;
  const kinds = [...new Set([from, to].flatMap((entry) => (entry ? [KINDS[entry.mode] ?? entry.mode] : [])))];
  const kind = kinds.join(" → ");
  // An unchanged mode is not worth showing, except for a link or a submodule, whose diff would look like a file's.
  const isTelling = !isPlain || !to?.mode.startsWith("100");
  return {
    path: visiblePath(path),
    status: was === undefined ? whatHappened({ from, to }) : "renamed",
    was: was && visiblePath(was),
    mode: isPlain ? undefined : { from: from?.mode ?? null, to: to?.mode ?? null },
    blobs: { from: blobOf(from)[0], to: blobOf(to)[0] },
    added: 0,
    removed: 0,
    hunks: "",
    notes: isTelling && kind !== KINDS[PLAIN_FILE] ? [kind] : undefined,
  };
}

export function withRenames(objects: Repository, differences: Difference[]): Renamed[] {
  const sources = renamesAmong(objects, differences.slice(0, BOUNDS.files));
  const moved = new Set(sources.values());
  return differences.flatMap((difference, index) => {
    const source = differences[sources.get(index) ?? -1];
    if (source) return [{ ...difference, from: source.from, was: source.path }];
    return moved.has(index) ? [] : [difference];
  });
}

/** A small change to a big file, such as a lock file, can be shown. It is the size of the change that counts. */
function withinBounds(
  differences: Difference[],
  sizes: ReadonlyMap<string, number>,
): { readable: Difference[]; large: Set<Difference> } {
  const large = new Set<Difference>();
  let room = BOUNDS.readBytes;
  const readable = differences.filter((difference) => {
    const [from = 0, to = 0] = [difference.from, difference.to].map((entry) => sizes.get(entry?.blob ?? ""));
    if (Math.max(from, to) > BOUNDS.fileBytes || Math.abs(from - to) > BOUNDS.patchBytes) large.add(difference);
    if (large.has(difference) || from + to > room) return false;
    room -= from + to;
    return true;
  });
  return { readable, large };
}

/** As git writes it. */
function submoduleHunk({ from, to }: Difference): string {
  const line = (sign: string, entry: Entry): string =>
    entry?.mode === GITLINK ? `\n${sign}Subproject commit ${entry.blob}` : "";
  const [old, now] = [line("-", from), line("+", to)];
  return old || now ? `@@ -${old ? "1" : "0,0"} +${now ? "1" : "0,0"} @@${old}${now}` : "";
}
