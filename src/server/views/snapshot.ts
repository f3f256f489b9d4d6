// The human view, with what only this clone knows: its folders, its logs and what is running.
import type { Context } from "../../app/call/context.ts";
import { viewerOf } from "../../app/call/open-run.ts";
import { runningGates } from "../../evaluation/jobs.ts";
import type { Location } from "../../git/repository.ts";
import type { RunState } from "../../run/state.ts";
import { hasWork, isExpired } from "../../run/steps/leases.ts";
import { type Activity, type HumanView, humanView } from "../../run/views/human-view.ts";
import { summarize } from "../../run/views/summary.ts";
import type { Activity as DriverActivity } from "../../store/activity.ts";
import { lastAgentCall } from "../../store/local.ts";
import { matchGlobs } from "../../system/globs.ts";
import type { History } from "../live/histories.ts";
import { driverOf, type Stop, stopOf } from "../live/stops.ts";
import { changedFiles } from "./diff.ts";
import { pageView, type Window } from "./page-view.ts";

export interface LocalActivity extends Activity {
  /** The tasks whose lease has run out. The record says so only once another worker calls. */
  expired: string[];
  /** What `tgp run` is doing. */
  driver?: Omit<DriverActivity, "pid" | "at">;
  /** Why nothing works on it, where a driver did. */
  stopped?: Stop;
}

const IDLE_MS = 5 * 60_000;

/** A snapshot of the past has no activity. With a window, it is the page's view. */
export function snapshotOf(context: Context, history: History, activity?: LocalActivity, window?: Window): HumanView {
  const viewer = viewerOf({ ...context, warnings: [] }, history.state);
  const view = { ...humanView(history, viewer, matchGlobs), workdir: viewer.workdir, activity };
  if (!window) return view;
  const changed_files = changedFiles(context, history.state);
  return pageView({ ...view, changed_files }, history, viewer, window);
}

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
