// What the record says of how work goes. docs/record.md defines each figure.

import { localFolder, type Repository } from "../../git/repository.ts";
import { findTrunk } from "../../git/trunk.ts";
import type { DatedConcern } from "../../run/concerns.ts";
import { awaitOrError, TgpError } from "../../run/errors.ts";
import { grouped } from "../../run/maps.ts";
import type { AgentCount, PersonCount } from "../../run/views/credit.ts";
import { median, summed } from "../../run/views/sums.ts";
import type { Block, Override, TaskCount } from "../../run/views/tally.ts";
import type { GateCount } from "../../run/views/tally-steps.ts";
import { readTallies, type SharedCount, type TalliedRun } from "../../store/tally-index.ts";
import { readConfig } from "../../workflow/read-config.ts";
import { type Caller, openContext } from "../call/context.ts";
import { pastTime } from "../call/typed-text.ts";
import type { Input } from "../table/commands.ts";
import { findMerges } from "./merges.ts";
import { type Outcomes, outcomesOf, type Periods, periodsOf } from "./periods.ts";
import { leftOutWarnings } from "./runs.ts";

/** Of finished runs only: one that was given up has mostly lain idle. */
export interface Times {
  working_ms: number;
  waiting_ms: number;
  median_working_ms: number;
  median_waiting_ms: number;
}

/** The latest few, and how many there are. */
export interface Latest<Item> {
  total: number;
  latest: (Item & { run_id: string; title: string })[];
}

/** Of the finished runs that changed a file. */
export interface Merges {
  /** The ref that was searched. Null where the repository has no trunk. */
  trunk: string | null;
  merged: Latest<{ at: string; commit?: string }>;
  /** `at` is when the run finished. */
  not_merged: Latest<{ at: string }>;
  /** Until the merge: from the run's start, and from its end. */
  median_from_start_ms: number;
  median_from_end_ms: number;
}

export interface Stats extends Outcomes {
  since: string | null;
  workflow: string | null;
  rework: { failed_reports: number; reworks: number; rejections: number; rechecks: number };
  time: Times;
  workflows: ({ workflow: string } & Outcomes & Times)[];
  /** Most failures first. */
  gates: GateCount[];
  tasks: TaskCount[];
  agents: AgentCount[];
  people: PersonCount[];
  overrides: Latest<Override>;
  concerns: Latest<DatedConcern>;
  /** The commonest cause first. */
  blocks: Latest<Block> & { causes: { cause: Block["cause"]; count: number }[] };
  merges: Merges;
  periods: Periods;
  /** The workflow of every run on record, whatever was asked for. */
  all_workflows: string[];
  warnings?: string[];
}

const LATEST = 20;

/** `most` is the length of each list of the latest. */
export async function stats(caller: Caller, input: Input<"stats">, most = LATEST): Promise<Stats> {
  const since = input.since === undefined ? undefined : pastTime(input.since, "--since");
  const from = since ?? Number.NEGATIVE_INFINITY;
  const { repo } = openContext(caller).context;
  const { runs: all, shared, unreadable } = await readTallies(repo);
  // What happens at a moment counts by that moment, since today's override of an old run is today's news.
  const ofAnyAge = all.filter(({ workflow }) => workflow === (input.template ?? workflow));
  const runs = ofAnyAge.filter(({ created }) => created >= from);
  const recent = <Item extends { at: string }>(itemsOf: (run: TalliedRun) => Item[] | undefined) =>
    ofAnyAge
      .filter(itemsOf)
      .flatMap((run) => (itemsOf(run) ?? []).map((item) => ({ run, item })))
      .filter(({ item }) => Date.parse(item.at) >= from);
  const blocks = recent((run) => run.blocks);
  const { gates, tasks, people: peopleInRuns } = sharedTotals(runs, shared);
  const people = since === undefined ? peopleInRuns : sharedTotals(ofAnyAge, shared, since).people;
  const total = <Item>(items: Item[], count: (item: Item) => number) =>
    items.reduce((sum, item) => sum + count(item), 0);
  const agents = summed(runs.flatMap((run) => run.agents));
  return {
    since: since === undefined ? null : new Date(since).toISOString(),
    workflow: input.template ?? null,
    ...outcomesOf(runs),
    rework: {
      failed_reports: total(tasks, (task) => task.failed_reports),
      reworks: total(tasks, (task) => task.reworks),
      rejections: total(peopleInRuns, (person) => person.rejections),
      rechecks: total(runs, (run) => run.rechecks),
    },
    time: timesOf(runs),
    workflows: byWorkflow(runs).sort((a, b) => b.runs - a.runs),
    gates: gates.sort((a, b) => b.failed - a.failed || b.evaluated - a.evaluated),
    tasks: tasks.sort((a, b) => b.failed_reports + b.reworks - a.failed_reports - a.reworks || b.tried - a.tried),
    agents: agents.map(withRoundCost).sort((a, b) => b.tasks - a.tasks),
    people: people.sort((a, b) => b.overrides + b.concerns - a.overrides - a.concerns || b.approvals - a.approvals),
    overrides: latest(
      recent((run) => run.overrides),
      most,
    ),
    concerns: latest(
      recent((run) => run.concerns),
      most,
    ),
    blocks: {
      ...latest(blocks, most),
      causes: summed(blocks.map(({ item }) => ({ cause: item.cause, count: 1 }))).sort((a, b) => b.count - a.count),
    },
    merges: await mergesOf(repo, all, runs, most),
    periods: periodsOf(runs),
    all_workflows: [...new Set(all.map(({ workflow }) => workflow))].sort(),
    warnings: leftOutWarnings(unreadable),
  };
}

