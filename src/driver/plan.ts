// What one call of `tgp run` or `tgp tend` has settled before any run is made or touched.
import pLimit, { type LimitFunction } from "p-limit";
import { type Caller, type Context, openContext } from "../app/call/context.ts";
import { assertNotDrivenAgent } from "../app/call/open-run.ts";
import { findMerges } from "../app/reading/merges.ts";
import type { Input } from "../app/table/commands.ts";
import { localFolder, type Repository } from "../git/repository.ts";
import { findTrunk, type Trunk } from "../git/trunk.ts";
import { type Login, logIn } from "../github/login.ts";
import { orError, TgpError } from "../run/errors.ts";
import { remembered } from "../run/maps.ts";
import type { RunState } from "../run/state.ts";
import type { Workflow } from "../run/workflow.ts";
import { defaultRemote } from "../store/remote-runs.ts";
import type { SyncOptions } from "../store/sync.ts";
import { readTallies } from "../store/tally-index.ts";
import { errorCode } from "../system/files.ts";
import type { ProjectConfig } from "../workflow/config-defaults.ts";
import { readConfig } from "../workflow/read-config.ts";
import type { Agent } from "./agents/agent.ts";
import { agentNamed, assertReady, defaultAgent } from "./agents/registry.ts";
import { costUnknown, type DriverLimits, limitsOf } from "./limits.ts";
import type { Watcher } from "./monitor.ts";

/** `base` is the remote that has the trunk, and `head` the one that takes the branches. */
export type Github = Pick<Login, "api" | "owner"> & { base: string; head: string; trunk: string };

export class Plan {
  readonly limits: DriverLimits;
  /** Lets as many agents work at once as `--jobs` says. */
  readonly inAgentSlot: LimitFunction;
  /** Commits are counted apart, so that the next agent does not wait for a hook. */
  readonly inCommitSlot: LimitFunction;
  /** It goes over many runs. */
  readonly isBatch: boolean;
  /** Where each branch was last found to be checked out. */
  readonly worktrees = new Map<string, Repository>();
  private known?: { trunk: Trunk | undefined; remote: string | undefined };
  private readonly readiness = new Map<string, Promise<void>>();
  private login?: Github;
  private landed?: Promise<Set<string>>;
  private firstStart?: Promise<boolean>;

  /** The config is read once, so an agent that edits it gains nothing. */
  private constructor(
    public caller: Caller,
    public context: Context,
    readonly config: ProjectConfig,
    readonly input: Input<"run">,
    readonly watcher: Watcher,
    /** It also repairs branches, and takes reviews. */
    readonly tends: boolean,
  ) {
    const { jobs = 1 } = input;
    if (!Number.isInteger(jobs) || jobs < 1) {
      throw new TgpError("USAGE", "--jobs must be a whole number, 1 or more.", "For example: --jobs 4");
    }
    this.isBatch = tends || input.each !== undefined;
    this.limits = limitsOf(input, caller.env, this.isBatch);
    this.inAgentSlot = pLimit(jobs);
    this.inCommitSlot = pLimit(jobs);
    if (input.pr || input.token !== undefined) this.github();
  }

  static async make(
    caller: Caller,
    input: Input<"run"> = {},
    watcher: Watcher = {},
    { tends = false } = {},
  ): Promise<Plan> {
    const { context } = openContext(caller);
    assertNotDrivenAgent(context);
    const { config } = await readConfig(context.repo, localFolder(context.repo, "parsed"));
    return new Plan({ ...caller, defaultWaitS: Number.POSITIVE_INFINITY }, context, config, input, watcher, tends);
  }

  get trunk(): Trunk | undefined {
    return this.places().trunk;
  }

  get remote(): string | undefined {
    return this.places().remote;
  }

  get syncOptions(): SyncOptions {
    return { transport: this.config.transport, signal: this.context.signal };
  }

  /** Finds the user's token. From then on it is in the environment of nothing that this call starts, but git's remote calls. */
  github(): Github {
    if (this.login) return this.login;
    const { trunk, remote: head } = this;
    if (!trunk?.remote || head === undefined) {
      const hint = "Push the trunk to GitHub first: git push -u origin HEAD";
      throw new TgpError("USAGE", "A pull request needs a remote that has the trunk, and this clone has none.", hint);
    }
    const { api, owner, env, credentials } = logIn(this.context, { base: trunk.remote, head }, this.input.token);
    this.caller = { ...this.caller, env, credentials };
    this.context = { ...openContext(this.caller).context, warnings: this.context.warnings };
    this.login = { api, owner, base: trunk.remote, head, trunk: trunk.name };
    return this.login;
  }

  /** Logs in where the run has a pull request, or is to get one. Undefined where it needs none. */
  githubFor({ publish, pull_request }: RunState): Github | TgpError | undefined {
    return this.input.pr || publish || pull_request ? orError(() => this.github()) : undefined;
  }

  /** New worktrees are made one by one until one has worked. Where the tests cannot run in it, no other is tried. */
  async afterFirstStart<Value>(start: (isFirst: boolean) => Promise<Value>): Promise<Value> {
    for (let tried: unknown; tried !== this.firstStart; ) {
      tried = this.firstStart;
      if (await this.firstStart) return start(false);
    }
    const first = start(true);
    this.firstStart = first.then(
      () => true,
      (error) => (errorCode(error) === "TESTS_CANNOT_RUN" ? Promise.reject(error) : false),
    );
    this.firstStart.catch(() => {});
    return first;
  }

  /** `choice` is a task's own. Without one it is the run's agent, and `last` is the one that last drove the run. */
  agentFor(choice: string | undefined, last?: string): Agent {
    const { env, repo } = this.context;
    return agentNamed(choice || (this.input.agent ?? last ?? defaultAgent(this.config, env, repo.root)), this.config);
  }

  /** Refuses unless every agent that the workflow needs can work. */
  async assertAgentsReady({ stages }: Workflow, last?: string): Promise<void> {
    const { env, repo, signal = new AbortController().signal } = this.context;
    const choices = new Set(stages.flatMap(({ tasks }) => tasks.map(({ agent }) => agent)));
    const agents = [...choices].map((choice) => this.agentFor(choice, last));
    for (const agent of agents) {
      if (this.limits.cost && !agent.protocol.knowsCost) throw costUnknown(agent.label);
      await remembered(this.readiness, agent.label, () => assertReady(agent, { cwd: repo.root, env, signal }));
    }
  }

  /** Whether a finished run's change is on the trunk, by a merge, a squash or a rebase. One call searches once. */
  async hasLanded({ id, status }: RunState): Promise<boolean> {
    const search = async (repo: Repository, trunk: string): Promise<Set<string>> => {
      const finished = (await readTallies(repo)).runs.filter(({ change }) => change !== undefined);
      return new Set(finished.filter(await findMerges(repo, trunk, finished)).map((run) => run.id));
    };
    if (status !== "done" || !this.trunk) return false;
    this.landed ??= search(this.context.repo, this.trunk.ref);
    return (await this.landed).has(id);
  }

  private places(): NonNullable<Plan["known"]> {
    const { repo } = this.context;
    this.known ??= { trunk: findTrunk(repo, this.config.trunk), remote: defaultRemote(repo) };
    return this.known;
  }
}
