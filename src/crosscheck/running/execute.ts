// Runs one script or program to its end, or to a limit.
import { spawnSync } from "node:child_process";
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { elapsed } from "../../system/clock.ts";
import type { Env } from "../../system/environment.ts";
import { Excerpt } from "../../system/excerpt.ts";
import { readIfThere } from "../../system/files.ts";
import { type Ending, mishapBehind, runProcess } from "../../system/process.ts";
import type { Program } from "../../system/shells.ts";

export interface Limits {
  totalMs: number;
  /** How long it may go without a line of output or a test's result. */
  silentMs?: number;
  memoryBytes?: number;
}

export interface Ran {
  /** "stopped" is at a limit, and "missing" is the shell's word that a program is not there. */
  ending: "passed" | "failed" | "stopped" | "missing";
  /** How it ended, in words. */
  note: string;
  output: string;
  ms: number;
  longestSilenceMs: number;
}

export interface Site {
  cwd: string;
  env: Env;
  /** A private folder, where the hooks write their events. */
  folder: string;
  signal: AbortSignal;
  onOutput?: (bytes: Buffer) => void;
}

const LOOK_EVERY_MS = 250;

export async function execute(program: Program, site: Site, limits: Limits): Promise<Ran> {
  const [excerpt, began, stop] = [new Excerpt(), elapsed(), new AbortController()];
  let [written, lastSize, lastSign, longestSilenceMs, group] = [0, 0, began, 0, 0];
  const look = (): void => {
    const size = written + sizeOf(site.folder);
    if (size !== lastSize) [lastSize, lastSign] = [size, elapsed()];
    longestSilenceMs = Math.max(longestSilenceMs, elapsed() - lastSign);
    if (longestSilenceMs > (limits.silentMs ?? Number.POSITIVE_INFINITY))
      stop.abort(`timed out after ${Math.round(longestSilenceMs / 1000)} s without a result`);
    if (limits.memoryBytes && memoryOf(group) > limits.memoryBytes)
      stop.abort(`was stopped at ${Math.round(limits.memoryBytes / 2 ** 20)} MiB of memory`);
  };
  const timer = setInterval(look, LOOK_EVERY_MS);
  const ended = await runProcess(program, {
    cwd: site.cwd,
    env: { ...site.env, PWD: site.cwd },
    timeoutMs: limits.totalMs,
    signal: AbortSignal.any([site.signal, stop.signal]),
    endsDetached: true,
    onStart: (id) => {
      group = id;
    },
    onOutput: (bytes) => {
      written += bytes.length;
      site.onOutput?.(bytes);
      excerpt.write(bytes);
    },
  }).finally(() => clearInterval(timer));
  site.signal.throwIfAborted();
  const limit = stop.signal.aborted
    ? String(stop.signal.reason)
    : `timed out after ${Math.round(limits.totalMs / 1000)} s`;
  return { ...endingOf(ended, limit), output: excerpt.text(), ms: elapsed() - began, longestSilenceMs };
}

function endingOf(ended: Ending, limit: string): Pick<Ran, "ending" | "note"> {
  switch (ended.how) {
    case "timed_out":
    case "interrupted":
      return { ending: "stopped", note: limit };
    case "killed":
      return { ending: "failed", note: `was killed by ${ended.signal}` };
    case "unstarted":
      return {
        ending: "missing",
        note: `could not start: ${ended.reason === "ENOENT" ? "program not found" : ended.reason}`,
      };
    case "exited": {
      const mishap = mishapBehind(ended.code);
      const ending = ended.code === 0 ? "passed" : mishap?.includes("not ") ? "missing" : "failed";
      return { ending, note: `exit code ${ended.code}${mishap ? ` (${mishap})` : ""}` };
    }
  }
}

function sizeOf(folder: string): number {
  const size = (name: string): number => statSync(join(folder, name), { throwIfNoEntry: false })?.size ?? 0;
  return readdirSync(folder).reduce((sum, name) => sum + size(name), 0);
}

/** What the largest process of a group holds. Windows has no such limit. */
function memoryOf(group: number): number {
  if (process.platform === "win32") return 0;
  const rows =
    process.platform === "linux"
      ? readdirSync("/proc").filter(Number).map(fromProc)
      : `${spawnSync("ps", ["-A", "-o", "pgid=,rss="]).stdout}`
          .split("\n")
          .map((row) => row.trim().split(/\s+/).map(Number));
  return Math.max(0, ...rows.map(([id, kilobytes = 0]) => (id === group ? kilobytes * 1024 : 0)));
}

function fromProc(pid: string): number[] {
  try {
    const fields = (readIfThere(`/proc/${pid}/stat`) ?? "").replace(/^.*\) /s, "").split(" ");
    return [Number(fields[2]), Number(fields[21]) * 4];
  } catch {
    return [];
  }
}
