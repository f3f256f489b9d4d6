// Turns the events of one run into what was seen of each test. Nothing here takes silence for a result.
import { stripVTControlCharacters } from "node:util";
import { ABSENT, type Failed, noResults, PASSED, type Result, type Seen, SKIPPED, type Unknown } from "../results.ts";
import type { RunnerEvent } from "../runners/runner.ts";
import type { Recording } from "./events.ts";
import type { Ran } from "./execute.ts";

/** Something that kept tests from running: a compile error, or a runner that died as it loaded them. */
export interface Stop {
  message: string;
  /** The test files that it hid, where the runner says so. */
  hides?: string[];
}

export interface Naming {
  /** The tracked file behind a path or a class that a runner names; undefined for one outside the project. */
  fileOf: (name: string) => string | undefined;
  /** Takes the project's folder out of a text. */
  local: (text: string) => string;
}

const ASSERTS = /assert|expect|DID NOT RAISE|Failed example|mismatch|ComparisonFailure/i;
const ERROR_CLASS = /^[\w.]+(Error|Exception)\b/;
export const UNREACHED = "was not reached";

/** How one start of a runner ended. */
export interface State {
  files: Map<string, string>;
  isFinished: boolean;
  hasExited: boolean;
  /** It reported a failure, or died, so that its exit code is explained. */
  hasFailures: boolean;
  code: number;
}

type Named = Extract<RunnerEvent, { titles: string[] }>;

export class Reading {
  readonly results = noResults();
  readonly stops: Stop[] = [];
  readonly faults: string[] = [];
  readonly stale: string[] = [];
  private readonly repeats = new Map<string, number>();

  constructor(
    private readonly ran: Ran,
    private readonly naming: Naming,
  ) {}

  take({ start, events }: Recording): State {
    const state: State = { files: new Map(), isFinished: !start, hasExited: false, hasFailures: false, code: 0 };
    const [declared, began] = [new Map<string, Named>(), new Map<string, Named>()];
    const [answered, open] = [new Set<string>(), new Map<string, number>()];
    const fileOf = (name: string): string | undefined => {
      const file = this.naming.fileOf(name);
      if (file !== undefined) state.files.set(file, name);
      return file;
    };
    for (const event of events) {
      if (event.type === "finished") state.isFinished = true;
      else if (event.type === "exit") [state.hasExited, state.code] = [true, event.code];
      else if (event.type === "fault") this.faults.push(this.clean(event.message));
      else if (event.type === "stale") this.stale.push(this.naming.fileOf(event.file) ?? event.file);
      else if (event.type === "unloaded") {
        state.hasFailures = true;
        this.unloaded(
          event.files.flatMap((name) => fileOf(name) ?? []),
          event,
        );
      } else if (event.type !== "start" && event.type !== "step") {
        const file = fileOf(event.file);
        if (file === undefined) continue;
        if (!("titles" in event)) {
          open.set(file, (open.get(file) ?? 0) + (event.type === "opened" ? 1 : -1));
          continue;
        }
        const test = { ...event, file, titles: event.titles.map((title) => this.naming.local(String(title))) };
        const key = keyOf(test);
        if (test.type === "left_out") answered.add(key);
        else if (test.type !== "result") (test.type === "began" ? began : declared).set(key, test);
        else {
          state.hasFailures ||= test.outcome === "failed";
          answered.add(key);
          this.add(test, this.seenOf(test));
        }
      }
    }

    const isCut = (file: string): boolean => (open.has(file) ? open.get(file) !== 0 : !state.isFinished);
    const isExplained = this.settleUnanswered(
      state,
      answered,
      [...began.values()].filter(({ file }) => isCut(file)),
      declared,
    );
    // A runner that lists its tests first leaves no doubt about which there are.
    const isListed = declared.size > 0 && open.size === 0;
    for (const file of state.files.keys()) {
      if (isCut(file) && !isListed) this.cut(file, state, open.has(file) && !isExplained);
      else if (!this.results.files.has(file)) this.results.files.set(file, ABSENT);
    }
    // A runner that died among its tests has explained its exit code. One that died before any has not.
    const hasDied = !state.isFinished && (state.code !== 0 || !state.hasExited);
    state.hasFailures ||= hasDied && state.files.size > 0;
    if (hasDied && state.files.size === 0 && this.ran.ending !== "stopped")
      this.stops.push({ message: this.clean(this.ran.output) });
    // One that exits 0 before any test has no tests, as when the code under test calls exit as it loads.
    state.isFinished ||= isListed || (state.hasExited && state.code === 0 && state.files.size === 0);
    return state;
  }

