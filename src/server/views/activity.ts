import { runningGates } from "../../evaluation/jobs.ts";
import type { Location } from "../../git/repository.ts";
import type { RunState } from "../../run/state.ts";
import { hasWork, isExpired } from "../../run/steps/leases.ts";
import type { Activity } from "../../run/views/human-view.ts";
import { type RunSummary, summarize } from "../../run/views/summary.ts";
import { type Activity as DriverActivity, readActivity } from "../../store/activity.ts";
import { lastAgentCall } from "../../store/local.ts";

export interface LocalActivity extends Activity {
  /** The tasks whose lease has run out. The record says so only once another worker calls. */
  expired: string[];
  /** What `tgp run` is doing. */
  driver?: Omit<DriverActivity, "pid" | "at">;
  /** Why nothing works on it, where a driver did. */
  stopped?: StopReason;
}

const IDLE_MS = 5 * 60_000;

export function activityOf(repo: Location, state: RunState): LocalActivity {
  const isOpen = state.status === "open";
  const running = (isOpen ? runningGates(repo, state.id) : []).map(({ task, gate, log, since }) => ({
    task_id: task,
    gate,
    log,
    since: new Date(since).toISOString(),
  }));
  const driver = driverOf(repo, state.id);
  const stopped = stopOf(driver, summarize(state));
  const isDriven = driver !== undefined && driver.phase !== "stopped";
  const isAtWork = running.length > 0 || isDriven;
  const seen = Math.max(lastAgentCall(repo, state.id) ?? 0, Date.parse(state.updated_at));
  const isIdle = hasWork(state) && !isAtWork && !stopped && Date.now() - seen >= IDLE_MS;
  const expired = isAtWork ? [] : state.tasks.filter((task) => isExpired(task, Date.now())).map(({ id }) => id);
  return {
    running,
    idle_since: isIdle ? new Date(seen).toISOString() : undefined,
    expired,
    driver: driver && (isDriven || stopped) ? withoutProcess(driver) : undefined,
    stopped,
  };
}

function withoutProcess({ pid: _pid, at: _at, ...shown }: DriverActivity): LocalActivity["driver"] {
  return shown;
}

export interface StopReason {
  message: string;
  hint?: string;
}

/** A driver that is killed may have made its last call just after it last wrote down what it was doing. */
const LAST_CALL_MS = 2000;

/**
 * What `tgp run` last said of its work. The run's ref cannot tell whether it is alive, since a crash writes no event.
 * Undefined where the run was never driven in this clone, or another agent has called about it since.
 */
export function driverOf(repo: Location, runId: string): DriverActivity | undefined {
  const activity = readActivity(repo, runId);
  const isTakenOver = activity?.phase === "stopped" && (lastAgentCall(repo, runId) ?? 0) > activity.at + LAST_CALL_MS;
  return isTakenOver ? undefined : activity;
}

/** Set where the driver has ended with something left undone. It is normal for one to end when a person must decide. */
export function stopOf(driver: DriverActivity | undefined, { state, updated_at }: RunSummary): StopReason | undefined {
  if (driver?.phase !== "stopped") return undefined;
  // Once someone has acted on the run, the reason may no longer be true.
  const reason = driver.at + LAST_CALL_MS >= Date.parse(updated_at) ? driver.stopped : undefined;
  if (state === "work") return reason ?? { message: "Its agent is no longer running." };
  // A commit that failed stays undone, whoever approves.
  if (state === "done") return driver.stopped?.code === "INTERRUPTED" ? reason : driver.stopped;
  return state === "awaiting_approval" && reason?.code !== "INTERRUPTED" ? reason : undefined;
}
