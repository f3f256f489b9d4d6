// Every run's tally, archived or not. Most runs count the same gates, tasks and people alike, so those are stored once.
import type { Repository } from "../git/repository.ts";
import { lastChange } from "../run/change.ts";
import type { RunEvent } from "../run/events.ts";
import type { RunState } from "../run/state.ts";
import type { PersonCount } from "../run/views/credit.ts";
import { type RunTally, type TaskCount, tally } from "../run/views/tally.ts";
import type { GateCount } from "../run/views/tally-steps.ts";
import { shortKey } from "../system/fast/ids.ts";
import { entryKey } from "./change-index.ts";
import { type Indexed, readIndex, type Share, type TipIndex } from "./tip-index.ts";

/** One of the three is set. */
export interface SharedCount {
  gate?: GateCount;
  task?: TaskCount;
  person?: PersonCount;
}

interface Row extends Omit<RunTally, "gates" | "tasks" | "acts" | "overrides" | "concerns" | "blocks"> {
  /** Places in the index's `shared`. */
  counts: number[];
  /** For each act of a person: its place in `shared`, and its time in milliseconds after the run's start. */
  acts: [place: number, after: number][];
  tried: number;
  first_try: number;
  overrides?: RunTally["overrides"];
  concerns?: RunTally["concerns"];
  blocks?: RunTally["blocks"];
  /** For a finished run with something to merge: its base, then `shortKey:entryKey` for each file, with spaces between. */
  change?: string;
  /** When it finished with that, in milliseconds after its start. */
  finished?: number;
}

export type TalliedRun = Indexed<Row>;
export type Tallies = TipIndex<Row, SharedCount>;

export function readTallies(repo: Repository): Promise<Tallies> {
  return readIndex(repo, { file: "tallies", fromEvents: rowFor }, "every run");
}

function rowFor(events: RunEvent[], state: RunState, share: Share<SharedCount>): Row {
  const { gates, tasks, acts, overrides, concerns, blocks, ...rest } = tally(events, state);
  const counts = [...gates.map((gate) => ({ gate })), ...tasks.map((task) => ({ task }))];
  const after = (at: string): number => Date.parse(at) - Date.parse(state.created_at);
  const end = state.status === "done" ? lastChange(events) : undefined;
  const edits = end?.change.map(({ path, to }) => `${shortKey(path)}:${entryKey(to)}`) ?? [];
  return {
    ...rest,
    counts: counts.map(share),
    acts: acts.map(({ at, count }) => [share({ person: count }), after(at)]),
    tried: tasks.reduce((sum, { tried }) => sum + tried, 0),
    first_try: tasks.reduce((sum, { first_try }) => sum + first_try, 0),
    overrides: overrides.length > 0 ? overrides : undefined,
    concerns: concerns.length > 0 ? concerns : undefined,
    blocks: blocks.length > 0 ? blocks : undefined,
    change: end && [end.base?.slice(0, 12), ...edits].join(" "),
    finished: end && after(end.at),
  };
}
