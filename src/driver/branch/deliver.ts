// What becomes of a run's own branch when the run waits for a person or has finished: a commit, a pull request, repairs.

import { madeAndIgnored } from "../../app/project/worktree-files.ts";
import { isOwnWorktree, removeIfClean } from "../../app/project/worktrees.ts";
import type { Repository } from "../../git/repository.ts";
import { runChange } from "../../run/change.ts";
import { TgpError } from "../../run/errors.ts";
import type { RunState } from "../../run/state.ts";
import { listed } from "../../run/text.ts";
import type { Envelope } from "../../run/views/envelope.ts";
import { worktreeId } from "../../store/local.ts";
import { loadRun, type StoredRun } from "../../store/runs.ts";
import { isInside, realPath } from "../../system/paths.ts";
import { MOVED, type OrMoved } from "../monitor.ts";
import type { Plan } from "../plan.ts";
import { publish, pullOf, takeReviews } from "../pulls/publish.ts";
import { type BranchNow, beginRepair, inWords, repairFor } from "../pulls/repair.ts";
import { commitChange, needsCommit, wasCommitted } from "./commit.ts";
import { findHome, type Home, workIsGone } from "./home.ts";
import { takePushed, tipOf } from "./remote.ts";
import { whyUnverified } from "./verified.ts";

/** What only a driver can do. */
export interface DriverSteps {
  /** Gives the run's worktree, and makes it if need be. */
  enter: () => Promise<Home>;
  recheck: () => Promise<OrMoved<Envelope>>;
  inTurn: <Value>(work: () => Promise<Value>) => Promise<OrMoved<Value>>;
  note: (text: string) => void;
}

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
    /** Without them, only what is already committed is verified and published. */
    private readonly steps?: DriverSteps,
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
    const { plan, branch, steps } = this;
    this.isVerified = false;
    const run = await this.run();
    const { state } = run;
    const worktree = findHome(plan, state);
    if (steps && worktree && state.worktree === worktreeId(worktree) && needsCommit(worktree, state)) {
      const { context } = await steps.enter();
      if ((await steps.inTurn(() => commitChange(context, state, branch))) === MOVED) return MOVED;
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
    const { plan, branch, steps } = this;
    const { state } = run;
    const fault = state.status === "done" ? await whyUnverified(plan, state, branch, tip) : undefined;
    if (fault) {
      // A hook, a rebase or a person may have changed the files since their gates passed.
      if (this.isFirst("recheck") && (await this.recheck()) === MOVED) return MOVED;
      throw fault;
    }
    const pull = this.publishes ? await pullOf(plan, state, branch) : undefined;
    const now: BranchNow = { name: branch, tip, pushed: this.pushed, pull };
    if (steps && plan.tends && !this.tried.has("repair")) {
      if (await takeReviews(plan, run, now)) return MOVED;
      const repair = await repairFor(plan, state, now);
      if (repair) {
        this.tried.add("repair");
        steps.note(`handed back for ${inWords(repair.causes)}`);
        await beginRepair(plan, await steps.enter(), run, repair);
        return MOVED;
      }
    }
    this.isVerified = state.status === "done";
    if (this.publishes) this.pushed = await publish(plan, run, now);
    return undefined;
  }

  private async recheck(): Promise<OrMoved<undefined>> {
    const before = (await this.run()).tip;
    const answer = await this.steps?.recheck();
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
