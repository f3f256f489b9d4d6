// An agent's calls that run no gate.
import type { Envelope } from "../run/agent-view.ts";
import { TgpError } from "../run/errors.ts";
import { assertWithin } from "../run/limits.ts";
import { masker } from "../system/masking.ts";
import { change } from "./change.ts";
import type { Caller, Context } from "./context.ts";
import { cancelEvaluations } from "./evaluations.ts";
import type { Input } from "./input.ts";
import { withAgentRun } from "./open-run.ts";

export function fail(caller: Caller, { run_id, task_id: task = "", error }: Input): Promise<Envelope> {
  return withAgentRun(caller, run_id, async (context, run) => {
    const why = typed(context, error);
    if (!why)
      throw new TgpError(
        "ERROR_REQUIRED",
        "A failed task needs its error.",
        "Call again with --error: what went wrong, and what you tried.",
      );
    const { state } = await change(context, run, { type: "fail", worker: context.worker, task, error: why });
    cancelEvaluations(context.repo, state.id, task);
    return { state };
  });
}

export function skip(caller: Caller, { run_id, task_id: task = "", reason }: Input): Promise<Envelope> {
  return withAgentRun(caller, run_id, async (context, run) => {
    const { state } = await change(context, run, {
      type: "skip",
      worker: context.worker,
      task,
      reason: requiredReason(context, reason),
    });
    cancelEvaluations(context.repo, state.id, task);
    return { state };
  });
}

export function heartbeat(caller: Caller, { run_id, task_id: task = "" }: Input): Promise<Envelope> {
  return withAgentRun(caller, run_id, async (context, run) => {
    const { state } = await change(context, run, { type: "heartbeat", worker: context.worker, task });
    return { state };
  });
}

export function requiredReason(context: Context, reason: string | undefined): string {
  const why = typed(context, reason);
  if (!why)
    throw new TgpError(
      "REASON_REQUIRED",
      "A skip needs its reason.",
      "Call again with --reason: why the task is not needed.",
    );
  return why;
}

/** A caller's text as it may be stored. */
export function typed({ env }: Context, text = ""): string {
  assertWithin("textBytes", Buffer.byteLength(text), "The text", "Shorten it.");
  return masker(env)(text.trim());
}
