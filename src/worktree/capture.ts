// Captures the worktree, and works out which of its differences are the run's own.

import { diffTrees, renamesBetween } from "../git/diff.ts";
import { KeptIndex } from "../git/kept-index.ts";
import { carryEntry } from "../git/merge.ts";
import { emptyTree, entriesAt, GITLINK, listTree } from "../git/objects.ts";
import type { Repository } from "../git/repository.ts";
import { type Snapshot, type SnapshotRequest, snapshot, straysOf } from "../git/snapshot.ts";
import { belongsInSnapshot } from "../git/submodules.ts";
import { currentBranch, headAndMergeBase, resolveCommit } from "../git/trunk.ts";
import { byPath, fromWorkdir, isInScope, latestEntries, sameEntry } from "../run/change.ts";
import { orError, TgpError } from "../run/errors.ts";
import type { Mark, PathState } from "../run/events.ts";
import { assertWithin } from "../run/limits.ts";
import { lastMark, type RunState } from "../run/state.ts";
import { runFolder } from "../store/local.ts";
import { cachedUntilRefsMove } from "../store/shortcuts.ts";
import { frozenExcludes, pathDigest, setAsideTest } from "./set-aside.ts";
import { keepBlobs, snapshotStore } from "./snapshot-store.ts";

/** The worktree's snapshot now, with its difference from the base. */
export interface Capture extends Snapshot {
  /** Every path in the run's scope that differs from the base. */
  delta: PathState[];
  mark: Mark;
}

export function takeSnapshot(
  repo: Repository,
  runId: string,
  admit: (path: string) => boolean,
  shortcuts: Pick<SnapshotRequest, "earlier" | "store" | "keeps"> = {},
): Snapshot {
  const request = { scratch: runFolder(repo, runId), excludeFile: frozenExcludes(repo, runId), admit, ...shortcuts };
  return snapshot(snapshotStore(repo, runId), request);
}

/** Each stage, and a recheck, starts by reading every uncommitted edit afresh. */
function keptIndexOf(repo: Repository, { id, status, stage }: RunState): KeptIndex {
  return new KeptIndex(repo, runFolder(repo, id), `${status} ${stage}`);
}

/** Which untracked files are the run's: new ones, and set-aside ones once they have been claimed. */
function belongsToRun(repo: Repository, state: RunState, claims: ReadonlySet<string>): (path: string) => boolean {
  const isSetAside = setAsideTest(repo, state);
  let known: Map<string, PathState> | undefined;
  const isKnown = (path: string): boolean => {
    known ??= latestEntries(state.marks);
    return Boolean(known.get(path)?.to);
  };
  const isOwn = (path: string): boolean => claims.has(path) || !isSetAside(path) || isKnown(path);
  return (path) => isOwn(path) && belongsInSnapshot(repo, path);
}

/** The tree now, with none of the files that have appeared since `began`: they may be a running command's own. */
export function snapshotSince(
  repo: Repository,
  state: RunState,
  claims: ReadonlySet<string>,
  began: Snapshot,
): Snapshot {
  const [before, belongs] = [new Set(began.untracked), belongsToRun(repo, state, claims)];
  const shortcuts = { earlier: began, store: keptIndexOf(repo, state) };
  return takeSnapshot(repo, state.id, (path) => before.has(path) && belongs(path), shortcuts);
}

export function untrackedNow(repo: Repository, runId: string): string[] {
  const request = { scratch: runFolder(repo, runId), excludeFile: frozenExcludes(repo, runId), admit: () => false };
  return straysOf(snapshotStore(repo, runId), request);
}

/** The untracked files of a worktree that takes the run over. */
export function untrackedDigests(repo: Repository, state: RunState): string[] {
  if (state.scope === null) return [];
  return untrackedNow(repo, state.id).map((path) => pathDigest(state.id, path));
}

export function capture(
  repo: Repository,
  state: RunState,
  claims: ReadonlySet<string> = new Set(),
  earlier?: Snapshot,
): Capture {
  frozenExcludes(repo, state.id, state.ignore_rules);
  const shortcuts = { earlier, store: keptIndexOf(repo, state), keeps: true };
  const taken = takeSnapshot(repo, state.id, belongsToRun(repo, state, claims), shortcuts);
  const objects = snapshotStore(repo, state.id);
  const { head, base } = baseNow(repo, state);
  if (taken.kept) {
    const read = new Set(taken.kept);
    const edits = diffTrees(objects, head ?? emptyTree(taken.tree), taken.tree);
    keepBlobs(
      repo,
      state.id,
      edits.filter(({ path }) => read.has(path)),
    );
  }
  const last = lastMark(state);
  if (taken.tree === last.tree && base === last.base && !last.partial) {
    const delta = [...latestEntries(state.marks).values()].filter(({ to, base }) => !sameEntry(to, base));
    return { ...taken, delta, mark: { tree: taken.tree, base, head, diff: [], carried: [] } };
  }
  const against = (from: string | null): Capture => {
    const delta = differenceFrom(objects, state.scope, from, taken.tree);
    return { ...taken, delta, mark: markOf(objects, state, { tree: taken.tree, head, base: from }, delta) };
  };
  const captured = orError(() => against(base));
  if (!(captured instanceof TgpError)) return captured;
  // A base that was rewritten and then collected, or never fetched here, must not leave the run stuck.
  if (base && !resolveCommit(repo, base)) return against(head);
  throw captured;
}

