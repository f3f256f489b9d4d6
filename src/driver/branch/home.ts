// Where a run is worked. One with a branch of its own is worked where that is checked out, and nowhere else.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { type Caller, type Context, openContext } from "../../app/call/context.ts";
import { isPrepared } from "../../app/project/worktree-files.ts";
import { addWorktree, isOwnWorktree, openWorktree, removeWorktree } from "../../app/project/worktrees.ts";
import { ownPython } from "../../crosscheck/index.ts";
import type { Repository } from "../../git/repository.ts";
import { listWorktrees } from "../../git/status.ts";
import { resolveCommit } from "../../git/trunk.ts";
import { runChange } from "../../run/change.ts";
import { TgpError } from "../../run/errors.ts";
import { markAt, type RunState } from "../../run/state.ts";
import { worktreeOf } from "../../worktree/current-run.ts";
import { checkedOutBranch } from "../../worktree/run-branch.ts";
import type { Plan } from "../plan.ts";
import { wasCommitted } from "./commit.ts";
import { putBack } from "./guard.ts";
import { prepare } from "./prepare.ts";
import { fetchedTip, localTip, ownBranch } from "./tips.ts";

/** What it takes to call tgp's commands in a run's worktree. */
export interface Home {
  caller: Caller;
  context: Context;
}

export function homeAt(plan: Plan, { root, gitDir }: Repository, warnings: string[] = []): Home {
  const { env } = plan.caller;
  // Otherwise "pip install -e ." would point the user's active environment at a worktree that will go.
  const own = isOwnWorktree(plan.context, root) ? ownPython(env, join(gitDir, "tgp", "python")) : env;
  const caller = { ...plan.caller, cwd: root, env: own };
  return { caller, context: { ...openContext(caller).context, warnings } };
}

/** The run's worktree, if it has one. The user's checkout counts only if the call is made there, and is about this one run. */
export function findHome(plan: Plan, state: RunState): Repository | undefined {
  const { context } = plan;
  const branch = ownBranch(context.repo, state);
  if (!branch) return worktreeOf(context.repo, state) ?? context.repo;
  const known = plan.worktrees.get(branch);
  if (known && existsSync(known.root) && checkedOutBranch(known) === branch) return known;
  const root = listWorktrees(context.repo).find((one) => one.branch === branch)?.root;
  if (root === undefined) {
    // Its agent may have left it on another branch.
    const held = state.status === "open" ? worktreeOf(context.repo, state) : undefined;
    return held && isOwnWorktree(context, held.root) ? held : undefined;
  }
  const found = openWorktree(context, root);
  const isMeant = !plan.isBatch && found?.gitDir === context.repo.gitDir;
  if (!found || !(isMeant || isOwnWorktree(context, root))) return undefined;
  plan.worktrees.set(branch, found);
  return found;
}

/** Makes a worktree of the run's branch where it has none. */
export async function openHome(plan: Plan, state: RunState, warnings: string[]): Promise<Home> {
  const { context } = plan;
  const branch = ownBranch(context.repo, state) ?? "";
  let worktree = findHome(plan, state);
  if (!worktree) {
    const tip = await tipToCheckOut(plan, state, branch);
    worktree = addWorktree(context, branch, localTip(context.repo, branch) ? undefined : tip);
  }
  const home = homeAt(plan, worktree, warnings);
  if (!branch) return home;
  putBack(home.context, state.id, branch);
  if (isOwnWorktree(plan.context, worktree.root) && !isPrepared(worktree)) {
    await prepare(home.context, plan.context.repo, state.config.commands.setup);
  }
  return home;
}

/** Refuses where no worktree of the branch can be made, or it would lack some of the run's work. */
export async function tipToCheckOut(plan: Plan, state: RunState, branch: string): Promise<string> {
  const { context } = plan;
  const { repo } = context;
  const root = listWorktrees(repo).find((one) => one.branch === branch)?.root;
  if (
    root !== undefined &&
    !(isOwnWorktree(context, root) && !openWorktree(context, root) && removeWorktree(context, root))
  ) {
    const hint = `Switch that checkout to another branch. Or have the agent work there: tgp -C "${root}" run ${state.id}`;
    throw new TgpError("WRONG_WORKTREE", `Branch ${branch} is checked out in ${root}, which is not tgp's.`, hint);
  }
  const local = localTip(repo, branch);
  const start = runChange(state.marks).length === 0 ? markAt(state.marks, 0).head : null;
  const tip = local ?? (await fetchedTip(plan, branch)) ?? (start && resolveCommit(repo, start));
  if (!tip || !wasCommitted(repo, state, tip)) throw workIsGone(state, branch);
  return tip;
}

export function workIsGone({ id, status, workflow }: RunState, branch: string): TgpError {
  const anew = `start it anew: tgp run ${workflow.id} --worktree --title "<title>"`;
  return new TgpError(
    "WRONG_WORKTREE",
    `The work of run ${id} is gone from this clone: neither branch ${branch} nor a worktree holds it.`,
    `If another clone has it, go on there. If not, ${status === "open" ? `end the run (tgp abort ${id}) and ` : ""}${anew}`,
  );
}
