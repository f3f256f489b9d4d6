// The end of a driven run that a person's ruling has finished. No agent is started for it.
import type { Caller } from "../../app/call/context.ts";
import { awaitOrError, TgpError } from "../../run/errors.ts";
import type { Envelope } from "../../run/views/envelope.ts";
import { loadRun } from "../../store/runs.ts";
import { driverOf } from "../locks.ts";
import { NOBODY, Plan } from "../plan.ts";
import { Delivery } from "./deliver.ts";
import { tipOf } from "./remote.ts";

/** Verifies its branch, makes its pull request ready, and removes its worktree. */
export async function afterLastRuling(caller: Caller, ruled: Envelope): Promise<Envelope & { verified?: true }> {
  const { run_id, branch = "" } = ruled;
  const warnings = [...(ruled.warnings ?? [])];
  const deliver = async (): Promise<boolean> => {
    const plan = await Plan.make(caller, {}, NOBODY);
    const { state } = await loadRun(plan.context.repo, run_id);
    if (driverOf(plan.context.repo, run_id) || !(state.pull_request || tipOf(plan, branch))) return false;
    const delivery = new Delivery(plan, state, branch, warnings);
    await delivery.catchUp();
    await delivery.deliver();
    return delivery.isVerified;
  };
  const outcome = await awaitOrError(deliver());
  if (outcome instanceof TgpError)
    warnings.push(`The ruling is recorded. ${outcome.message} To go on: tgp run ${run_id}`);
  return { ...ruled, verified: outcome === true || undefined, warnings: warnings.length > 0 ? warnings : undefined };
}
