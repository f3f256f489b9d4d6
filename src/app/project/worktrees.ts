// The worktrees that tgp makes for driven runs, so that the user's checkout is never touched.

import { chmodSync, existsSync, mkdirSync, rmdirSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { discover, localFolder, REPOSITORY_VARIABLES, type Repository } from "../../git/repository.ts";
import { type ListedWorktree, listWorktrees } from "../../git/status.ts";
import { resolveCommit } from "../../git/trunk.ts";
import { orError, TgpError } from "../../run/errors.ts";
import { markAt } from "../../run/state.ts";
import { readActivity } from "../../store/activity.ts";
import { type CatalogEntry, hasEnded, readWholeCatalog } from "../../store/catalog.ts";
import { noteCheckout, setWorktreeId, worktreeId, worktreeRuns } from "../../store/local.ts";
import { loadRun } from "../../store/runs.ts";
import { tgpHome, without } from "../../system/environment.ts";
import { sha256 } from "../../system/hashes.ts";
import { isInside, realPath } from "../../system/paths.ts";
import { tryLock, type Unlock } from "../../system/pid-lock.ts";
import type { Context } from "../call/context.ts";
import { whyKept } from "./worktree-files.ts";

/** Undefined where its folder is gone. After the repository has moved, git must first be shown the way back. */
export function openWorktree(context: Context, root: string): Repository | undefined {
  const open = () => orError(() => discover(root, without(context.env, REPOSITORY_VARIABLES)).repo);
  let found = open();
  if (found instanceof TgpError && existsSync(root) && isOwnWorktree(context, root)) {
    context.repo.maybe(["worktree", "repair", root]);
    found = open();
  }
  return found instanceof TgpError ? undefined : found;
}

export function isOwnWorktree({ env }: Context, root: string): boolean {
  return isInside(realPath(resolve(tgpHome(env), "worktrees")), realPath(root));
}

/**
 * With `from`, the branch is made too. A branch's worktree has the same path and id each time that it is made, since an
 * agent keeps its conversations by the path, and a run knows its worktree by the id.
 */
export function addWorktree(context: Context, branch: string, from?: string): Repository {
  const { repo } = context;
  const name = branch.replace(/^tgp[/-]/, "");
  // Not every build tool takes a path in any script.
  const plain = join(worktreesFolder(context), /^[\w-]+$/.test(name) ? name : sha256(name).slice(0, 12));
  let folder = plain;
  for (let number = 2; existsSync(folder); number++) folder = `${plain}.${number}`;
  const what = from ? ["--no-track", "-b", branch, folder, from] : [folder, branch];
  // The user's post-checkout hook must not inherit this.
  repo.text(["worktree", "add", "--quiet", ...what], { env: { GIT_LITERAL_PATHSPECS: undefined } });
  const worktree = discover(folder, without(context.env, REPOSITORY_VARIABLES)).repo;
  setWorktreeId(worktree, sha256(`${worktreeId({ ...repo, gitDir: repo.commonDir })} ${branch}`).slice(0, 10));
  noteCheckout(worktree, repo.root);
  return worktree;
}

/** Outside the checkout, where tools that walk it would find them. Private, since set-up may copy a .env file there. */
function worktreesFolder({ repo, env }: Context): string {
  const project = basename(basename(repo.commonDir) === ".git" ? dirname(repo.commonDir) : repo.commonDir);
  const all = resolve(tgpHome(env), "worktrees");
  mkdirSync(all, { recursive: true });
  chmodSync(all, 0o700);
  return realPath(join(all, `${project}-${sha256(repo.commonDir).slice(0, 6)}`));
}

/** Removes it unless work would be lost, and otherwise says what that is. */
export function removeIfClean(context: Context, worktree: Repository): string | undefined {
  return whyKept(worktree) ?? (removeWorktree(context, worktree.root) ? undefined : "git could not remove it");
}

export function removeWorktree({ repo }: Context, root: string): boolean {
  const options = { env: { GIT_DIR: repo.commonDir, GIT_WORK_TREE: undefined }, cwd: repo.commonDir };
  if (repo.maybe(["worktree", "remove", "--force", root], options) === undefined) return false;
  try {
    rmdirSync(dirname(root));
  } catch {
    // It holds others.
  }
  return true;
}

/** Held from when a new branch is named until its run exists. */
export function lockBranchName(repo: Repository, branch: string): Unlock | undefined {
  return tryLock(localFolder(repo, "locks", `branch-${sha256(branch).slice(0, 16)}`));
}

/** Takes back a worktree and a branch on which no run was started. A branch that someone has committed to stays. */
export function abandon(context: Context, { root, branch }: ListedWorktree): void {
  const { repo } = context;
  // Git locks a worktree while it makes it, and may have been killed then.
  repo.maybe(["worktree", "unlock", root]);
  if (!removeWorktree(context, root) || branch === undefined) return;
  if (ownCommits(repo, branch).length === 0) repo.maybe(["update-ref", "-d", `refs/heads/${branch}`]);
}

/** Clears what a call left that was killed before its run began. Gives the branches. */
export async function clearUnstarted(context: Context): Promise<string[]> {
  const cleared: string[] = [];
  const own = listWorktrees(context.repo).filter(({ root }) => isOwnWorktree(context, root));
  const known = async (): Promise<CatalogEntry[]> => (await readWholeCatalog(context.repo)).runs;
  const started = new Set((own.length > 0 ? await known() : []).map(({ summary }) => summary.branch));
  for (const listedOne of own) {
    const { root, branch } = listedOne;
    const unlock = branch === undefined || started.has(branch) ? undefined : lockBranchName(context.repo, branch);
    if (!unlock || branch === undefined) continue;
    const worktree = openWorktree(context, root);
    const hasRun = (await known()).some(
      (run) => run.summary.branch === branch || (worktree && run.worktree === worktreeId(worktree)),
    );
    if (!hasRun && !(worktree && worktreeRuns(worktree)?.length)) {
      abandon(context, listedOne);
      cleared.push(branch);
    }
    unlock();
  }
  return cleared;
}

/** Clears the worktrees of runs that have ended, and the branches of aborted ones. Gives a line for each. */
export async function clearAbandoned(context: Context, runs: CatalogEntry[]): Promise<string[]> {
  const { repo, cwd, warnings } = context;
  const cleared = (await clearUnstarted(context)).map((branch) => `${branch}, on which no run was started`);
  const driven = runs.filter((run) => hasEnded(run) && run.summary.branch);
  if (driven.length === 0) return cleared;
  const worktrees = listWorktrees(repo);
  const branches = new Set(repo.text(["for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads/"]).split("\n"));
  for (const run of driven) {
    const { branch, state } = run.summary;
    if (!branch || !branches.has(branch) || (readActivity(repo, run.id)?.phase ?? "stopped") !== "stopped") continue;
    const root = worktrees.find((one) => one.branch === branch)?.root;
    if (root && (!isOwnWorktree(context, root) || isInside(realPath(root), realPath(cwd)))) continue;
    const worktree = root === undefined ? undefined : openWorktree(context, root);
    const kept = state === "done" && worktree ? removeIfClean(context, worktree) : undefined;
    if (kept) warnings.push(`The worktree ${root} is kept, since ${kept}.`);
    else if (root && ((state === "done" && worktree) || removeWorktree(context, root)))
      cleared.push(`the worktree of ${branch}`);
    if (state === "aborted") cleared.push(...(await dropBranch(repo, run, branch)));
  }
  return cleared;
}

async function dropBranch(repo: Repository, { id, tip }: CatalogEntry, branch: string): Promise<string[]> {
  const { head } = markAt((await loadRun(repo, id, tip)).state.marks, 0);
  const at = resolveCommit(repo, `refs/heads/${branch}`);
  const isAllItsOwn = ownCommits(repo, branch, head).every((message) => message.includes(`Tgp-Run: ${id}`));
  if (!at || !isAllItsOwn || repo.maybe(["branch", "--quiet", "-D", branch]) === undefined) return [];
  return [`the branch ${branch} of an aborted run, which was at ${at.slice(0, 12)}`];
}

/** The messages of the commits that no other branch has. */
function ownCommits(repo: Repository, branch: string, start?: string | null): string[] {
  const others = [`--exclude=${branch}`, "--branches", "--remotes", "--tags", ...(start ? [start] : [])];
  const args = ["rev-list", "--ignore-missing", "--format=%B%x00", `refs/heads/${branch}`, "--not", ...others, "--"];
  return repo
    .text(args)
    .split("\0")
    .filter((message) => message.trim() !== "");
}
