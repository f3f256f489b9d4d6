import type { Entry } from "../run/events.ts";
import { lastMark, markAt } from "../run/state.ts";
import { isRunId } from "../store/refs.ts";
import { Candidate, type Requirements } from "./cover/candidate.ts";
import type { PathEdit } from "./cover/contents.ts";
import { type Cover, cover } from "./cover/cover.ts";
import type { Fetcher } from "./fetch.ts";
import type { LoadedRuns } from "./runs/loaded-runs.ts";
import type { RunRecord } from "./runs/records.ts";

/** Where to look for runs that no commit names, before all are listed. */
export interface Leads {
  /** The runs that were last worked in this worktree. */
  recent: readonly string[];
  /** When the change was made, in seconds since 1970. */
  time: number;
}

// Each is a fetch of its own.
const MOST_LOST = 8;

interface Attempt {
  candidates: Candidate[];
  result: Cover;
}

/** One place to look for what an attempt lacked. It answers whether it brought anything. */
type Source = (attempt: Attempt) => boolean | Promise<boolean>;

/** Tries the named runs, and reads further only while a path lacks cover. */
export async function findCover(
  needed: string[],
  loaded: LoadedRuns,
  leads: Leads,
  requirements: Requirements,
  remote?: Fetcher,
): Promise<Attempt> {
  const { trunkView, contents } = requirements;
  const known = new Map<RunRecord, Candidate>();
  const asked = new Set<string>();
  const unasked = (ids: (string | null)[]): string[] =>
    ids.flatMap((id) => (id && !asked.has(id) && asked.add(id) ? id : []));
  let hasAllRuns = false;
  let hasArchive = false;

  const attempt = (): Attempt => {
    const records = loaded.covering();
    trunkView.survey(records.flatMap((record) => (known.has(record) ? [] : basesOf(record))));
    const candidates = records.map(
      (record) => known.get(record) ?? new Candidate(record, loaded.named.includes(record.state.id), requirements),
    );
    for (const run of candidates) known.set(run.record, run);
    if (hasAllRuns)
      contents.measure(candidates.flatMap(({ edits }) => [...(edits?.values() ?? [])].flatMap(entriesOf)));
    return { candidates, result: cover(needed, candidates, requirements) };
  };
  const gotCommits = (came: boolean | undefined): boolean => {
    if (!came) return false;
    trunkView.forget();
    contents.forget();
    known.clear();
    return true;
  };

  // The base of a run, or the trunk's edit since, may lie below the edge of a shallow clone.
  const deeperHistory: Source = async ({ candidates }) => {
    const isUnplaced = (run: Candidate): boolean =>
      !run.edits || (run.named && !basesOf(run.record).every((base) => trunkView.isMerged(base)));
    return gotCommits(candidates.some(isUnplaced) && (await remote?.deepen()));
  };
  // After a parent branch is amended, what a run on top of it started from is only in the commit that it started on.
  const startingCommits: Source = async ({ candidates, result }) => {
    const lacking = new Set(needed.filter((path) => !result.matched.has(path)));
    const hasLostStart = ({ edits }: Candidate): boolean =>
      [...(edits ?? [])].some(([path, { start }]) => start && lacking.has(path) && contents.lacks(start.to));
    const lost = candidates.filter(hasLostStart).slice(0, MOST_LOST);
    return gotCommits(await remote?.commits(unasked(lost.map(({ state }) => markAt(state.marks, 0).head))));
  };
  const runsBuiltOn: Source = async ({ candidates, result }) => {
    const involved = candidates.filter((run) => run.named || result.incomplete.has(run));
    const parents = unasked(involved.flatMap(({ record }) => [...record.inherited.values()])).filter(isRunId);
    if (parents.length > 0 && !hasAllRuns) await remote?.runs(parents);
    return loaded.add(parents);
  };
  const recentRuns: Source = () => !remote && loaded.add(unasked([...leads.recent]));
  const allRuns: Source = async ({ result }) => {
    if (!hasAllRuns) await remote?.runs();
    hasAllRuns = true;
    return loaded.widen(new Set([...needed, ...[...result.incomplete.values()].flat()]), trunkView, leads.time);
  };
  const archive: Source = async () => {
    if (!remote || hasArchive) return false;
    await remote.archive();
    hasArchive = true;
    loaded.relist();
    return true;
  };

  const sources = [deeperHistory, startingCommits, runsBuiltOn, recentRuns, allRuns, archive];
  let best = attempt();
  while (needed.some((path) => !best.result.matched.has(path)) && (await firstThatBrings(sources, best)))
    best = attempt();
  return best;
}

async function firstThatBrings(sources: Source[], attempt: Attempt): Promise<boolean> {
  for (const source of sources) if (await source(attempt)) return true;
  return false;
}

function basesOf({ state }: RunRecord): (string | null)[] {
  return [markAt(state.marks, 0).base, lastMark(state).base];
}

function entriesOf({ to, base }: PathEdit): Entry[] {
  return [to, base];
}
