// Answers an ACP agent's requests for permission. Nobody is there to ask, so whatever is not plainly allowed is refused.
import { resolve } from "node:path";
import type { RequestPermissionRequest, RequestPermissionResponse, ToolCallUpdate } from "@agentclientprotocol/sdk";
import * as z from "zod/mini";
import { isInside, realPath, routeFrom } from "../../system/paths.ts";
import { type ShellCommand, shellCommands } from "../../system/shell-script.ts";
import type { Agent, Turn } from "../agents/agent.ts";
import { type Permissions, READING, WRITING } from "./permissions.ts";

type Scope = Pick<Turn, "cwd" | "permissions">;

const withCommand = z.object({ command: z.string() });

export function answerRequest(
  { toolCall, options }: RequestPermissionRequest,
  agent: Agent,
  turn: Turn | undefined,
): RequestPermissionResponse {
  const allowed = turn !== undefined && isAllowed(toolCall, turn, agent.skip_permissions);
  turn?.onActivity(`${allowed ? "" : "Not allowed: "}${toolCall.title ?? toolCall.kind ?? "a tool call"}`);
  // "Always" would be saved in the user's own settings.
  const option = options.find(({ kind }) => kind === (allowed ? "allow_once" : "reject_once"));
  return { outcome: option ? { outcome: "selected", optionId: option.optionId } : { outcome: "cancelled" } };
}

export function isAllowed(call: ToolCallUpdate, { cwd, permissions }: Scope, skipsChecks = false): boolean {
  const paths = [...(call.locations ?? []), ...(call.content ?? [])].flatMap((part) =>
    "path" in part ? part.path : [],
  );
  const isWithin = skipsChecks || (paths.length > 0 && paths.every((path) => isOwnPath(cwd, path)));
  switch (call.kind) {
    case "edit":
    case "delete":
    case "move":
      return !permissions.readOnly && isWithin;
    case "read":
    case "search":
      return isWithin;
    case "execute": {
      const script = z.safeParse(withCommand, call.rawInput).data?.command ?? call.title ?? "";
      return skipsChecks || isAllowedScript(script, cwd, permissions);
    }
    default:
      // A call of no known kind may be an edit.
      return call.kind === "think" || (skipsChecks && (Boolean(call.kind) || !permissions.readOnly));
  }
}

/** A variable or a substitution, the home folder, or a pattern that could reach `.git` or a parent folder. */
const UNKNOWN_PATH = /\$[\w({]|`|^~|(^|\/)\.[^/]*[*?[]|\{.*\.\./;
const NO_FILE = /^(\d|-|\/dev\/(null|stdout|stderr))$/;
/** Their first operand is a pattern or a script. */
const WITH_PATTERN = ["grep", "rg", "sed"];
const WITHOUT_PATHS = ["echo", "printf", "tr", "which", "pwd", "true"];
const WRITES: Record<string, RegExp> = {
  sed: /^(-[a-zA-Z]*i|--in-place)/,
  sort: /^(-[a-zA-Z]*o|--output)/,
  find: /^-(delete|fprint|fls)/,
};
const RUNS_OTHERS: Record<string, RegExp> = { find: /^-(exec|ok)/, rg: /^--pre\b/, git: /^(--output|-O|--open-files)/ };

/** Whether the path is in the worktree, and not in its git folder. */
function isOwnPath(root: string, path: string): boolean {
  const [top, real] = [realPath(root), realPath(resolve(root, path))];
  return isInside(top, real) && !/(^|\/)\.git(\/|$)/i.test(routeFrom(top, real));
}

/** Whether a shell script stays within an agent's permissions. */
function isAllowedScript(script: string, root: string, permissions: Permissions): boolean {
  if (permissions.exact.includes(script.trim())) return true;
  const wordsOf = (line: string): string[] => bare(shellCommands(line, "posix")[0]?.words ?? []);
  const [exact, open] = [permissions.exact.map(wordsOf), permissions.open.map(wordsOf)];
  // A cd may fail or end with its subshell, so what is written must be the worktree's from every folder so far.
  const folders = [root];
  const isOwn = (path: string, from: string[]): boolean =>
    !UNKNOWN_PATH.test(path) && from.every((folder) => isOwnPath(root, resolve(folder, path)));
  const isWritable = (path: string): boolean => !permissions.readOnly && isOwn(path, folders);

  const isAllowed = (command: ShellCommand): boolean => {
    const words = bare(command.words);
    const [program = "", ...args] = words;
    const begins = (known: string[]): boolean =>
      known.length > 0 && known.every((word, index) => word === words[index]);
    if (!command.writes.every((path) => NO_FILE.test(path) || isWritable(path))) return false;
    if (exact.some((known) => known.length === words.length && begins(known))) return true;
    if (args.some((arg) => Object.hasOwn(RUNS_OTHERS, program) && RUNS_OTHERS[program]?.test(arg))) return false;
    if (open.some(begins)) return true;
    const paths = pathsAmong(program, args);
    if (WRITING.includes(program) || (READING.includes(program) && args.some((arg) => WRITES[program]?.test(arg)))) {
      const isRoot = (path: string): boolean =>
        folders.some((folder) => realPath(resolve(folder, path)) === realPath(root));
      return !permissions.readOnly && paths.every(isWritable) && !(program === "rm" && paths.some(isRoot));
    }
    if (!READING.includes(program) || !paths.every((path) => isOwn(path, folders.slice(-1)))) return false;
    if (program === "cd") folders.push(resolve(folders.at(-1) ?? root, paths[0] ?? "/"));
    return program !== "cd" || paths.length === 1;
  };
  const commands = shellCommands(script, "posix");
  return commands.length > 0 && commands.every(isAllowed);
}

/** Without variables that are set for the command, and what only times it or turns git's pager off. */
function bare(words: string[]): string[] {
  const [first = "", second = "", ...rest] = words;
  if (/^\w+=/.test(first) || first === "time") return bare(words.slice(1));
  if (first === "timeout" && /^\d/.test(second)) return bare(rest);
  return first === "git" && second === "--no-pager" ? [first, ...rest] : words;
}

/** Every argument that could name a file, an option's own value among them. */
function pathsAmong(program: string, args: string[]): string[] {
  if (WITHOUT_PATHS.includes(program)) return [];
  const pattern = WITH_PATTERN.includes(program)
    ? args.findIndex((arg) => !arg.startsWith("-") && !/^\d*$/.test(arg))
    : -1;
  return args
    .filter(
      (arg, index) => index !== pattern && !NO_FILE.test(arg) && !/^-(not|i?(name|path))$/.test(args[index - 1] ?? ""),
    )
    .map((arg) => arg.replace(/^-(-[\w-]*=?|\w*)/, ""))
    .filter(Boolean);
}
