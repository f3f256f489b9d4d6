// Would the tests notice? Each changed statement is broken in one small way, in the copy.
import { posix } from "node:path";
import { elapsed } from "../../system/clock.ts";
import type { Change, Version } from "../change/change.ts";
import { countsGiven, hollowProofs, shallowAmong } from "../mutation/proofs.ts";
import { Trials } from "../mutation/trials.ts";
import { atLines, unjudgedNames, unreadable } from "../mutation/unjudged.ts";
import { type Verdict, type Verdicts, verdictsOn } from "../mutation/verdicts.ts";
import type { Observe } from "../observe.ts";
import { type Finding, isConcern, ofKind, settled } from "../report.ts";
import { filesOf, passes, type Results, type Test, withOutcome } from "../results.ts";
import { isSaidUnreachable, isTidying } from "../syntax/effects.ts";
import { type Mutant, type MutantPlan, planDetails, planMutants, planRemoved, type Spot } from "../syntax/mutants.ts";
import { grammarOf, parse, type Source } from "../syntax/parse.ts";
import type { Check } from "./check.ts";

const LEAST_BUDGET_MS = 30_000;
/** More than these, as in a large table, could not all be tried in time. */
const MOST_DETAILS = 200;
/** Nobody expects tests of these, so their lines are not listed one by one. */
const BESIDE_THE_PRODUCT =
  /(^|\/)(_?(docs?|examples?|demos?|bench(es|marks?)?|scripts?|fuzz|\.github)\/|\.[^/]*$|[^/]*\.config\.\w+$|(setup|noxfile)\.py$|build\.rs$|bench\w*\.\w+$)/;

const NO_MUTANT = "tgp makes no mutant of this, as for logging, a version or a declaration";

export const mutants: Check = async (change, observe, earlier) => {
  // A broken test comes first, and the change will be judged again once it is mended.
  if (change.concernsOnly || earlier.some(({ kind }) => kind === "broken")) return [];
  const budgetMs = change.mutantsS === undefined ? Math.max(LEAST_BUDGET_MS, observe.now.ms) : change.mutantsS * 1000;
  const deadline = elapsed() + budgetMs;
  const [before, after] = [await sourcesIn(change, change.old), await sourcesIn(change, change.new)];
  const plan = planMutants(before, after);
  const unjudged = [
    ...unreadable(change, [...before, ...after]),
    ...unjudgedNames(change, before, after),
    ...atLines(plan.unbreakable, NO_MUTANT),
  ];
  if (budgetMs <= 0) return [...plan.mutants.flatMap((mutant) => findingOn(mutant, undefined, false)), ...unjudged];

  const proofs = ofKind({ findings: settled([...earlier]) }, "proof");
  const { verdicts, hollow } = await onNewTests(change, observe, plan, proofs, deadline);
  // A test file of this change that does not load here may well be the one that notices.
  if (change.tests.some(({ path }) => observe.now.files.get(path)?.outcome === "failed"))
    for (const [mutant, verdict] of verdicts.of)
      if (/missed|unreached/.test(verdict)) verdicts.of.set(mutant, "not_tried");
  const having = (verdict: Verdict): Mutant[] => plan.mutants.filter((mutant) => verdicts.of.get(mutant) === verdict);
  let byOldTests = plan.mutants.map((mutant) =>
    verdicts.noticedBy.get(mutant)?.some((test) => passes(observe.base, test)),
  );

  // Further runs are worth their time only for a change that might need no person.
  if (proofs.length === 0 && !earlier.some(isConcern) && having("noticed").length === plan.mutants.length) {
    const crossed = await sourcesIn(change, change.oldTestsOnNewCode);
    if (change.tests.length > 0) {
      const again = planMutants(before, crossed).mutants;
      const found = await onOldTests(change, observe, change.oldTestsOnNewCode, again, deadline);
      byOldTests = again.map((mutant) => found.get(mutant) === "noticed");
    }
    const unseen = async (version: Version, { mutants: all, unbreakable }: MutantPlan): Promise<Spot[]> => {
      const found = await onOldTests(change, observe, version, all.length > MOST_DETAILS ? [] : all, deadline);
      const left = all.filter((mutant) => found.get(mutant) !== "noticed");
      // What there is time for differs from machine to machine, so it goes on record as a statement that was not tried.
      const nearest = ({ file, line }: Spot): Mutant | undefined =>
        plan.mutants
          .filter((other) => other.file === file)
          .sort((a, b) => Math.abs(a.line - line) - Math.abs(b.line - line))[0];
      const late = left.filter((mutant) => found.get(mutant) === "not_tried" && nearest(mutant));
      for (const statement of late.flatMap((mutant) => nearest(mutant) ?? [])) verdicts.of.set(statement, "not_tried");
      return [...unbreakable, ...left.filter((mutant) => !late.includes(mutant))];
    };
    const details = await unseen(change.oldTestsOnNewCode, planDetails(before, crossed));
    // Removed code that the old tests noticed has been made up for, since they still pass.
    const lost = await unseen(change.old, planRemoved(before, after));
    unjudged.push(
      ...atLines(details, "no old test was seen to notice all that is new in the statement"),
      ...atLines(lost, "no old test was seen to notice code that is now gone", "old line"),
    );
  }

  const aside = [...having("unreached"), ...having("missed")].filter(({ file }) => BESIDE_THE_PRODUCT.test(file));
  const unseeable = [
    ...having("missed").filter(({ node }) => isTidying(node)),
    ...having("unreached").filter(({ node, source }) => isSaidUnreachable(node, source)),
  ];
  const statements = plan.mutants.flatMap((mutant, index) =>
    aside.includes(mutant) || unseeable.includes(mutant) ? [] : findingOn(mutant, verdicts, byOldTests[index] === true),
  );
  return [
    ...hollow,
    ...statements.sort((a, b) => a.item.localeCompare(b.item) || (a.line ?? 0) - (b.line ?? 0)),
    ...unjudged,
    ...atLines(aside, "it is a script, an example or settings, and no test notices it"),
    ...atLines(unseeable, "it tidies up, or is said never to run, so no test may be able to notice it"),
    ...atLines(having("unbroken"), NO_MUTANT),
  ];
};

