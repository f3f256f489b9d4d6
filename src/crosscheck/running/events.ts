// Reads what the hooks of one run wrote.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { grouped } from "../../run/maps.ts";
import { runnerNamed } from "../runners/registry.ts";
import type { RunnerEvent } from "../runners/runner.ts";
import { jsonIn, linesOf } from "./lines.ts";

export type Start = Omit<Extract<RunnerEvent, { type: "start" }>, "type">;
export type Step = Extract<RunnerEvent, { type: "step" }>;

/** One start of a runner. Results that were read from JUnit files have no `start`. */
export interface Recording {
  runner: string;
  start?: Start;
  events: RunnerEvent[];
}

/** The recordings come in the order of their starts. */
export function readEvents(folder: string): { recordings: Recording[]; steps: Step[] } {
  const names = readdirSync(folder).filter((name) => /\.(jsonl|out)$/.test(name));
  const recordings: Recording[] = [];
  const steps: Step[] = [];
  for (const files of grouped(names.sort(), (name) => name.replace(/\..*/, "")).values()) {
    const events = files.filter((name) => name.endsWith(".jsonl")).flatMap((name) => eventsIn(join(folder, name)));
    const start = events.find((event) => event.type === "start");
    if (!start) steps.push(...events.filter((event) => event.type === "step"));
    if (!start) continue;
    const saved = files.find((name) => name.endsWith(".out"));
    const read = saved ? (runnerNamed(start.runner)?.read?.(linesOf(join(folder, saved)), start.cwd) ?? []) : [];
    recordings.push({ runner: start.runner, start, events: [...read, ...events] });
  }
  return { recordings: recordings.sort((a, b) => (a.start?.at ?? 0) - (b.start?.at ?? 0)), steps };
}

/** Checked by hand: a schema would take most of the time that a large suite is read in. A line that was cut short is left out. */
function eventsIn(file: string): RunnerEvent[] {
  const events: RunnerEvent[] = [];
  for (const line of linesOf(file)) {
    const event: Record<string, unknown> = Object(jsonIn(line));
    const isNamed = typeof event.file === "string" && Array.isArray(event.titles);
    const isResult = isNamed && ["passed", "failed", "skipped"].includes(String(event.outcome));
    const isSound =
      event.type === "result" ? isResult : /^(declared|began|left_out)$/.test(`${event.type}`) ? isNamed : event.type;
    if (isSound) events.push(event as RunnerEvent);
  }
  return events;
}
