// A run's state as of one tip. It is disposable: anything doubtful is rebuilt from the events.
import type { Location } from "../git/repository.ts";
import type { RunState } from "../run/state.ts";
import { readSealed, writeSealed } from "../system/sealed.ts";
import { runFolder } from "./local.ts";

export interface StoredRun {
  tip: string;
  state: RunState;
}

export function readCache(repo: Location, id: string): StoredRun | undefined {
  const cached = readSealed<StoredRun>(runFolder(repo, id, "state"));
  return cached?.state?.id === id ? cached : undefined;
}

export function writeCache(repo: Location, { tip, state }: StoredRun): void {
  writeSealed(runFolder(repo, state.id, "state"), { tip, state });
}
