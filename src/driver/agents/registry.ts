// From a name to an agent that is ready to work.
import { resolve } from "node:path";
import { TgpError } from "../../run/errors.ts";
import { listed, oneLine } from "../../run/text.ts";
import type { Env } from "../../system/environment.ts";
import { masker } from "../../system/masking.ts";
import { hasProgram } from "../../system/programs.ts";
import { BUILT_IN_AGENTS, CONFIG_PATH, type ProjectConfig } from "../../workflow/config-defaults.ts";
import { quoted, suggestion } from "../../workflow/nearest.ts";
import { acp } from "./acp.ts";
import type { Agent, AgentPlace } from "./agent.ts";
import { claude } from "./claude.ts";
import { codex } from "./codex.ts";
import { command } from "./one-shot.ts";

type Choices = Pick<ProjectConfig, "agent" | "agents">;

const BUILT_IN: Record<(typeof BUILT_IN_AGENTS)[number], Pick<Agent, "program" | "protocol" | "login">> = {
  claude: { program: ["claude"], protocol: claude, login: "Log in: claude auth login" },
  codex: { program: ["codex"], protocol: codex, login: "Log in: codex login" },
  gemini: {
    program: ["gemini", "--acp"],
    protocol: { ...acp, knowsCost: false },
    login: "Start gemini once, and log in there.",
  },
};

/** An agent that has not answered by then is assumed to be logged in. */
const LOGIN_CHECK_MS = 60_000;

/** `choice` is a name, or "name:model". */
export function agentNamed(choice: string, { agents = {} }: Choices): Agent {
  const [name = "", ...modelParts] = choice.split(":");
  const settings = (Object.hasOwn(agents, name) && agents[name]) || {};
  const model = modelParts.join(":") || settings.model;
  const chosen = { ...settings, model, label: model ? `${name}:${model}` : name };
  const program = settings.command ?? settings.acp;
  if (program) {
    return { ...chosen, program, protocol: settings.acp ? acp : command, login: `Start ${name} by hand, and log in.` };
  }
  const builtIn = settings.use ?? BUILT_IN_AGENTS.find((known) => known === name);
  if (builtIn) return { ...chosen, ...BUILT_IN[builtIn] };
  const near = suggestion(name, [...BUILT_IN_AGENTS, ...Object.keys(agents)]);
  throw new TgpError(
    "AGENT_UNUSABLE",
    `No agent is named ${quoted(name)}.`,
    `${near} Others go under "agents" in ${CONFIG_PATH}.`,
  );
}

/** The config's agents, and the built-in ones that are installed. */
export function availableAgents({ agents = {} }: Choices, env: Env, cwd: string): string[] {
  return [...new Set([...Object.keys(agents), ...BUILT_IN_AGENTS.filter((name) => hasProgram(name, env, cwd))])];
}

export function defaultAgent(config: Choices, env: Env, cwd: string): string {
  const names = config.agent ? [config.agent] : availableAgents(config, env, cwd);
  const [only] = names;
  if (only && names.length === 1) return only;
  if (only) {
    const hint = `Choose with --agent ${only}, or write "agent: ${only}" in ${CONFIG_PATH}.`;
    throw new TgpError("USAGE", `There are several agents: ${listed(names)}.`, hint);
  }
  throw new TgpError(
    "AGENT_UNUSABLE",
    `No agent is installed: none of ${listed(BUILT_IN_AGENTS)} is on PATH.`,
    `Install one, or name any program under "agents" in ${CONFIG_PATH}.`,
  );
}

export async function assertReady(agent: Agent, place: AgentPlace): Promise<void> {
  const [file = ""] = agent.program;
  if (!hasProgram(file, place.env, place.cwd)) {
    const where = /[\\/]/.test(file) ? `${resolve(place.cwd, file)} is no program` : `${file} is not on PATH`;
    throw new TgpError(
      "AGENT_UNUSABLE",
      `Agent ${agent.label} is not installed: ${where}.`,
      "Install it, or choose another with --agent.",
    );
  }
  const signal = AbortSignal.any([place.signal, AbortSignal.timeout(LOGIN_CHECK_MS)]);
  const why = await agent.protocol.whyLoggedOut?.(agent, { ...place, signal });
  if (why) throw loggedOut(agent, masker(place.env)(why));
}

export function loggedOut({ label, login }: Agent, why: string): TgpError {
  return new TgpError("AGENT_UNUSABLE", `Agent ${label} is not logged in (${oneLine(why, 300)}).`, login);
}
