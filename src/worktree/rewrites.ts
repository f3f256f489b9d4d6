// The edits that a gate's own command made, as a formatter does. They are part of the change, but not the agent's doing.
import type { Difference } from "../git/diff.ts";
import type { Repository } from "../git/repository.ts";
import { sameEntry } from "../run/change.ts";
import type { Entry, Rewrite } from "../run/events.ts";
import type { RunState } from "../run/state.ts";
import { runFolder } from "../store/local.ts";
import { readCacheFile, writeCacheFile } from "../system/fast/cache-file.ts";
import { pathDigest } from "./set-aside.ts";

/** Those of this clone that no event has recorded yet, as after `check`. */
export function unrecordedRewrites(repo: Repository, state: RunState): Rewrite[] {
  const noted = readCacheFile<Rewrite[]>(runFolder(repo, state.id, "rewrites")) ?? [];
  const recorded = new Set(noted.length > 0 ? state.rewrites.map(keyOf) : []);
  return noted.filter((rewrite) => !recorded.has(keyOf(rewrite)));
}

export function noteRewrites(repo: Repository, state: RunState, differences: Difference[]): void {
  if (differences.length === 0) return;
  const fresh = differences.map(({ path, from, to }) => ({ digest: pathDigest(state.id, path), from, to }));
  const all = new Map([...unrecordedRewrites(repo, state), ...fresh].map((rewrite) => [keyOf(rewrite), rewrite]));
  writeCacheFile(runFolder(repo, state.id, "rewrites"), [...all.values()]);
}

export class Rewrites {
  /** By the path's digest, the latest first. */
  private readonly known = new Map<string, Rewrite[]>();

  constructor(
    repo: Repository,
    private readonly state: RunState,
  ) {
    for (const rewrite of [...state.rewrites, ...unrecordedRewrites(repo, state)]) {
      this.known.set(rewrite.digest, [rewrite, ...(this.known.get(rewrite.digest) ?? [])]);
    }
  }

  has(path: string): boolean {
    return this.of(path).length > 0;
  }

  /** The file as the agent left it, before gates' commands rewrote it. Undoing stops once it is back at `from`. */
  undone({ path, from, to }: Difference): Entry {
    let entry = to;
    for (const rewrite of this.of(path)) {
      if (!sameEntry(entry, from) && sameEntry(entry, rewrite.to)) entry = rewrite.from;
    }
    return entry;
  }

  /** Whether commands alone made this difference. */
  explain(difference: Difference): boolean {
    return this.has(difference.path) && sameEntry(this.undone(difference), difference.from);
  }

  private of(path: string): Rewrite[] {
    return (this.known.size > 0 && this.known.get(pathDigest(this.state.id, path))) || [];
  }
}

function keyOf({ digest, from, to }: Rewrite): string {
  return [digest, from?.mode, from?.blob, to?.mode, to?.blob].join();
}
