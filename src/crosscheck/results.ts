// What was seen of each test on one version of the project. What was not seen is "unknown", and counts for nothing.
import { grouped } from "../run/maps.ts";

/** "did_not_load" is also of a test whose file does not compile, or whose set-up failed. */
export type How = "assertion" | "error" | "did_not_load" | "timed_out";

export interface Failed {
  outcome: "failed";
  how: How;
  message: string;
  /** Set where the failure is not the test's own: the file that is to blame, or else `COMMAND`, and its line where a compiler names one. */
  cause?: { file: string; line?: number };
}

export interface Unknown {
  outcome: "unknown";
  /** Completes "The test ...". */
  why: string;
  message?: string;
}

export type Seen =
  | { outcome: "passed" | "skipped" }
  /** It both passed and failed on the same files. */
  | { outcome: "flaky"; message: string }
  | Failed
  /** The runner finished, and has no such test. */
  | { outcome: "absent" }
  | Unknown;

export interface Test {
  /** Its file and name. A name that repeats is numbered. */
  key: string;
  /** From the repository's root. */
  file: string;
  /** From the outermost group to the test. Empty for a script that is one test. */
  titles: string[];
  /** The test function, where the runner knows that several results are its cases. */
  group?: string;
  /** It stands in a file that also holds code. */
  inline?: boolean;
  /** It is a hook or a group, which is reported only when it fails. */
  hook?: boolean;
}

export interface Result extends Test {
  seen: Seen;
}

export interface Results {
  tests: Map<string, Result>;
  /** For each file that was run, what holds for a test of it that is not in `tests`. */
  files: Map<string, Seen>;
  /** The same for every other file. */
  rest: Seen;
  /** The command apart from its tests: its other steps, and what a runner fails for that is no test. */
  command: Seen;
  /** The runners that reported; null where there is only an exit code. */
  runner: string | null;
  ms: number;
}

/** Test files; undefined stands for all. */
export type Selection = ReadonlySet<string> | undefined;

export const PASSED: Seen = { outcome: "passed" };
export const SKIPPED: Seen = { outcome: "skipped" };
export const ABSENT: Seen = { outcome: "absent" };
export const NOT_RUN: Unknown = { outcome: "unknown", why: "was not run" };
export const COMMAND = "the test command";
/** The reasons for an unknown result that lie with the copy. */
export const OF_COPY = {
  differs: "behaves otherwise in a copy of the project than in the worktree",
  ignoresCode: "does not notice when the code is broken in a copy of the project, so it may run the worktree's",
  failsRebuilt: "passes in the worktree, and fails in a copy after a fresh build",
};

export function noResults(rest: Seen = NOT_RUN): Results {
  return { tests: new Map(), files: new Map(), rest, command: NOT_RUN, runner: null, ms: 0 };
}

export function seenIn(results: Results, { key, file }: Test): Seen {
  return results.tests.get(key)?.seen ?? results.files.get(file) ?? results.rest;
}

export function passes(results: Results, test: Test): boolean {
  return seenIn(results, test).outcome === "passed";
}

/** For a test that has failed. A hook is reported only when it fails, so it has passed if its run went well without it. */
export function passesThisTime(results: Results, test: Test): boolean {
  const isSilent = test.hook === true && seenIn(results, test).outcome === "absent";
  return passes(results, test) || (isSilent && results.tests.size > 0);
}

export function withOutcome<Outcome extends Seen["outcome"]>(
  results: Results,
  outcome: Outcome,
  selection?: Selection,
): (Test & { seen: Seen & { outcome: Outcome } })[] {
  const found: Result[] = [];
  for (const test of results.tests.values())
    if (test.seen.outcome === outcome && isSelected(selection, test.file)) found.push(test);
  return found as (Test & { seen: Seen & { outcome: Outcome } })[];
}

/** The files of which this holds as a whole. */
export function filesWith<Outcome extends Seen["outcome"]>(
  results: Results,
  outcome: Outcome,
): [file: string, seen: Seen & { outcome: Outcome }][] {
  return [...results.files].filter(
    (entry): entry is [string, Seen & { outcome: Outcome }] => entry[1].outcome === outcome,
  );
}

export function isSelected(selection: Selection, file: string): boolean {
  return selection?.has(file) ?? true;
}

export function filesOf(tests: Iterable<Test>): Set<string> {
  const files = new Set<string>();
  for (const { file } of tests) files.add(file);
  return files;
}

