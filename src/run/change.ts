// What a run changed, worked out from its marks alone, so that no path depends on a local snapshot.
import type { Edit, Entry, Mark, PathState, RunEvent } from "./events.ts";

/** Turns a list of globs into a test for paths. */
export type Matcher = (globs: readonly string[]) => (path: string) => boolean;

/** An edit across several marks. Where `from_base` differs from `base`, `from` predates a move of the trunk. */
export interface Span extends Edit {
  from_base: Entry;
}

export function sameEntry(a: Entry, b: Entry): boolean {
  return a?.blob === b?.blob && a?.mode === b?.mode;
}

export function byPath(a: { path: string }, b: { path: string }): number {
  return a.path < b.path ? -1 : Number(a.path > b.path);
}

/** Every path that the marks have seen differ from the base, as it last stood. */
export function latestEntries(marks: readonly Mark[]): Map<string, PathState> {
  const paths = new Map<string, PathState>();
  for (const mark of marks) {
    for (const { path, to, base, was } of mark.carried) {
      if (was !== undefined) paths.delete(was);
      paths.set(path, { path, to, base });
    }
    for (const { path, to, base } of mark.diff) paths.set(path, { path, to, base });
  }
  return paths;
}

/** The run's own net edits after the mark at `index`. */
export function editsSince(marks: readonly Mark[], index: number): Span[] {
  const spans = new Map<string, Span>();
  for (const mark of marks.slice(index + 1)) {
    for (const { path, to, base, was = path } of mark.carried) {
      const span = spans.get(was);
      if (!span) continue;
      spans.delete(was);
      if (isChange(span)) spans.set(path, { ...span, path, to, base });
    }
    for (const edit of mark.diff) {
      const span = spans.get(edit.path);
      spans.set(edit.path, span ? { ...span, to: edit.to, base: edit.base } : { ...edit, from_base: edit.base });
    }
  }
  return [...spans.values()].filter(isChange).sort(byPath);
}

/** What the paths of the mark at `index` are called now, after the trunk's renames. */
export function namesNow(marks: readonly Mark[], index: number, paths: Iterable<string>): Set<string> {
  const names = new Set(paths);
  for (const mark of marks.slice(index + 1)) {
    for (const { path, was } of mark.carried) if (was !== undefined && names.delete(was)) names.add(path);
  }
  return names;
}

function isChange({ from, to, base, from_base }: Span): boolean {
  if (sameEntry(from_base, base)) return !sameEntry(from, to);
  return !(sameEntry(from, from_base) && sameEntry(to, base));
}

/** Each path that the run changed, with its final entry and the base's. */
export function runChange(marks: readonly Mark[]): PathState[] {
  return editsSince(marks, 0).map(({ path, to, base }) => ({ path, to, base }));
}

export function isInScope(scope: string | null, path: string): boolean {
  return !scope || path.startsWith(`${scope}/`);
}

/** A repository path as the workdir sees it. */
export function fromWorkdir(scope: string | null, path: string): string {
  return scope ? path.slice(scope.length + 1) : path;
}

/** A path below the workdir as the repository sees it. */
export function fromRoot(scope: string | null, path: string): string {
  return scope ? `${scope}/${path}` : path;
}

export function whatHappened({ from, to }: Pick<Edit, "from" | "to">): "added" | "modified" | "deleted" {
  if (!to) return "deleted";
  return from ? "modified" : "added";
}

/** What the run last finished with that its base did not have yet. */
export function lastChange(
  events: readonly RunEvent[],
): { base: string | null; at: string; change: PathState[] } | undefined {
  const isNew = ({ to, base }: PathState): boolean => !sameEntry(to, base);
  const end = events.filter((event) => "change" in event).findLast(({ change }) => change.some(isNew));
  return end && { base: end.base, at: end.at, change: end.change.filter(isNew) };
}
