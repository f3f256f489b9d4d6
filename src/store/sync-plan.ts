// What a sync has to do with each run. It moves nothing.
import type { Repository } from "../git/repository.ts";
import { ancestry } from "../git/trunk.ts";
import { awaitOrError, type Refusal, TgpError } from "../run/errors.ts";
import { ARCHIVE } from "./archive.ts";
import { readCache } from "./cache.ts";
import { runRef } from "./refs.ts";
import { NAMESPACES, type RemoteRun } from "./remote-runs.ts";
import { loadRun } from "./runs.ts";

export type SyncOutcome = { run_id: string } & (
  | { outcome: "up_to_date" | "pushed" | "fetched" | "fast_forwarded" | "archived" }
  /** The remote's history was taken, and the local tip is `kept` under this ref. */
  | { outcome: "conflict"; kept: string }
  /** Nothing moved: one side's record is not valid, or the remote turned the push down. */
  | { outcome: "unreadable" | "refused"; error: Refusal }
);

interface Pair {
  id: string;
  ours: string | undefined;
  theirs: RemoteRun | undefined;
}

export interface Taking {
  id: string;
  from: string | undefined;
  to: string;
  diverged: boolean;
  /** The remote has it in its archive. */
  archived: boolean;
}

interface Plan {
  /** The runs that do not move. */
  settled: SyncOutcome[];
  taken: Taking[];
  ahead: [id: string, tip: string][];
}

/** A run is pushed or fetched only if its events replay without error, so a corrupt one cannot spread. */
export async function planSync(repo: Repository, pairs: Pair[], remote: string): Promise<Plan> {
  const unequal = pairs.filter(({ ours, theirs }) => ours !== theirs?.tip);
  const onBothSides = unequal.flatMap(({ ours, theirs }) => (ours && theirs ? [ours, theirs.tip] : []));
  const leadsTo = ancestry(repo, onBothSides);
  const moves = unequal.map(({ id, ours, theirs }) => {
    const outgoing = !theirs || (ours !== undefined && leadsTo(theirs.tip, ours));
    return { id, ours, theirs, outgoing, tip: (outgoing ? ours : theirs.tip) ?? "" };
  });
  const faults = await faultsOf(repo, moves);

  const level = pairs.filter(({ ours, theirs }) => ours && ours === theirs?.tip);
  const settled = level.map(({ id }): SyncOutcome => ({ run_id: id, outcome: "up_to_date" }));
  const taken: Taking[] = [];
  const ahead: Plan["ahead"] = [];
  for (const { id, ours, theirs, outgoing, tip } of moves) {
    const fault = faults.get(id);
    if (fault) {
      const message = `Run ${id} ${outgoing ? "in this clone was not sent" : `on ${remote} was not taken`}. ${fault.message}`;
      const hint = fault.code === "RUN_CORRUPT" ? mending(id, outgoing, theirs, remote) : fault.hint;
      settled.push({ run_id: id, outcome: "unreadable", error: { code: fault.code, message, hint } });
    } else if (outgoing) ahead.push([id, tip]);
    else {
      const diverged = ours !== undefined && !leadsTo(ours, tip);
      taken.push({ id, from: ours, to: tip, diverged, archived: theirs?.archived ?? false });
    }
  }
  return { settled, taken, ahead };
}

function mending(id: string, isOurs: boolean, theirs: RemoteRun | undefined, remote: string): string {
  if (isOurs) {
    return `A person can drop this clone's copy${theirs ? " and take the remote's" : ""}: git update-ref -d ${runRef(id)}, then tgp sync`;
  }
  const ref = `${NAMESPACES[theirs?.hasBranch ? "branches" : "refs"]}${theirs?.archived ? ARCHIVE : id}`;
  return `A person can remove it (git push ${remote} --delete ${ref}), then run tgp sync in a clone that has a good copy.`;
}

async function faultsOf(repo: Repository, runs: { id: string; tip: string }[]): Promise<Map<string, TgpError>> {
  const faults = new Map<string, TgpError>();
  const unknown = runs.filter(({ id, tip }) => readCache(repo, id)?.tip !== tip);
  const [first] = unknown;
  if (unknown.length > 1) {
    const { replayRuns } = await import("./history.ts");
    const tips = unknown.map(({ id, tip }) => [id, tip] as const);
    for (const { id, state } of replayRuns(repo, tips)) {
      if (state instanceof TgpError) faults.set(id, state);
    }
  } else if (first) {
    // This replays only what is new since the cached state, which is what a shared run's every call needs.
    const run = await awaitOrError(loadRun(repo, first.id, first.tip));
    if (run instanceof TgpError) faults.set(first.id, run);
  }
  return faults;
}
