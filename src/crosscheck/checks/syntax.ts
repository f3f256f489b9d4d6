// Concerns that the text of the change shows, with no run of the tests.
import type { Change } from "../change/change.ts";
import { type Finding, isConcern, ofKind } from "../report.ts";
import { filesOf, type Results, seenIn, type Test, withOutcome } from "../results.ts";
import { isNamed } from "../syntax/declared-tests.ts";
import { bentCode, loosenedChecks, type SyntaxConcern, type Versions } from "../syntax/review.ts";
import type { Check } from "./check.ts";
import { concernsAbout } from "./findings.ts";

export const versionsIn = (change: Change): Versions[] =>
  change.files.map(({ path, before, after }) => ({ path, before, after, isTest: change.isTests(path) }));

/** Old assertions that are gone or changed, new skips and retries, and silenced tools. */
export const loosened: Check = async (change, { now, base }, earlier) => {
  const raised = earlier.filter(isConcern).flatMap(({ tests = [] }) => tests);
  // An assertion in a helper or a mixin is raised with the tests that use it.
  const isRaised = (file: string, titles: string[]): boolean =>
    raised.some((test) => test.file === file && (titles.length === 0 || isNamed(titles.slice(-1), test.titles)));
  const concerns = (await loosenedChecks(versionsIn(change), isRaised)).map((concern) => withTests(concern, now));

  // A skip can also come from a condition, a helper or a setting, which only the run shows.
  const marked = new Set(concerns.flatMap(({ kind, file }) => (kind === "test_skipped" ? [file] : [])));
  const edited = new Set(change.tests.map(({ path }) => path));
  const skipped = withOutcome(now, "skipped").filter(({ file }) => edited.has(file) && !marked.has(file));
  const leaves = new Set(withOutcome(base, "skipped").map(({ titles, group }) => group ?? titles.at(-1)));
  const fresh = skipped.filter(
    (test) =>
      seenIn(base, test).outcome === "absent" &&
      !leaves.has(test.group ?? test.titles.at(-1)) &&
      !raised.some(({ key }) => key === test.key) &&
      !passesInPart(test, now),
  );
  return [...concerns, ...concernsAbout("test_skipped", fresh, () => "is new, and is skipped or expected to fail")];
};

/** A table may have cases for other machines. */
const passesInPart = ({ file, group }: Test, now: Results): boolean =>
  group !== undefined && withOutcome(now, "passed", new Set([file])).some((test) => test.group === group);

/** Code that recognises a test's input, or asks whether it is under test. */
export const bent: Check = async (change, { now }, earlier) => {
  const proving = filesOf(ofKind({ findings: [...earlier] }, "proof").flatMap(({ tests = [] }) => tests));
  const paths = [...proving].filter((file) => !change.files.some(({ path }) => path === file));
  const others = change
    .textsIn(change.new, paths)
    .map((after, index) => ({ path: paths[index] ?? "", isTest: true, after }));
  return (await bentCode(versionsIn(change), others)).map((concern) => withTests(concern, now));
};

function withTests({ about = [], ...concern }: SyntaxConcern, now: Results): Finding {
  const tests = [...now.tests.values()].filter((test) =>
    about.some(({ file, titles }) => file === test.file && isNamed(titles, test.titles)),
  );
  return tests.length > 0 ? { ...concern, tests } : concern;
}
