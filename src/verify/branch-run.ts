// Which run a branch belongs to, for commands that are given none.
import type { Repository } from "../git/repository.ts";
import { findTrunk, resolveCommit } from "../git/trunk.ts";
import { hasEnded, readCatalog } from "../store/catalog.ts";
import { worktreeRuns } from "../store/local.ts";
import { worktreeOf } from "../worktree/current-run.ts";
import { branchOfRun } from "../worktree/run-branch.ts";
import { runsNamed } from "./range.ts";

/** Undefined where none does, and where `current`, the worktree's own open run, may have been brought along to it. */
export async function runOfBranch(
  repo: Repository,
  branch: string,
  current: string | undefined,
): Promise<string | undefined> {
  const { runs } = await readCatalog(repo);
  const driven = runs.find(({ summary }) => summary.branch === branch && summary.state !== "aborted");
  const own = driven?.id ?? worktreeRuns(repo)?.find((id) => branchOfRun(repo, id) === branch);
  const isAtWork = runs.some((run) => run.id === current && !hasEnded(run) && !run.summary.branch);
  if (driven || isAtWork) return driven?.id ?? runs.find((run) => run.id === own && !hasEnded(run))?.id;
  // A branch that has just been cut from the current run's has that run's files.
  const noted = current && branchOfRun(repo, current);
  if (!own && noted && resolveCommit(repo, `refs/heads/${noted}`) === resolveCommit(repo, "HEAD")) return undefined;
  const trunk = findTrunk(repo);
  if (!trunk || trunk.name === branch) return undefined;
  // A branch may be cut from one whose run is still being worked in another worktree. That run stays there.
  const isElsewhere = (id: string): boolean =>
    runs.some((run) => run.id === id && !hasEnded(run) && (worktreeOf(repo, run) ?? repo) !== repo);
  return runsNamed(repo, trunk.ref, "HEAD").find((id) => !isElsewhere(id)) ?? own;
}
