// A result from the copy counts only where the worktree's own files behave there as they do in the worktree.
// Where they do not, the copy is prepared further. What that does not mend is unknown.
import { posix } from "node:path";
import type { Change, Version } from "./change/change.ts";
import { differs, doubtedIn, unlikeTests } from "./compare.ts";
import type { Kept } from "./kept.ts";
import {
  ABSENT,
  besides,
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
    const doubted = doubtedIn(this.change, this.now, version, results);
    if (doubted.size === 0 || (failAlone && (await this.holdsAlone(version, results, spared)))) return results;
    const own = [...doubted].filter((file) => this.now.files.has(file));
    // The file of a test that is gone has no control of its own, so any other stands witness for the copy.
    const files = new Set(own.length > 0 ? own : [...filesOf(withOutcome(this.now, "passed"))].slice(0, 1));
    if (files.size === 0) return results;
    const control = await this.control(files);
    const unlike = await this.withoutFlaky(unlikeTests(this.now, control, files), control);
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
        : unlikeTests(this.now, next, files).length < unlikeTests(this.now, control, files).length;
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
    if (doubtedIn(this.change, this.now, version, results).size === 0) return true;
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
    if (doubtedIn(this.change, this.now, version, mended).size > 0) return false;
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
