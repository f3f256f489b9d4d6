// Where a run begins: its base, its start tree, and what was already changed or lying around.

import type { Facts } from "../../evaluation/placeholder-values.ts";
import { carryEntry } from "../../git/merge.ts";
import type { Repository } from "../../git/repository.ts";
import { findTrunk, headAndMergeBase, resolveCommit, standsApart } from "../../git/trunk.ts";
import { runChange, sameEntry } from "../../run/change.ts";
import { acceptedSoFar } from "../../run/concerns.ts";
import { awaitOrError, TgpError } from "../../run/errors.ts";
import type { AcceptedConcern, EventOf, PathState } from "../../run/events.ts";
import { loadRun } from "../../store/runs.ts";
import { cachedUntilRefsMove } from "../../store/shortcuts.ts";
import { differenceFrom, takeSnapshot, untrackedNow } from "../../worktree/capture.ts";
import { pathDigest, ruleDigests } from "../../worktree/set-aside.ts";
import { keepBlobs, snapshotStore } from "../../worktree/snapshot-store.ts";
import type { Context } from "../call/context.ts";

type StartingPoint = Pick<
  EventOf<"run_started">,
  "trunk" | "mark" | "inherited" | "accepted_before" | "set_aside" | "ignore_rules"
>;

// Only a hint is at stake: verify looks at every run.
const MOST_CANDIDATES = 50;

export async function startingPoint(
  context: Context,
  run: Facts,
  trunkName: string | undefined,
  since: string | undefined,
): Promise<StartingPoint> {
  const { repo } = context;
  if (run.scope === null) {
    if (since) {
      throw new TgpError("USAGE", "A base has no meaning for a workdir outside the worktree.", "Leave it out.");
    }
    const mark = { tree: null, base: null, head: null, diff: [], carried: [] };
    return { trunk: null, mark, inherited: [], set_aside: [] };
  }
  const found = findTrunk(repo, trunkName);
  const trunk = found && standsApart(found) ? found.ref : null;
  const now = cachedUntilRefsMove(repo, { id: run.id, trunk }, () => headAndMergeBase(repo, trunk));
  if (trunkName && !found && now.head) {
    context.warnings.push(`The trunk ${trunkName} is not in this clone, so the run is measured from HEAD.`);
  }
  const head = since === undefined ? now.head : (since === trunk && now.base) || mergeBaseWith(repo, since);
  const base = now.base ?? head;

  const taken = since === undefined ? takeSnapshot(repo, run.id, () => false) : undefined;
  const tree = taken?.tree ?? repo.text(["rev-parse", `${head}^{tree}`]);
  const objects = snapshotStore(repo, run.id);
  const delta = since !== undefined && head === base ? [] : differenceFrom(objects, run.scope, base, tree);
  const inherited = await coverOf(repo, objects, delta);
  const unknown = inherited.filter(({ run_id }) => run_id === null);
  // Asking verify takes long, and only a branch with commits can hold a merge of runs.
  if (trunk && head && head !== base && unknown.length > 0) {
    const { coveredInTree } = await import("../../verify/covered-in-tree.ts");
    const merged = await coveredInTree(objects, context.env, { tree, parent: head, base: trunk });
    for (const entry of unknown) entry.run_id = merged.get(entry.path) ?? null;
  }
  // Keep a copy of what is staged now, since git may drop that content once the file is staged again.
  if (since === undefined) keepBlobs(repo, run.id, delta);
  const ignore_rules = ruleDigests(repo, run.id);
  const set_aside = (taken?.untracked ?? untrackedNow(repo, run.id)).map((path) => pathDigest(run.id, path));
  const mark = { tree, base, head, diff: [], carried: delta };
  return { trunk, mark, inherited, accepted_before: await acceptedIn(repo, inherited), set_aside, ignore_rules };
}

async function acceptedIn(
  repo: Repository,
  inherited: StartingPoint["inherited"],
): Promise<AcceptedConcern[] | undefined> {
  const accepted: AcceptedConcern[] = [];
  for (const id of new Set(inherited.flatMap(({ run_id }) => run_id ?? []))) {
    const run = await awaitOrError(loadRun(repo, id));
    if (!(run instanceof TgpError)) accepted.push(...acceptedSoFar(run.state.reopened_from ?? run.state));
  }
  return accepted.length > 0 ? [...new Map(accepted.map((one) => [JSON.stringify(one), one])).values()] : undefined;
}

function mergeBaseWith(repo: Repository, revision: string): string {
  const commit = resolveCommit(repo, revision);
  if (!commit) {
    throw new TgpError(
      "NOT_FOUND",
      `The base ${revision} is not a commit here.`,
      "Name a branch or commit, and fetch it first if need be.",
    );
  }
  const { base } = headAndMergeBase(repo, commit);
  if (base) return base;
  throw new TgpError(
    "NOT_FOUND",
    `HEAD shares no history with ${revision}.`,
    "In a shallow clone, deepen it first: git fetch --unshallow",
  );
}

export async function coverOf(
  repo: Repository,
  objects: Repository,
  delta: PathState[],
): Promise<StartingPoint["inherited"]> {
  if (delta.length === 0) return [];
  const { readWholeCatalog, runsLikelyTouching } = await import("../../store/catalog.ts");
  const open = new Map(delta.map((entry) => [entry.path, entry]));
  const candidates = runsLikelyTouching(await readWholeCatalog(repo), [...open.keys()]);
  const covers = new Map<string, string>();
  for (const { summary, tip } of candidates.slice(0, MOST_CANDIDATES)) {
    if (open.size === 0) break;
    const { state } = await loadRun(repo, summary.run_id, tip);
    for (const { path, to, base } of runChange(state.marks)) {
      const now = open.get(path);
      const carried = now && carryEntry(objects, to, base, now.base);
      if (carried?.clean && now && sameEntry(carried.entry, now.to) && open.delete(path)) covers.set(path, state.id);
    }
  }
  return delta.map(({ path }) => ({ path, run_id: covers.get(path) ?? null }));
}
