// What becomes of a run's own branch when the run waits for a person or has finished: a commit, a pull request, repairs.
import { recheck } from "../../app/agent/recheck.ts";
import type { Caller } from "../../app/call/context.ts";
import { defaultBase } from "../../app/checking/base.ts";
import { madeAndIgnored } from "../../app/project/worktree-files.ts";
import { isOwnWorktree, removeIfClean } from "../../app/project/worktrees.ts";
import type { Repository } from "../../git/repository.ts";
import { isAncestor } from "../../git/trunk.ts";
import { runChange } from "../../run/change.ts";
import { awaitOrError, TgpError } from "../../run/errors.ts";
import { markAt, type RunState } from "../../run/state.ts";
import { listed } from "../../run/text.ts";
import type { Envelope } from "../../run/views/envelope.ts";
import { worktreeId } from "../../store/local.ts";
import { loadRun, type StoredRun } from "../../store/runs.ts";
import { isInside, realPath } from "../../system/paths.ts";
import type { VerifyReport } from "../../verify/report/report.ts";
import { verify } from "../../verify/verify.ts";
import { driverOf } from "../locks.ts";
import { MOVED, type Monitor, type OrMoved } from "../monitor.ts";
import { Plan } from "../plan.ts";
import { publish, pullOf, takeReviews } from "../pulls/publish.ts";
import { type BranchNow, beginRepair, inWords, repairFor } from "../pulls/repair.ts";
import { commitChange, holdsChange, needsCommit, wasCommitted } from "./commit.ts";
import { findHome, workIsGone } from "./home.ts";
import { takePushed, tipOf } from "./tips.ts";

export class Delivery {
  isVerified = false;
  private readonly id: string;
  private readonly publishes: boolean;
  /** The branch's tip on the remote, when that was last asked. */
  private pushed: string | undefined;
  /** Each is tried once in a call, so that nothing can loop. */
  private readonly tried = new Set<"catch up" | "recheck" | "repair">();

  constructor(
    private readonly plan: Plan,
    state: RunState,
    private readonly branch: string,
    private readonly warnings: string[],
    /** Without one, only what is already committed is verified and published. */
    private readonly monitor?: Monitor,
  ) {
    this.id = state.id;
    const login = plan.githubFor(state);
    if (login instanceof TgpError)
      warnings.push(`Its pull request is not kept current. ${login.message} ${login.hint}`);
    this.publishes = login !== undefined && !(login instanceof TgpError);
  }

  /** Before any work: takes what others have pushed, and puts edits to a finished run's files through its gates. */
  async catchUp(): Promise<void> {
    if (!this.isFirst("catch up")) return;
    const { state } = await this.run();
    const worktree = findHome(this.plan, state);
    if (this.publishes) this.pushed = await takePushed(this.plan, state, this.branch, worktree);
    if (state.status === "done" && worktree) await this.recheck();
  }

  /** Gives MOVED where that has made more work for the run. */
  async deliver(): Promise<OrMoved<undefined>> {
    const { plan, branch, monitor } = this;
    this.isVerified = false;
    const run = await this.run();
    const { state } = run;
    const worktree = findHome(plan, state);
    if (monitor && worktree && state.worktree === worktreeId(worktree) && needsCommit(worktree, state)) {
      const { context } = await monitor.enter();
      if ((await monitor.inTurn(state, undefined, () => commitChange(context, state, branch))) === MOVED) return MOVED;
    }
    const tip = tipOf(plan, branch);
    if (!tip || !wasCommitted(plan.context.repo, state, tip)) throw workIsGone(state, branch);
    if (runChange(state.marks).length === 0) {
      if (state.status === "done") this.warnings.push(`Run ${state.id} changed no file, so ${branch} is not verified.`);
    } else if ((await this.settle(run, tip)) === MOVED) return MOVED;
    if (state.status === "done" && worktree) tidy(plan, worktree, this.warnings);
    return undefined;
  }

  private async settle(run: StoredRun, tip: string): Promise<OrMoved<undefined>> {
    const { plan, branch, monitor } = this;
    const { state } = run;
    const { fault, below }: Verdict = state.status === "done" ? await verdictOn(plan, state, branch, tip) : {};
    if (fault) {
      // A hook, a rebase or a person may have changed the files since their gates passed.
      if (this.isFirst("recheck") && (await this.recheck()) === MOVED) return MOVED;
      throw fault;
    }
    const pull = this.publishes ? await pullOf(plan, state, branch) : undefined;
    const now: BranchNow = { name: branch, tip, pushed: this.pushed, pull };
    if (monitor && plan.tends && !this.tried.has("repair")) {
      if (await takeReviews(plan, run, now)) return MOVED;
      const repair = await repairFor(plan, state, now);
      if (repair) {
        this.tried.add("repair");
        monitor.note("plain", `handed back for ${inWords(repair.causes)}`);
        await beginRepair(plan, await monitor.enter(), run, repair);
        return MOVED;
      }
    }
    if (below) this.warnings.push(below);
    this.isVerified = state.status === "done" && !below;
    if (this.publishes) this.pushed = await publish(plan, run, now, this.isVerified);
    return undefined;
  }

