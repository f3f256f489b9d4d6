// An agent's calls that run no gate.
import type { Envelope } from "../run/envelope.ts";
import { TgpError } from "../run/errors.ts";
import { change } from "./change.ts";
import type { Caller } from "./context.ts";
import { cancelEvaluations } from "./evaluations.ts";
import type { Input } from "./input.ts";
import { withAgentRun } from "./open-run.ts";
import { requiredReason, storableText } from "./typed-text.ts";

export function fail(caller: Caller, { run_id, task_id: task = "", error }: Input): Promise<Envelope> {
  return withAgentRun(caller, run_id, async (context, run) => {
    const why = storableText(context, error);
    if (!why) {
      throw new TgpError(
        "ERROR_REQUIRED",
        "A failed task needs its error.",
        "Call again with --error: what went wrong, and what you tried.",
      );
    }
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
