// A person's rulings on a task: approve, reject, override.
import type { Envelope } from "../run/agent-view.ts";
import { orError, TgpError } from "../run/errors.ts";
import type { StoredRun, Update } from "../store/runs.ts";
import { requiredReason, typed } from "./agent-calls.ts";
import { change, inputsFor } from "./change.ts";
import type { Caller, Context } from "./context.ts";
import { cancelEvaluations } from "./evaluations.ts";
import type { Input } from "./input.ts";
import { withRun } from "./open-run.ts";
import { personCalling } from "./person.ts";

export function approve(caller: Caller, input: Input): Promise<Envelope> {
  return withRun(caller, input.run_id, async (context, run) => ({
    state: (await rule(context, run, "approve", input)).state,
  }));
}

export function reject(caller: Caller, input: Input): Promise<Envelope> {
  return withRun(caller, input.run_id, async (context, run) => ({
    state: (await rule(context, run, "reject", input)).state,
  }));
}

export function rule(context: Context, run: StoredRun, type: "approve" | "reject", input: Input): Promise<Update> {
  const actor = personCalling(context, type);
  return change(
    context,
    run,
    { type, task: input.task_id ?? "", note: typed(context, input.note), asked: input.asked },
    { actor },
  );
}

/** Skips a task whatever its workflow says, and takes the files as they are. It is never shown as a pass. */
export function override(caller: Caller, { run_id, task_id: task = "", reason }: Input): Promise<Envelope> {
  return withRun(caller, run_id, async (context, run) => {
    const actor = personCalling(context, "override a task");
    const why = requiredReason(context, reason);
    const { state } = await change(
      context,
      run,
      (current) => {
        const sight = orError(() => inputsFor(context).look(current));
        return { type: "override", task, reason: why, sight: sight instanceof TgpError ? undefined : sight };
      },
      { actor },
    );
    cancelEvaluations(context.repo, state.id, task);
    return { state };
  });
}
