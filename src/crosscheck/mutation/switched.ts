// Runs the tests once on files that have the mutants written in, and reads which of the mutants were reached.
import { join } from "node:path";
import { readIfThere } from "../../system/files.ts";
import { sha256 } from "../../system/hashes.ts";
import { withTempFolder } from "../../system/temp-folder.ts";
import type { Kept } from "../kept.ts";
import type { Observe, Trial } from "../observe.ts";
import {
  type How,
  NOT_RUN,
  noResults,
  PASSED,
  type Result,
  type Results,
  type Seen,
  seenIn,
  type Test,
  withLostCases,
} from "../results.ts";

export interface Switched extends Omit<Trial, "env" | "rounds"> {
  /** The tests whose results are wanted. */
  tests: Test[];
  /** The mutants that are switched on. */
  on: number[];
  /** A runner that can repeat its tests without starting anew then runs them once for each of these that they reached. */
  rounds: number[];
  /** The time is up, so run nothing, and answer only from the cache. */
  isOnlyKept: boolean;
}

export interface SwitchedRun {
  results: Results;
  /** The lines of the switches' file: see switches/switch.js. */
  noted: string[];
}

/** A test is known by a digest, since its name may hold a secret. Those that are not listed passed. */
interface Stored {
  ms: number;
  noted: string[];
  others: Record<string, How | "unseen">;
}

const digest = (text: string): string => sha256(text).slice(0, 12);

/** The first run, and then each round or null. */
export async function runSwitched(
  order: Switched,
  observe: Pick<Observe, "trial">,
  kept: Kept,
  place: string,
): Promise<(SwitchedRun | null)[]> {
  const { version, edits, tests, on, rounds, bails } = order;
  const key = digest(JSON.stringify([[...edits], tests.map((test) => test.key).sort(), on, rounds, bails]));
  const known = kept.trials<(Stored | null)[]>(version.tree, place);
  const earlier = known.get(key);
  if (earlier || order.isOnlyKept) return (earlier ?? []).map((stored) => stored && restored(stored, tests));

  const all = await withTempFolder("mutants", async (folder) => {
    const envOf = (ids: number[], name: string) => ({
      TGP_MUTANTS: `,${ids.join()},`,
      TGP_REACHED: join(folder, name),
    });
    const env = envOf(on, "first");
    const later = rounds.map((id) => ({ env: envOf([id], `${id}`), needs: { file: env.TGP_REACHED, line: `${id}` } }));
    const results = await observe.trial({ ...order, env, rounds: later });
    const notedIn = (name: string): string[] => [
      ...new Set(readIfThere(join(folder, name))?.split("\n").filter(Boolean)),
    ];
    return [
      { results: withLostCases(results, tests), noted: notedIn("first") },
      ...rounds.map((id, index) => {
        const round = roundOf(results, index + 1, tests);
        return round ? { results: round, noted: notedIn(`${id}`) } : null;
      }),
    ];
  });
  const [first] = all;
  const seen = first ? tests.map((test) => seenIn(first.results, test)) : [];
  const hasFailed = (each: Seen): boolean => each.outcome === "failed" && /^(assertion|error)$/.test(each.how);
  // A hang, a failed build, or a failure with no mutant on may be the machine's fault, so those are not cached.
  const isSettled = seen.every((each) => each.outcome === "passed") || (on.length > 0 && seen.some(hasFailed));
  if (isSettled)
    known.set(
      key,
      all.map((tried) => tried && stored(tried, tests)),
    );
  return all;
}

/** A runner reports a later round's tests with the round's number before their titles. */
function roundOf({ tests: all }: Results, round: number, tests: Test[]): Results | undefined {
  const found = tests.flatMap((test): [string, Result][] => {
    const seen = all.get(test.key.replace("\0", `\0tgp round ${round}\0`))?.seen;
    return seen ? [[test.key, { ...test, seen }]] : [];
  });
  return found.length === tests.length ? { ...noResults(), tests: new Map(found) } : undefined;
}

function stored({ results, noted }: SwitchedRun, tests: Test[]): Stored {
  const others = tests.flatMap((test) => {
    const seen = seenIn(results, test);
    return /passed|absent/.test(seen.outcome)
      ? []
      : [[digest(test.key), seen.outcome === "failed" ? seen.how : "unseen"]];
  });
  return { ms: results.ms, noted, others: Object.fromEntries(others) };
}

function restored({ ms, noted, others }: Stored, tests: Test[]): SwitchedRun {
  const entries = tests.map((test): [string, Result] => {
    const how = others[digest(test.key)];
    const seen: Seen = !how ? PASSED : how === "unseen" ? NOT_RUN : { outcome: "failed", how, message: "" };
    return [test.key, { ...test, seen }];
  });
  return { results: { ...noResults(), tests: new Map(entries), ms }, noted };
}
