// Finds out which mutants the tests notice, in few runs. Each is first put to the tests nearest to the change, which
// notice most. All that are left then go before the other tests at once, and only tests that fail there see them singly.
import { grouped } from "../../run/maps.ts";
import { filesOf, type How, type Test } from "../results.ts";
import { isSwitched, type Mutant } from "../syntax/mutants.ts";
import type { Outcome, Trials } from "./trials.ts";

/** "unbroken" is of a statement that ran, and in which the mutant had nothing to change. */
export type Verdict = "noticed" | "missed" | "unreached" | "unbroken" | "not_tried";

export interface Judge {
  /** Whether such a failure shows that the test looks at what the code does. */
  counts: (test: Test, how: How) => boolean;
  /** Tests of which it must be known whether they notice any mutant. Each is taken out when it does. */
  waiting: Set<Test>;
}

export interface Verdicts {
  of: Map<Mutant, Verdict>;
  /** They fail as soon as the text of the code differs, even with every switch off. */
  brittle: Set<Test>;
  noticedBy: Map<Mutant, Test[]>;
  /** A test failed on these, though perhaps only one whose failure does not count. */
  failing: Set<Mutant>;
  /** The mutants on which every waiting test has run. */
  seenByProofs: Set<Mutant>;
}

/** How many of the test files that failed see the mutants singly, before the others are asked again. */
const FILES_AT_ONCE = 3;

export async function verdictsOn(
  mutants: Mutant[],
  trials: Trials,
  near: ReadonlySet<string>,
  judge: Judge,
): Promise<Verdicts> {
  const verdicts: Verdicts = {
    of: new Map(),
    brittle: new Set(),
    noticedBy: new Map(),
    failing: new Set(),
    seenByProofs: new Set(),
  };
  const [reached, applied] = [new Set<number>(), new Set<number>()];
  const open = (): Mutant[] => mutants.filter((mutant) => !verdicts.of.has(mutant) && trials.written.has(mutant));
  const switchable = (): Mutant[] => open().filter(({ how }) => how !== "reach");
  const heed = (outcome: Outcome): void => {
    for (const id of outcome.reached) reached.add(id);
    for (const id of outcome.applied) applied.add(id);
  };
  const unseenIn = ({ unseen }: Outcome): boolean => [...unseen].some((test) => !verdicts.brittle.has(test));

  const singly = async (files: ReadonlySet<string>): Promise<boolean> => {
    const [control, warm] = await trials.control({ files }, switchable());
    const all = trials.tests.filter(({ file }) => files.has(file));
    if (!control || control.unseen.size > 0 || [...control.failed.values()].includes("did_not_load")) return false;
    heed(control);
    for (const test of control.failed.keys()) verdicts.brittle.add(test);
    // A few tests may fail because they read the source's text. This many mean that the switch itself breaks the code.
    if (control.failed.size > Math.max(3, all.length / 2)) return false;
    for (const mutant of switchable()) {
      if (isSwitched(mutant) && !control.reached.has(mutant.id)) continue;
      const bails = verdicts.brittle.size === 0 && ![...judge.waiting].some(({ file }) => files.has(file));
      const outcome = warm.get(mutant) ?? (await trials.run([mutant], { files, bails }));
      // A mutant that is written straight into the text may just not build.
      const isBuilt = outcome && (isSwitched(mutant) || ![...outcome.failed.values()].includes("did_not_load"));
      if (!outcome || !isBuilt) {
        verdicts.of.set(mutant, "not_tried");
        continue;
      }
      if (outcome.applied.has(mutant.id)) applied.add(mutant.id);
      const failed = [...outcome.failed].filter(
        ([test]) => outcome.applied.has(mutant.id) && !verdicts.brittle.has(test),
      );
      const noticers = failed.filter(([test, how]) => judge.counts(test, how)).map(([test]) => test);
      for (const test of noticers) judge.waiting.delete(test);
      verdicts.noticedBy.set(mutant, noticers);
      if (failed.length > 0) verdicts.failing.add(mutant);
      // In Go, one test's panic keeps the later ones from running.
      if (![...judge.waiting].some((test) => outcome.unseen.has(test))) verdicts.seenByProofs.add(mutant);
      if (noticers.length > 0) verdicts.of.set(mutant, "noticed");
      else if (unseenIn(outcome)) verdicts.of.set(mutant, "not_tried");
    }
    return true;
  };

  const left = filesOf(trials.tests);
  let files: ReadonlySet<string> = new Set([...near].filter((file) => left.has(file)));
  let isSure = true;
  for (let turn = 0; isSure && open().length > 0; turn++) {
    if (files.size > 0) isSure = await singly(files);
    // If no switch has reported yet, a mutant that seems unreached may not be. Keep these files for the run with all of them on.
    if (trials.switchesReport || !open().some(isSwitched)) for (const file of files) left.delete(file);
    else if (turn > 0) isSure = false;
    if (!isSure || left.size === 0 || open().length === 0) break;

    const together = await trials.run(switchable(), { files: left });
    if (together) heed(together);
    const failing = grouped(together?.failed.keys() ?? [], ({ file }) => file);
    if (!together || (failing.size === 0 && unseenIn(together))) isSure = false;
    else if (failing.size === 0) {
      // One mutant may have kept the tests from reaching another. Settle those that were reached, and try the rest without them.
      const hidden = open().filter((mutant) => isSwitched(mutant) && !reached.has(mutant.id));
      const isHiding = hidden.length > 0 && [...together.applied].length > 0;
      for (const mutant of isHiding ? open().filter(({ id }) => together.applied.has(id)) : [])
        verdicts.of.set(mutant, "missed");
      if (!isHiding) break;
    } else {
      const troubled = filesOf([...together.failed.keys(), ...together.unseen]);
      // A file that passes with all the mutants on is not tried with each one alone.
      for (const file of left) if (!troubled.has(file)) left.delete(file);
    }
    const worstFirst = [...failing].sort(([, a], [, b]) => b.length - a.length);
    files = new Set(worstFirst.slice(0, FILES_AT_ONCE).map(([file]) => file));
  }

  isSure &&= open().length === 0 || (trials.tests.length > 0 && (await trials.areOfOwnCode()));
  for (const mutant of mutants.filter((each) => !verdicts.of.has(each))) {
    const { id, how } = mutant;
    const isUnbroken = reached.has(id) && (how === "reach" || (isSure && !applied.has(id)));
    const found = applied.has(id) ? "missed" : "unreached";
    verdicts.of.set(mutant, isUnbroken ? "unbroken" : isSure && trials.written.has(mutant) ? found : "not_tried");
  }
  return verdicts;
}
