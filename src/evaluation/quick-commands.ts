// Starting a job takes as long as a quick command does. Those that were quick last time are run by the caller.

import { runsCommand } from "../gates/registry.ts";
import { type Location, localFolder } from "../git/repository.ts";
import type { GateResult } from "../run/events.ts";
import { gatesOf } from "../run/rules/task-gates.ts";
import { findTask, passed, RECHECK, type RunState } from "../run/state.ts";
import { quickHash } from "../system/fast/ids.ts";
import { readDisposable, writeDisposable } from "../system/files.ts";

const QUICK_MS = 500;
const MOST_KEPT = 100;

export function areQuick(repo: Location, state: RunState, taskId: string): boolean {
  const key = keyOf(state, taskId);
  return key !== undefined && known(repo).includes(key);
}

/** `ms` is how long the evaluation took. One that ended early, or reused a pass, shows nothing of how quick they are. */
export function noteSpeed(repo: Location, state: RunState, taskId: string, results: GateResult[], ms: number): void {
  const key = keyOf(state, taskId);
  const isQuick = ms < QUICK_MS;
  if (key === undefined || (isQuick && !results.filter(runsCommand).every((one) => passed(one) && !one.reused))) return;
  const keys = known(repo);
  if (keys.includes(key) === isQuick) return;
  writeDisposable(
    fileOf(repo),
    JSON.stringify(isQuick ? [key, ...keys].slice(0, MOST_KEPT) : keys.filter((other) => other !== key)),
  );
}

/** Only for held commands, which can be ended and run again if they turn out slow. What `tests` runs differs each time. */
function keyOf(state: RunState, taskId: string): number | undefined {
  const task = taskId === RECHECK ? undefined : findTask(state, taskId);
  const gates = (task ? gatesOf(state, task) : []).map(({ gate }) => gate).filter(runsCommand);
  if (gates.length === 0 || gates.some(({ hold, type }) => !hold || type === "tests")) return undefined;
  return quickHash(JSON.stringify([gates.map(({ config }) => config), state.config.commands]));
}

function known(repo: Location): unknown[] {
  const keys = readDisposable<unknown>(fileOf(repo));
  return Array.isArray(keys) ? keys : [];
}

function fileOf(repo: Location): string {
  return localFolder(repo, "quick-commands.json");
}
