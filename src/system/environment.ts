import { homedir, tmpdir } from "node:os";
import { delimiter, join } from "node:path";

export type Env = Readonly<Record<string, string | undefined>>;

export const AGENT_MARKERS = [
  "CLAUDE_CODE_CHILD_SESSION",
  "CODEX_THREAD_ID",
  "CURSOR_AGENT",
  "GEMINI_CLI",
  "COPILOT_CLI",
  "AI_AGENT",
];

/** The variable that marks this as an agent's shell, if any. It stops accidents, and is no proof. */
export function agentMarker(env: Env): string | undefined {
  return AGENT_MARKERS.find((name) => env[name]);
}

export function withoutAgentMarkers(env: Env): Env {
  return without(env, AGENT_MARKERS);
}

/** The id of the agent's conversation, where its shell has one. */
export function shellConversation(env: Env): string | undefined {
  return env.CLAUDE_CODE_SESSION_ID || env.CODEX_THREAD_ID || env.COPILOT_AGENT_SESSION_ID;
}

export function tgpHome(env: Env): string {
  return env.TGP_HOME || join(homeFolder(env), ".tgp");
}

export function homeFolder(env: Env): string {
  return env[process.platform === "win32" ? "USERPROFILE" : "HOME"] || homedir();
}

export function tempFolder(): string {
  return tmpdir();
}

export function pathList(value: string | undefined): string[] {
  return (value ?? "").split(delimiter).filter(Boolean);
}

export function without(env: Env, names: readonly string[]): Record<string, string | undefined> {
  const kept = { ...env };
  for (const name of names) delete kept[name];
  return kept;
}

/** Windows ignores the letter case of a variable's name, but a copy of its environment does not. `name` is in capitals. */
export function variableInAnyCase(env: Env, name: string): string | undefined {
  return env[name] ?? Object.entries(env).find(([key]) => key.toUpperCase() === name)?.[1];
}
