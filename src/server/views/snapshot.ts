// The human view, with what only this clone knows: its folders, its logs and what is running.
import type { Context } from "../../app/call/context.ts";
import { viewerOf } from "../../app/call/open-run.ts";
import { testFindings } from "../../app/people/evidence.ts";
import { runningGates } from "../../evaluation/jobs.ts";
import type { Location } from "../../git/repository.ts";
import { type Activity, type HumanView, humanView } from "../../run/human-view.ts";
import { hasWork, isExpired } from "../../run/leases.ts";
import type { RunState } from "../../run/state.ts";
import { type Activity as DriverActivity, readActivity } from "../../store/activity.ts";
import { lastAgentCall } from "../../store/local.ts";
import { matchGlobs } from "../../system/globs.ts";
import type { History } from "../live/histories.ts";
import { pageView, type Window } from "./page-view.ts";

export interface LocalActivity extends Activity {
  /** The tasks whose lease has run out. The record says so only once another worker calls. */
  expired: string[];
  /** What `tgp run` is doing. */
  driver?: Omit<DriverActivity, "pid" | "at">;
}

const IDLE_MS = 5 * 60_000;

/** A snapshot of the past has no activity. With a window, it is the page's view. */
export function snapshotOf(context: Context, history: History, activity?: LocalActivity, window?: Window): HumanView {
  const viewer = viewerOf({ ...context, warnings: [] }, history.state);
  const view = { ...humanView(history, viewer, matchGlobs), workdir: viewer.workdir, activity };
  return window ? pageView(view, testFindings(history.state, viewer), history.spends, window) : view;
}

export function activityOf(repo: Location, state: RunState): LocalActivity {
  const isOpen = state.status === "open";
  const running = (isOpen ? runningGates(repo, state.id) : []).map(({ task, gate, log, since }) => ({
    task_id: task,
    gate,
    log,
    since: new Date(since).toISOString(),
  }));
  const driver = isOpen ? driverOf(repo, state) : undefined;
  const isAtWork = running.length > 0 || (driver !== undefined && driver.phase !== "stopped");
  const seen = Math.max(lastAgentCall(repo, state.id) ?? 0, Date.parse(state.updated_at));
  const isIdle = hasWork(state) && !isAtWork && Date.now() - seen >= IDLE_MS;
  const expired = isAtWork ? [] : state.tasks.filter((task) => isExpired(task, Date.now())).map(({ id }) => id);
  return { running, idle_since: isIdle ? new Date(seen).toISOString() : undefined, expired, driver };
}

function driverOf(repo: Location, { id, updated_at }: RunState): LocalActivity["driver"] {
  const activity = readActivity(repo, id);
  // Someone has gone on with the run since the driver stopped.
  if (!activity || (activity.phase === "stopped" && activity.at < Date.parse(updated_at))) return undefined;
  const { pid: _pid, at: _at, ...shown } = activity;
  return shown;
}
