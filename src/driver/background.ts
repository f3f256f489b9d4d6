// Driven runs that the canvas starts.
import type { Caller } from "../app/call/context.ts";
import { envelope, openRun } from "../app/call/open-run.ts";
import type { Input } from "../app/table/commands.ts";
import { hasWork } from "../run/steps/leases.ts";
import type { Envelope } from "../run/views/envelope.ts";
import { NO_USAGE } from "../run/views/spend.ts";
import { readActivity, writeActivity } from "../store/activity.ts";
import { startDetached } from "../system/background.ts";
import { packagePath } from "../system/build.ts";
import { availableAgents } from "./agents/registry.ts";
import { findHome } from "./branch/home.ts";
import { assertNotDriven, driverOf } from "./locks.ts";
import { Plan } from "./plan.ts";
import { targetOf } from "./targets.ts";

export async function agentsOffered(caller: Caller): Promise<{ agents: string[]; default?: string }> {
  const { config, context } = await Plan.make(caller);
  const agents = new Set([
    ...(config.agent ? [config.agent] : []),
    ...availableAgents(config, context.env, context.repo.root),
  ]);
  return { agents: [...agents], default: config.agent };
}

/**
 * For after a person's approval, rejection, retry or override. A run that `tgp run` drove goes on where it was worked:
 * its agent gets what is open, and a finished branch is tidied. Any other run is left alone.
 */
export async function goOn(caller: Caller, run_id: string): Promise<void> {
  const { context, run } = await openRun(caller, run_id);
  const { id, branch, status } = run.state;
  const activity = readActivity(context.repo, id);
  const hasDriver = activity !== undefined && activity.phase !== "stopped";
  if (hasDriver || !(activity || (branch && status === "done"))) return;
  if (hasWork(run.state) || (branch && status === "done")) await driveInBackground(caller, { run_id: id });
}

/** Starts a workflow, or goes on with `run_id`, and leaves it to a `tgp run --wait` of its own. */
export async function driveInBackground(caller: Caller, input: Input<"run"> & Input<"status">): Promise<Envelope> {
  const { run_id, template, params, base, worktree, agent, note } = input;
  const work =
    run_id === undefined ? { template, title: input.title ?? "", params, base, worktree } : { template: run_id, note };
  const plan = await Plan.make(caller, { ...work, agent });
  const { context } = plan;
  const run = await targetOf(plan);
  // A driver that waits for a person takes the note up by itself.
  if (note !== undefined && driverOf(context.repo, run.state.id)) return envelope(context, { state: run.state });
  assertNotDriven(context.repo, run.state.id, findHome(plan, run.state));
  const args = [packagePath("bin", "tgp.js"), "run", run.state.id, "--wait", ...(agent ? [`--agent=${agent}`] : [])];
  const pid = startDetached(process.execPath, args, caller);
  // Until the driver says so itself, a second click would start another.
  const now = Date.now();
  const starting = {
    agent: agent ?? "",
    usage: NO_USAGE,
    ...readActivity(context.repo, run.state.id),
    stopped: undefined,
  };
  if (pid)
    writeActivity(context.repo, run.state.id, { ...starting, pid, phase: "gates", since: now, at: now, lines: [] });
  return envelope(context, { state: run.state });
}
