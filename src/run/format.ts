// The version of the stored format. Every released format is read, and only the newest is written.
import type { EventBody } from "./events.ts";

export const FORMAT = 3;

/**
 * The events that name their format, so that an older tgp asks to be upgraded where it would misjudge them.
 * They are the first event of a run, and all that an older reader would accept with a part left out.
 */
const NAMES_FORMAT: ReadonlySet<EventBody["type"]> = new Set([
  "run_started",
  "gate_passed",
  "gate_failed",
  "recheck_cancelled",
  "task_skipped",
  "rework",
  "retry",
  "handed_back",
  "pull_request_opened",
  "aborted",
]);

export function formatOf(event: EventBody): { format?: number } {
  return NAMES_FORMAT.has(event.type) ? { format: FORMAT } : {};
}
