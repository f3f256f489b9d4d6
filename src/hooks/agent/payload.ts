// Each agent's hook input and output. The formats change often, so nothing here insists on a field.
import type { Dialect } from "../../system/shell-script.ts";
import { asScript } from "./programs.ts";

/** Codex uses Claude Code's format. Copilot CLI cannot be told from VS Code, so a reply to either holds both formats. */
export type HookFormat = "claude" | "cursor" | "gemini" | "vscode";

export interface Payload {
  host: HookFormat;
  conversation: string | undefined;
  folder: string | undefined;
  tool: { name: string; input: Fields };
  /** The user ended the turn, or an error did. */
  aborted: boolean;
  /** The agent has work in the background, which will wake it. */
  waiting: boolean;
  /** Whether a stop hook has already sent the agent back in this turn, where the agent says. */
  continued: boolean | undefined;
}

export type Fields = Record<string, unknown>;

const SHELL_TOOL =
  /^(bash|powershell|shell|local_shell|shell_command|exec_command|run_shell_command|run_?in_?terminal|run_?terminal_?(cmd|command))$/i;
const EDIT_TOOL = /edit|write|create|replace|patch|delete/i;

export function readPayload(json: string): Payload {
  const fields = fieldsOf(json);
  const roots = fields.workspace_roots;
  const name = textIn(fields, "tool_name", "toolName");
  return {
    host: hostOf(fields),
    conversation: textIn(fields, "conversation_id", "session_id", "sessionId"),
    folder: nativePath(
      textIn(fields, "cwd") ?? (Array.isArray(roots) ? textIn({ root: roots[0] }, "root") : undefined),
    ),
    // Cursor's shell hook names no tool, and gives the command at the top.
    tool: name
      ? { name, input: fieldsOf(fields.tool_input ?? fields.toolInput ?? fields.toolArgs) }
      : { name: "shell", input: { command: fields.command } },
    aborted: fields.status === "aborted" || fields.status === "error",
    waiting: Array.isArray(fields.background_tasks) && fields.background_tasks.length > 0,
    continued: continuedIn(fields),
  };
}

/** Cursor writes a Windows folder as /c:/work. */
function nativePath(path: string | undefined): string | undefined {
  return process.platform === "win32" ? path?.replace(/^\/(?=[a-z]:)/i, "") : path;
}

function continuedIn({ stop_hook_active, loop_count }: Fields): boolean | undefined {
  if (typeof stop_hook_active === "boolean") return stop_hook_active;
  return typeof loop_count === "number" ? loop_count > 0 : undefined;
}

function hostOf(fields: Fields): HookFormat {
  const event = textIn(fields, "hook_event_name", "hookEventName") ?? "";
  if (event === "BeforeTool" || event === "AfterAgent") return "gemini";
  // VS Code's start may look the same, and takes the same reply. Copilot CLI's has no transcript.
  if (event === "SessionStart" && "timestamp" in fields && "transcript_path" in fields) return "gemini";
  // Cursor also runs Claude Code's hooks, and then understands Claude Code's replies.
  if (/^(sessionStart|stop|preToolUse|before[A-Z])/.test(event)) return "cursor";
  if (event === "" && "conversation_id" in fields) return "cursor";
  return "hookEventName" in fields || "sessionId" in fields || "timestamp" in fields ? "vscode" : "claude";
}

/** The script that the tool is about to run, if it is a shell. */
export function scriptOf({ name, input }: Payload["tool"]): { text: string; dialect: Dialect } | undefined {
  if (!SHELL_TOOL.test(name)) return undefined;
  if (Array.isArray(input.command)) {
    return { text: asScript(input.command.filter((word) => typeof word === "string")), dialect: "posix" };
  }
  const isPowerShell = /powershell/i.test(name) || (process.platform === "win32" && !/bash/i.test(name));
  return { text: textIn(input, "command", "cmd") ?? "", dialect: isPowerShell ? "powershell" : "posix" };
}

/** The files that the tool is about to change, if it is an editor. */
export function editedFiles({ name, input }: Payload["tool"]): string[] {
  if (!EDIT_TOOL.test(name)) return [];
  const patch = textIn(input, "command", "input", "patch") ?? "";
  const patched = [...patch.matchAll(/^\*\*\* (?:\w+ File|Move to): (.+)/gm)].map((match) => match[1] ?? "");
  return [textIn(input, "file_path", "filePath", "path") ?? "", ...patched];
}

export function contextReply(host: HookFormat, text: string): object {
  if (host === "cursor") return { additional_context: text };
  return eventReply(host, "SessionStart", { additionalContext: text });
}

export function holdReply(host: HookFormat, reason: string): object {
  switch (host) {
    case "claude":
      return { decision: "block", reason };
    case "cursor":
      return { followup_message: reason };
    case "gemini":
      return { decision: "deny", reason };
    case "vscode":
      return eventReply(host, "Stop", { decision: "block", reason });
  }
}

export function denyReply(host: HookFormat, reason: string): object {
  if (host === "cursor") return { permission: "deny", user_message: reason, agent_message: reason };
  if (host === "gemini") return { decision: "deny", reason };
  return eventReply(host, "PreToolUse", { permissionDecision: "deny", permissionDecisionReason: reason });
}

function eventReply(host: HookFormat, hookEventName: string, fields: object): object {
  return { ...(host === "vscode" && fields), hookSpecificOutput: { hookEventName, ...fields } };
}

export function textIn(fields: Fields, ...names: string[]): string | undefined {
  return names.map((name) => fields[name]).find((value): value is string => typeof value === "string" && value !== "");
}

/** Some agents send a tool's input as JSON in a string. */
function fieldsOf(value: unknown): Fields {
  try {
    const parsed: unknown = typeof value === "string" ? JSON.parse(value) : value;
    return typeof parsed === "object" ? { ...parsed } : {};
  } catch {
    return {};
  }
}
