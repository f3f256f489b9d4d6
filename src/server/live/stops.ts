// Whether the agent that `tgp run` gave a run is still at it. The run's ref cannot say: a crash writes no event.
import type { Location } from "../../git/repository.ts";
import type { RunSummary } from "../../run/views/summary.ts";
import { type Activity, readActivity } from "../../store/activity.ts";
import { lastAgentCall } from "../../store/local.ts";

export interface Stop {
  message: string;
  hint?: string;
}

/** A driver that is killed may have made its last call just after it last wrote down what it was doing. */
const LAST_CALL_MS = 2000;

/** Undefined where the run was never driven in this clone, or another agent has called about it since. */
export function driverOf(repo: Location, runId: string): Activity | undefined {
  const activity = readActivity(repo, runId);
  const isTakenOver = activity?.phase === "stopped" && (lastAgentCall(repo, runId) ?? 0) > activity.at + LAST_CALL_MS;
  return isTakenOver ? undefined : activity;
}

/** Set where the driver has ended with something left undone. To end while a person is needed is no stop. */
export function stopOf(driver: Activity | undefined, { state, updated_at }: RunSummary): Stop | undefined {
  if (driver?.phase !== "stopped") return undefined;
  // Once someone has acted on the run, the reason may no longer be true.
  const reason = driver.at + LAST_CALL_MS >= Date.parse(updated_at) ? driver.stopped : undefined;
  if (state === "work") return reason ?? { message: "Its agent is no longer running." };
  // A commit that failed stays undone, whoever approves.
  if (state === "done") return driver.stopped?.code === "INTERRUPTED" ? reason : driver.stopped;
  return state === "awaiting_approval" && reason?.code !== "INTERRUPTED" ? reason : undefined;
}