  /** The one test that was running when its process ended has failed. Those that were still to come are unknown. Says whether one was running. */
  private settleUnanswered(state: State, answered: Set<string>, began: Named[], declared: Map<string, Named>): boolean {
    const all = [...answered, ...began.map(keyOf)];
    const isGroup = (test: Named): boolean => all.some((key) => key.startsWith(`${keyOf(test)}\0`));
    const running = began.filter((test) => !answered.has(keyOf(test)) && !isGroup(test));
    for (const test of running) {
      const isAlone = running.filter(({ file }) => file === test.file).length === 1;
      state.hasFailures = true;
      this.add(test, isAlone ? this.ending() : { outcome: "unknown", why: "was cut short", message: this.ran.output });
      answered.add(keyOf(test));
    }
    const unreached: Unknown = { outcome: "unknown", why: UNREACHED, message: this.clean(this.ran.output) };
    for (const [key, test] of declared) if (!answered.has(key)) this.add(test, unreached);
    return running.length > 0;
  }

  /** Where the runner has a process for the file, and does not say which test was running, the file as a whole has failed. */
  private cut(file: string, state: State, isSuspect: boolean): void {
    if (this.results.files.get(file)?.outcome === "failed") return;
    const hasTests = [...this.results.tests.values()].some((test) => test.file === file);
    const isToBlame = isSuspect && !hasTests && (this.ran.ending === "stopped" || state.isFinished);
    state.hasFailures ||= isToBlame;
    const unknown: Unknown = {
      outcome: "unknown",
      why: `${UNREACHED}, since its runner ended early`,
      message: this.ran.output,
    };
    this.results.files.set(file, isToBlame ? { ...this.ending(), cause: { file } } : unknown);
  }

  private ending(): Failed {
    const { ending, note, output } = this.ran;
    if (ending === "stopped") return { outcome: "failed", how: "timed_out", message: note };
    return { outcome: "failed", how: "error", message: `The process ended while this ran.\n${this.clean(output)}` };
  }

  private unloaded(files: string[], { message, blames }: Extract<RunnerEvent, { type: "unloaded" }>): void {
    const text = this.clean(message);
    if (blames) this.stops.push({ message: text, hides: files });
    for (const file of files) {
      const failed: Failed = { outcome: "failed", how: "did_not_load", message: text, cause: { file } };
      this.results.files.set(
        file,
        blames
          ? { outcome: "unknown", why: `${UNREACHED}, since its package does not compile`, message: text }
          : failed,
      );
    }
  }

  private seenOf({ outcome, how, message }: Extract<RunnerEvent, { type: "result" }>): Seen {
    if (outcome !== "failed") return outcome === "passed" ? PASSED : SKIPPED;
    const text = this.clean(message ?? "");
    const head = text.replace(/^\s+at .*$/gm, "").slice(0, 400);
    return {
      outcome,
      how: how ?? (ASSERTS.test(ERROR_CLASS.exec(head)?.[0] ?? head) ? "assertion" : "error"),
      message: text,
    };
  }

  private add(test: Named & Partial<Pick<Result, "group" | "inline" | "hook">>, seen: Seen): void {
    const first = keyOf(test);
    const count = this.results.tests.has(first) ? (this.repeats.get(first) ?? 1) + 1 : 1;
    if (count > 1) this.repeats.set(first, count);
    const key = count > 1 ? `${first}\0\0${count}` : first;
    const { file, titles, group, inline, hook } = test;
    this.results.tests.set(key, { key, file, titles, group: group ?? undefined, inline, hook, seen });
  }

  private clean(message: string | undefined): string {
    return message ? this.naming.local(stripVTControlCharacters(message)) : "";
  }
}

function keyOf({ file, titles }: Pick<Named, "file" | "titles">): string {
  return `${file}\0${titles.join("\0")}`;
}
