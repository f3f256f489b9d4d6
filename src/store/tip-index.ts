// One row about each run, kept in a disposable file for as long as the run's tip stays. Listing thousands then takes one read.

import { localFolder, type Repository } from "../git/repository.ts";
import { type Refusal, TgpError } from "../run/errors.ts";
import type { RunEvent } from "../run/events.ts";
import { placesIn } from "../run/maps.ts";
import type { RunState } from "../run/state.ts";
import { readCacheFile, writeCacheFile } from "../system/fast/cache-file.ts";
import { readCache } from "./cache.ts";

/** Stores a value that many rows have alike, and gives its place in `shared`. */
export type Share<Shared> = (value: Shared) => number;

export type IndexKind<Row, Shared> = { file: string } & (
  | { fromState: (state: RunState) => Row }
  | { fromEvents: (events: RunEvent[], state: RunState, share: Share<Shared>) => Row }
);

export type Indexed<Row> = Row & { id: string; tip: string; created: number };

export interface TipIndex<Row, Shared> {
  /** Newest first. */
  runs: Indexed<Row>[];
  shared: Shared[];
  unreadable: { run_id: string; error: Refusal }[];
}

/** The rows of exactly these runs, given as id to tip. Only the runs that have moved are read. */
export async function readIndex<Row extends object, Shared = never>(
  repo: Repository,
  kind: IndexKind<Row, Shared>,
  tips: ReadonlyMap<string, string>,
): Promise<TipIndex<Row, Shared>> {
  const file = localFolder(repo, kind.file);
  const cached = readCacheFile<Omit<TipIndex<Row, Shared>, "unreadable">>(file);
  // The checksum is not enough: another kind of cache, copied to this file, would have a valid one too.
  const stored = cached?.runs ? cached : { runs: [], shared: [] };
  const runs = stored.runs.filter(({ id, tip }) => tips.get(id) === tip);
  const { shared } = stored;
  const unreadable: TipIndex<Row, Shared>["unreadable"] = [];
  const unmoved = runs.length;

  const known = new Set(unmoved < tips.size ? runs.map(({ id }) => id) : []);
  const moved = unmoved < tips.size ? [...tips].filter(([id]) => !known.has(id)) : [];
  const share = placesIn(shared);
  const add = (tip: string, state: RunState, events: RunEvent[]): void => {
    const row = "fromState" in kind ? kind.fromState(state) : kind.fromEvents(events, state, share);
    runs.push({ ...row, id: state.id, tip, created: Date.parse(state.created_at) });
  };
  const cold = moved.filter(([id, tip]) => {
    const cached = "fromState" in kind ? readCache(repo, id) : undefined;
    if (cached?.tip === tip) add(tip, cached.state, []);
    return cached?.tip !== tip;
  });
  for (const { id, tip, state, events } of cold.length > 0
    ? (await import("./history.ts")).replayRuns(repo, cold)
    : []) {
    if (state instanceof TgpError) unreadable.push({ run_id: id, error: state.toJSON() });
    else add(tip, state, events);
  }
  if (runs.length > unmoved || stored.runs.length > unmoved) {
    runs.sort((a, b) => b.created - a.created);
    writeCacheFile(file, { runs, shared });
  }
  return { runs, shared, unreadable };
}
