// What the record says of how work goes. docs/record.md defines each figure.

import type { StandingConcern } from "../../run/concerns.ts";
import { grouped } from "../../run/maps.ts";
import { median, summed } from "../../run/sums.ts";
import type { AgentCount, GateCount, Override, PersonCount, TaskCount } from "../../run/tally.ts";
import { readTallies, type SharedCount, type TalliedRun } from "../../store/tally-index.ts";
import { type Caller, openContext } from "../call/context.ts";
import type { Input } from "../call/input.ts";
import { pastTime } from "../call/times.ts";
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
  latest: (Item & { run_id: string })[];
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
  concerns: Latest<StandingConcern>;
  periods: Periods;
  /** The workflow of every run on record, whatever was asked for. */
  all_workflows: string[];
  warnings?: string[];
}

const LATEST = 20;

export async function stats(caller: Caller, input: Input): Promise<Stats> {
  const since = input.since === undefined ? undefined : pastTime(input.since, "--since");
  const { runs: all, shared, unreadable } = await readTallies(openContext(caller).context.repo);
  const runs = all.filter(
    ({ created, workflow }) => created >= (since ?? created) && workflow === (input.template ?? workflow),
  );
  const { gates, tasks, people } = sharedTotals(runs, shared);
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
      rejections: total(people, (person) => person.rejections),
      rechecks: total(runs, (run) => run.rechecks),
    },
    time: timesOf(runs),
    workflows: byWorkflow(runs).sort((a, b) => b.runs - a.runs),
    gates: gates.sort((a, b) => b.failed - a.failed || b.evaluated - a.evaluated),
    tasks: tasks.sort((a, b) => b.failed_reports + b.reworks - a.failed_reports - a.reworks || b.tried - a.tried),
    agents: agents.map(withRoundCost).sort((a, b) => b.tasks - a.tasks),
    people: people.sort((a, b) => b.overrides + b.concerns - a.overrides - a.concerns || b.approvals - a.approvals),
    overrides: latest(runs, (run) => run.overrides),
    concerns: latest(runs, (run) => run.concerns),
    periods: periodsOf(runs),
    all_workflows: [...new Set(all.map(({ workflow }) => workflow))].sort(),
    warnings: leftOutWarnings(unreadable),
  };
}

function sharedTotals(runs: TalliedRun[], shared: SharedCount[]) {
  const uses = new Uint32Array(shared.length);
  for (const { counts } of runs) for (const place of counts) uses[place] = (uses[place] ?? 0) + 1;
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

function latest<Item extends object>(
  runs: TalliedRun[],
  itemsOf: (run: TalliedRun) => Item[] | undefined,
): Latest<Item> {
  const having = runs.filter(itemsOf);
  const named = (run: TalliedRun) => (itemsOf(run) ?? []).map((item) => ({ run_id: run.id, ...item }));
  return {
    total: having.reduce((sum, run) => sum + (itemsOf(run)?.length ?? 0), 0),
    latest: having.slice(0, LATEST).flatMap(named).slice(0, LATEST),
  };
}
