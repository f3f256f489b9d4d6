// Running another program so that nothing of it outlives the call.
import { type ChildProcess, type SpawnOptions, spawn, spawnSync } from "node:child_process";
import { closeSync, constants, openSync, rmSync } from "node:fs";
import { Socket } from "node:net";
import { constants as system } from "node:os";
import { join } from "node:path";
import type { Readable } from "node:stream";
import { elapsed, sleep } from "./clock.ts";
import { type Env, tempFolder } from "./environment.ts";
import { randomId } from "./fast/ids.ts";
import { errorCode } from "./files.ts";
import { systemProgram } from "./programs.ts";
import type { Program } from "./shells.ts";
import { startWatchdog } from "./watchdog.ts";

export interface ProcessOptions {
  cwd: string;
  env: Env;
  timeoutMs: number;
  signal: AbortSignal;
  /** Takes stdout and stderr as they come. It must not throw. */
  onOutput: (bytes: Buffer) => void;
  /** Takes the id of the process group. */
  onStart?: (group: number) => void;
  /** Also ends the processes that left the group, as a server does that detaches itself. */
  endsDetached?: boolean;
}

export type Ending =
  | { how: "exited"; code: number }
  | { how: "killed"; signal: string }
  | { how: "unstarted"; reason: string }
  | { how: "timed_out" }
  | { how: "interrupted" };

const WINDOWS = process.platform === "win32";
/** From TERM to KILL. */
const GRACE_MS = 2000;
/** How long output may go on after the program has ended, as from a `tee` behind it. */
export const DRAIN_MS = 500;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Runs a program with no stdin, in a process group of its own, and ends that group before it returns. */
export async function runProcess({ file, args, verbatim }: Program, options: ProcessOptions): Promise<Ending> {
  const { cwd, env, signal, onOutput } = options;
  if (signal.aborted) return { how: "interrupted" };
  const watchdog = startWatchdog();
  const mark = options.endsDetached ? `TGP_TREE_${randomId(16)}` : undefined;
  const pipe = process.platform === "linux" ? realPipe() : undefined;
  const output = pipe?.writer ?? "pipe";
  const streams: Readable[] = pipe ? [pipe.reader] : [];
  try {
    const child = await startInGroup(file, args, {
      cwd,
      env: mark ? { ...env, [mark]: "1" } : env,
      windowsVerbatimArguments: verbatim,
      stdio: ["ignore", output, output],
    });
    pipe?.closeWriter();
    if (typeof child === "string") return { how: "unstarted", reason: child };
    watchdog?.watch(child.pid, mark);
    options.onStart?.(child.pid);
    if (child.stdout && child.stderr) streams.push(child.stdout, child.stderr);
    const drained = Promise.all(
      streams.map((stream) => new Promise((end) => stream.on("data", onOutput).on("close", end))),
    );

    const ending = await firstEnding(child, options);
    if (ending.how === "exited") await atMost(DRAIN_MS, drained);
    // The watchdog does not wait for dead processes, which a container's first process may be slow to clear away.
    if (mark && watchdog) await watchdog.trigger();
    else await endGroup(child.pid, ending.how === "exited" || ending.how === "killed");
    // A process that left the group may hold the pipe for ever.
    await atMost(DRAIN_MS, drained);
    return ending;
  } finally {
    pipe?.closeWriter();
    for (const stream of streams) stream.destroy();
    watchdog?.dismiss();
  }
}

/** The process, or the code of the error that kept it from starting. Windows finds a .cmd only through cross-spawn. */
export async function startInGroup(
  file: string,
  args: string[],
  options: SpawnOptions,
): Promise<(ChildProcess & { pid: number }) | string> {
  const start = WINDOWS ? (await import("cross-spawn")).default : spawn;
  try {
    const child = start(file, args, { ...options, detached: !WINDOWS, windowsHide: true });
    const failure = new Promise((resolve) => child.once("error", resolve));
    return child.pid === undefined ? (errorCode(await failure) ?? "unknown") : Object.assign(child, { pid: child.pid });
  } catch (error) {
    return errorCode(error) ?? "unknown";
  }
}

function firstEnding(child: NodeJS.EventEmitter, { timeoutMs, signal }: ProcessOptions): Promise<Ending> {
  return new Promise((resolve) => {
    const end = (ending: Ending): void => {
      clearTimeout(timer);
      signal.removeEventListener("abort", interrupt);
      resolve(ending);
    };
    const interrupt = (): void => end({ how: "interrupted" });
    const timer = setTimeout(() => end({ how: "timed_out" }), Math.min(timeoutMs, LONGEST_TIMER_MS));
    signal.addEventListener("abort", interrupt);
    child.once("exit", (code: number | null, killer: string) =>
      end(code === null ? { how: "killed", signal: killer } : { how: "exited", code }),
    );
  });
}

export function atMost(ms: number, promise: Promise<unknown>): Promise<void> {
  return new Promise((resolve) => {
    // On a busy machine the timer may fire with output unread; an immediate comes after that is read.
    const timer = setTimeout(() => setImmediate(resolve), ms);
    void promise.then(() => {
      clearTimeout(timer);
      resolve();
    });
  });
}

export async function endGroup(pid: number, leaderHasEnded: boolean): Promise<void> {
  if (WINDOWS) {
    // Once a process has ended, its id may be reused, and a signal would reach the wrong process.
    if (!leaderHasEnded) {
      spawnSync(systemProgram("taskkill"), ["/pid", String(pid), "/t", "/f"], { stdio: "ignore", windowsHide: true });
    }
    return;
  }
  const deadline = elapsed() + GRACE_MS;
  let alive = signalGroup(pid, "SIGTERM");
  while (alive && elapsed() < deadline) {
    await sleep(20);
    alive = signalGroup(pid, 0);
  }
  if (alive) signalGroup(pid, "SIGKILL");
}

function signalGroup(pid: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(-pid, signal);
  } catch {
    return false;
  }
}

/**
 * Node's own "pipes" are sockets, on which Linux refuses `> /dev/stderr`. One true pipe for both streams
 * also keeps their lines in order. Undefined where none can be made.
 */
function realPipe(): { reader: Readable; writer: number; closeWriter: () => void } | undefined {
  const path = join(tempFolder(), `tgp-pipe-${randomId(12)}`);
  if (spawnSync("mkfifo", ["-m", "600", path], { stdio: "ignore" }).status !== 0) return undefined;
  const fd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  const writer = openSync(path, constants.O_WRONLY);
  rmSync(path);
  let open = true;
  const closeWriter = (): void => {
    if (open) closeSync(writer);
    open = false;
  };
  return { reader: new Socket({ fd, readable: true, writable: false }), writer, closeWriter };
}

/** The exit codes by which a shell says that a program did not run to its own end. */
export function mishapBehind(code: number): string | undefined {
  if (code === 126) return "not executable";
  if (code === 127 || code === 9009) return "command not found";
  if (code >= 0xc0000000) return "crashed";
  const signal = Object.entries(system.signals).find(([, number]) => number === code - 128);
  return signal && `killed by ${signal[0]}`;
}
