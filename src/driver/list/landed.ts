import { findMerges } from "../../app/reading/merges.ts";
import type { RunState } from "../../run/state.ts";
import { readTallies } from "../../store/tally-index.ts";
import type { Plan } from "../plan.ts";

const known = new WeakMap<Plan, Promise<Set<string>>>();

/** Whether a finished run's change is on the trunk, by a merge, a squash or a rebase. One call searches once. */
export async function hasLanded(plan: Plan, { id, status }: RunState): Promise<boolean> {
  if (status !== "done") return false;
  const landed = known.get(plan) ?? landedRuns(plan);
  known.set(plan, landed);
  return (await landed).has(id);
}

async function landedRuns({ context: { repo }, trunk }: Plan): Promise<Set<string>> {
  if (!trunk) return new Set();
  const finished = (await readTallies(repo)).runs.filter(({ change }) => change !== undefined);
  const mergeOf = await findMerges(repo, trunk.ref, finished);
  return new Set(finished.filter(mergeOf).map(({ id }) => id));
}
