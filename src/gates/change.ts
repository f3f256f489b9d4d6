// What the diff gates read.
import { type Patch, patches, sizesOfSides } from "../git/diff.ts";
import { filtersOf, smudged } from "../git/filters.ts";
import { readObjects } from "../git/objects.ts";
import type { Repository } from "../git/repository.ts";
import { fromRoot } from "../run/change.ts";
import type { Entry } from "../run/events.ts";
import { assertWithin, LIMITS } from "../run/limits.ts";
import { readUpTo } from "../system/files.ts";
import { type GateFile, locate } from "./files.ts";
import { type ChangedPath, type ChangeEvidence, type GateContext, Unverified } from "./gate.ts";

export interface LineChange {
  path: string;
  added: { line: number; text: string }[];
  /** Lines added plus lines removed. */
  size: number;
  /** Its content from before the stage is not in this clone, so every line counts as added. */
  earlierLost?: boolean;
  /** Why its lines could not be read. */
  unread?: string;
}

const MISSING = "its lines cannot be read: its content is not in this clone";
const TOO_LARGE_HINT = "If it is build output or data, add it to .gitignore. Otherwise split the change.";

export const EARLIER_LOST =
  "its content from before this stage is not in this clone; put that back, run tgp check, and make the edit again";

export function changeOf({ change }: GateContext): ChangeEvidence {
  if (!change) throw new Unverified("workdir", "lies outside the git worktree, so there is no diff to judge");
  return change;
}

/** The lines that changed at each path. A file that only moved from one of these paths to another has none. */
export function lineChanges({ repo, scope }: ChangeEvidence, paths: ChangedPath[]): LineChange[] {
  const moved = movedAmong(paths);
  const read = (some: ChangedPath[]): [string, Patch | undefined][] => {
    const sizes = sizesOfSides(repo, some);
    assertComparable(repo, some, sizes);
    const result = patches(repo, some, { context: 0, sizes });
    return some.map(({ path }, index) => [path, result[index]]);
  };
  const first = new Map(read(paths.filter((path) => !moved.has(path))));
  const lost = paths.filter(({ path }) => first.get(path)?.unread === "missing");
  // A snapshot holds no copy of a file that is over the limit.
  for (const { path } of lost) {
    assertWithin("gateFileBytes", locate(repo.root, fromRoot(scope, path)).stats?.size ?? 0, path, TOO_LARGE_HINT);
  }
  const whole = new Map(read(lost.map((changed) => ({ ...changed, from: null }))));
  return paths.map(({ path }) => {
    const { hunks = "", unread } = whole.get(path) ?? first.get(path) ?? {};
    return { path, ...parseHunks(hunks), earlierLost: whole.has(path), unread: unread && MISSING };
  });
}

/** The text files among these as a checkout has them, where git stores them encrypted or as pointers. */
export function asCheckedOut({ repo, scope }: ChangeEvidence, paths: ChangedPath[]): ChangedPath[] {
  const present = paths.filter(({ to }) => to?.mode.startsWith("100")).map(({ path }) => fromRoot(scope, path));
  const filters = filtersOf(repo, present);
  return paths.map((changed) => {
    const path = fromRoot(scope, changed.path);
    if (!filters.has(path) || !isReadableText(locate(repo.root, path))) return changed;
    // An id that no object has makes the gate say that the content is missing.
    const plain = (entry: Entry): Entry =>
      entry && { ...entry, blob: smudged(repo, path, entry.blob) ?? "f".repeat(entry.blob.length) };
    return { ...changed, from: plain(changed.from), to: plain(changed.to) };
  });
}

function isReadableText({ path, stats }: GateFile): boolean {
  if (!stats?.isFile() || stats.size > LIMITS.gateFileBytes) return false;
  const start = readUpTo(path, 8000);
  const isUtf16 = ["fffe", "feff"].includes(start.toString("hex", 0, 2));
  return isUtf16 || !start.includes(0);
}

/** A diff takes memory for each line, in git and here, so they are counted first. */
function assertComparable(repo: Repository, paths: ChangedPath[], sizes: ReadonlyMap<string, number>): void {
  const versions = paths.flatMap((changed) =>
    [changed.from, changed.to].flatMap((entry) => {
      const size = entry && sizes.get(entry.blob);
      return entry && size ? { path: changed.path, blob: entry.blob, size } : [];
    }),
  );
  for (const { path, size } of versions) assertWithin("gateFileBytes", size, path, TOO_LARGE_HINT);
  const bytes = versions.reduce((sum, { size }) => sum + size, 0);
  assertWithin("diffBytes", bytes, "The changed files that a line gate compares", TOO_LARGE_HINT);
  // There cannot be more lines than bytes.
  if (bytes <= LIMITS.diffLines) return;
  const blobs = versions.map(({ blob }) => blob);
  const lines = readObjects(repo, blobs).reduce((sum, content) => sum + (content ? lineEndsIn(content) : 0), 0);
  assertWithin("diffLines", lines, "Lines in the changed files that a line gate compares", TOO_LARGE_HINT);
}

function lineEndsIn(content: Buffer): number {
  const lineFeed = 10;
  let count = 0;
  for (let end = content.indexOf(lineFeed); end !== -1; end = content.indexOf(lineFeed, end + 1)) count++;
  return count;
}

function movedAmong(paths: ChangedPath[]): Set<ChangedPath> {
  const deleted = new Map<string, ChangedPath>();
  for (const path of paths) if (path.from && !path.to) deleted.set(path.from.blob, path);
  const moved = new Set<ChangedPath>();
  for (const path of paths) {
    const source = path.to && !path.from ? deleted.get(path.to.blob) : undefined;
    if (source && !moved.has(source)) moved.add(source).add(path);
  }
  return moved;
}

function parseHunks(hunks: string): Pick<LineChange, "added" | "size"> {
  const added: LineChange["added"] = [];
  let size = 0;
  let line = 0;
  let removed = new Map<string, number>();
  for (const row of hunks.split("\n")) {
    const text = row.slice(1).replace(/^\ufeff|\r$/g, "");
    const before = removed.get(text) ?? 0;
    if (row.startsWith("@@")) {
      line = Number(/\+(\d+)/.exec(row)?.[1]);
      removed = new Map();
    } else if (row.startsWith("-")) {
      removed.set(text, before + 1);
      size++;
    } else if (row.startsWith("+") && before > 0) {
      // Only its line end or byte order mark changed.
      removed.set(text, before - 1);
      size--;
      line++;
    } else if (row.startsWith("+")) {
      added.push({ line: line++, text });
      size++;
    } else if (row.startsWith(" ")) line++;
  }
  return { added, size };
}