/** The files in a run's workdir, as the workdir sees them. */
export function filesOf(repo: Repository, state: RunState): string[] {
  const entries = listTree(snapshotStore(repo, state.id), capture(repo, state).tree);
  const paths = [...entries].flatMap(([path, { mode }]) => (mode === GITLINK ? [] : path));
  return paths.filter((path) => isInScope(state.scope, path)).map((path) => fromWorkdir(state.scope, path));
}

/** The paths in a run's scope at which a tree differs from the base. */
export function differenceFrom(
  objects: Repository,
  scope: string | null,
  base: string | null,
  tree: string,
): PathState[] {
  const delta = diffTrees(objects, base ?? emptyTree(tree), tree)
    .filter(({ path }) => isInScope(scope, path))
    .map(({ path, from, to }) => ({ path, to, base: from }));
  assertWithin(
    "changedPaths",
    delta.length,
    "Paths that differ from the trunk",
    "Split the change, or set the right trunk in .tgp/config.yaml.",
  );
  return delta;
}

function baseNow(repo: Repository, state: RunState): { head: string | null; base: string | null } {
  const { head, base } = cachedUntilRefsMove(repo, state, () => headAndMergeBase(repo, state.trunk));
  const earlier = lastMark(state).base;
  // On a local trunk the merge base is HEAD itself, which would hide whatever the run has committed.
  const onTrunk = base === head && base !== earlier && `refs/heads/${currentBranch(repo)}` === state.trunk;
  return { head, base: base === null || onTrunk ? earlier : base };
}

/** A capture as a difference from the run's last mark, with what the trunk did kept apart from what the run did. */
export function markOf(
  objects: Repository,
  state: RunState,
  { tree, head, base }: Pick<Mark, "tree" | "head" | "base">,
  delta: PathState[],
): Mark {
  const known = [...latestEntries(state.marks).values()];
  const now = new Map(delta.map((entry) => [entry.path, entry]));
  const earlierBase = lastMark(state).base;
  const renames = base === earlierBase ? new Map<string, string>() : trunkRenames(objects, state, known, base);
  const targetOf = ({ path }: PathState): string => renames.get(path) ?? path;
  const unchanged = known.map(targetOf).filter((path) => !now.has(path));
  const moved = base === earlierBase ? undefined : entriesAt(objects, base, unchanged);

  const mark: Mark = { tree, base, head, diff: [], carried: [] };
  for (const before of known) {
    const path = targetOf(before);
    const atBase = moved ? (moved.get(path) ?? null) : before.base;
    const after = now.get(path) ?? { path, to: atBase, base: atBase };
    now.delete(path);
    if (!moved && sameEntry(before.to, after.to) && sameEntry(before.base, after.base)) continue;
    const carried = carryEntry(objects, before.to, before.base, after.base);
    const from = !carried.clean && sameEntry(carried.entry, after.to) ? before.to : carried.entry;
    const was = path === before.path ? undefined : before.path;
    if (was || !sameEntry(before.base, after.base)) mark.carried.push({ path, to: from, base: after.base, was });
    if (!sameEntry(from, after.to)) mark.diff.push({ path, from, to: after.to, base: after.base });
  }
  for (const { path, to, base } of now.values()) mark.diff.push({ path, from: base, to, base });
  mark.diff.sort(byPath);
  return mark;
}

/** Where the trunk has moved files that the run had edited. */
function trunkRenames(
  objects: Repository,
  state: RunState,
  known: PathState[],
  base: string | null,
): Map<string, string> {
  const earlier = lastMark(state).base;
  const edited = new Set(known.filter(({ to, base }) => base && !sameEntry(to, base)).map(({ path }) => path));
  if (!earlier || !base || edited.size === 0 || !resolveCommit(objects, earlier)) return new Map();
  const taken = new Set(known.map(({ path }) => path));
  const renames = [...renamesBetween(objects, earlier, base)];
  return new Map(renames.filter(([from, to]) => edited.has(from) && !taken.has(to) && isInScope(state.scope, to)));
}
