// What the tests say of the files in question. Every screen and report asks here.
import { concernKey, concernsOf, type StandingConcern } from "./concerns.ts";
import type { GateResult, TestSummary, UntestedLine } from "./events.ts";
import { afterAttempts } from "./rules/cross-checks.ts";
import { lastMark, markAt, type RunState, type TaskState } from "./state.ts";
import { counted } from "./text.ts";

export interface Findings {
  /** The results on these very files, whether their gate passed, failed or was overridden. */
  tests?: TestSummary;
  /** The tests last ran on other files, so nothing is known of these. */
  outdated?: true;
  /** All that stand. One that was found on other files says so, and has no line. */
  concerns: StandingConcern[];
  /** The logs of the gates that raised those concerns. Their excerpts hold the old tests' failures. */
  logs: string[];
}

/**
 * With a `task`, for the files of its last report; without, for those that the run saw last.
 * An override names the `tree` that it would take.
 */
export function findingsOf(state: RunState, task = state.tasks.find(hasFailedAttempt), tree?: string | null): Findings {
  const failed = task && hasFailedAttempt(task) ? task : undefined;
  const reported = task?.status === "awaiting_approval" ? markAt(state.marks, task.mark ?? 0) : lastMark(state);
  const files = tree ?? failed?.evaluated?.tree ?? reported.tree;
  const known = failed ? { ...state, ...afterAttempts(state, failed, files) } : state;
  const checks = Object.values(known.cross_checks);
  const current = checks.filter((check) => check.tree === files);
  const tests = combined(current.flatMap((check) => check.tests ?? []));
  const found = new Map(current.flatMap(({ concerns }) => concerns.map((one) => [concernKey(one), one])));
  // An acceptance is for the files that were shown.
  const standing = concernsOf(files === reported.tree ? known : { ...known, acceptances: [] });
  const concerns = standing.map(({ line, ...concern }): StandingConcern => {
    const now = found.get(concernKey(concern));
    return now ? { ...concern, ...now } : { ...concern, outdated: true };
  });
  // An override before format 3 accepted nothing that its failed attempt had found.
  for (const concern of standing) found.delete(concernKey(concern));
  return {
    tests,
    outdated: (!tests && checks.some((check) => check.tests)) || undefined,
    concerns: [...concerns, ...found.values()],
    logs: current.flatMap(({ concerns, log }) => (concerns.length > 0 && log ? log : [])),
  };
}

/** The same for results that are in no run: those of `check`, or of a CI job. */
export function findingsAmong(results: readonly Pick<GateResult, "tests" | "concerns">[]): Omit<Findings, "logs"> {
  const concerns = results.flatMap(({ concerns = [] }) => concerns);
  return {
    tests: combined(results.flatMap(({ tests }) => tests ?? [])),
    concerns: [...new Map(concerns.map((concern) => [concernKey(concern), concern])).values()],
  };
}

function hasFailedAttempt({ status, evaluated }: TaskState): boolean {
  return evaluated?.passed === false && status !== "skipped";
}

/** Several gates may run the same tests, so a count is the largest of theirs and never a sum. */
function combined(summaries: TestSummary[]): TestSummary | undefined {
  const last = summaries.at(-1);
  if (!last || summaries.length === 1) return last;
  const lists = eachTestList((list) => [...new Set(summaries.flatMap((summary) => summary[list]))]);
  const most = (key: keyof TestSummary["counts"]): number => Math.max(...summaries.map(({ counts }) => counts[key]));
  const counts = { passed: most("passed"), ...eachTestList((list) => Math.max(lists[list].length, most(list))) };
  // Each gate broke the same statements, so the one whose tests noticed the most speaks for them.
  const noticed = ({ statements }: TestSummary): number => statements?.noticed ?? -1;
  return { ...summaries.reduce((best, next) => (noticed(next) >= noticed(best) ? next : best)), ...lists, counts };
}

type TestList = Exclude<keyof TestSummary["counts"], "passed">;

/** A value for each of a summary's four lists of tests. */
export function eachTestList<Value>(of: (list: TestList) => Value): Record<TestList, Value> {
  return { proved: of("proved"), broken: of("broken"), already_failing: of("already_failing"), flaky: of("flaky") };
}

/** "src/slug.js:12", or as much of it as is known. */
export function placeOf({ file, line }: Partial<Pick<UntestedLine, "file" | "line">>): string {
  return [file, line].filter((part) => part !== undefined).join(":");
}

/** A concern in one line, led by its place unless its name already says that. */
export function concernText({ item, note, file, line, outdated }: Omit<StandingConcern, "kind">): string {
  const what = file !== undefined && item.startsWith(file) ? item.slice(file.length) : `${file ? " " : ""}${item}`;
  return `${placeOf({ file, line })}${what}: ${note}${outdated ? " (found on earlier files)" : ""}`;
}

/** "the tests notice 14 of 17 changed statements". Undefined where there was none to break. */
export function statementsText(statements: TestSummary["statements"]): string | undefined {
  const { noticed = 0, untested = 0, not_tried = 0 } = statements ?? {};
  if (noticed + untested + not_tried === 0) return undefined;
  if (noticed + untested === 0) return `${counted(not_tried, "changed statement")} could not be tried`;
  const rest = not_tried > 0 ? `; ${not_tried} could not be tried` : "";
  return `the tests notice ${noticed} of ${counted(noticed + untested + not_tried, "changed statement")}${rest}`;
}
