// A result from the copy counts only where the worktree's own files behave there as they do in the worktree.
// Where they do not, the copy is prepared further. What that does not mend is unknown.
import { posix } from "node:path";
import { remembered } from "../run/maps.ts";
import type { Change, Version } from "./change/change.ts";
import type { Kept } from "./kept.ts";
import {
  ABSENT,
  besides,
  failsAlike,
  filesOf,
  messageOf,
  noResults,
  OF_COPY,
  PASSED,
  passes,
  type Results,
  replaced,
  type Seen,
  seenIn,
  type Test,
  type Unknown,
  within,
  withOutcome,
} from "./results.ts";
import type { Runs } from "./running/runs.ts";

/** What was seen under the last preparation no longer holds, so the cross-check starts again. */
export class PreparationChanged extends Error {}

export class Controls {
  private seen: Results;

  /** `now` is what the worktree gave. It gains what controls show of flaky tests. */
  constructor(
    private readonly runs: Runs,
    private readonly kept: Kept,
    private readonly change: Change,
    public now: Results,
  ) {
    this.seen = runs.chosenBy;
  }

  /** The worktree's own files, run in the copy. With no test known by name, that is the whole command. */
  async control(files: ReadonlySet<string>): Promise<Results> {
    const { runs, kept, change } = this;
    if (files.size === 0) return runs.reach(change.new, undefined);
    const place = `control ${JSON.stringify(runs.suite.preparation)}`;
    const isMissing = (file: string): boolean => !this.seen.files.has(file);
    const missing = new Set([...files].some(isMissing) ? [...this.withChanged(files)].filter(isMissing) : []);
    const { results, left } = kept.believed(change.new.tree, place, missing, this.now);
    this.seen = replaced(this.seen, results);
    if (left?.size) {
      const found = await runs.reach(change.new, left);
      kept.keep(change.new.tree, place, found);
      this.seen = replaced(this.seen, found);
    }
    return within(this.seen, files);
  }

  /** `results`, in which each failure that the copy may have caused is unknown. With `failAlone`, no failure needs another test. */
  async checked(version: Version, results: Results, failAlone: boolean, spared: Test[]): Promise<Results> {
    if (this.now.runner === null) return this.checkedCommand(results);
    const doubted = this.doubtedIn(version, results);
    if (doubted.size === 0 || (failAlone && (await this.holdsAlone(version, results, spared)))) return results;
    const own = [...doubted].filter((file) => this.now.files.has(file));
    // The file of a test that is gone has no control of its own, so any other stands witness for the copy.
    const files = new Set(own.length > 0 ? own : [...filesOf(withOutcome(this.now, "passed"))].slice(0, 1));
    if (files.size === 0) return results;
    const control = await this.control(files);
    const unlike = await this.withoutFlaky(this.unlike(control, files), control);
    if (unlike.length === 0) return results;
    await this.prepareFurther(files, control);

    const unknown = (test: Test): Unknown => ({
      outcome: "unknown",
      why: OF_COPY.differs,
      message: messageOf(seenIn(control, test)),
    });
    const [tests, states] = [new Map(results.tests), new Map(results.files)];
    const ranNothing = (file: string): boolean => withOutcome(control, "passed", new Set([file])).length === 0;
    for (const test of unlike) {
      if (seenIn(results, test).outcome === "passed") continue;
      if (tests.has(test.key)) tests.set(test.key, { ...test, seen: unknown(test) });
      const whole = own.length > 0 ? [test.file] : [...doubted];
      if (!tests.has(test.key) || own.length === 0 || ranNothing(test.file)) {
        for (const file of whole)
          if (states.get(file)?.outcome !== "absent" || !filesOf(tests.values()).has(file))
            states.set(file, unknown(test));
        for (const old of withOutcome(results, "failed", new Set(whole)))
          if (!this.now.tests.has(old.key)) tests.set(old.key, { ...old, seen: unknown(test) });
      }
    }
    return { ...results, tests, files: states };
  }

  /**
   * A command may stop before any test for a reason of the worktree's, as when uv lacks the Python that it would install there.
   * That the old code ran in the copy does not then make it the change's fault. A message that names a changed file does.
   */
  async failsOnlyInWorktree(base: Results): Promise<boolean> {
    const { runs, change, now } = this;
    const { command } = now;
    if (now.runner !== null || base.runner === null || command.outcome !== "failed") return false;
    if (change.files.some(({ path }) => command.message.includes(posix.basename(path)))) return false;
    return (await runs.reach({ ...change.new, tree: runs.suite.project.tree }, undefined)).runner !== null;
  }

  /** Throws `PreparationChanged` if another preparation does better than `control` did. A build does so if it makes any difference. */
  async prepareFurther(files: ReadonlySet<string>, control: Results, { onlyBuilds = false } = {}): Promise<void> {
    const { runs, change } = this;
    const current = runs.suite.preparation;
    for (const preparation of runs.suite.furtherPreparations()) {
      const builds = preparation.build !== current.build;
      if (onlyBuilds && !builds) continue;
      runs.suite.preparation = preparation;
      const tried = files.size > 0 ? this.withChanged(files) : undefined;
      const next = await runs.reach(change.new, tried);
      const isBetter = builds
        ? differs(control, next)
        : this.unlike(next, files).length < this.unlike(control, files).length;
      if (!isBetter) continue;
      runs.chosenBy = tried ? next : noResults();
      throw new PreparationChanged();
    }
    runs.suite.preparation = current;
  }

