import type { Entry } from "../run/events.ts";
import { lastMark } from "../run/state.ts";
import { Candidate, type Terms } from "./candidate.ts";
import type { Contents, Version } from "./contents.ts";
import { type Cover, cover } from "./cover.ts";
import type { Library } from "./library.ts";

/** Brings what the clone lacks. Each step is taken only when it is needed. */
export interface Supplier {
  /** Without ids, every run. */
  runs: (ids?: readonly string[]) => Promise<void>;
  /** More history for a shallow clone. False if there is no more to get. */
  deepen: () => Promise<boolean>;
}

/** Tries the named runs, and reads further only while a path lacks cover. */
export async function inquire(
  needed: string[],
  library: Library,
  terms: Terms,
  contents: Contents,
  supplier?: Supplier,
): Promise<{ candidates: Candidate[]; result: Cover }> {
  const known = new Map<string, Candidate>();
  let wide = false;
  for (;;) {
    const records = library.finished();
    const fresh = records.filter(({ state }) => !known.has(state.id)).map(({ state }) => state);
    terms.ground.survey(fresh.map((state) => lastMark(state).base));
    const candidates = records.map((record) => known.get(record.state.id) ?? new Candidate(record, terms));
    for (const run of candidates) known.set(run.id, run);
    if (wide) contents.measure(candidates.flatMap(({ claims }) => [...(claims?.values() ?? [])].flatMap(entriesOf)));
    const result = cover(needed, candidates, terms, contents);
    if (result.proved.size === needed.length) return { candidates, result };

    // The base of a run, or the trunk's edit since, may lie below the edge of a shallow clone.
    const unplaced = candidates.some((run) => !run.claims || (!wide && terms.ground.isForeign(run.state.marks)));
    if (unplaced && (await supplier?.deepen())) {
      terms.ground.forget();
      contents.forget();
      known.clear();
      continue;
    }
    if (!wide) await supplier?.runs();
    wide = true;
    const paths = new Set([...needed, ...[...result.incomplete.values()].flat()]);
    if (!library.widen(paths, terms.ground)) return { candidates, result };
  }
}

function entriesOf({ to, base }: Version): Entry[] {
  return [to, base];
}
