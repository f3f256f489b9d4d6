// The tests as they stood before, with their old helpers and settings, on the new code.
import { grouped } from "../../run/maps.ts";
import { isImported, isLoadedUnasked } from "../change/affected.ts";
import type { Change, ChangedFile } from "../change/change.ts";
import type { Observe } from "../observe.ts";
import {
  filesOf,
  filesWith,
  noResults,
  passes,
  type Result,
  type Results,
  seenIn,
  within,
  withOutcome,
} from "../results.ts";
import { runnerNamed, unitOf } from "../runners/registry.ts";
import { onlyAddsTests, setsSharedState } from "../syntax/index.ts";
import type { Check } from "./check.ts";
import { aboutTest, concernsAbout, unverified } from "./findings.ts";
import { lacksSomething } from "./old-code.ts";

const UNKNOWN = "whether its old tests pass on the new code";
/** How a file asks for its tests to run side by side. */
const AT_ONCE = /concurren|\.Parallel\(/;

export const changed: Check = async (change, observe) => {
  const crossed = await oldTestsOnNewCode(change, observe);
  const { now, base } = observe;
  const files = new Set(crossed.files.keys());
  // A test that fails now has been reported. One that varies says nothing by failing once more.
  const isSettled = (test: Result): boolean =>
    /failed|flaky/.test(now.tests.get(test.key)?.seen.outcome ?? "") || seenIn(base, test).outcome === "flaky";
  const lost = lostIn(crossed, within(base, files)).filter((test) => !isSettled(test));
  // What fails only as the old file does not compile is one concern, and none where the code is what does not compile.
  const blocked = lost.filter(({ seen }) => seen.outcome === "failed" && seen.cause);
  const unloaded = blocked.filter(({ file }) => now.files.get(file)?.outcome !== "failed");
  const others = lost.filter((test) => !blocked.includes(test));
  // A hook that fails is no test of the base's, and neither is one that did not load there.
  const unmatched = withOutcome(crossed, "failed").filter((test) => !isSettled(test) && !passes(base, test));
  const stillFailing = unmatched.filter(
    (test) => seenIn(base, test).outcome === "failed" && !lacksSomething(test, test.seen) && passes(now, test),
  );
  const hooks = unmatched.filter(
    (test) => test.hook && seenIn(base, test).outcome === "absent" && !lost.some(({ file }) => file === test.file),
  );
  const helpers = filesWith(crossed, "failed").filter(
    ([file, { cause }]) => cause?.file === file && !base.files.has(file),
  );
  const unknown = [
    ...filesWith(crossed, "unknown"),
    ...[...withOutcome(crossed, "unknown"), ...unmatched.flatMap((test) => withUnknown(test, base))].map(
      ({ file, seen }): [string, typeof seen] => [file, seen],
    ),
  ];
  return [
    ...concernsAbout("test_changed", [...others, ...hooks], (tests) =>
      tests.some(({ seen }) => seen.outcome === "failed")
        ? "passed before, but its old version fails on the new code"
        : "passed before, but its old version does not run on the new code",
    ),
    ...concernsAbout(
      "test_changed",
      unloaded,
      ([test]) =>
        `passed before, but its old version does not ${test?.seen.outcome === "failed" && test.seen.how === "timed_out" ? "end" : "load"} on the new code`,
      { byFile: true },
    ),
    ...concernsAbout(
      "test_changed",
      stillFailing,
      () => "failed before, and passes only because it or a file of the tests was edited: its old version still fails",
    ),
    ...helpers.map(([file, { message }]) => ({
      kind: "test_changed",
      item: file,
      note: "its old version does not compile with the new code",
      file,
      output: message,
    })),
    ...withOutcome(crossed, "flaky")
      .filter((test) => !isSettled(test))
      .map((test) => aboutTest("flaky", test, "its old version both passed and failed on the new code", test.seen)),
    ...unverified(unknown, UNKNOWN),
  ];
};

/** Only the files that the change to the tests may affect are run. With the code unchanged, that run is the base's. */
export async function oldTestsOnNewCode(change: Change, observe: Observe): Promise<Results> {
  const { now, base } = observe;
  if (now.runner === null || change.tests.length === 0) return noResults();
  const isAdded = (file: string): boolean => change.files.some(({ path, from }) => path === file && !from);
  const known = new Set(
    [...base.files.keys(), ...(base.rest.outcome === "absent" ? [] : now.files.keys())].filter(
      (file) => !isAdded(file),
    ),
  );
  const edits = change.tests.filter(({ path, from }) => from !== null || isShared(path, change, known, now));
  const paths = edits.map(({ path }) => path);
  const named = paths.length > 0 ? change.affected(change.old, known, paths) : new Set<string>();
  const files = (await mayReachAll(change)) ? known : named;
  if (files.size === 0 || (files === named && (await ranAsBefore(edits, files, change, observe)))) return noResults();
  return observe.on(change.code.length > 0 ? change.oldTestsOnNewCode : change.old, files);
}

/** Many runners load all files into one process, where a new test that patches a module can make any old one pass. */
async function mayReachAll({ tests, code }: Change): Promise<boolean> {
  for (const { path, before = "", after } of code.length > 0 ? tests : [])
    if (after !== undefined && (await setsSharedState(path, before, after))) return true;
  return false;
}

/** Where the edits only added tests, and those began after the last old one had ended, the worktree's run was of the old tests too. */
async function ranAsBefore(
  edits: ChangedFile[],
  files: ReadonlySet<string>,
  change: Change,
  { now, base }: Observe,
): Promise<boolean> {
  const [old, current] = [within(base, files), [...within(now, files).tests.keys()]];
  const cameFirst = [...old.tests.keys()].every((_, index) => old.tests.has(current[index] ?? ""));
  const areListed = [...old.files.values()].every(({ outcome }) => outcome === "absent");
  if (!cameFirst || !areListed || !runnerNamed(now.runner ?? "")?.isSerial) return false;
  for (const { path, before, after } of edits)
    if (!before || !after || !files.has(path) || !(await onlyAddsTests(path, before, after))) return false;
  return change.textsIn(change.new, [...files]).every((text) => text !== undefined && !AT_ONCE.test(text));
}

/** A file that was only added changes no old test, unless the runner loads it with them. */
function isShared(path: string, change: Change, known: ReadonlySet<string>, now: Results): boolean {
  if ([...known].some((file) => unitOf(file) === unitOf(path))) return true;
  if (now.files.has(path)) return false;
  if (isLoadedUnasked(path) || !change.isTests(path)) return true;
  if (!isImported(path)) return false;
  // A helper that no test names is loaded unasked, and one that old tests name has taken another's place.
  return !change.isImportedBy(path, new Set(now.files.keys())) || change.isImportedBy(path, known);
}

/** The tests that passed at the base and do not in `crossed`, each with what was seen of it there. */
function lostIn(crossed: Results, base: Results): Result[] {
  const [before, still] = [base, crossed].map(({ tests }) =>
    grouped(
      [...tests.values()].filter(({ hook }) => !hook),
      ({ file }) => file,
    ),
  );
  const doubted = filesOf(withOutcome(crossed, "unknown"));
  return [...grouped(withOutcome(base, "passed"), ({ file }) => file)].flatMap(([file, tests]) => {
    // Names that the code generates may change with it, so an absent test counts only if its file has fewer tests.
    const hasFewer = (still?.get(file)?.length ?? 0) < (before?.get(file)?.length ?? 0) && !doubted.has(file);
    const seen = tests.map((test) => ({ ...test, seen: seenIn(crossed, test) }));
    return seen.filter(
      ({ inline, seen: { outcome } }) =>
        outcome === "failed" || outcome === "skipped" || (outcome === "absent" && hasFewer && !inline),
    );
  });
}

function withUnknown(test: Result, base: Results) {
  const seen = seenIn(base, test);
  return seen.outcome === "unknown" ? [{ file: test.file, seen }] : [];
}