/** With `since`, only what people did from then on is counted for them. */
function sharedTotals(runs: TalliedRun[], shared: SharedCount[], since = Number.NEGATIVE_INFINITY) {
  const uses = new Uint32Array(shared.length);
  for (const { counts, acts, created } of runs) {
    for (const place of counts) uses[place] = (uses[place] ?? 0) + 1;
    for (const act of acts) if (created + act[1] >= since) uses[act[0]] = (uses[act[0]] ?? 0) + 1;
  }
  const totals = <Count extends GateCount | TaskCount | PersonCount>(
    pick: (count: SharedCount) => Count | undefined,
  ) => {
    const places = shared.flatMap((count, place) => (pick(count) ? place : []));
    const counts = shared.flatMap((count) => pick(count) ?? []);
    return summed(counts, (index) => uses[places[index] ?? 0] ?? 0);
  };
  return {
    gates: totals(({ gate }) => gate),
    tasks: totals(({ task }) => task),
    people: totals(({ person }) => person),
  };
}

async function mergesOf(repo: Repository, all: TalliedRun[], asked: TalliedRun[], most: number): Promise<Merges> {
  // A fault in the config is no reason to withhold the record.
  const read = await awaitOrError(readConfig(repo, localFolder(repo, "parsed")));
  const trunk = findTrunk(repo, read instanceof TgpError ? undefined : read.config.trunk)?.ref;
  const hasChange = ({ change }: TalliedRun): boolean => change !== undefined;
  const mergeOf = trunk ? await findMerges(repo, trunk, all.filter(hasChange)) : undefined;
  const ends = (mergeOf ? asked.filter(hasChange) : []).map((run) => {
    const [ended, merge] = [run.created + (run.finished ?? 0), mergeOf?.(run)];
    // A commit that was fast-forwarded keeps the time at which it was made, which may be before the run ended.
    return { run, ended, commit: merge?.commit, at: Math.max(merge?.at ?? 0, ended) };
  });
  const listOf = (entries: typeof ends) => ({
    total: entries.length,
    latest: entries
      .sort((a, b) => b.at - a.at)
      .slice(0, most)
      .map(({ run, at, commit }) => ({ run_id: run.id, title: run.title, at: new Date(at).toISOString(), commit })),
  });
  const merged = ends.filter(({ commit }) => commit);
  return {
    trunk: trunk ?? null,
    merged: listOf(merged),
    not_merged: listOf(ends.filter(({ commit }) => !commit)),
    median_from_start_ms: median(merged.map(({ run, at }) => at - run.created)),
    median_from_end_ms: median(merged.map(({ ended, at }) => at - ended)),
  };
}

function timesOf(runs: TalliedRun[]): Times {
  const finished = runs.filter(({ state }) => state === "done");
  const working = finished.map(({ working_ms }) => working_ms);
  const waiting = finished.map(({ waiting_ms }) => waiting_ms);
  return {
    working_ms: working.reduce((sum, ms) => sum + ms, 0),
    waiting_ms: waiting.reduce((sum, ms) => sum + ms, 0),
    median_working_ms: median(working),
    median_waiting_ms: median(waiting),
  };
}

function byWorkflow(runs: TalliedRun[]): Stats["workflows"] {
  const groups = grouped(runs, ({ workflow }) => workflow);
  return [...groups].map(([workflow, group]) => ({ workflow, ...outcomesOf(group), ...timesOf(group) }));
}

function withRoundCost(agent: AgentCount): AgentCount {
  return { ...agent, cost_usd: agent.cost_usd && Math.round(agent.cost_usd * 1e6) / 1e6 };
}

function latest<Item extends { at: string }>(entries: { run: TalliedRun; item: Item }[], most: number): Latest<Item> {
  // Of two at the same moment, the later in its run comes first.
  const sorted = entries.toReversed().sort((a, b) => Date.parse(b.item.at) - Date.parse(a.item.at));
  return {
    total: entries.length,
    latest: sorted.slice(0, most).map(({ run, item }) => ({ run_id: run.id, title: run.title, ...item })),
  };
}
