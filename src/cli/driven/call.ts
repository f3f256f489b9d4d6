// What `tgp run` and `tgp tend` share: the live view, signals, and the exit code.
import { setMaxListeners } from "node:events";
import type { Caller } from "../../app/call/context.ts";
import type { Batch, Row } from "../../driver/list/batch.ts";
import { EXIT, type Reply, type Terminal } from "../reply.ts";
import { LiveView } from "./live.ts";
import { prettyBatch } from "./outcome.ts";

export async function driving(
  given: Caller,
  { style }: Terminal,
  isBatch: boolean,
  work: (caller: Caller, view: LiveView) => Promise<Reply>,
): Promise<Reply> {
  const view = new LiveView(style, { isLive: given.onProgress !== undefined, isBatch });
  try {
    return await work({ ...given, onProgress: undefined, signal: untilSignalled() }, view);
  } finally {
    view.close();
  }
}

/** A second Ctrl-C ends tgp at once, and its watchdogs end the rest. */
function untilSignalled(): AbortSignal {
  const stop = new AbortController();
  setMaxListeners(0, stop.signal);
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) process.once(signal, () => stop.abort("interrupt"));
  return stop.signal;
}

export function batchReply(batch: Batch): Reply {
  return { json: batch, pretty: (style) => prettyBatch(batch, style), exit: exitFor(batch.runs) };
}

export function exitFor(runs: Row[]): number {
  const exits = runs.map((run) => {
    const { state, error } = run;
    if (error?.code === "INTERRUPTED") return EXIT.interrupted;
    if (error) return error.code === "LIMIT_REACHED" ? EXIT.failed : EXIT.refused;
    return (state === "blocked" || state === "aborted") && !("left" in run) ? EXIT.failed : EXIT.ok;
  });
  return [EXIT.interrupted, EXIT.refused, EXIT.failed].find((exit) => exits.includes(exit)) ?? EXIT.ok;
}
