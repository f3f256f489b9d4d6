// Which runs belong to this worktree, and which of them is the current one.

import { discover, type Repository } from "../git/repository.ts";
import { listWorktrees } from "../git/status.ts";
import { orError, TgpError } from "../run/errors.ts";
import type { RunState } from "../run/state.ts";
import { readCache } from "../store/cache.ts";
import { setWorktreeRuns, worktreeId, worktreeRuns } from "../store/local.ts";
import { readTip, readTips } from "../store/refs.ts";
import { loadRun, type StoredRun } from "../store/runs.ts";
import { without } from "../system/environment.ts";
import { noteBranch } from "./run-branch.ts";

const ENDED_RUNS_KEPT = 10;

/** The run that was last started or worked here. */
export async function currentRun(repo: Repository): Promise<StoredRun> {
  for (const id of await knownIds(repo)) {
    const tip = readTip(repo, id);
    if (tip) return loadRun(repo, id, tip);
  }
  throw new TgpError(
    "RUN_NOT_FOUND",
    "This worktree has no current run.",
    "For new work, pick one from tgp workflows and start it. To go on with a run, name one from tgp runs.",
  );
}

/** The runs that this worktree holds, the current one first: the open ones, and the last few that ended. */
export async function runsHere(repo: Repository): Promise<StoredRun[]> {
  const here = worktreeId(repo);
  const runs: StoredRun[] = [];
  const ids = await knownIds(repo);
  const tips = readTips(repo, ids);
  for (const id of ids) {
    const run = tips.has(id) && (await loadRun(repo, id, tips.get(id)));
    if (run && run.state.worktree === here) runs.push(run);
  }
  return runs;
}

/** The worktree that holds a run, which need not be the caller's. Undefined where it is released, or in another clone. */
export function worktreeOf(repo: Repository, { worktree }: Pick<RunState, "worktree">): Repository | undefined {
  if (worktree === null) return undefined;
  if (worktree === worktreeId(repo)) return repo;
  const env = without(repo.env, ["GIT_DIR", "GIT_WORK_TREE"]);
  for (const { root } of listWorktrees(repo)) {
    const other = orError(() => discover(root, env).repo);
    if (!(other instanceof TgpError) && worktreeId(other) === worktree) return other;
  }
  return undefined;
}

/** Makes this the worktree's current run, if it is worked here. */
export async function makeCurrent(repo: Repository, state: RunState): Promise<void> {
  noteBranch(repo, state);
  const listed = worktreeRuns(repo);
  if (listed?.[0] === state.id) return;
  if (state.scope !== null && state.worktree !== worktreeId(repo)) return;
  const others = (listed ?? (await knownIds(repo))).filter((id) => id !== state.id);
  // Each new run pushes one old run past the limit, so only that one needs to be loaded and dropped.
  const kept = others.filter((id, index) => index !== ENDED_RUNS_KEPT || !hasEnded(repo, id));
  setWorktreeRuns(repo, [state.id, ...kept]);
}

function hasEnded(repo: Repository, id: string): boolean {
  return (readCache(repo, id)?.state.status ?? "open") !== "open";
}

async function knownIds(repo: Repository): Promise<string[]> {
  const listed = worktreeRuns(repo);
  if (listed) return listed;
  const { readCatalog } = await import("../store/catalog.ts");
  const here = worktreeId(repo);
  const ids = (await readCatalog(repo)).runs
    .filter(({ worktree }) => worktree === here)
    .map(({ summary }) => summary)
    .sort((a, b) => Date.parse(b.updated_at) - Date.parse(a.updated_at))
    .filter(({ state }, index) => index < ENDED_RUNS_KEPT || (state !== "done" && state !== "aborted"))
    .map(({ run_id }) => run_id);
  if (ids.length > 0) setWorktreeRuns(repo, ids);
  return ids;
}
