// Runs tests on a version of the project, and says only what can be believed. A failure counts once it was seen twice,
// and once a control has shown that the copy is not to blame. The checks ask nothing else, and are pure functions of this.
import { editTree, writeTexts } from "../git/trees.ts";
import type { Env } from "../system/environment.ts";
import type { Change, Version } from "./change/change.ts";
import { isRunnerFile } from "./change/sides.ts";
import { Controls } from "./controls.ts";
import type { Kept } from "./kept.ts";
import { isSource } from "./languages/registry.ts";
import { runSwitched, type Switched, type SwitchedRun } from "./mutation/switched.ts";
import {
  besides,
  failsAlike,
  filesOf,
  NOT_RUN,
  noResults,
  passes,
  passesThisTime,
  type Result,
  type Results,
  replaced,
  type Seen,
  type Selection,
  seenIn,
  type Test,
  within,
  withOutcome,
} from "./results.ts";
import type { Round } from "./runners/runner.ts";
import type { Limits } from "./running/execute.ts";
import type { Runs } from "./running/runs.ts";

export interface Observe {
  /** The new tests on the new code, and the old tests on the old. */
  readonly now: Results;
  readonly base: Results;
  /**
   * What these test files do on a version, or with no selection, the whole command. Asking again costs nothing.
   * The tests in `spared` may be left out, and are then given as passed.
   */
  on: (version: Version, files: Selection, spared?: Result[]) => Promise<Results>;
  /** How the whole command ends when it is run once more on the new code. */
  again: () => Promise<Seen>;
  /** Whether the tests in the copy notice when its code is made unreadable. If not, they may run some other copy of it. */
  runsOwnCode: (files: ReadonlySet<string>) => Promise<boolean>;
  /** The files of these tests, run this many times more. */
  repeat: (version: Version, tests: Test[], times: number) => Promise<Results[]>;
  /** One run with some files rewritten, and with no retry or control. To believe a failure, first see the test pass without the edits. */
  trial: (trial: Trial) => Promise<Results>;
  /** A trial with mutants. */
  switched: (order: Switched) => Promise<(SwitchedRun | null)[]>;
}

export interface Trial {
  version: Version;
  /** What it is, in words, for the log. */
  what: string;
  /** The new text of each file. */
  edits: ReadonlyMap<string, string>;
  files: Selection;
  limits?: Partial<Limits>;
  env?: Env;
  /** The runner may stop at the first failure. */
  bails?: boolean;
  rounds?: Round[];
}

const WITNESSES = 3;
const BUILD_FILE = /(^|\/)(setup\.py|build\.rs|[^/]*\.config\.\w+|scripts\/.*|\..*)$/;

/** It holds for one preparation of the copy. Where a control calls for another, its methods throw `PreparationChanged`. */
export class Observer implements Observe {
  base = noResults();
  readonly controls: Controls;
  private readonly isChecked: boolean;
  private readonly known = new Map<string, Results>();

  /** Where `now` is not known, as before a fix, there is nothing to hold the copy against, and a failure is seen once. */
  constructor(
    private readonly runs: Runs,
    private readonly kept: Kept,
    public change: Change,
    now: Results | undefined,
  ) {
    this.controls = new Controls(runs, kept, change, now ?? noResults());
    this.isChecked = now !== undefined;
  }

  get now(): Results {
    return this.controls.now;
  }

  async on(version: Version, files: Selection, spared: Result[] = []): Promise<Results> {
    const first =
      files && this.maySpare(version, files, spared) ? await this.runs.without(spared, version, files) : undefined;
    // Not every runner can leave out a test, and none does in a file that fails to load.
    const isPart = first && spared.some((test) => !/passed|failed/.test(seenIn(first, test).outcome));
    if (isPart) return (await this.seenInPart(version, withPassed(first, spared), spared)) ?? this.on(version, files);
    const known =
      version.tree === this.change.old.tree && files ? within(this.base, files) : this.known.get(version.tree);
    const missing = files && new Set([...files].filter((file) => (known?.files.get(file) ?? NOT_RUN) === NOT_RUN));
    const found = missing?.size === 0 ? noResults() : await this.see(version, missing, spared, first);
    const all = known && missing ? replaced(known, found) : found;
    this.known.set(version.tree, all);
    return within(all, files);
  }

  /** In the worktree only where that can show something new: beside named tests, a step that fails is taken at its word. */
  async again(): Promise<Seen> {
    const { command, runner } = this.now;
    const isSure =
      command.outcome !== "failed" || command.how === "timed_out" || runner !== null || this.base.runner !== null;
    return isSure ? command : (await this.runs.inWorktree(1)).results.command;
  }

  async runsOwnCode(files: ReadonlySet<string>, sources = this.sources()): Promise<boolean> {
    if (sources.length === 0) return true;
    const passing = [...filesOf(withOutcome(this.now, "passed"))];
    const witnesses = new Set([
      ...[...files].filter((file) => this.now.files.has(file)),
      ...passing.slice(0, WITNESSES),
    ]);
    const text = ")( tgp broke this file in a copy, as a control\n";
    const sound = await this.controls.control(witnesses);
    const edits = new Map(sources.map((path) => [path, text]));
    const broken = await this.trial({
      version: this.change.new,
      what: "code that was ruined on purpose, to see that the tests use it",
      edits,
      files: witnesses.size > 0 ? witnesses : undefined,
    });
    if (sound.tests.size === 0) return sound.command.outcome !== broken.command.outcome;
    return [...sound.tests.values()].some(({ seen, ...test }) =>
      seen.outcome === "passed"
        ? !passes(broken, test)
        : seen.outcome === "failed" && !failsAlike(seen, seenIn(broken, test)),
    );
  }

