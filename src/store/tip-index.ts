// One row about each run, kept in a disposable file for as long as the run's tip stays. Listing thousands then takes one read.

import { localFolder, type Repository } from "../git/repository.ts";
import { type Refusal, TgpError } from "../run/errors.ts";
import type { RunEvent } from "../run/events.ts";
import { placesIn } from "../run/maps.ts";
import type { RunState } from "../run/state.ts";
import { readCacheFile, writeCacheFile } from "../system/fast/cache-file.ts";
import { sha256 } from "../system/hashes.ts";
import { everyTip } from "./archive.ts";
import { readCache } from "./cache.ts";
import { RUNS } from "./refs.ts";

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

/** `listing` is a digest of the refs that gave these rows, where they are those of every run. */
type Stored<Row, Shared> = Omit<TipIndex<Row, Shared>, "unreadable"> & { listing?: string };

/** The rows of exactly these runs, given as id to tip, or of every run. Only the runs that have moved are read. */
export async function readIndex<Row extends object, Shared = never>(
  repo: Repository,
  kind: IndexKind<Row, Shared>,
  wanted: ReadonlyMap<string, string> | "every run",
): Promise<TipIndex<Row, Shared>> {
  // The archive's ref is among them, so while they stand, no run has moved.
  const refs =
    wanted === "every run" ? repo.bytes(["for-each-ref", "--format=%(objectname) %(refname)", RUNS]) : undefined;
  const listing = refs && sha256(refs);
  const file = localFolder(repo, kind.file);
  const cached = readCacheFile<Stored<Row, Shared>>(file);
  // The checksum is not enough: another kind of cache, copied to this file, would have a valid one too.
  const stored: Stored<Row, Shared> = cached?.runs ? cached : { runs: [], shared: [] };
  if (listing !== undefined && stored.listing === listing) return { ...stored, unreadable: [] };
  const tips = wanted === "every run" ? everyTip(repo) : wanted;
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
  const complete = unreadable.length === 0 ? listing : undefined;
  if (runs.length > unmoved || stored.runs.length > unmoved || stored.listing !== complete) {
    runs.sort((a, b) => b.created - a.created);
    writeCacheFile(file, { runs, shared, listing: complete });
  }
  return { runs, shared, unreadable };
}
