// What `tgp run` is doing for a run in this clone, for whoever watches.
import { type Location, localFolder } from "../git/repository.ts";
import type { Usage } from "../run/views/spend.ts";
import { isAlive } from "../system/background.ts";
import { readDisposable, writeDisposable } from "../system/files.ts";
import { runFolder } from "./local.ts";

export interface Activity {
  pid: number;
  agent: string;
  /** What `--agent` last named, for when the run is resumed. */
  own_agent?: string;
  task?: string;
  /** "waiting" is for a person, "queued" for its turn at the gates; "retrying" is the pause after an agent's fault. */
  phase: "agent" | "gates" | "queued" | "waiting" | "retrying" | "stopped";
  /** While it is retrying: why, and when the next try is, in milliseconds since 1970. */
  retry?: { cause: string; at: number };
  /** When the phase began, and when this was written, in milliseconds since 1970. */
  since: number;
  at: number;
  /** The label of the gate that is running. */
  gate?: string;
  /** The last things that the agent said and did, oldest first: one line each, masked. */
  lines: string[];
  /** Of the whole run so far. */
  usage: Usage;
  /** Why it stopped short, and how to go on. */
  stopped?: { code?: string; message: string; hint: string };
}

/** A driver writes every second or so. After this long a silence it has died, even if another process now has its id. */
const SILENT_MS = 60_000;

function activityFile(repo: Location, id: string): string {
  return runFolder(repo, id, "activity.json");
}

/** Undefined where the run was never driven here. A driver that was killed shows as stopped. */
export function readActivity(repo: Location, id: string): Activity | undefined {
  const activity = readDisposable<Activity>(activityFile(repo, id));
  if (!activity || activity.phase === "stopped") return activity;
  if (isAlive(activity.pid) && Date.now() - activity.at < SILENT_MS) return activity;
  const stopped = { code: "INTERRUPTED", message: "The driver was killed.", hint: `To go on: tgp run ${id}` };
  return { ...activity, phase: "stopped", since: activity.at, gate: undefined, stopped };
}

/** A title for which no run could be started, as when `commands.setup` failed. */
export interface Unstarted {
  title: string;
  at: number;
  message: string;
  hint: string;
}

const MOST_UNSTARTED = 100;

export function readUnstarted(repo: Location): Unstarted[] {
  return readDisposable<Unstarted[]>(localFolder(repo, "unstarted.json")) ?? [];
}

/** Without a reason, the title has been started after all. */
export function noteUnstarted(repo: Location, title: string, why?: Activity["stopped"]): void {
  const before = readUnstarted(repo);
  const others = before.filter((one) => one.title !== title);
  if (!why && others.length === before.length) return;
  const now = why ? [...others, { title, at: Date.now(), message: why.message, hint: why.hint }] : others;
  writeDisposable(localFolder(repo, "unstarted.json"), JSON.stringify(now.slice(-MOST_UNSTARTED)));
}

export function writeActivity(repo: Location, id: string, activity: Activity): void {
  writeDisposable(activityFile(repo, id), JSON.stringify(activity));
}
