// Runs the tests as they stood before, with their old helpers and settings, on the new code.

import { grouped } from "../../run/maps.ts";
import { affected, importName, isLoadedUnasked, isSelected, mentioning, type Selection, unitOf } from "./affected.ts";
import type { Crossing } from "./cross-check.ts";
import { filesOf, isRed, type Keyed, messageIn, passesIn, type Suite, where } from "./results.ts";
import { SOURCE } from "./sources.ts";

const WHAT = "the old tests on the new code";
const UNKNOWN = "it is not known whether its old tests pass on the new code";

/** The tests that passed on the old code and do not on the new, each with its failure. */
export async function outdatedTests(crossing: Crossing): Promise<Keyed[]> {
  const { suites, sides, controls, base, now, oldTree } = crossing;
  const selection = selectionFor(crossing);
  if (sides.code.length === 0 || selection?.size === 0) return [];
  const run = (files: Selection) => suites.inCopy(WHAT, sides.newCodeOldTests, files, { mayHang: true });
  const first = await run(selection);

  // The base's word that a test failed anyway would let any change to it by.
  const excused = where(
    base,
    (test, key) => isRed(test) && isSelected(selection, test.file) && !passesIn(first, [key, test]),
  );
  const files = filesOf(excused);
  const mended = where(
    now,
    (test, key) => test.outcome === "passed" && (files.has("") || files.has(test.file)) && !passesIn(base, [key, test]),
  );
  const repeated = await controls.repeated(mended, UNKNOWN);
  if (repeated.length > 0) await controls.ranOldCode(filesOf(repeated), UNKNOWN);

  const suspects = lostIn(first, base, selection).filter(([key]) => !crossing.settled.has(key));
  if (suspects.length === 0) return [];
  const second = first.ending === "timed_out" ? first : await run(filesOf(suspects));
  const steady = suspects.filter((entry) => !passesIn(second, entry));
  crossing.flaky.push(...suspects.filter((entry) => passesIn(second, entry)));
  if (steady.length === 0) return [];
  const control = await suites.inCopy("the old tests on the old code, as a control", oldTree, filesOf(steady));
  return steady.flatMap((entry): Keyed[] => {
    const [key, test] = entry;
    if (passesIn(control, entry)) {
      const outcome = first.tests.get(key)?.outcome === "failed" ? "failed" : "unloaded";
      return [[key, { ...test, outcome, message: messageIn(first, entry) }]];
    }
    controls.doubts.push({ file: test.file, why: "differs", unknown: UNKNOWN, output: messageIn(control, entry) });
    return [];
  });
}

/** A file that was only added changes no old test, unless the runner loads it with them. */
function selectionFor({ suites, sides, base, now, oldTree }: Crossing): Selection {
  const { repo, tree } = suites.request;
  const [known, own] = [filesOf(base.tests), filesOf(now.tests)];
  const units = new Set([...known].map(unitOf));
  const isShared = (path: string): boolean => {
    if (units.has(unitOf(path))) return true;
    if (own.has(path)) return false;
    if (isLoadedUnasked(path) || !sides.isTests(path)) return true;
    if (!SOURCE.test(path) || own.has("")) return false;
    // A helper that no test names is loaded unasked, and one that old tests name has taken another's place.
    const isNamedIn = (version: string, files: Set<string>): boolean =>
      mentioning(repo, version, new Set([importName(path)])).some((user) => files.has(user));
    return !isNamedIn(tree, own) || isNamedIn(oldTree, known);
  };
  const changes = sides.tests.filter(({ path, from }) => from !== null || isShared(path));
  return affected(repo, oldTree, sides, known, changes);
}

/** Names that the code generates may change with it, so an absent test counts only if its file has fewer that pass. */
function lostIn(crossed: Suite, base: Suite, selection: Selection): Keyed[] {
  const passing = (suite: Suite) =>
    grouped(
      where(suite, ({ outcome, file }) => outcome === "passed" && isSelected(selection, file)),
      ([, { file }]) => file,
    );
  const still = passing(crossed);
  return [...passing(base)].flatMap(([file, tests]) => {
    const hasFewer = (still.get(file)?.length ?? 0) < tests.length;
    return tests.filter((entry) => !passesIn(crossed, entry) && (hasFewer || crossed.tests.has(entry[0])));
  });
}
