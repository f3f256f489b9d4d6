// Talking to a remote. Nothing here reads a configured refspec, so only the refs that a caller names are touched.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import { awaitOrError, TgpError } from "../run/errors.ts";
import { oneLine } from "../run/text.ts";
import type { Env } from "../system/environment.ts";
import { isTerminal, write } from "../system/fast/output.ts";
import { masker } from "../system/masking.ts";
import { atMost } from "../system/process.ts";
import { systemProgram } from "../system/programs.ts";
import { withoutTerminalPrompts } from "../system/ssh.ts";
import { FSYNC_SETTING } from "./durability.ts";
import type { Repository } from "./repository.ts";

export interface RemoteOptions {
  /** A person is at a terminal: git may prompt, and progress is shown. */
  interactive?: boolean;
  /** Further flags for the git command. */
  flags?: readonly string[];
  signal?: AbortSignal;
  /** How long a remote may say nothing when nobody is at a terminal. */
  silenceS?: number;
}

// Progress is asked for even when it is not shown, since it is what tells a slow remote from a silent one.
const FETCH = [
  "--progress",
  "--no-write-fetch-head",
  // Without this, fetching a branch also moves the user's remote-tracking ref.
  "--refmap=",
  "--no-tags",
  "--no-prune",
  "--no-prune-tags",
  "--no-recurse-submodules",
  "--no-auto-maintenance",
];
const PUSH = ["--progress", "--porcelain", "--no-verify", "--no-follow-tags", "--recurse-submodules=no"];
// Pushed refs have to fit on Windows' command line, and git is silent while it matches a long list.
const ARGUMENT_BYTES = 24_000;
// A person may be typing a password while git says nothing.
const SILENCE_S = { unattended: 30, interactive: 120, longest: 86_400 };
// How long output may go on after git has ended.
const DRAIN_MS = 50;

export async function fetchRefs(
  repo: Repository,
  remote: string,
  refspecs: readonly string[],
  options: RemoteOptions = {},
): Promise<void> {
  // With no refspec, git would fetch those of the user's config.
  if (refspecs.length === 0) return;
  const input = `${refspecs.join("\n")}\n`;
  const { failure } = await talk(repo, remote, ["fetch", ...FETCH, "--stdin"], [], options, input);
  if (failure) throw failure;
}

/** Gives the remote's refs that were not updated, each with the reason. Throws if the push failed as a whole. */
export async function pushRefs(
  repo: Repository,
  remote: string,
  refspecs: readonly string[],
  options: RemoteOptions = {},
): Promise<Map<string, string>> {
  const refused = new Map<string, string>();
  for (const batch of batches(refspecs, ({ length }) => length)) {
    const { stdout, remarks, failure } = await talk(repo, remote, ["push", ...PUSH], batch, options);
    const rejections = [...stdout.matchAll(/^!\t[^\t]*:([^\t]+)\t(.*)/gm)];
    if (failure && rejections.length === 0) throw failure;
    for (const [, ref = "", reason = ""] of rejections) refused.set(ref, oneLine(`${reason} ${remarks}`, 400));
  }
  return refused;
}

/** Deletes each of the remote's refs that still holds this tip. Gives the others, as `pushRefs` does. */
export async function deleteRemoteRefs(
  repo: Repository,
  remote: string,
  refs: readonly { ref: string; tip: string }[],
  options: RemoteOptions = {},
): Promise<Map<string, string>> {
  const refused = new Map<string, string>();
  const lease = ({ ref, tip }: (typeof refs)[number]): string => `--force-with-lease=${ref}:${tip}`;
  for (const batch of batches(refs, (one) => lease(one).length + one.ref.length + 2)) {
    const refspecs = batch.map(({ ref }) => `:${ref}`);
    const push = (...flags: string[]) =>
      pushRefs(repo, remote, refspecs, { ...options, flags: [...flags, ...batch.map(lease)] });
    // One by one, a remote rewrites its file of packed refs for each. But not every remote takes them together.
    const together = await awaitOrError(push("--atomic"));
    if (together instanceof TgpError || together.size > 0) for (const [ref, why] of await push()) refused.set(ref, why);
  }
  return refused;
}

function* batches<Item>(items: readonly Item[], bytes: (item: Item) => number): Generator<Item[]> {
  const longest = items.reduce((most, item) => Math.max(most, bytes(item)), 0);
  const size = Math.floor(ARGUMENT_BYTES / (longest + 1));
  for (let start = 0; start < items.length; start += size) yield items.slice(start, start + size);
}

/** Ref to object id, for the remote's refs whose names end in one of the patterns. */
export async function listRemoteRefs(
  repo: Repository,
  remote: string,
  patterns: readonly string[],
  options: RemoteOptions = {},
): Promise<Map<string, string>> {
  const { stdout, failure } = await talk(repo, remote, ["ls-remote", "--refs"], patterns, options);
  if (failure) throw failure;
  return new Map([...stdout.matchAll(/^([0-9a-f]+)\t(.+)$/gm)].map(([, id = "", ref = ""]) => [ref, id]));
}

/** The configured remotes: name to URL. */
export function listRemotes(repo: Repository): Map<string, string> {
  const output = repo.maybe(["config", "-z", "--get-regexp", "^remote\\..+\\.url$"]) ?? "";
  return new Map([...output.matchAll(/remote\.(.+)\.url\n([^\0]*)\0/g)].map(([, name = "", url = ""]) => [name, url]));
}

