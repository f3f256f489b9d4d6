// Loads and changes runs. When another writer gets there first, the retry happens here, so callers need none.

import type { Repository } from "../git/repository.ts";
import { awaitOrError, orError, TgpError } from "../run/errors.ts";
import type { RunEvent } from "../run/events.ts";
import type { RunState } from "../run/state.ts";
import { replay } from "../run/steps/replay.ts";
import { listed } from "../run/text.ts";
import { commitMessage } from "../run/views/commit-message.ts";
import { elapsed, sleep } from "../system/clock.ts";
import { matchGlobs } from "../system/globs.ts";
import { append } from "./append.ts";
import { readCache, type StoredRun, writeCache } from "./cache.ts";
import { worktreeId, worktreeRuns } from "./local.ts";
import { isRunId, listTips, readTip } from "./refs.ts";
import { tidyAfter } from "./tidy.ts";

export type { StoredRun };

export interface Update extends StoredRun {
  /** What this call added. Empty if it changed nothing, and then it wrote no commit. */
  events: RunEvent[];
}

/** Events, and other files for the same commit. */
export interface Draft {
  events: RunEvent[];
  files?: Record<string, string>;
}

const RACE_MS = 120_000;

/** Finds a run by its id or a unique prefix of it. */
export async function findRun(repo: Repository, name: string): Promise<StoredRun> {
  const tips = isRunId(name) ? await tipsStartingWith(repo, name) : new Map<string, string>();
  const ids = tips.has(name) ? [name] : await preferOpenHere(repo, tips);
  const [id] = ids;
  if (id === undefined) {
    throw new TgpError(
      "RUN_NOT_FOUND",
      `This repository has no run ${name}.`,
      "List its runs: tgp runs. One from another clone needs tgp sync first.",
    );
  }
  if (ids.length > 1) {
    throw new TgpError("RUN_NOT_FOUND", `${name} could be any of ${listed(ids)}.`, "Give more of the id.");
  }
  return loadRun(repo, id, tips.get(id));
}

/** Where a prefix matches several runs, this picks the one that is open in this worktree. */
async function preferOpenHere(repo: Repository, tips: Map<string, string>): Promise<string[]> {
  if (tips.size < 2) return [...tips.keys()];
  const open: string[] = [];
  for (const id of (worktreeRuns(repo) ?? [...tips.keys()]).filter((id) => tips.has(id))) {
    const run = await awaitOrError(loadRun(repo, id, tips.get(id)));
    if (run instanceof TgpError) continue;
    if (run.state.status === "open" && run.state.worktree === worktreeId(repo)) open.push(id);
  }
  return open.length > 0 ? open : [...tips.keys()];
}

/** Archived runs count only where no other matches, so that `tgp done bugfix` keeps its meaning. */
async function tipsStartingWith(repo: Repository, prefix: string): Promise<Map<string, string>> {
  const live = listTips(repo, prefix);
  return live.size > 0 ? live : (await import("./archive.ts")).archivedTips(repo, prefix);
}

/** The run as of `known`, or by default as its ref or the archive has it. */
export async function loadRun(repo: Repository, id: string, known = readTip(repo, id)): Promise<StoredRun> {
  const tip = known ?? (await import("./archive.ts")).archivedTips(repo, id).get(id);
  if (tip === undefined) throw new TgpError("RUN_NOT_FOUND", `Run ${id} no longer exists.`, "List the runs: tgp runs");
  const cached = readCache(repo, id);
  if (cached?.tip === tip) return cached;
  const { readHistory, replayHistory } = await import("./history.ts");
  const caughtUp = cached && orError(() => replayHistory(id, readHistory(repo, tip, cached.tip), cached.state));
  const state = caughtUp && !(caughtUp instanceof TgpError) ? caughtUp : replayHistory(id, readHistory(repo, tip));
  writeCache(repo, { tip, state });
  return { tip, state };
}

/** Undefined if a run of that id exists already. */
export function createRun(repo: Repository, draft: Draft): Promise<Update | undefined> {
  return commit(repo, undefined, draft);
}

/** Decides on the run and appends the result. If another writer got there first, it decides again on what they wrote. */
export async function updateRun(
  repo: Repository,
  known: StoredRun,
  decideOn: (state: RunState) => Draft | Promise<Draft>,
): Promise<Update> {
  const deadline = elapsed() + RACE_MS;
  let run = known;
  for (let lost = 0; elapsed() < deadline || lost < 2; lost++) {
    const draft = await decideOn(run.state);
    if (draft.events.length === 0) return { tip: run.tip, state: run.state, events: [] };
    const update = await commit(repo, run, draft);
    if (update) return update;
    await sleep(Math.random() * Math.min(20 * 2 ** lost, 400));
    run = await loadRun(repo, run.state.id);
  }
  throw new TgpError(
    "GIT_FAILED",
    "Other writers kept changing the run for two minutes.",
    "Nothing was recorded. Call again.",
  );
}

async function commit(
  repo: Repository,
  run: StoredRun | undefined,
  { events, files = {} }: Draft,
): Promise<Update | undefined> {
  const state = orError(() => replay(run?.state, events, matchGlobs));
  if (state instanceof TgpError) {
    const message = `tgp decided on a step that its own reader would refuse. ${state.message}`;
    throw new TgpError("INTERNAL", message, "Nothing was recorded, and the run is whole. Please report this.");
  }
  const message = commitMessage(events, state);
  const tip = await append(repo, { id: state.id, parent: run?.tip, events, files, message });
  if (tip === undefined) return undefined;
  writeCache(repo, { tip, state });
  tidyAfter(repo, events.length);
  return { tip, state, events };
}
