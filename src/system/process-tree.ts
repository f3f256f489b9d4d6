// Running a program that starts others in groups and sessions of their own, so that none of them outlives it.
import { PassThrough, Readable, type Writable } from "node:stream";
import type { Env } from "./environment.ts";
import { randomId } from "./fast/ids.ts";
import { atMost, DRAIN_MS, type Ending, endGroup, startInGroup } from "./process.ts";
import { startWatchdog } from "./watchdog.ts";

export interface ProcessTree {
  /** Null where the input is a file. */
  stdin: Writable | null;
  stdout: Readable;
  stderr: Readable;
  /** How the first process ended. */
  ending: Promise<Ending>;
  /** Ends every process, and waits for their last output. */
  end: () => Promise<void>;
}

/** `input` is an open file. Without one, the caller writes to `stdin`. */
export async function startProcessTree(
  [file = "", ...args]: readonly string[],
  { cwd, env, input }: { cwd: string; env: Env; input?: number },
): Promise<ProcessTree> {
  const mark = `TGP_TREE_${randomId(16)}`;
  const watchdog = startWatchdog();
  const child = await startInGroup(file, args, {
    cwd,
    env: { ...env, [mark]: "1" },
    stdio: [input ?? "pipe", "pipe", "pipe"],
  });
  if (typeof child === "string" || !child.stdout || !child.stderr) {
    await watchdog?.trigger();
    const [stdout, stderr] = [Readable.from([]), Readable.from([])];
    const ending = Promise.resolve<Ending>({ how: "unstarted", reason: String(child) });
    return { stdin: input === undefined ? new PassThrough() : null, stdout, stderr, ending, end: async () => {} };
  }
  const { pid, stdin, stdout, stderr } = child;
  watchdog?.watch(pid, mark);
  stdin?.on("error", () => {});
  const drained = Promise.all([stdout, stderr].map((stream) => new Promise((end) => stream.on("close", end))));
  const ending = new Promise<Ending>((resolve) => {
    child.once("exit", (code, signal) =>
      resolve(code === null ? { how: "killed", signal: String(signal) } : { how: "exited", code }),
    );
  });
  const end = async (): Promise<void> => {
    if (watchdog) await watchdog.trigger();
    else await endGroup(pid, child.exitCode !== null);
    await atMost(DRAIN_MS, drained);
    for (const stream of [stdin, stdout, stderr]) stream?.destroy();
  };
  let ended: Promise<void> | undefined;
  return { stdin, stdout, stderr, ending, end: () => (ended ??= end()) };
}
