// Compares what the tests did in the copy with what they did in the worktree, or in another run there.
import { remembered } from "../run/maps.ts";
import type { Change, Version } from "./change/change.ts";
import {
  failsAlike,
  filesOf,
  passes,
  type Results,
  type Seen,
  seenIn,
  type Test,
  within,
  withOutcome,
} from "./results.ts";

/** The files in which something went worse than in the worktree. */
export function doubtedIn(change: Change, now: Results, version: Version, results: Results): Set<string> {
  const isWorse = (seen: Seen, own: Seen): boolean =>
    seen.outcome === "skipped"
      ? own.outcome === "passed"
      : /failed|unknown/.test(seen.outcome) && !failsAlike(seen, own);
  const doubted = filesOf([...results.tests.values()].filter((test) => isWorse(test.seen, seenIn(now, test))));
  for (const [file, seen] of results.files) if (isWorse(seen, now.files.get(file) ?? now.rest)) doubted.add(file);
  const reported = filesOf(results.tests.values());
  const silent = [...filesOf(withOutcome(now, "passed"))].filter(
    (file) => !reported.has(file) && (results.files.get(file) ?? results.rest).outcome === "absent",
  );
  // A file that the change adds is rightly missing from the old tests. One that a build makes is in no tree.
  const isAdded = (file: string): boolean =>
    version.tree !== change.newTestsOnOldCode.tree && change.files.some(({ path }) => path === file);
  for (const file of silent) if (!isAdded(file) && !version.needsCommand) doubted.add(file);
  if (results.rest.outcome === "unknown" && results.files.size === 0 && version.tree === change.old.tree)
    for (const file of [...now.files.keys()].slice(0, 1)) doubted.add(file);
  return doubted;
}

/** The tests of these files that did otherwise in the copy than in the worktree. */
export function unlikeTests(now: Results, control: Results, files: ReadonlySet<string>): Test[] {
  const isAlike = (own: Seen, there: Seen): boolean =>
    own.outcome === "passed" ? there.outcome === "passed" : own.outcome !== "failed" || failsAlike(own, there);
  if (files.size === 0) return isAlike(now.command, control.command) ? [] : [{ key: "", file: "", titles: [] }];
  const asWhole = [...files].map((file): Test => ({ key: "", file, titles: [] }));
  // A name that holds the time, or a random value, differs from run to run.
  const passing = (results: Results, file: string): number => withOutcome(results, "passed", new Set([file])).length;
  const hasAsMany = new Map<string, boolean>();
  const isRenamed = (test: Test): boolean =>
    seenIn(control, test).outcome === "absent" &&
    passes(now, test) &&
    remembered(hasAsMany, test.file, () => passing(control, test.file) >= passing(now, test.file));
  return [...within(now, files).tests.values(), ...asWhole].filter(
    (test) => !isAlike(seenIn(now, test), seenIn(control, test)) && !isRenamed(test),
  );
}

/** Whether `next` has a result, and one that `control` had otherwise. */
export function differs(control: Results, next: Results): boolean {
  const isSame = (a: Seen, b: Seen): boolean => (a.outcome === "failed" ? failsAlike(a, b) : a.outcome === b.outcome);
  if (next.runner === null) return next.command.outcome === "passed" && control.command.outcome !== "passed";
  return [...next.tests.values()].some(
    (test) => test.seen.outcome !== "unknown" && !isSame(test.seen, seenIn(control, test)),
  );
}
