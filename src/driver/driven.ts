// How a driven run stands when the call ends.
import { envelope } from "../app/call/open-run.ts";
import { isOwnWorktree } from "../app/project/worktrees.ts";
import { findingsOf } from "../run/findings.ts";
import type { Envelope } from "../run/views/envelope.ts";
import { addUsage, NO_USAGE, spendsOf, type Usage } from "../run/views/spend.ts";
import { readHistory } from "../store/history.ts";
import type { StoredRun } from "../store/runs.ts";
import { findHome } from "./branch/home.ts";
import { ownBranch } from "./branch/names.ts";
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
