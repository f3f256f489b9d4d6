// Where a run's branch stands, here and on the remote. tgp only ever adds commits to the remote's.
import { spawnSync } from "node:child_process";
import { hasLfsContent, usesLfs } from "../../git/lfs.ts";
import { fetchRefs, listRemoteRefs, pushRefs } from "../../git/remote.ts";
import type { Repository } from "../../git/repository.ts";
import { listWorktrees } from "../../git/status.ts";
import { isAncestor, resolveCommit } from "../../git/trunk.ts";
import { TgpError } from "../../run/errors.ts";
import type { RunState } from "../../run/state.ts";
import { oneLine } from "../../run/text.ts";
import { runFolder } from "../../store/local.ts";
import { readIfThere, writeDisposable } from "../../system/files.ts";
import { systemProgram } from "../../system/programs.ts";
import { branchOfRun } from "../../worktree/run-branch.ts";
import type { Plan } from "../plan.ts";

/** Fetches a branch into its remote-tracking ref. Undefined where the remote has none of that name. */
export async function fetchedTip(plan: Plan, branch: string, remote = plan.remote): Promise<string | undefined> {
  if (remote === undefined) return undefined;
  const { repo, signal } = plan.context;
  const [ref, tracking] = [`refs/heads/${branch}`, `refs/remotes/${remote}/${branch}`];
  const tip = (await listRemoteRefs(repo, remote, [ref], { signal })).get(ref);
  if (tip === undefined || tip === resolveCommit(repo, tracking)) return tip;
  await fetchRefs(repo, remote, [`+${ref}:${tracking}`], { signal });
  return resolveCommit(repo, tracking);
}

/** The branch as it stands here, or as it was last fetched. */
export function tipOf({ context: { repo }, remote }: Plan, branch: string): string | undefined {
  return localTip(repo, branch) ?? (remote && resolveCommit(repo, `refs/remotes/${remote}/${branch}`));
}

/** Takes what others have pushed to the branch, where that loses nothing here. Gives the remote's tip. */
export async function takePushed(
  plan: Plan,
  state: RunState,
  branch: string,
  home: Repository | undefined,
): Promise<string | undefined> {
  const { repo } = plan.context;
  const theirs = await fetchedTip(plan, branch);
  const ours = localTip(repo, branch);
  if (!theirs || !ours || isAncestor(repo, theirs, ours)) return theirs;
  // If all our commits were pushed, take the remote's branch even if someone rewrote it.
  if (!isAncestor(repo, ours, theirs) && ours !== readIfThere(pushedFile(plan, state))) return theirs;
  if (home) home.maybe(["reset", "--quiet", "--keep", theirs]);
  else if (!listWorktrees(repo).some((one) => one.branch === branch))
    repo.text(["update-ref", `refs/heads/${branch}`, theirs, ours]);
  writeDisposable(pushedFile(plan, state), theirs);
  return theirs;
}

/** Without the pre-push hooks, which could run the agent's code with the token in reach. */
export async function pushBranch(
  plan: Plan,
  remote: string,
  state: RunState,
  branch: string,
  tip: string,
): Promise<void> {
  const { repo, signal } = plan.context;
  if (hasLfsContent(repo) && usesLfs(repo, tip)) {
    const env = { ...repo.env, ...repo.credentials };
    const sent = spawnSync(systemProgram("git"), ["lfs", "push", remote, tip], {
      cwd: repo.root,
      env,
      encoding: "utf8",
    });
    if (sent.status !== 0) throw new TgpError("REMOTE_FAILED", `git lfs push failed: ${oneLine(sent.stderr, 400)}`, "");
  }
  const [why] = (await pushRefs(repo, remote, [`${tip}:refs/heads/${branch}`], { signal })).values();
  if (why !== undefined) {
    const hint = "If someone else has pushed to it, this merges their commits: tgp tend";
    throw new TgpError("REMOTE_FAILED", `${remote} did not take branch ${branch}: ${why}`, hint);
  }
  writeDisposable(pushedFile(plan, state), tip);
}

function pushedFile({ context }: Plan, { id }: RunState): string {
  return runFolder(context.repo, id, "pushed");
}

/** The branch that was made for a run. Before format 3 only the clone kept a note of it. */
export function ownBranch(repo: Repository, { id, branch, format }: RunState): string | undefined {
  const noted = format < 3 ? branchOfRun(repo, id) : undefined;
  return branch ?? (noted && /^tgp[/-]/.test(noted) ? noted : undefined);
}

export function localTip(repo: Repository, branch: string): string | undefined {
  return resolveCommit(repo, `refs/heads/${branch}`);
}
