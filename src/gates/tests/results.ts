// What one run of the test command showed, test by test.

/** "unloaded" is of a file, which has no tests then. */
export type Outcome = "passed" | "failed" | "skipped" | "unloaded";

export interface TestResult {
  /** From the repository's root. Empty for the command as a whole. */
  file: string;
  /** From the outermost suite to the test. Empty for a file as a whole. */
  titles: string[];
  outcome: Outcome;
  message: string;
  /** The test function, where the runner knows that several results are its cases. */
  group?: string;
  /** It stands in a file that also holds code. */
  inline?: boolean;
}

export interface Suite {
  /** The runners that reported; null where there is only an exit code. */
  runner: string | null;
  /** By file and name. A name that repeats is numbered. */
  tests: Map<string, TestResult>;
  ending: "passed" | "failed" | "timed_out" | "not_run";
  /** How the command ended, in words. */
  note: string;
  output: string;
  ms: number;
}

export type Keyed = [key: string, test: TestResult];

/** Stands for the tests where none is known by name, and for a failure that no test accounts for. */
export const COMMAND = "the test command";

export function keyed(results: Iterable<TestResult>): Map<string, TestResult> {
  const tests = new Map<string, TestResult>();
  const repeats = new Map<string, number>();
  for (const test of results) {
    const key = `${test.file}\0${test.titles.join("\0")}`;
    if (tests.has(key)) repeats.set(key, (repeats.get(key) ?? 1) + 1);
    tests.set(tests.has(key) ? `${key}\0\0${repeats.get(key)}` : key, test);
  }
  return tests;
}

export function nameOf({ file, titles }: TestResult): string {
  return titles.join(" > ") || file || COMMAND;
}

export function placeOf(test: TestResult): string {
  return test.file && test.titles.length > 0 ? `${test.file} > ${nameOf(test)}` : nameOf(test);
}

export function functionOf(test: TestResult): string {
  return test.group ?? nameOf(test);
}

export function isRed(test: TestResult | undefined): boolean {
  return test?.outcome === "failed" || test?.outcome === "unloaded";
}

/** A file that loads has no result of its own, and neither has a command that succeeds with named tests. */
export function passesIn(suite: Suite, [key, test]: Keyed): boolean {
  const found = suite.tests.get(key);
  if (found || test.titles.length > 0) return found?.outcome === "passed";
  return test.file === "" ? suite.tests.size > 0 : hasResults(suite, test.file);
}

const filesWithResults = new WeakMap<Suite, Set<string>>();

export function hasResults(suite: Suite, file: string): boolean {
  const files = filesWithResults.get(suite) ?? filesOf(suite.tests);
  filesWithResults.set(suite, files);
  return files.has(file);
}

export function where(suite: Suite, wanted: (test: TestResult, key: string) => boolean): Keyed[] {
  const found: Keyed[] = [];
  for (const [key, test] of suite.tests) if (wanted(test, key)) found.push([key, test]);
  return found;
}

export function filesOf(tests: Iterable<Keyed>): Set<string> {
  const files = new Set<string>();
  for (const [, { file }] of tests) files.add(file);
  return files;
}

/** Why a test did not pass in a run: its own message, else its file's, else the command's. */
export function messageIn(suite: Suite, [key, { file }]: Keyed): string {
  return (suite.tests.get(key) ?? suite.tests.get(`${file}\0`))?.message || suite.output;
}

/** Whether two failures differ only in places, times and addresses, or unless `exactly`, in any number. */
export function failsAlike(a: TestResult | undefined, b: TestResult | undefined, { exactly = false } = {}): boolean {
  const gist = ({ message }: TestResult): string =>
    message
      .replace(/^\s+at .*$/gm, "")
      .replace(/\S*[\\/]\S*|0x[\da-f]+|(:|line |\()\d+|[\d.]+ ?m?s\b|thread '.*?'/g, "")
      .replace(exactly ? /\s+/g : /[\s\d]+/g, " ")
      .slice(0, 300);
  return a !== undefined && b !== undefined && a.outcome === b.outcome && gist(a) === gist(b);
}
