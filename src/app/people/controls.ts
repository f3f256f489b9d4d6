// A person's controls over a run.

import { cancelJobs } from "../../evaluation/jobs.ts";
import type { PersonCommand } from "../../run/steps/decide-person.ts";
import type { Envelope } from "../../run/views/envelope.ts";
import { applyCommand } from "../call/apply.ts";
import type { Caller, Context } from "../call/context.ts";
import { withRun } from "../call/open-run.ts";
import { personCalling } from "../call/person.ts";
import { storableText } from "../call/typed-text.ts";
import type { Input } from "../table/commands.ts";

export function retry(caller: Caller, input: Input<"retry">): Promise<Envelope> {
  return control(caller, input, (context) => ({
    type: "retry",
    task: input.task_id,
    note: storableText(context, input.note),
  }));
}

export function pause(caller: Caller, input: Input<"pause">): Promise<Envelope> {
  return control(caller, input, () => ({ type: "pause" }));
}

export function resume(caller: Caller, input: Input<"resume">): Promise<Envelope> {
  return control(caller, input, () => ({ type: "resume" }));
}

export function abort(caller: Caller, input: Input<"abort">): Promise<Envelope> {
  return control(caller, input, (context) => ({ type: "abort", reason: storableText(context, input.reason) }));
}

export function release(caller: Caller, input: Input<"release">): Promise<Envelope> {
  return control(caller, input, () => ({ type: "release" }));
}

function control(
  caller: Caller,
  input: Input<"pause">,
  commandFor: (context: Context) => PersonCommand,
): Promise<Envelope> {
  return withRun(caller, input.run_id, async (context, run) => {
    const command = commandFor(context);
    const { state } = await applyCommand(context, run, command, { actor: personCalling(context, command.type) });
    if (command.type === "abort" || command.type === "release") cancelJobs(context.repo, state.id);
    return { state };
  });
}
