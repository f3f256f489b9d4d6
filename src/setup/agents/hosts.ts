// The files that each agent reads, and what tgp puts in them.
import { parse, TomlError } from "smol-toml";
import { type FileEdit, unusable } from "./edit.ts";
import { claudeImport } from "./instructions.ts";
import { header, hook, type JsonEntry, jsonEdit, listedName, renewed, server } from "./json-entries.ts";
import type { Json } from "./json-text.ts";
import { LAUNCHERS, type Launcher } from "./launcher.ts";
import { markedBlock } from "./marked-block.ts";

export interface Host {
  name: string;
  /** A repository that has one of these uses the agent. */
  signs: string[];
  hookFile: string;
  /** Where it looks for skills, if not in .agents. */
  skillFolder?: string;
  edits: (launcher: Launcher) => FileEdit[];
  note: string;
}

const SERVER = "the MCP server";
const HOOKS = "the agent hooks";
const TIMEOUT_S = 20;
const HOOK_NAMES = ["start", "tool", "stop"] as const;
const EVENTS = { start: "SessionStart", tool: "PreToolUse", stop: "Stop" };
const GEMINI_EVENTS = { start: "SessionStart", tool: "BeforeTool", stop: "AfterAgent" };
// Copilot reads its own hooks and Claude Code's, and denies a tool call if a hook fails, as where tgp is not installed.
const FAIL_OPEN = "; exit 0";
// biome-ignore lint/suspicious/noTemplateCurlyInString: the editor expands it
const WORKSPACE = "${workspaceFolder}";

const claude: Host = {
  name: "claude",
  signs: [".claude", "CLAUDE.md", ".mcp.json"],
  hookFile: ".claude/settings.json",
  skillFolder: ".claude",
  edits: (launcher) => [
    jsonEdit(".mcp.json", SERVER, [serverEntry("mcpServers", launcher, (call) => ({ type: "stdio", ...call }))]),
    jsonEdit(
      claude.hookFile,
      HOOKS,
      groupedHooks(launcher, "^(Bash|PowerShell|Shell|Edit|Write)$|.*tgp_.*", FAIL_OPEN),
    ),
    claudeImport(),
  ],
  note: "Claude Code: approve the tgp server when it asks, in its next session.",
};

const codex: Host = {
  name: "codex",
  signs: [".codex", "AGENTS.override.md"],
  hookFile: ".codex/hooks.json",
  edits: (launcher) => [
    codexServer(SERVER, launcher),
    jsonEdit(codex.hookFile, HOOKS, groupedHooks(launcher, "^(Bash|apply_patch)$|tgp_")),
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
      renewedCommands(),
      hook("sessionStart", { command: hookCommand(launcher, "start") }),
      hook("beforeShellExecution", { command: hookCommand(launcher, "tool"), matcher: "tgp|git" }),
      hook("beforeMCPExecution", { command: hookCommand(launcher, "tool"), matcher: "tgp_" }),
      hook("preToolUse", { command: hookCommand(launcher, "tool"), matcher: "Write|Delete" }),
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
      ...groupedHooks(launcher, "run_shell_command|write_file|replace|.*tgp_.*", "", GEMINI_EVENTS, TIMEOUT_S * 1000),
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
      renewedCommands(FAIL_OPEN),
      ...HOOK_NAMES.map((name) => hook(EVENTS[name], commandEntry(hookCommand(launcher, name, FAIL_OPEN), TIMEOUT_S))),
    ]),
  ],
  note: "VS Code: trust the tgp server when it asks.",
};

export const HOSTS: readonly Host[] = [claude, codex, cursor, gemini, vscode];

function hookCommand({ hook }: Pick<Launcher, "hook">, name: (typeof HOOK_NAMES)[number], ending = ""): string {
  return `${hook} hooks run agent-${name}${ending}`;
}

/** Each command that an earlier release wrote becomes today's. */
function renewedCommands(ending = ""): JsonEntry {
  const pairs = LAUNCHERS.flatMap((launcher) =>
    HOOK_NAMES.map(
      (name) => [hookCommand({ hook: launcher.formerHook }, name), hookCommand(launcher, name, ending)] as const,
    ),
  );
  return renewed(["hooks"], new Map(pairs));
}

function commandEntry(command: string, timeout: number): Json {
  return { type: "command", command, timeout };
}

/** The three hooks, in the format that Claude Code began. `matcher` picks the tools that are checked. */
function groupedHooks(
  launcher: Launcher,
  matcher: string,
  ending = "",
  events = EVENTS,
  timeout = TIMEOUT_S,
): JsonEntry[] {
  const entries = HOOK_NAMES.map((name) => {
    const hooks = [commandEntry(hookCommand(launcher, name, ending), timeout)];
    return hook(events[name], { ...(name === "tool" && { matcher }), hooks });
  });
  return [renewedCommands(ending), ...entries];
}

function serverEntry(section: string, launcher: Launcher, shape: (call: Launcher["server"]) => Json): JsonEntry {
  const everyForm = LAUNCHERS.map(({ server }) => shape(server));
  return server(section, shape(launcher.server), everyForm);
}

const CODEX_CONFIG = ".codex/config.toml";

/** Codex keeps its MCP servers in TOML. */
function codexServer(reason: string, launcher: Launcher): FileEdit {
  const lines = table(launcher);
  const isCovered = (text: string): boolean => {
    const theirs = servers(text, (line) => `line ${line} is not valid TOML`);
    if (theirs.includes("tgp")) return true;
    servers(`${text}\n${lines.join("\n")}`, () => "write each server in mcp_servers as a [mcp_servers.<name>] table");
    return false;
  };
  return markedBlock(CODEX_CONFIG, reason, lines, { isCovered, formerLines: LAUNCHERS.flatMap(table) });
}

function table({ server: { command, args } }: Launcher): string[] {
  return [
    "[mcp_servers.tgp]",
    `command = "${command}"`,
    `args = ["${args.join('", "')}"]`,
    // Codex clears a server's environment of all but these.
    'env_vars = ["SSH_AUTH_SOCK", "TGP_HOME", "TGP_WORKFLOWS"]',
    "startup_timeout_sec = 20",
    "tool_timeout_sec = 120",
  ];
}

function servers(text: string, cause: (line: number) => string): string[] {
  try {
    return Object.keys(parse(text.replace(/^\uFEFF/, "")).mcp_servers ?? {});
  } catch (error) {
    throw error instanceof TomlError ? unusable(CODEX_CONFIG, cause(error.line)) : error;
  }
}
