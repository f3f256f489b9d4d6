// The project's tests, run once at a time: in the worktree as it is, or on any tree in the copy.
import { join } from "node:path";
import { listTree } from "../../git/objects.ts";
import { CommandLog } from "../../system/command-log.ts";
import type { Env } from "../../system/environment.ts";
import { sourceFinder } from "../change/sources.ts";
import { removeLeftovers } from "../copy/place.ts";
import { isSource } from "../languages/registry.ts";
import type { Project } from "../request.ts";
import { noResults, type Selection, type Test } from "../results.ts";
import type { Round } from "../runners/runner.ts";
import type { Start } from "./events.ts";
import type { Limits } from "./execute.ts";
import { Hooks } from "./hooks.ts";
import { type Once, type Order, runOnce } from "./once.ts";
import { limitsAt, type Pace, paceAfter } from "./pace.ts";
import { firstPreparation, furtherPreparations, type Preparation } from "./preparations.ts";
import { PreparedCopy } from "./prepared-copy.ts";
import { isRunnerAlone, stepsOf } from "./script.ts";
import { Starts } from "./starts.ts";

export interface CopyRun {
  /** What it is, in words, for the log. */
  what: string;
  tree: string;
  /** Without a selection the whole command runs. */
  files: Selection;
  /** The tests of those files that need not run again. */
  seen?: Test[];
  /** As in a `Version`. */
  needsCommand?: boolean;
  hasOldPackages?: boolean;
  skipsLinters?: boolean;
  limits?: Partial<Limits>;
  env?: Env;
  bails?: boolean;
  rounds?: Round[];
  /** Where the last run built this very tree, only the runner starts, on the files as that run left them. */
  reusesBuild?: boolean;
}

export class Suite {
  preparation: Preparation;
  /** The files of the worktree's snapshot. */
  readonly entries: ReturnType<typeof listTree>;
  readonly paths: string[];
  /** When the worktree's run began. File times are coarser than the clock. */
  began = Date.now() - 20;
  readonly starts = new Starts();
  readonly prepared: PreparedCopy;
  private readonly hooks: Hooks;
  private readonly log: CommandLog | undefined;
  private readonly sourceOf: (name: string) => string;
  /** The tree that the last run built in the copy, if it built one. */
  private built: string | undefined;
  private pace: Pace = { ms: 0, silenceMs: 0 };
  /** Whether the pace includes a run in the copy, whose first build may be slow. */
  private isCopyTimed = false;

  /** `changed` are the paths that differ in any tree that will be run. */
  constructor(
    readonly project: Project,
    private readonly changed: string[] = [],
  ) {
    removeLeftovers();
    this.preparation = firstPreparation(project.settings);
    this.entries = listTree(project.repo, project.tree);
    this.paths = [...this.entries.keys()];
    this.sourceOf = sourceFinder(new Set([...this.paths, ...changed]));
    this.prepared = new PreparedCopy(project, this.onOutput);
    this.hooks = new Hooks(project.env);
    this.log = project.logFile ? new CommandLog(project.logFile) : undefined;
  }

  /** Takes the worktree's run from a cross-check of the same files that has just ended. */
  adopt(earlier: Suite): Once | undefined {
    if (!earlier.starts.first) return undefined;
    this.starts.adopt(earlier.starts, earlier.hooks.folder, this.hooks.folder);
    [this.began, this.pace, this.isCopyTimed] = [earlier.began, earlier.pace, false];
    return this.starts.first;
  }

  /** The whole command, as the user would run it. With `isAgain`, only its runners, where that can be done. */
  async inWorktree(isAgain = false): Promise<Once> {
    const { repo, scope, command, env } = this.project;
    this.announce(isAgain ? "the new tests on the new code, again" : "the new tests on the new code", isAgain);
    const starts = isAgain ? this.starts.of(new Set(this.starts.first?.results.files.keys())) : undefined;
    const plan = this.starts.plan(repo.root, false, this.changed);
    if (!isAgain && this.changed.some(isSource)) this.prepared.begin();
    const once = await this.run(
      { what: starts ?? command, plan, cwd: join(repo.root, scope), env },
      { totalMs: this.wholeMs },
    );
    if (!isAgain) this.starts.first = once;
    return once;
  }

  async inCopy(order: CopyRun): Promise<Once> {
    const once = await this.attempt(order, limitsAt(this.pace, this.wholeMs));
    const isExplained = [...once.results.tests.values()]
      .map(({ seen }) => seen)
      .concat([...once.results.files.values()])
      .some((seen) => seen.outcome === "failed" && seen.how === "timed_out");
    if (once.ran.ending !== "stopped" || isExplained || order.limits || this.isCopyTimed) return once;
    // The time may have gone on the copy's first build. The new code is known to end, and shows how long that takes.
    const whole = { totalMs: this.wholeMs };
    if (!this.starts.first || order.tree === this.project.tree) return this.attempt(order, whole);
    await this.attempt({ what: "the new code, to time it", tree: this.project.tree, files: order.files }, whole);
    return this.attempt(order, limitsAt(this.pace, this.wholeMs));
  }

