// The branch on which a run was last worked. It is a local note, since branches are renamed and mean nothing elsewhere.
import { join } from "node:path";
import type { Repository } from "../git/repository.ts";
import { currentBranch, findTrunk, resolveCommit } from "../git/trunk.ts";
import { runChange } from "../run/change.ts";
import { TgpError } from "../run/errors.ts";
import type { RunState } from "../run/state.ts";
import { hasWork } from "../run/steps/leases.ts";
import { runFolder, worktreeId } from "../store/local.ts";
import { readIfThere, writeDisposable } from "../system/files.ts";

/** Undefined where the run was not worked in this clone, or only on a detached HEAD. */
export function branchOfRun(repo: Repository, id: string): string | undefined {
  return readIfThere(runFolder(repo, id, "branch"));
}

/** Ties a run that has work for this worktree to the branch that is checked out. */
export function noteBranch(repo: Repository, state: RunState): void {
  const branch = hasWork(state) && state.worktree === worktreeId(repo) ? checkedOutBranch(repo) : undefined;
  if (branch && branch !== branchOfRun(repo, state.id)) writeDisposable(runFolder(repo, state.id, "branch"), branch);
}

/**
 * Whether an open run is at work on the checked-out branch. The worktree's current run also follows its branch
 * to a new name, and from the trunk to the branch that is made for it before it has passed any work.
 */
export function isOnThisBranch(repo: Repository, state: RunState, isCurrent: boolean): boolean {
  const [noted, branch] = [branchOfRun(repo, state.id), checkedOutBranch(repo)];
  if (noted === undefined || branch === undefined || noted === branch) return true;
  if (!isCurrent) return false;
  const isTrunk = state.trunk === null || state.trunk.endsWith(`/${noted}`);
  return (isTrunk && runChange(state.marks).length === 0) || !resolveCommit(repo, `refs/heads/${noted}`);
}

/** A run that was given a branch of its own would lose its files anywhere else. That branch may be renamed. */
export function assertOnOwnBranch(repo: Repository, { id, branch, status, worktree, reopened_from }: RunState): void {
  if (!branch || status === "aborted") return;
  const here = checkedOutBranch(repo);
  if (here === branch) return;
  const isHome = worktree === worktreeId(repo);
  if (here && (status === "done" ? !isTrunk(repo, here) : isHome && reopened_from && here === branchOfRun(repo, id)))
    return;
  if (isHome && !resolveCommit(repo, `refs/heads/${branch}`)) return;
  const message = `Run ${id} is worked on its own branch, ${branch}, which is not checked out here.`;
  throw new TgpError("WRONG_WORKTREE", message, `To have it go on there: tgp run ${id}`);
}

function isTrunk(repo: Repository, branch: string): boolean {
  return findTrunk(repo)?.name === branch;
}

/** `currentBranch`, without a git process where HEAD's file says it. With reftable, that file holds a dummy. */
export function checkedOutBranch(repo: Repository): string | undefined {
  const name = /^ref: refs\/heads\/(.+)/.exec(readIfThere(join(repo.gitDir, "HEAD")) ?? "")?.[1];
  return name === ".invalid" ? currentBranch(repo) : name;
}