  private async recheck(): Promise<OrMoved<undefined>> {
    const { state, tip: before } = await this.run();
    const answer = await this.monitor?.withGates(state, undefined, (caller) => recheck(caller, { run_id: this.id }));
    if ((await this.run()).tip !== before) return MOVED;
    if (answer !== MOVED && answer?.error) throw TgpError.from(answer.error);
    return undefined;
  }

  private isFirst(step: "catch up" | "recheck"): boolean {
    return !this.tried.has(step) && Boolean(this.tried.add(step));
  }

  private run(): Promise<StoredRun> {
    return loadRun(this.plan.context.repo, this.id);
  }
}

/** Removes a finished run's worktree, unless the user stands in it, and says what stays or is lost. */
export function tidy({ context, caller }: Plan, worktree: Repository, warnings: string[]): void {
  if (!isOwnWorktree(context, worktree.root) || isInside(realPath(worktree.root), realPath(caller.cwd))) return;
  const ignored = madeAndIgnored(worktree, context.repo);
  const kept = removeIfClean(context, worktree);
  if (kept) warnings.push(`The worktree ${worktree.root} is kept, since ${kept}.`);
  else if (ignored.length > 0) warnings.push(`Ignored by git, and so removed with the worktree: ${listed(ignored)}.`);
}

interface Verdict {
  /** Why the run's own work does not verify. */
  fault?: TgpError;
  /** A warning, where that work does but lies on commits that the trunk lacks and no run covers. */
  below?: string;
}

/** A branch is called verified only if its last commit holds the whole change and passes `verify`. */
async function verdictOn(plan: Plan, state: RunState, branch: string, tip: string): Promise<Verdict> {
  const { repo, env } = plan.context;
  const isHeld = holdsChange(repo, state, tip);
  const passes = ({ ok, paths }: VerifyReport): boolean => {
    const covered = new Set(paths.map(({ path }) => path));
    return ok && (isHeld || runChange(state.marks).every(({ path }) => covered.has(path)));
  };
  const against = (base: string | null) => verify(repo, { base, head: tip, branch, env, runs: [state.id] });
  const start = markAt(state.marks, 0).head;
  const own = await against(start);
  const trunk = await awaitOrError(defaultBase(repo, undefined, undefined));
  const hasTrunk = typeof trunk === "string";
  if (passes(own) && (!hasTrunk || !start || isAncestor(repo, start, trunk))) return {};

  // It was cut from another branch, or it may have been rebased since or have merged the trunk.
  const whole = hasTrunk ? await against(trunk) : own;
  if (passes(whole)) return {};
  const [problem] = whole.ok ? own.problems : whole.problems;
  if (hasTrunk && passes(own)) {
    const lacks = `${branch} starts from commits that ${trunk.replace(/^refs\/\w+\//, "")} lacks`;
    return { below: problem && `${lacks}, and does not verify until those are merged or covered: ${problem.message}` };
  }
  const why = problem ? `does not verify: ${problem.message}` : "lacks part of its run's change.";
  return { fault: new TgpError("NOT_VERIFIED", `Branch ${branch} ${why}`, problem?.hint ?? "") };
}

/**
 * When a person's decision has finished a driven run, this verifies its branch, marks its pull request as ready and
 * removes its worktree. No agent is started.
 */
export async function afterLastRuling(caller: Caller, ruled: Envelope): Promise<Envelope & { verified?: true }> {
  const { run_id, branch = "" } = ruled;
  const warnings = [...(ruled.warnings ?? [])];
  const deliver = async (): Promise<boolean> => {
    const plan = await Plan.make(caller);
    const { state } = await loadRun(plan.context.repo, run_id);
    if (driverOf(plan.context.repo, run_id) || !(state.pull_request || tipOf(plan, branch))) return false;
    const delivery = new Delivery(plan, state, branch, warnings);
    await delivery.catchUp();
    await delivery.deliver();
    return delivery.isVerified;
  };
  const outcome = await awaitOrError(deliver());
  if (outcome instanceof TgpError)
    warnings.push(`The ruling is recorded. ${outcome.message} To go on: tgp run ${run_id}`);
  return { ...ruled, verified: outcome === true || undefined, warnings: warnings.length > 0 ? warnings : undefined };
}