  /** What a run of these files would start, given the preparation. */
  startsOf({ files, needsCommand }: CopyRun): Preparation["starts"] {
    if (!files) return "command";
    if (this.preparation.starts !== "runner") return this.preparation.starts;
    return !needsCommand && this.starts.of(files) ? "runner" : "unchecked";
  }

  hasBuilt({ tree, files, needsCommand }: CopyRun): boolean {
    return this.built === tree && !needsCommand && files !== undefined && this.starts.of(files) !== undefined;
  }

  furtherPreparations(): Preparation[] {
    const { repo, scope, command, settings } = this.project;
    const cwd = join(repo.root, scope);
    return furtherPreparations(this.preparation, settings, cwd, {
      hasSteps: !isRunnerAlone(stepsOf(command.run, cwd)) && this.starts.of(new Set())?.length === 0,
      hasChecks: this.starts.checks(this.prepared.copy.writtenAt).length > 0,
      hasOutputs: this.prepared.carried.hasOutputs,
      wrote: this.prepared.copy.writtenAt.size > 0,
    });
  }

  async close(): Promise<void> {
    await this.prepared.remove();
    this.hooks.remove();
    this.log?.close();
  }

  private async attempt(order: CopyRun, limits: Limits): Promise<Once> {
    const { repo, scope, command } = this.project;
    const { prepared, preparation } = this;
    const { copy } = prepared;
    this.announce(order.what, true);
    const isBuilt = order.reusesBuild && this.hasBuilt(order);
    this.built = undefined;
    const how = isBuilt ? "runner" : this.startsOf(order);
    const isRepeatable = how === "runner" && !order.env;
    const failed = isBuilt
      ? undefined
      : await prepared.prepare({ ...order, preparation, since: this.began, isRepeatable });
    if (failed) {
      const results = noResults({
        outcome: "unknown",
        why: "was not reached, since the copy could not be made ready",
        message: failed.output,
      });
      return {
        ran: failed,
        results,
        stops: [{ message: failed.output }],
        recordings: [],
        reported: [],
        steps: [],
        stale: [],
      };
    }
    const places = { TGP_COPY_OF: repo.root, TGP_COPY: copy.root, TGP_COPY_FOLDER: copy.folder };
    const envOf = (env?: Env): Env => ({ ...copy.env(command.run, { env }), ...places, ...order.env });
    const moved = ({ argv, cwd, env, ...start }: Start): Start => ({
      ...{ ...start, cwd: copy.relocated(cwd), env: envOf(env) },
      argv: argv.map((word) => copy.relocated(word)),
    });
    const starts = how === "runner" && order.files ? this.starts.of(order.files)?.map(moved) : undefined;
    const linters = order.skipsLinters ? this.starts.linters() : [];
    const skippedSteps = how === "unchecked" ? this.starts.checks(copy.writtenAt) : linters;
    const plan = { ...this.starts.plan(copy.root, true, this.changed, order), skippedSteps };
    const what = starts ?? { ...command, run: copy.relocated(command.run) };
    const [once, wasReady] = await Promise.all([
      this.run({ what, plan, cwd: join(copy.root, scope), env: envOf() }, { ...limits, ...order.limits }),
      prepared.wasReady(),
    ]);
    if (!wasReady) return this.attempt(order, limits);
    if (!starts || this.preparation.build) this.built = order.tree;
    if (!order.files && !order.needsCommand) this.starts.first ??= once;
    this.isCopyTimed ||= once.ran.ending !== "stopped" && once.results.tests.size > 0;
    return once;
  }

  private async run(order: Pick<Order, "what" | "plan" | "cwd" | "env">, limits: Limits): Promise<Once> {
    const { hooks, sourceOf, onOutput, project } = this;
    const once = await runOnce({
      ...order,
      hooks,
      sourceOf,
      onOutput,
      limits,
      signal: project.signal,
      junit: project.settings.junit,
    });
    this.starts.learn(once, order.plan.root);
    this.pace = paceAfter(this.pace, once.ran);
    return once;
  }

  private get wholeMs(): number {
    return this.project.command.timeoutS * 1000;
  }

  private announce(what: string, isLogged: boolean): void {
    this.project.onRun?.(what);
    if (isLogged) this.onOutput(Buffer.from(`\n[tgp: ${what}]\n`));
  }

  private readonly onOutput = (bytes: Buffer): void => this.log?.write(bytes);
}
