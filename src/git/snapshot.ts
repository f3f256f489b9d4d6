import { type Admission, changesIn, type Strays } from "./changes.ts";
import { type Kept, type KeptIndex, onTopOf, WORTH_KEEPING } from "./kept-index.ts";
import { decodePath } from "./objects.ts";
import { entryPath, PrivateIndex, pathsToRead } from "./private-index.ts";
import type { Repository } from "./repository.ts";
import { stampsOf, statsIn } from "./stamps.ts";

export interface SnapshotRequest extends Admission {
  /** A private folder for the copy of the index. `repo` must write its objects to a private folder too. */
  scratch: string;
  /** An earlier snapshot of this call. Its tree is reused if git lists the same files, and none that it read was touched. */
  earlier?: Snapshot;
  /** Where an index that has read the edits so far may be. With `keeps`, this snapshot may put a new one there. */
  store?: KeptIndex;
  keeps?: boolean;
}

export interface Snapshot extends Strays {
  tree: string;
  /** What `git ls-files` listed. With the stamps of the files that were read, it is all that went into the tree. */
  listing?: Buffer;
  stamps?: string;
  /** The paths that it read for a kept index, and that later snapshots will not read again. */
  kept?: string[];
}

export function snapshot(repo: Repository, request: SnapshotRequest): Snapshot {
  const kept = request.store?.load();
  const isAdmitted = kept?.added.every((path) => request.admit(decodePath(path)));
  const quick = kept && isAdmitted ? snapshotFrom(repo, request, kept) : undefined;
  if (kept && !quick && request.keeps) request.store?.drop();
  return quick ?? snapshotFrom(repo, request);
}

/** Undefined where `kept` cannot stand in for the user's index. */
function snapshotFrom(repo: Repository, request: SnapshotRequest): Snapshot;
function snapshotFrom(repo: Repository, request: SnapshotRequest, kept: Kept): Snapshot | undefined;
function snapshotFrom(repo: Repository, request: SnapshotRequest, kept?: Kept): Snapshot | undefined {
  const index = new PrivateIndex(repo, request.scratch, kept?.index);
  try {
    const listing = index.listing(request.excludeFile);
    const stat = statsIn(repo);
    const { edits: found, changed, hidesEdits, ...named } = changesIn(repo, index, listing, request, stat);
    const edits = kept ? onTopOf(kept, found, changed, stat) : found;
    if (!edits) return undefined;
    const read = pathsToRead(edits);
    const stamps = stampsOf([...read, ...edits.gone.map(entryPath)], stat);
    const taken = {
      untracked: kept ? [...kept.added.map(decodePath), ...named.untracked] : named.untracked,
      leftOut: named.leftOut,
      listing,
      stamps,
    };
    const { earlier, store, keeps } = request;
    if (stamps !== undefined && earlier?.stamps === stamps && earlier.listing?.equals(listing))
      return { ...taken, tree: earlier.tree };
    const isPlain = stamps !== undefined && !hidesEdits && edits.bulky.length === 0;
    if (!store || !keeps || !isPlain || read.length < WORTH_KEEPING) return { ...taken, tree: index.treeWith(edits) };
    const takenIn = new Set([...read, ...edits.gone.map(entryPath)]);
    const leftOver = changed.filter((path) => !takenIn.has(path));
    const tree = index.treeWith(edits, (file) => store.save(file, kept, found, leftOver, stat));
    return { ...taken, tree, kept: read.map(decodePath) };
  } finally {
    index.remove();
  }
}

/** A snapshot's `untracked`, without building its tree. */
export function straysOf(repo: Repository, request: SnapshotRequest): string[] {
  const index = new PrivateIndex(repo, request.scratch);
  try {
    return changesIn(repo, index, index.listing(request.excludeFile), request, statsIn(repo)).untracked;
  } finally {
    index.remove();
  }
}
