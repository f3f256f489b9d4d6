// What came of trying the project's commands. This clone keeps it for doctor, which runs none of them.
import { type Location, localFolder } from "../../git/repository.ts";
import { indented, oneLine } from "../../run/text.ts";
import { readDisposable, writeDisposable } from "../../system/files.ts";

export const KINDS = ["test", "lint"] as const;
export type CommandKind = (typeof KINDS)[number];

export interface Tried {
  /** "red": the runner works, and some tests fail or there are none. "missing": this machine lacks what it needs. */
  outcome: "passed" | "red" | "untried" | "missing" | "failed" | "rewrites";
  /** Goes after the command, in a sentence. */
  why: string;
  output?: string;
  /** The worktree's snapshot at the time. */
  tree?: string;
}

/** By command. */
export type TriedCommands = Map<string, Tried>;

const SHOWN_LINES = 4;
const CAUSES = [/not found|no module|cannot find/i, /error|fail/i];

export function works({ outcome }: Tried): boolean {
  return outcome === "passed" || outcome === "red";
}

export function readTrials(repo: Location): TriedCommands {
  const stored = readDisposable<[string, Tried][]>(localFolder(repo, "tried.json"));
  return new Map(Array.isArray(stored) ? stored.filter(Array.isArray) : []);
}

export function saveTrials(repo: Location, trials: TriedCommands): void {
  const entries = [...trials].map(([command, { outcome, why, tree }]) => [command, { outcome, why, tree }]);
  writeDisposable(localFolder(repo, "tried.json"), JSON.stringify(entries));
}

/** A note on the command, with the first lines that explain a failure. */
export function trialNote(command: string, { why, output = "" }: Tried, sequel = ""): string {
  const lines = output.split("\n").filter((line) => /\w/.test(line) && !line.startsWith(">"));
  const places = CAUSES.map((cause) => lines.findIndex((line) => cause.test(line)));
  const first = places.find((place) => place >= 0) ?? 0;
  const quoted = lines.slice(first, first + SHOWN_LINES).map((line) => indented(oneLine(line, 160), "  | "));
  return [`${command} ${why}.${sequel}`, ...quoted].join("\n");
}
