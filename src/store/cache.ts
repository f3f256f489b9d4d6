// A run's state as of one tip. It is disposable: anything doubtful is rebuilt from the events.
import { readFileSync } from "node:fs";
import type { Location } from "../git/repository.ts";
import type { RunState } from "../run/state.ts";
import { BUILD } from "../system/build.ts";
import { writeDisposable } from "../system/files.ts";
import { runFolder } from "./local.ts";

export interface StoredRun {
  tip: string;
  state: RunState;
}

export function readCache(repo: Location, id: string): StoredRun | undefined {
  try {
    const text = readFileSync(runFolder(repo, id, "state"), "utf8");
    const body = text.slice(text.indexOf("\n") + 1);
    const [build, tip, length] = text.slice(0, text.indexOf("\n")).split(" ");
    if (build !== BUILD || !tip || Number(length) !== body.length) return undefined;
    const state: RunState = JSON.parse(body);
    return state.id === id ? { tip, state } : undefined;
  } catch {
    return undefined;
  }
}

export function writeCache(repo: Location, { tip, state }: StoredRun): void {
  const body = JSON.stringify(state);
  writeDisposable(runFolder(repo, state.id, "state"), `${BUILD} ${tip} ${body.length}\n${body}`);
}
