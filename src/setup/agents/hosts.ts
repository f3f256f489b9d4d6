// The files that each agent reads, and what tgp puts in them.
import { codexServer } from "./codex-config.ts";
import type { Edit } from "./edit.ts";
import { claudeImport, skill } from "./instructions.ts";
import { type Entry, header, hook, jsonEdit, listedName, server } from "./json-entries.ts";
import type { Json } from "./json-text.ts";

/** How the project's files call tgp. They are committed, so they name no path of this machine. */
export interface Launcher {
  typed: string;
  hook: string;
  server: { command: string; args: string[] };
}

export const ON_PATH: Launcher = { typed: "tgp", hook: "tgp", server: { command: "tgp", args: ["mcp"] } };
export const IN_PROJECT: Launcher = {
  typed: "npx --no-install tgp",
  // Not through npx, which takes ten times as long as the hook. Both sh and PowerShell read this form.
  hook: 'node "$(git rev-parse --show-toplevel)/node_modules/tgp/bin/tgp.js"',
  server: { command: "npx", args: ["--no-install", "tgp", "mcp"] },
};

export interface Host {
  name: string;
  /** A repository that has one of these uses the agent. */
  signs: string[];
  hookFile: string;
  edits: (launcher: Launcher) => Edit[];
  note: string;
}

const SERVER = "the MCP server";
const HOOKS = "the agent hooks";
const TIMEOUT_S = 20;
// biome-ignore lint/suspicious/noTemplateCurlyInString: the editor expands it
const WORKSPACE = "${workspaceFolder}";

const claude: Host = {
  name: "claude",
  signs: [".claude", "CLAUDE.md", ".mcp.json"],
  hookFile: ".claude/settings.json",
  edits: (launcher) => [
    jsonEdit(".mcp.json", SERVER, [serverEntry("mcpServers", launcher, (call) => ({ type: "stdio", ...call }))]),
    jsonEdit(claude.hookFile, HOOKS, [
      hook("SessionStart", grouped(launcher, "start", TIMEOUT_S)),
      hook("PreToolUse", grouped(launcher, "tool", TIMEOUT_S, "^(Bash|PowerShell|Shell|Edit|Write)$|tgp_")),
      hook("Stop", grouped(launcher, "stop", TIMEOUT_S)),
    ]),
    skill(".claude"),
    claudeImport(),
  ],
  note: "Claude Code: approve the tgp server when it asks, in its next session.",
};

const codex: Host = {
  name: "codex",
  signs: [".codex", "AGENTS.override.md"],
  hookFile: ".codex/hooks.json",
  edits: (launcher) => [
    codexServer(SERVER, launcher.server),
    jsonEdit(codex.hookFile, HOOKS, [
      hook("SessionStart", grouped(launcher, "start", TIMEOUT_S)),
      hook("PreToolUse", grouped(launcher, "tool", TIMEOUT_S, "^(Bash|apply_patch)$|tgp_")),
      hook("Stop", grouped(launcher, "stop", TIMEOUT_S)),
    ]),
  ],
  note:
    "Codex: its sandbox cannot write to the git folder, so it must use tgp's MCP server. That server runs outside " +
    "the sandbox, and so do the gates, with the tests that the agent has written. Trust the project, then its hooks in /hooks.",
};

const cursor: Host = {
  name: "cursor",
  signs: [".cursor", ".cursorrules"],
  hookFile: ".cursor/hooks.json",
  edits: (launcher) => [
    jsonEdit(".cursor/mcp.json", SERVER, [
      serverEntry("mcpServers", launcher, ({ command, args }) => ({
        type: "stdio",
        command,
        args: [...args.slice(0, -1), "-C", WORKSPACE, "mcp"],
      })),
    ]),
    jsonEdit(cursor.hookFile, HOOKS, [
      header("version", 1),
      hook("sessionStart", { command: hookCommand(launcher, "start") }),
      hook("beforeShellExecution", { command: hookCommand(launcher, "tool"), matcher: "tgp|git" }),
      hook("beforeMCPExecution", { command: hookCommand(launcher, "tool"), matcher: "tgp_" }),
      hook("stop", { command: hookCommand(launcher, "stop") }),
    ]),
  ],
  note: "Cursor: switch the tgp server on in its MCP settings.",
};

const gemini: Host = {
  name: "gemini",
  signs: [".gemini", "GEMINI.md"],
  hookFile: ".gemini/settings.json",
  edits: (launcher) => [
    jsonEdit(gemini.hookFile, `${SERVER} and ${HOOKS}`, [
      listedName(["context", "fileName"], "AGENTS.md", ["GEMINI.md"]),
      serverEntry("mcpServers", launcher, (call) => call),
      hook("SessionStart", grouped(launcher, "start", TIMEOUT_S * 1000)),
      hook("BeforeTool", grouped(launcher, "tool", TIMEOUT_S * 1000, "run_shell_command|write_file|replace|.*tgp_.*")),
      hook("AfterAgent", grouped(launcher, "stop", TIMEOUT_S * 1000)),
    ]),
  ],
  note: "Gemini CLI: trust the folder, so that it reads the project's settings.",
};

const vscode: Host = {
  name: "vscode",
  signs: [".vscode", ".github/copilot-instructions.md", ".github/instructions", ".github/hooks"],
  hookFile: ".github/hooks/tgp.json",
  edits: (launcher) => [
    jsonEdit(".vscode/mcp.json", SERVER, [
      serverEntry("servers", launcher, (call) => ({ type: "stdio", ...call, cwd: WORKSPACE })),
    ]),
    jsonEdit(vscode.hookFile, HOOKS, [
      hook("SessionStart", commandEntry(launcher, "start", TIMEOUT_S)),
      hook("PreToolUse", commandEntry(launcher, "tool", TIMEOUT_S)),
      hook("Stop", commandEntry(launcher, "stop", TIMEOUT_S)),
    ]),
  ],
  note: "VS Code: trust the tgp server when it asks.",
};

export const HOSTS: readonly Host[] = [claude, codex, cursor, gemini, vscode];

type HookName = "start" | "stop" | "tool";

function hookCommand(launcher: Launcher, name: HookName): string {
  return `${launcher.hook} hooks run agent-${name}`;
}

function commandEntry(launcher: Launcher, name: HookName, timeout: number): Json {
  return { type: "command", command: hookCommand(launcher, name), timeout };
}

function grouped(launcher: Launcher, name: HookName, timeout: number, matcher?: string): Json {
  return { ...(matcher && { matcher }), hooks: [commandEntry(launcher, name, timeout)] };
}

function serverEntry(section: string, launcher: Launcher, shape: (call: Launcher["server"]) => Json): Entry {
  return server(section, shape(launcher.server), [shape(ON_PATH.server), shape(IN_PROJECT.server)]);
}
