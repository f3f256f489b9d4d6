// What an agent may run. It guards against accidents: a test that the agent writes runs with the user's rights anyway.
import { mkdirSync } from "node:fs";
import type { Assignment } from "../../app/agent/assignment.ts";
import type { Context } from "../../app/call/context.ts";
import { shellCommands } from "../../system/shell-script.ts";
import { toolchainOf } from "./toolchains.ts";

export interface Permissions {
  readOnly: boolean;
  /** The project's own commands, and each of their parts, just as they are written. */
  exact: string[];
  /** Commands that take any further arguments. */
  open: string[];
  mayPush: boolean;
  /** What a sandbox must let it write besides the worktree. */
  folders: string[];
}

/** On the worktree's own paths. */
export const READING =
  "ls cat head tail wc grep rg find sed sort uniq cut tr diff stat echo printf pwd cd which test true".split(" ");
export const WRITING = "mkdir rmdir rm mv cp touch tee chmod".split(" ");

const GIT = {
  read: ["status", "diff", "log", "show", "blame", "grep", "ls-files", "rev-parse"],
  edit: ["mv", "rm", "restore", "checkout --"],
  commit: ["add", "commit"],
  push: ["push"],
};

/** `allowed` is the agent's `allow` in the config. */
export function permissionsFor({ repo, env }: Context, assignment: Assignment, allowed: string[] = []): Permissions {
  const { readOnly, allow } = assignment;
  const { setup: _, ...commands } = assignment.commands;
  const scripts = Object.values(commands).filter((script) => script !== null);
  const programs = scripts
    .flatMap((script) => shellCommands(script, "posix"))
    .flatMap(({ words }) => words.slice(0, 1));
  const toolchain = toolchainOf(repo.root, programs, env);
  // Only the test runner takes arguments, or "rm -rf dist" in a script would allow "rm -rf dist <anything>".
  const runner = partsOf(commands.test ?? "").findLast((part) => !isFileCommand(part));
  const git = [...GIT.read, ...(readOnly ? [] : GIT.edit), ...allow.flatMap((action) => GIT[action])];
  const open = [
    ...(runner ? [runner] : []),
    ...(readOnly ? [] : toolchain.commands),
    ...git.map((verb) => `git ${verb}`),
  ];
  return {
    readOnly,
    exact: [...new Set(scripts.flatMap((script) => [script.trim(), ...partsOf(script)]))],
    open: [...new Set([...open, ...allowed.flatMap(partsOf)])],
    mayPush: allow.includes("push"),
    folders: [...toolchain.caches, ...(allow.length > 0 ? [repo.commonDir, repo.gitDir] : [])],
  };
}

/** A sandbox can open only a folder that exists. */
export function existingFolders({ folders }: Permissions): string[] {
  return folders.filter((folder) => {
    try {
      mkdirSync(folder, { recursive: true });
      return true;
    } catch {
      return false;
    }
  });
}

/** For the prompt, so that no turn is spent on finding out. */
export function permissionsInWords({ readOnly, exact, open }: Permissions): string {
  const quoted = (commands: string[]): string => commands.map((command) => `\`${command}\``).join(", ");
  const files = [...READING, ...(readOnly ? [] : WRITING)];
  return [
    "You may run these commands, also joined by pipes. Others may be refused, and nobody is there to allow them.",
    ...(exact.length > 0 ? [`- As they are written: ${quoted(exact)}`] : []),
    `- With any arguments: ${quoted(open)}`,
    `- On files inside the worktree: ${quoted(files)}`,
    ...(readOnly
      ? []
      : ["Where a sandbox keeps git from writing, use mv and rm: tgp finds the changes without git's index."]),
  ].join("\n");
}

/** A script as agents judge it: one simple command at a time. */
function partsOf(script: string): string[] {
  return (script.match(/(?:"(?:\\.|[^"\\])*"|'[^']*'|>&|[^;|&\n])+/g) ?? []).map((part) => part.trim()).filter(Boolean);
}

function isFileCommand(part: string): boolean {
  return [...READING, ...WRITING, "exit"].includes(part.split(/\s/)[0] ?? "");
}
