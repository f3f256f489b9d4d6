// An agent's calls that run no gate.

import { cancelJobs } from "../../evaluation/jobs.ts";
import type { Envelope } from "../../run/views/envelope.ts";
import { applyCommand } from "../call/apply.ts";
import type { Caller } from "../call/context.ts";
import { withAgentRun } from "../call/open-run.ts";
import { requiredText } from "../call/typed-text.ts";
import type { Input } from "../table/commands.ts";
import { afterAutomatic } from "./automatic.ts";

export function fail(caller: Caller, { run_id, task_id: task, error }: Input<"fail">): Promise<Envelope> {
  return withAgentRun(caller, run_id, async (context, run) => {
    const why = requiredText(context, "error", error);
    const { state } = await applyCommand(context, run, { type: "fail", worker: context.worker, task, error: why });
    cancelJobs(context.repo, state.id, task);
    return { state };
  });
}

export function skip(caller: Caller, { run_id, task_id: task, reason }: Input<"skip">): Promise<Envelope> {
  return withAgentRun(caller, run_id, async (context, run) => {
    const why = requiredText(context, "reason", reason);
    const { state } = await applyCommand(context, run, { type: "skip", worker: context.worker, task, reason: why });
    cancelJobs(context.repo, state.id, task);
    return afterAutomatic(context, state);
  });
}

export function heartbeat(caller: Caller, { run_id, task_id: task }: Input<"heartbeat">): Promise<Envelope> {
  return withAgentRun(caller, run_id, (context, run) =>
    applyCommand(context, run, { type: "heartbeat", worker: context.worker, task }),
  );
}

/** Ends a run that the agent began by mistake. */
export function drop(caller: Caller, { run_id, reason }: Input<"drop">): Promise<Envelope> {
  return withAgentRun(caller, run_id, async (context, run) => {
    const why = requiredText(context, "reason", reason);
    const { state } = await applyCommand(context, run, { type: "drop", worker: context.worker, reason: why });
    cancelJobs(context.repo, state.id);
    return { state };
  });
}