/** `hollow` takes back the proofs that notice nothing. */
async function onNewTests(
  change: Change,
  observe: Observe,
  plan: MutantPlan,
  proofs: Finding[],
  deadline: number,
): Promise<{ verdicts: Verdicts; hollow: Finding[] }> {
  const proving = new Set(proofs.flatMap(({ tests = [] }) => tests.map(({ key }) => key)));
  const passing = withOutcome(observe.now, "passed");
  const shallow = await shallowAmong(proofs, change);
  const judge = { counts: countsGiven(shallow), waiting: new Set(passing.filter(({ key }) => proving.has(key))) };
  const written = new Set([...plan.mutants, ...(proofs.length > 0 ? plan.spares : [])]);
  const trials = new Trials(observe, change.new, passing, written, deadline);
  const near = new Set([...filesOf(judge.waiting), ...nearFiles(change, observe.now, plan.mutants)]);
  const verdicts = await verdictsOn(plan.mutants, trials, near, judge);
  return { verdicts, hollow: await hollowProofs(change, observe, { trials, verdicts, judge, shallow }) };
}

async function onOldTests(
  change: Change,
  observe: Observe,
  version: Version,
  all: Mutant[],
  deadline: number,
): Promise<Verdicts["of"]> {
  const trials = new Trials(observe, version, withOutcome(observe.base, "passed"), new Set(all), deadline);
  const judge = { counts: () => true, waiting: new Set<Test>() };
  return (await verdictsOn(all, trials, nearFiles(change, observe.base, all), judge)).of;
}

async function sourcesIn(change: Change, version: Version): Promise<Source[]> {
  const files = change.code.filter(({ path }) => grammarOf(path));
  const texts =
    version === change.old || version === change.new
      ? files.map(({ before, after }) => (version === change.old ? before : after))
      : change
          .textsIn(
            version,
            files.map(({ path }) => path),
          )
          .map((text, index) => files[index]?.after && text);
  const sources = await Promise.all(
    files.map(({ path }, index) => (texts[index] === undefined ? undefined : parse(path, texts[index]))),
  );
  return sources.filter((source) => source !== undefined);
}

/** The test files that changed with the code, or are named after it. */
function nearFiles(change: Change, results: Results, list: Mutant[]): Set<string> {
  const stem = (path: string): string =>
    posix
      .basename(path)
      .replace(/\..*|^test_?|_?tests?(?=\.)/gi, "")
      .replace(/^_+/, "")
      .toLowerCase();
  const files = [...filesOf(withOutcome(results, "passed"))];
  const stems = new Set(list.map(({ file }) => stem(file)));
  const changed = files.filter((file) => change.tests.some(({ path }) => path === file));
  return new Set(
    files.length <= 2 ? files : changed.length > 0 ? changed : files.filter((file) => stems.has(stem(file))),
  );
}

const WHEN: Record<Mutant["how"], string> = {
  negate: "this condition is negated",
  true: "the new part of this condition is left out",
  false: "this condition, or its new part, is never true",
  wrong: "this gives a wrong value",
  replace: "this gives a wrong value",
  restore: "this edit is undone",
  skip: "this is skipped",
  return: "this gives a wrong value",
  reach: "this is skipped",
};

function findingOn(mutant: Mutant, verdicts: Verdicts | undefined, isByOldTests: boolean): Finding[] {
  const { file, line, how } = mutant;
  const verdict = verdicts?.of.get(mutant);
  const who = verdicts?.failing.has(mutant) ? "only a test that asserts no value" : "no test";
  const about = (kind: string, note: string): Finding => ({ kind, item: file, note, file, line });
  if (verdict === "unbroken") return [];
  if (verdict === "noticed") return [about(isByOldTests ? "noticed_before" : "noticed", "")];
  if (verdict === "missed") return [about("untested", `${who} fails when ${WHEN[how]}`)];
  return [verdict === "unreached" ? about("untested", "no test runs this") : about("not_tried", "")];
}
