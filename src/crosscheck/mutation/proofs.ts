// A test may fail on the old code only because a name is new there. To count as a proof, it must also fail on a mutant.
import { posix } from "node:path";
import { grouped } from "../../run/maps.ts";
import { listed } from "../../run/text.ts";
import type { Change } from "../change/change.ts";
import { lacksSomething } from "../checks/old-code.ts";
import type { Observe } from "../observe.ts";
import type { Finding } from "../report.ts";
import { filesOf, type How, passes, placeOf, type Test } from "../results.ts";
import { assertionsIn, assertsValue } from "../syntax/assertions.ts";
import { declaredTests, findTest } from "../syntax/declared-tests.ts";
import { isSwitched } from "../syntax/mutants.ts";
import { grammarOf, parse } from "../syntax/parse.ts";
import { sameCode } from "../syntax/shape.ts";
import type { Trials } from "./trials.ts";
import type { Judge, Verdicts } from "./verdicts.ts";

/** The proofs that assert no value. One that crashed in the old code is left out, since it shows that the crash is gone. */
export async function shallowAmong(proofs: Finding[], change: Change): Promise<Set<string>> {
  const suspects = proofs.flatMap(({ tests = [], how = "assertion", output = "" }) =>
    tests.filter((test) => {
      // An error in the test's own lines, such as a method that is missing, is no crash of the code.
      const isOwn = /^\s+at .*/m.exec(output)?.[0].includes(posix.basename(test.file));
      return how === "assertion" || isOwn || lacksSomething(test, { outcome: "failed", how, message: output });
    }),
  );
  const shallow = new Set<string>();
  const byFile = grouped(suspects, (test) => test.file);
  const texts = change.textsIn(change.new, [...byFile.keys()]);
  for (const [index, [file, tests]] of [...byFile].entries()) {
    const source = await parse(file, texts[index] ?? "");
    const assertions = source ? assertionsIn(source).filter(({ form }) => form !== "case") : [];
    for (const test of tests) {
      const node = source && findTest(declaredTests(source), test.titles)?.node;
      // A Go subtest may leave its assertions to a closure of the function that it is a case of.
      const own = assertions.filter(
        (each) =>
          each.titles.join() === test.group || (node && node.start <= each.node.start && each.node.end <= node.end),
      );
      if (node && !own.some((each) => each.form === "helper" || assertsValue(each))) shallow.add(test.key);
    }
  }
  return shallow;
}

/** Any test fails when a mutant makes the code throw. So for a test that asserts no value, only a failed assertion counts. */
export const countsGiven =
  (shallow: ReadonlySet<string>): Judge["counts"] =>
  ({ key }: Test, how: How) =>
    how === "assertion" || !shallow.has(key);

interface Tried {
  trials: Trials;
  verdicts: Verdicts;
  judge: Judge;
  shallow: ReadonlySet<string>;
}

function refusal(tests: Test[], why: string): Finding[] {
  const names = `${listed(tests.map(placeOf), 3)} ${tests.length > 1 ? "each fail" : "fails"} on the old code`;
  const note = `${names}, but ${why}. A proof must call the changed code, and assert on what that does`;
  return tests.length > 0 ? [{ kind: "no_proof", item: why, note, tests }] : [];
}

/** The proofs in `judge.waiting` have noticed no mutant so far. Those that also miss all the remaining mutants are refused. */
export async function hollowProofs(
  change: Change,
  observe: Observe,
  { trials, verdicts, judge, shallow }: Tried,
): Promise<Finding[]> {
  let waiting = [...judge.waiting];
  if (waiting.length === 0) return [];
  if (await isSameCode(change)) return refusal(waiting, "the code differs only in comments or formatting");

  if (![...trials.written].some(({ how }) => how !== "reach")) {
    return refusal(
      waiting.filter(({ key }) => shallow.has(key) && change.code.every(({ path }) => grammarOf(path))),
      "it asserts no value",
    );
  }
  const order = { files: filesOf(waiting), isNeeded: true };
  const [control] = await trials.control(order);
  // Where the mutants do not build, there is no wrong code for a proof to notice.
  if (!control || control.unseen.size > 0 || [...control.failed.values()].includes("did_not_load")) return [];
  const brittle = waiting.filter((test) => control.failed.has(test));
  if (control.failed.size > 3 && !trials.switchesReport) return [];
  waiting = waiting.filter((test) => !brittle.includes(test));

  const usable = [...trials.written].filter(
    (mutant) =>
      mutant.how !== "reach" && (!trials.switchesReport || (isSwitched(mutant) && control.reached.has(mutant.id))),
  );
  // Where a fix is in two places and either would do, its test notices only both mutants at once.
  const seen = usable.filter((mutant) => verdicts.seenByProofs.has(mutant));
  for (const on of [usable.filter((mutant) => !seen.includes(mutant)), seen.length > 1 ? seen : []]) {
    const outcome = waiting.length > 0 && on.length > 0 ? await trials.run(on, order) : undefined;
    waiting = waiting.filter((test) => {
      const how = outcome?.failed.get(test);
      return how ? !judge.counts(test, how) : !outcome?.unseen.has(test) || shallow.has(test.key);
    });
  }
  // If the tests ran a changed statement whose mutant made no difference, there was nothing to notice, so they stay proofs.
  const isUnbreakable = [...trials.written].some(
    (mutant) => verdicts.of.get(mutant) === "unbroken" && control.reached.has(mutant.id),
  );
  waiting = waiting.filter((test) => !isUnbreakable || shallow.has(test.key));
  waiting = await withoutProofsOfOtherFiles(waiting, change, observe);
  const why =
    control.reached.size === 0
      ? "it runs none of the changed statements"
      : "it still passes when each changed statement gives a wrong result";
  return [
    ...refusal(waiting, why),
    ...refusal(brittle, "it also fails when the code is only reworded, so it checks the text of the source"),
  ];
}

async function isSameCode({ code }: Change): Promise<boolean> {
  for (const { path, before, after } of code) {
    if (before === undefined || after === undefined || !grammarOf(path) || !(await sameCode(path, before, after)))
      return false;
  }
  return true;
}

/** A test may prove a change to data, or to a language in which tgp makes no mutants. */
async function withoutProofsOfOtherFiles(tests: Test[], change: Change, observe: Observe): Promise<Test[]> {
  const others = change.code.filter(({ path }) => !grammarOf(path));
  if (tests.length === 0 || others.length === 0) return tests;
  const edits = new Map(others.map(({ path, before = "" }) => [path, before]));
  const what = "the new code, with its other files as they were";
  const results = await observe.trial({ version: change.new, what, edits, files: filesOf(tests) });
  return tests.filter((test) => passes(results, test));
}