  /**
   * The short control, where the only doubts are new tests that failed on the old code: just those pass on the new.
   * In a file that did not load, the `spared` tests need none, since they prove nothing.
   */
  async holdsAlone(version: Version, results: Results, spared: Test[]): Promise<boolean> {
    const { runs, kept, change, now } = this;
    if (this.doubtedIn(version, results).size === 0) return true;
    // The whole files have had their control if the preparation was changed, since that is how it was chosen.
    if (version.tree !== change.newTestsOnOldCode.tree || runs.suite.preparation.starts !== "runner") return false;
    const leftOut = new Set(spared.map(({ key }) => key));
    const failed = withOutcome(now, "passed", new Set(results.files.keys())).filter((test) => {
      const seen = seenIn(results, test);
      return (
        seen.outcome === "failed" && seen.how !== "timed_out" && (results.tests.has(test.key) || !leftOut.has(test.key))
      );
    });
    const [files, others] = [filesOf(failed), besides(now, failed)];
    if (others.length === 0 || (spared.length === 0 && [...files].every((file) => this.seen.files.has(file))))
      return false;
    const entries = (tests: Test[], seenOf: (test: Test) => Seen) =>
      tests.map((test) => [test.key, { ...test, seen: seenOf(test) }] as const);
    const mended = {
      ...results,
      tests: new Map([...results.tests, ...entries(failed, () => PASSED)]),
      files: new Map(
        [...results.files].map(([file, seen]) => [file, files.has(file) && seen.outcome === "failed" ? ABSENT : seen]),
      ),
    };
    if (this.doubtedIn(version, mended).size > 0) return false;
    const place = `short control ${JSON.stringify(runs.suite.preparation)}`;
    const passIn = (control: Results): boolean => failed.every((test) => passes(control, test));
    if (passIn(kept.believed(change.new.tree, place, files, now).results)) return true;
    const control = await runs.without(others, change.new, files);
    kept.keep(change.new.tree, place, { ...control, tests: new Map(entries(failed, (test) => seenIn(control, test))) });
    return passIn(control);
  }

  /** The changed test files will need a control too, and one start is quicker than two. */
  private withChanged(files: ReadonlySet<string>): Set<string> {
    const { code, tests } = this.change;
    const changed = code.length > 0 ? tests.map(({ path }) => path).filter((path) => this.now.files.has(path)) : [];
    return new Set([...files, ...changed]);
  }

  /** With exit codes alone, the command is the one test. */
  private async checkedCommand(results: Results): Promise<Results> {
    if (results.command.outcome !== "failed" || this.now.command.outcome !== "passed") return results;
    const control = await this.control(new Set());
    if (control.command.outcome === "passed") return results;
    await this.prepareFurther(new Set(), control);
    return { ...results, command: { outcome: "unknown", why: OF_COPY.differs, message: messageOf(control.command) } };
  }

  /** The files in which something went worse than in the worktree. */
  private doubtedIn(version: Version, results: Results): Set<string> {
    const { now } = this;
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
      version.tree !== this.change.newTestsOnOldCode.tree && this.change.files.some(({ path }) => path === file);
    for (const file of silent) if (!isAdded(file) && !version.needsCommand) doubted.add(file);
    if (results.rest.outcome === "unknown" && results.files.size === 0 && version.tree === this.change.old.tree)
      for (const file of [...now.files.keys()].slice(0, 1)) doubted.add(file);
    return doubted;
  }

  /** The tests of these files that did otherwise in the copy than in the worktree. */
  private unlike(control: Results, files: ReadonlySet<string>): Test[] {
    const { now } = this;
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

  /** A test that passes a second control is flaky on the new code, and the copy is not to blame. */
  private async withoutFlaky(unlike: Test[], control: Results): Promise<Test[]> {
    const failed = unlike.filter((test) => {
      const seen = seenIn(control, test);
      return (
        seen.outcome === "failed" && /assertion|error/.test(seen.how) && seenIn(this.now, test).outcome === "passed"
      );
    });
    if (failed.length === 0) return unlike;
    const again = await this.runs.reach(this.change.new, filesOf(failed), "again");
    const flaky = failed.filter((test) => seenIn(again, test).outcome === "passed");
    this.markFlaky(flaky, control);
    return unlike.filter((test) => !flaky.includes(test));
  }

  /** `failing` has their failures. */
  markFlaky(flaky: Test[], failing: Results): void {
    const marked = flaky.map(
      (test) =>
        [test.key, { ...test, seen: { outcome: "flaky", message: messageOf(seenIn(failing, test)) ?? "" } }] as const,
    );
    this.now = { ...this.now, tests: new Map([...this.now.tests, ...marked]) };
  }
}

/** Whether `next` has a result, and one that `control` had otherwise. */
function differs(control: Results, next: Results): boolean {
  const isSame = (a: Seen, b: Seen): boolean => (a.outcome === "failed" ? failsAlike(a, b) : a.outcome === b.outcome);
  if (next.runner === null) return next.command.outcome === "passed" && control.command.outcome !== "passed";
  return [...next.tests.values()].some(
    (test) => test.seen.outcome !== "unknown" && !isSame(test.seen, seenIn(control, test)),
  );
}