/** `results` cut down to these files. */
export function within(results: Results, selection: Selection): Results {
  if (!selection) return results;
  return {
    ...results,
    tests: new Map([...results.tests].filter(([, { file }]) => selection.has(file))),
    files: new Map([...selection].map((file) => [file, results.files.get(file) ?? results.rest])),
    rest: NOT_RUN,
  };
}

/** `first`, with what `second` saw of its files in place of its own. */
export function replaced(first: Results, second: Results): Results {
  const kept = [...first.tests].filter(([, { file }]) => !second.files.has(file));
  return {
    ...first,
    tests: new Map([...kept, ...second.tests]),
    files: new Map([...first.files, ...second.files]),
    runner: first.runner ?? second.runner,
  };
}

/** `first`, with what is unknown in it filled in from `second`. */
export function filledIn(first: Results, second: Results): Results {
  const isOpen = (seen: Seen): boolean => seen.outcome === "unknown";
  const [tests, files] = [new Map(first.tests), new Map(first.files)];
  for (const [key, test] of second.tests) if (isOpen(seenIn(first, test))) tests.set(key, test);
  for (const [key, test] of first.tests) {
    const later = seenIn(second, test);
    if (!isOpen(test.seen) || second.tests.has(key) || isOpen(later)) continue;
    if (later.outcome !== "absent") tests.set(key, { ...test, seen: later });
    else if (!test.hook) tests.delete(key);
  }
  for (const [file, seen] of second.files) {
    if (isOpen(first.files.get(file) ?? first.rest) && !(isOpen(seen) && files.has(file))) files.set(file, seen);
  }
  return {
    tests,
    files,
    rest: isOpen(first.rest) && !isOpen(second.rest) ? second.rest : first.rest,
    command: isOpen(first.command) && second.command !== NOT_RUN ? second.command : first.command,
    runner: second.runner?.includes(first.runner ?? "") ? second.runner : first.runner,
    ms: first.ms,
  };
}

/** A test that fails before it gets to its cases, as when its table panics, reports none. Those among `cases` have failed with it. */
export function withLostCases(results: Results, cases: Test[], how?: How): Results {
  const failed = grouped(withOutcome(results, "failed"), ({ file }) => file);
  const pathOf = ({ titles }: Test): string => `${titles.join("/")}/`;
  const lost = cases.flatMap((test): [string, Result][] => {
    if (results.tests.has(test.key)) return [];
    const seen = failed.get(test.file)?.find((other) => pathOf(test).startsWith(pathOf(other)))?.seen;
    return seen ? [[test.key, { ...test, seen: { ...seen, how: how ?? seen.how } }]] : [];
  });
  return { ...results, tests: new Map([...results.tests, ...lost]) };
}

export function nameOf({ file, titles }: Pick<Test, "file" | "titles">): string {
  return titles.join(" > ") || file;
}

export function placeOf(test: Pick<Test, "file" | "titles">): string {
  return test.titles.length > 0 ? `${test.file} > ${nameOf(test)}` : test.file;
}

export function functionOf(test: Test): string {
  return test.group ?? nameOf(test);
}

/** The passing tests that share a file with one of these, and are not another case of the same function. Some runners ignore letter case in a name. */
export function besides(results: Results, tests: Test[]): Result[] {
  const idOf = (test: Test): string => `${test.file}\0${functionOf(test).toLowerCase()}`;
  const functions = new Set(tests.map(idOf));
  return withOutcome(results, "passed", filesOf(tests)).filter((test) => !functions.has(idOf(test)));
}

/** The test's own name, without its group, module or case. */
export function leafOf(test: Test): string {
  return (test.group ?? test.titles.at(-1) ?? "").replace(/^.*( > |::)/, "");
}

/** Whether two failures differ only in places, times and addresses, or unless `exactly`, in any number. */
export function failsAlike(a: Seen, b: Seen, { exactly = false } = {}): boolean {
  const gist = ({ message }: Failed): string =>
    message
      .replace(/^\s+at .*$/gm, "")
      .replace(/0x[\da-f]+\??/g, "")
      .replace(/\S*[\\/]\S*|(:|line |\()\d+|[\d.]+ ?m?s\b|thread '.*?'|goroutine \d+/g, "")
      .replace(exactly ? /\s+/g : /[\s\d]+/g, " ")
      .slice(0, 300);
  return a.outcome === "failed" && b.outcome === "failed" && a.how === b.how && gist(a) === gist(b);
}

export function messageOf(seen: Seen): string | undefined {
  return "message" in seen ? seen.message : undefined;
}
