// What keeps drivers out of each other's way, in one process or in several.
import { setTimeout as pause } from "node:timers/promises";
import { localFolder, type Repository } from "../git/repository.ts";
import { TgpError } from "../run/errors.ts";
import { readActivity } from "../store/activity.ts";
import { runFolder, worktreeRuns } from "../store/local.ts";
import { holderOf, tryLock, type Unlock } from "../system/pid-lock.ts";

const ASK_AGAIN_MS = 50;

/** The other process that drives the run, or has just been started to. */
export function driverOf(repo: Repository, id: string): number | undefined {
  const activity = readActivity(repo, id);
  const pid =
    holderOf(runFolder(repo, id, "driver.lock")) ?? (activity?.phase === "stopped" ? undefined : activity?.pid);
  return pid === process.pid ? undefined : pid;
}

export function lockRun(repo: Repository, id: string): Unlock {
  const unlock = tryLock(runFolder(repo, id, "driver.lock"));
  if (!unlock) throw beingDriven(id, driverOf(repo, id) ?? process.pid);
  return unlock;
}

/** Two agents in one worktree would each be judged on the other's edits. */
export function assertNotDriven(repo: Repository, id: string | undefined, worktree: Repository | undefined): void {
  for (const other of [...(id ? [id] : []), ...((worktree && worktreeRuns(worktree)) ?? [])]) {
    const pid = driverOf(repo, other);
    if (pid) throw beingDriven(other, pid);
  }
}

function beingDriven(id: string, pid: number): TgpError {
  return new TgpError(
    "BAD_RUN_STATE",
    `Run ${id} is being driven in this worktree, by process ${pid}.`,
    "Let it end, or stop that process. For work beside it, start a run with --worktree.",
  );
}

/** The lock for running the project's commands, since two suites at once may want the same port or database. */
export function tryTurn(repo: Repository): Unlock | undefined {
  return tryLock(localFolder(repo, "locks", "gates"));
}

/** Undefined where the wait was cut short. */
export async function waitForTurn(repo: Repository, signal: AbortSignal | undefined): Promise<Unlock | undefined> {
  for (; !signal?.aborted; await pause(ASK_AGAIN_MS)) {
    const unlock = tryTurn(repo);
    if (unlock) return unlock;
  }
  return undefined;
}
