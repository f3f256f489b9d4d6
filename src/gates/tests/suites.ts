// Runs the tests: in the worktree as it is, or on any tree in a copy.

import { dirname, join } from "node:path";
import { readObjects } from "../../git/objects.ts";
import { editTree, listTree } from "../../git/trees.ts";
import { grouped } from "../../run/maps.ts";
import { Scratch } from "../../worktree/scratch.ts";
import { CommandLog } from "../command-log.ts";
import { importName, type Selection, unitOf } from "./affected.ts";
import { scriptsIn } from "./mixed-files.ts";
import { manifestAt, withoutNpm } from "./npm-script.ts";
import type { Request } from "./request.ts";
import { hasResults, keyed, type Suite } from "./results.ts";
import { runScript, runSuite, type SuiteRun } from "./run-suite.ts";
import { changesPackages } from "./sides.ts";
import { sourceFinder, stemOf } from "./sources.ts";

/** How the copy is made ready. The plainest is tried first, and the others where a control fails. */
export interface Preparation {
  /** The project's build runs before the tests. */
  builds?: boolean;
  /** No test file is taken out. */
  whole?: boolean;
}

/** Old code may hang on a new test. This many times the suite's own duration tells a hang from a slow run. */
const PATIENCE = { times: 10, leastS: 60 };

export class Suites {
  preparation: Preparation = {};
  /** The paths of the new tree. */
  readonly paths: string[];
  readonly changesPackages: boolean;
  /** The files that hold nothing but tests, by their unit. */
  private readonly testFiles = new Set<string>();
  private readonly sourceOf: (name: string) => string;
  private readonly log: CommandLog;
  private scratch: Scratch | undefined;
  private longestMs = 0;
  private isCopyTimed = false;

  constructor(readonly request: Request) {
    this.paths = [...listTree(request.repo, request.tree).keys()];
    this.sourceOf = sourceFinder(new Set([...this.paths, ...request.changes.map(({ path }) => path)]));
    this.changesPackages = changesPackages(request);
    this.log = new CommandLog(request.logFile);
  }

  async inWorktree(): Promise<Suite> {
    return this.learn(await runSuite(this.site(this.request.repo.root)));
  }

  /** Every runner finds its tests by looking, so taking the other test files out runs only the selected ones. */
  async inCopy(what: string, tree: string, selection: Selection, { mayHang = false } = {}): Promise<Suite> {
    const { repo, settings, changes, command, env } = this.request;
    const leftOut = this.preparation.whole ? [] : this.others(tree, selection);
    const scratch = this.copy();
    // What was built from the worktree's version of a file must not stand in for another version.
    const stale = new Set([...changes.map(({ path }) => path), ...leftOut].map(stemOf));
    scratch.hold(editTree(repo, tree, new Map(leftOut.map((path) => [path, null]))), (path) => stale.has(stemOf(path)));
    this.log.write(Buffer.from(`\n[tgp: ${what}, in a copy]\n`));
    const site = { ...this.site(scratch.root), env: scratch.env(env), worktree: repo.root };
    const setup = settings.commands.setup ?? (this.preparation.builds ? this.build : undefined);
    const prepared = setup ? await runScript({ ...site, run: setup }, dirname(scratch.root)) : undefined;
    if (prepared && prepared.ending !== "passed") return { ...prepared, runner: null, tests: keyed([]) };

    const patience = Math.max(PATIENCE.leastS, Math.ceil((PATIENCE.times * this.longestMs) / 1000));
    const timeoutS = mayHang && this.longestMs > 0 ? Math.min(patience, command.timeoutS) : command.timeoutS;
    const asWritten = { ...site, run: scratch.relocated(command.run), timeoutS };
    const suite = await runSuite(leftOut.length > 0 ? withoutNpm(asWritten) : asWritten);
    if (suite.ending === "timed_out" && timeoutS < command.timeoutS && !this.isCopyTimed) {
      // The time may have gone on the copy's first build.
      await this.inCopy("the new code, to time it", this.request.tree, selection);
      this.isCopyTimed = true;
      return this.inCopy(what, tree, selection, { mayHang });
    }
    // A command may fail for want of the files that were taken out. Where tests do not load, the whole run is as short.
    const isBarred =
      suite.ending !== "passed" &&
      suite.ending !== "timed_out" &&
      suite.tests.has("\0") &&
      [...(selection ?? [])].some((file) => !hasResults(suite, file));
    if (leftOut.length > 0 && isBarred) return this.inCopy(what, tree, undefined, { mayHang });
    this.isCopyTimed ||= suite.ending !== "timed_out" && !suite.tests.has("\0");
    return this.learn(suite);
  }

  /** Takes note of a suite's test files and duration. */
  learn(suite: Suite): Suite {
    for (const { file, inline } of suite.tests.values()) if (file && !inline) this.testFiles.add(file);
    if (suite.ending !== "timed_out") this.longestMs = Math.max(this.longestMs, suite.ms);
    return suite;
  }

  /** The command that would make the worktree's ignored output anew, if there is any and the config names none. */
  get build(): string | undefined {
    const { repo, scope, settings } = this.request;
    if (settings.commands.setup || !this.scratch?.hasOutputs) return undefined;
    const manifest = manifestAt(join(repo.root, scope));
    const name = ["build", "compile"].find((script) => script in scriptsIn(manifest));
    if (name) return `npm run ${name}`;
    return manifest.workspaces ? "npm run build --workspaces --if-present" : undefined;
  }

  close(): void {
    this.scratch?.remove();
    this.log.close();
  }

  private copy(): Scratch {
    const { repo, tree, head, settings } = this.request;
    this.scratch ??= new Scratch(repo, {
      tree,
      head,
      installs: Boolean(settings.commands.setup),
      copiesPackages: this.changesPackages,
    });
    return this.scratch;
  }

  private site(root: string): SuiteRun {
    const { command, scope, env, signal, settings } = this.request;
    const onOutput = (bytes: Buffer): void => this.log.write(bytes);
    return {
      ...command,
      root,
      cwd: join(root, scope),
      env,
      signal,
      junit: settings.junit,
      sourceOf: this.sourceOf,
      onOutput,
    };
  }

  /** The test files that the selected ones neither run with nor name. */
  private others(tree: string, selection: Selection): string[] {
    if (!selection || selection.has("")) return [];
    const units = grouped(this.testFiles, unitOf);
    for (let needed = [...selection]; needed.length > 0; ) {
      for (const file of needed) units.delete(unitOf(file));
      const names = needed.filter((file) => !file.includes("\n")).map((file) => `${tree}:${file}`);
      const words = new Set(
        readObjects(this.request.repo, names)
          .join("\n")
          .match(/[\w-]+(\.(test|spec))?/g),
      );
      needed = [...units.values()].flat().filter((file) => words.has(importName(file)));
    }
    // Without the file of a Rust module, its crate would not build.
    return [...units.values()].flat().filter((file) => !file.endsWith(".rs") || /(^|\/)tests\/[^/]+$/.test(file));
  }
}
