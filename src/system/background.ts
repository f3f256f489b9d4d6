// Processes that outlive the call which started them.

import { spawn } from "node:child_process";
import type { Env } from "./environment.ts";
import { errorCode, readIfThere } from "./files.ts";

/** Gives the process's id, or undefined if it could not be started. */
export function startDetached(
  file: string,
  args: string[],
  { cwd, env }: { cwd: string; env: Env },
): number | undefined {
  const child = spawn(file, args, { cwd, env, detached: true, stdio: "ignore", windowsHide: true });
  child.on("error", () => {}).unref();
  return child.pid;
}

/** Renews the file's time every second, from a thread that goes on while this one waits for a slow git command. */
export async function keepTouching(path: string): Promise<void> {
  const { Worker } = await import("node:worker_threads");
  const touch = `require("node:fs").utimes(${JSON.stringify(path)}, new Date(), new Date(), () => {})`;
  new Worker(`setInterval(() => ${touch}, 1000)`, { eval: true, execArgv: [], env: {} }).on("error", () => {}).unref();
}

export function isAlive(pid: number): boolean {
  try {
    process.kill(pid, 0);
    // In a container whose first process reaps no orphans, a dead one stays as a zombie.
    return process.platform !== "linux" || !/\) Z /.test(readIfThere(`/proc/${pid}/stat`) ?? "");
  } catch (error) {
    return errorCode(error) === "EPERM";
  }
}
