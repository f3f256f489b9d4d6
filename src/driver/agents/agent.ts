// What the driver asks of each kind of agent.
import type { Usage } from "../../run/views/spend.ts";
import type { Env } from "../../system/environment.ts";
import type { AgentConfig } from "../../workflow/parse/agent-config.ts";
import type { Permissions } from "../permissions/permissions.ts";

export interface Agent extends AgentConfig {
  /** As it is recorded: its name, with ":model" where one was chosen. */
  label: string;
  /** The program and its first arguments. */
  program: string[];
  protocol: Protocol;
  /** What a person does when it is not logged in. */
  login: string;
}

export interface Protocol {
  /** Whether it can say what a turn cost. */
  knowsCost: boolean;
  /** The agent's own message if it is certainly not logged in. Otherwise undefined. */
  whyLoggedOut?: (agent: Agent, place: AgentPlace) => Promise<string | undefined>;
  /** Tells the agent what it may run. */
  describe?: (permissions: Permissions) => string;
  /** The turns of one task. */
  connect: (agent: Agent) => Connection;
}

export interface Connection {
  take: (turn: Turn) => Promise<TurnEnd>;
  close?: () => Promise<void>;
}

export interface AgentPlace {
  cwd: string;
  env: Env;
  signal: AbortSignal;
}

export interface Turn extends AgentPlace {
  prompt: string;
  /** The conversation to go on with. */
  session: string | undefined;
  permissions: Permissions;
  budgetUsd: number | undefined;
  /** Called as soon as the conversation has an id, so that it can be resumed after a kill. */
  onSession: (id: string) => void;
  /** Something that the agent said or did. Without text, only a sign of life. */
  onActivity: (text?: string) => void;
}

export type TurnEnd = {
  /** Of this turn alone, and of the whole conversation. An agent tells each figure in one of the two. */
  used?: Partial<Usage>;
  totals?: Partial<Usage>;
} & (
  | { how: "replied"; reply: string }
  | { how: "faulted" | "limited" | "logged_out"; cause: string }
  // "forgot": the conversation could not be resumed. "out_of_budget": the turn's share of --max-cost is spent.
  | { how: "forgot" | "out_of_budget" }
);

export function modelFlag(flag: string, { model }: Agent): string[] {
  return model ? [flag, model] : [];
}
