// How the driven runs stand when the call ends.
import { type Failure, failure } from "../app/call/failures.ts";
import { envelope } from "../app/call/open-run.ts";
import { isOwnWorktree } from "../app/project/worktrees.ts";
import { runChange } from "../run/change.ts";
import { findingsOf } from "../run/findings.ts";
import { grouped } from "../run/maps.ts";
import type { Envelope } from "../run/views/envelope.ts";
import { addUsage, NO_USAGE, spendsOf, type Usage } from "../run/views/spend.ts";
import { readHistory } from "../store/history.ts";
import { loadRun, type StoredRun } from "../store/runs.ts";
import { conflictsOf } from "./branch/commit.ts";
import { findHome } from "./branch/home.ts";
import { ownBranch, tipOf } from "./branch/tips.ts";
import type { Plan } from "./plan.ts";

export interface Driven extends Envelope {
  /** The worktree that tgp made for it, while that is still there. */
  worktree?: string;
  /** Its branch's last commit holds the whole change, and `verify` passes on that. */
  verified?: true;
  /** A person has overridden one of its tasks. */
  overridden?: true;
  /** How many tests fail, but did so before the change. */
  already_failing?: number;
  /** Why this call did not drive it. */
  left?: string;
  /** Of all the run's driven tasks. */
  usage: Usage;
}

export function outcomeOf(plan: Plan, run: StoredRun, known: Partial<Driven>): Driven {
  const { state } = run;
  const branch = ownBranch(plan.context.repo, state);
  const home = branch && !known.left ? findHome(plan, state) : undefined;
  return {
    ...envelope({ ...plan.context, warnings: [] }, { state }),
    ...known,
    branch,
    pull_request: state.pull_request,
    worktree: home && isOwnWorktree(plan.context, home.root) ? home.root : undefined,
    overridden: state.overrides.length > 0 || undefined,
    already_failing: findingsOf(state).tests?.counts.already_failing || undefined,
    usage: known.usage ?? usageOf(plan, run),
  };
}

export function usageOf({ context }: Plan, { tip }: StoredRun): Usage {
  return spendsOf(readHistory(context.repo, tip).flatMap(({ events }) => events)).reduce(addUsage, NO_USAGE);
}

/** A run, or else the title for which none could be made or opened, with the reason. */
export type BatchRow = Driven | (Failure & { title: string });

export interface Batch {
  tgp: 1;
  runs: BatchRow[];
  /** Pairs of branches of which only one can merge as it is. */
  collisions?: Collision[];
  warnings?: string[];
}

export interface Collision {
  branches: [string, string];
  paths: string[];
}

// Each pair costs a merge.
const MOST_PAIRS = 2000;

/** The outcome of a call that goes over many runs. */
export async function batchOf(plan: Plan, work: { title: string; row: Promise<Driven | undefined> }[]): Promise<Batch> {
  const rows = await Promise.all(work.map(({ title, row }) => row.catch((error) => ({ ...failure(error), title }))));
  const runs = rows.filter((row) => row !== undefined);
  const collisions = await collisionsAmong(plan, runs);
  const warnings = [
    ...new Set([...plan.context.warnings, ...runs.flatMap((run) => ("warnings" in run && run.warnings) || [])]),
  ];
  return {
    tgp: 1,
    runs,
    collisions: collisions.length > 0 ? collisions : undefined,
    warnings: warnings.length > 0 ? warnings : undefined,
  };
}

async function collisionsAmong(plan: Plan, rows: BatchRow[]): Promise<Collision[]> {
  const { repo, warnings } = plan.context;
  const edits: { branch: string; path: string }[] = [];
  for (const row of rows) {
    if (!("run_id" in row) || !row.branch || row.left) continue;
    const { branch } = row;
    edits.push(...runChange((await loadRun(repo, row.run_id)).state.marks).map(({ path }) => ({ branch, path })));
  }
  const pairs = new Map<string, [string, string]>();
  for (const group of grouped(edits, ({ path }) => path).values()) {
    for (const [index, { branch }] of group.entries()) {
      for (const other of group.slice(index + 1)) pairs.set(`${branch} ${other.branch}`, [branch, other.branch]);
    }
  }
  if (pairs.size > MOST_PAIRS)
    warnings.push(`Only ${MOST_PAIRS} of ${pairs.size} pairs of branches were tried for a collision.`);
  const tips = new Map([...new Set([...pairs.values()].flat())].map((branch) => [branch, tipOf(plan, branch)]));
  const tried = [...pairs.values()].slice(0, MOST_PAIRS).filter((pair) => pair.every((branch) => tips.get(branch)));
  const conflicts = conflictsOf(
    repo,
    tried.map(([one, other]) => [tips.get(one) ?? "", tips.get(other) ?? ""]),
  );
  return tried
    .map((branches, index) => ({ branches, paths: conflicts[index] ?? [] }))
    .filter(({ paths }) => paths.length > 0);
}
