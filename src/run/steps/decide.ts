// The one way in which a run changes: decide(state, command) gives events, or refuses.

import { TgpError } from "../errors.ts";
import type { EventBody, RunEvent } from "../events.ts";
import { mayCancelRecheck, type RunState } from "../state.ts";
import { advance } from "./advance.ts";
import { type AgentCommand, decideForAgent } from "./decide-agent.ts";
import { decideForPerson, type PersonCommand } from "./decide-person.ts";
import { Decision, type Inputs, stamp } from "./decision.ts";
import { evolve } from "./evolve.ts";
import { type HandBack, handBack } from "./hand-back.ts";
import { claimWork, type Worker } from "./leases.ts";

export type Command =
  | AgentCommand
  | PersonCommand
  | { type: "cancel_recheck" }
  | ({ type: "hand_back" } & HandBack)
  | { type: "pull_request_opened"; number: number; url: string };

export function decideStart(
  start: Extract<EventBody, { type: "run_started" }>,
  worker: Worker | undefined,
  inputs: Inputs,
): RunEvent[] {
  const first = stamp(start, 1, new Date(inputs.now).toISOString(), inputs);
  const decision = new Decision(evolve(undefined, first), inputs);
  advance(decision, () => undefined);
  if (worker) claimWork(decision, worker);
  return [first, ...decision.events];
}

export function decide(state: RunState, command: Command, inputs: Inputs): RunEvent[] {
  const decision = new Decision(state, inputs);
  if (command.type === "cancel_recheck") cancelRecheck(decision);
  else if (command.type === "hand_back") handBack(decision, command);
  else if (command.type === "pull_request_opened") decision.emit(command);
  else if ("worker" in command) decideForAgent(decision, command);
  else decideForPerson(decision, command);
  return decision.events;
}

function cancelRecheck(decision: Decision): void {
  const { state, inputs } = decision;
  if (state.status !== "open" || !state.reopened_from) {
    const message = `Run ${state.id} has no recheck to cancel: only one that reopened a finished run can be.`;
    throw new TgpError("BAD_RUN_STATE", message, "See where it is: tgp status");
  }
  if (!mayCancelRecheck(state, inputs.actor)) {
    throw new TgpError(
      "HUMAN_ONLY",
      "Only a person may cancel a recheck that is paused or has failed.",
      "Tell the user.",
    );
  }
  decision.emit({ type: "recheck_cancelled" });
}
