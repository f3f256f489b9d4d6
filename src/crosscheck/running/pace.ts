// How long the tests have been seen to take, and from that, when to stop a run that hangs.
import { totalmem } from "node:os";
import type { Limits, Ran } from "./execute.ts";

/** Old code may hang. These tell a hang from a slow run, by what the first whole run took. */
const HANG = { leastSilentMs: 30_000, silences: 3, leastMs: 60_000, runs: 10 };

/** The longest run that ended by itself, and the longest silence in one. */
export interface Pace {
  ms: number;
  silenceMs: number;
}

export function paceAfter(pace: Pace, ran: Ran): Pace {
  if (ran.ending === "stopped") return pace;
  return { ms: Math.max(pace.ms, ran.ms), silenceMs: Math.max(pace.silenceMs, ran.longestSilenceMs) };
}

export function limitsAt({ ms, silenceMs }: Pace, wholeMs: number): Limits {
  return {
    totalMs: ms > 0 ? Math.min(wholeMs, Math.max(HANG.leastMs, HANG.runs * ms)) : wholeMs,
    silentMs: ms > 0 ? Math.max(HANG.leastSilentMs, HANG.silences * silenceMs) : HANG.leastMs,
    memoryBytes: totalmem() / 2,
  };
}