/** A remote's name or URL, fit to show. Over HTTP, a token often stands where the user name would. */
export function shownRemote(repo: Repository, text: string): string {
  return masker(repo.env)(text).replace(/(https?:\/\/)[^\s/:@]+@/gi, "$1***@");
}

async function talk(
  repo: Repository,
  remote: string,
  command: string[],
  operands: readonly string[],
  { interactive = false, flags = [], signal, silenceS = SILENCE_S.unattended }: RemoteOptions,
  input?: string,
): Promise<{ stdout: string; remarks: string; failure?: TgpError }> {
  if (remote === "" || remote.startsWith("-")) {
    throw new TgpError("USAGE", `"${oneLine(remote)}" cannot be a remote.`, "Give a name from `git remote`, or a URL.");
  }
  const chosen = Number(repo.env.TGP_REMOTE_TIMEOUT);
  const usual = interactive ? SILENCE_S.interactive : silenceS;
  const seconds = chosen > 0 ? Math.min(chosen, SILENCE_S.longest) : usual;
  const env = environment({ ...repo.env, ...repo.credentials }, interactive, seconds);
  const args = ["-c", FSYNC_SETTING, ...command, ...flags, remote, ...operands];
  const line = progressLine(command[0] ?? "", interactive && isTerminal(2));
  const said = { stdout: "", stderr: "" };
  let isSilent = false;
  const git = spawn(systemProgram("git"), args, {
    cwd: folderToTalkFrom(repo, remote),
    env,
    signal,
    killSignal: "SIGINT",
    windowsHide: true,
  });
  const silence = setTimeout(() => {
    isSilent = true;
    git.kill("SIGINT");
  }, seconds * 1000);
  for (const name of ["stdout", "stderr"] as const) {
    git[name].setEncoding("utf8").on("data", (text: string) => {
      said[name] += text;
      silence.refresh();
    });
  }
  git.stderr.on("data", line.show);
  // If git stops reading, its exit code says why.
  git.stdin.on("error", () => {}).end(input);
  const closed = new Promise((done) => git.on("close", done));
  const fault = await once(git, "exit").then(
    ([code, killer]) => (code === 0 ? undefined : (killer ?? `exit code ${code}`)),
    String,
  );
  // An ssh that outlives git holds the pipes open, and would keep this process alive.
  await atMost(DRAIN_MS, closed);
  for (const pipe of [git.stdout, git.stderr]) pipe.destroy();
  clearTimeout(silence);
  line.clear();
  if (fault === undefined) return { stdout: said.stdout, remarks: "" };

  const remarks = shownRemote(repo, withoutProse(said.stderr));
  const cause = isSilent ? `it said nothing for ${seconds} s` : remarks || fault;
  const message = `git ${command[0]} failed for ${shownRemote(repo, remote)}: ${oneLine(cause, 500)}`;
  return {
    stdout: said.stdout,
    remarks,
    failure: new TgpError("REMOTE_FAILED", message, hintFor(isSilent, interactive)),
  };
}

/** A remote's URL may be a relative path. That was written for the main checkout, and leads nowhere from a driven run's worktree. */
function folderToTalkFrom({ root, gitDir, commonDir }: Repository, remote: string): string {
  const isLinked = gitDir !== commonDir && basename(commonDir) === ".git";
  return isLinked && !existsSync(resolve(root, remote)) ? dirname(commonDir) : root;
}

function hintFor(silent: boolean, interactive: boolean): string {
  if (silent) return "Check the network, then call again. TGP_REMOTE_TIMEOUT sets the seconds to wait.";
  if (interactive) return "Check the network and the remote's address and credentials.";
  return (
    "Check the network and the remote's address. tgp cannot ask for a password or about a host key here: " +
    "let a person run `tgp sync` in a terminal, or set up a credential helper or an SSH agent."
  );
}

function environment(env: Env, interactive: boolean, seconds: number): Env {
  const noPrompts = { GIT_TERMINAL_PROMPT: "0", GCM_INTERACTIVE: "never", ...withoutTerminalPrompts(env) };
  // Ending git leaves its HTTP helper waiting, so that gets a limit of its own.
  const helperLimit = { GIT_HTTP_LOW_SPEED_LIMIT: "1", GIT_HTTP_LOW_SPEED_TIME: String(Math.ceil(seconds) + 5) };
  return { ...helperLimit, ...env, ...(interactive ? {} : noPrompts) };
}

/** Git's complaint, without its progress and advice. */
function withoutProse(stderr: string): string {
  const noise =
    /^(remote: *)?($|hint:|Total \d|Delta compression|[\w ]+: +\d+(%|, done|$))|askpass response from 'false'/;
  const lines = stderr.split(/[\r\n]+/).map((line) => line.trim());
  return lines
    .filter((line) => !noise.test(line))
    .slice(0, 5)
    .join(" ");
}

function progressLine(command: string, visible: boolean): { show: (stderr: string) => void; clear: () => void } {
  let drawn = false;
  return {
    show(stderr: string): void {
      const [, step, count] = (visible && /^(\w+)[\w :]*?: +(\d+% \(\d+\/\d+\))/m.exec(stderr)) || [];
      if (!step) return;
      drawn = true;
      write(2, `\rtgp: ${command}, ${oneLine(step.toLowerCase(), 20)} ${count}\x1b[K`);
    },
    clear(): void {
      if (drawn) write(2, "\r\x1b[K");
    },
  };
}