  async repeat(version: Version, tests: Test[], times: number): Promise<Results[]> {
    const all: Results[] = [];
    for (let turn = 0; turn < times; turn++) all.push(await this.runs.reach(version, filesOf(tests), `repeat ${turn}`));
    return all;
  }

  trial({ version, edits, files, ...order }: Trial): Promise<Results> {
    const { repo } = this.runs.suite.project;
    const modes = this.runs.suite.entries;
    const blobs = writeTexts(repo, [...edits.values()]);
    const entries = [...edits.keys()].map((path, index) => {
      const entry = { mode: modes.get(path)?.mode ?? "100644", blob: blobs[index] ?? "" };
      return [path, entry] as const;
    });
    const tree = editTree(repo, version.tree, new Map(entries));
    return this.runs.once({ ...version, what: order.what, tree, others: new Map() }, files, order);
  }

  switched(order: Switched): Promise<(SwitchedRun | null)[]> {
    return runSwitched(order, this, this.kept, this.runs.place());
  }

  /** `made` is a first run of these files, if there has been one. */
  private async see(version: Version, files: Selection, spared: Test[], made?: Results): Promise<Results> {
    const { kept, runs, now } = this;
    const place = `${runs.place()}${version.skipsLinters ? " without linters" : ""}`;
    const { results: believed, left, failed } = kept.believed(version.tree, place, files, now);
    if (left?.size === 0) return believed;
    const resumed = failed.length > 0 ? await this.failingAgain(version, believed, left, failed) : undefined;
    const first = made ?? resumed ?? (await runs.reach(version, left));
    const { results: sure, failAlone } = await this.confirmed(version, first, resumed ? failed : []);
    kept.keep(version.tree, place, sure);
    const controlled = this.isChecked ? await this.controls.checked(version, sure, failAlone, spared) : sure;
    return left && believed.files.size + Number(!files) > 0 ? replaced(believed, controlled) : controlled;
  }

  /** It is of no use where a build takes the time, or where an earlier call has left results of the whole files. */
  private maySpare({ tree }: Version, files: ReadonlySet<string>, spared: Test[]): boolean {
    const { kept, runs, now } = this;
    const { starts, build } = runs.suite.preparation;
    if (spared.length === 0 || starts !== "runner" || build) return false;
    return kept.believed(tree, runs.place(), files, now).results.files.size === 0;
  }

  /** Gives nothing where the whole files have to run after all, as when a test fails for want of one that was left out. */
  private async seenInPart(version: Version, first: Results, spared: Test[]): Promise<Results | undefined> {
    const { kept, runs, now, controls } = this;
    const place = `${runs.place()} in part`;
    const { failed } = kept.believed(version.tree, place, new Set(first.files.keys()), now);
    const { results, failAlone } = await this.confirmed(version, first, failed);
    if (!failAlone) return undefined;
    kept.keep(version.tree, place, results);
    return (await controls.holdsAlone(version, results, spared)) ? results : undefined;
  }

  /** Runs these files without the tests that are believed. It gives nothing unless those that failed last time fail again. */
  private async failingAgain(version: Version, believed: Results, files: Selection, failed: Test[]) {
    const known = besides(believed, failed);
    const found = await this.runs.without(known, version, files);
    return failed.every((test) => seenIn(found, test).outcome === "failed") ? withPassed(found, known) : undefined;
  }

  /**
   * A test that passes the second time is flaky. What does not load, or hangs, would do the same again.
   * `failAlone` says that each other failure was seen without the tests beside it, as those of `seenTwice` were.
   */
  private async confirmed(version: Version, first: Results, seenTwice: Test[]) {
    const sure = new Set(seenTwice.map(({ key }) => key));
    const once = withOutcome(first, "failed").filter(
      ({ key, seen }) => (seen.how === "assertion" || seen.how === "error") && !sure.has(key),
    );
    if (once.length === 0 || !this.isChecked) return { results: first, failAlone: true };
    const [again, files] = [{ ...version, what: `${version.what}, again` }, filesOf(once)];
    const isCleared = !this.runs.suite.hasBuilt({ ...again, files });
    const known = besides(first, once);
    const alone = await this.runs.without(known, { ...again, reusesBuild: true }, files);
    if (once.every((test) => failsAlike(test.seen, seenIn(alone, test)))) return { results: first, failAlone: true };

    // It may fail only after another test, or pass only by what the first run left behind. Then it takes two more failures.
    const isProper = isCleared && known.length === 0;
    const seconds = isProper ? [alone] : await this.repeat(again, once, 2);
    const tests = new Map(first.tests);
    for (const test of once.filter((test) => seconds.some((second) => passesThisTime(second, test))))
      tests.set(test.key, { ...test, seen: { outcome: "flaky", message: test.seen.message } });
    return { results: { ...first, tests }, failAlone: false };
  }

  private sources(): string[] {
    const { change } = this;
    return this.runs.suite.paths.filter(
      (path) => isSource(path) && !change.isTests(path) && !isRunnerFile(path) && !BUILD_FILE.test(path),
    );
  }
}

/** The results of a run that left out these passing tests, as if they had passed again. */
function withPassed(found: Results, leftOut: Result[]): Results {
  const passing = leftOut.filter((test) => seenIn(found, test).outcome !== "failed");
  return { ...found, tests: new Map([...found.tests, ...passing.map((test) => [test.key, test] as const)]) };
}
