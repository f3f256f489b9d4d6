// Brings runs level with a remote, by fast-forwards only. Where the two have diverged, the remote's history stands.
import { pushRefs, type RemoteOptions, shownRemote } from "../git/remote.ts";
import { gitFailure, type Repository } from "../git/repository.ts";
import { orError, type Refusal, TgpError } from "../run/errors.ts";
import { DURABLE } from "./append.ts";
import { readCache } from "./cache.ts";
import { listTips, runRef } from "./refs.ts";
import {
  ancestry,
  fetchRuns,
  NAMESPACES,
  onlyOne,
  type RemoteRun,
  type Transport,
  track,
  trackingNamespace,
} from "./remote-runs.ts";

export type SyncOutcome = { run_id: string } & (
  | { outcome: "up_to_date" | "pushed" | "fetched" | "fast_forwarded" }
  /** The remote's history was taken, and the local tip is `kept` under this ref. */
  | { outcome: "conflict"; kept: string }
  /** Nothing moved: one side's record is not valid, or the remote turned the push down. */
  | { outcome: "unreadable" | "refused"; error: Refusal }
);

export interface SyncOptions extends Omit<RemoteOptions, "flags"> {
  transport: Transport;
}

interface Pair {
  id: string;
  ours: string | undefined;
  theirs: RemoteRun | undefined;
}

export interface Offer {
  id: string;
  tip: string;
  transport: Transport;
}

// Bounds the memory of checking thousands of runs.
const BATCH = 500;
const ROUNDS = 4;

/** Syncs these runs, or all that either side has. `places` is filled with where each of the remote's runs is written. */
export async function syncRuns(
  repo: Repository,
  remote: string,
  ids: readonly string[] | undefined,
  options: SyncOptions,
  places = new Map<string, Transport>(),
): Promise<SyncOutcome[]> {
  const outcomes = new Map<string, SyncOutcome>();
  const turnedDown = new Map<string, string | undefined>();
  // Either side may move meanwhile. A run that did not go through is looked at again.
  for (let round = 1, pending = ids; pending?.length !== 0; round++) {
    const theirs = await fetchRuns(repo, remote, pending, options);
    const ours = listTips(repo, onlyOne(pending));
    const placeOf = (id: string): Transport => (theirs.get(id)?.hasBranch ? "branches" : options.transport);
    for (const id of theirs.keys()) places.set(id, placeOf(id));
    const pairs = [...new Set(pending ?? [...ours.keys(), ...theirs.keys()])]
      .map((id) => ({ id, ours: ours.get(id), theirs: theirs.get(id) }))
      // Where the remote has not moved since it turned a push down, that was no race.
      .filter(({ id, theirs }) => !turnedDown.has(id) || turnedDown.get(id) !== theirs?.tip);

    const { settled, taken, ahead } = await compare(repo, pairs, shownRemote(repo, remote));
    const moved = take(repo, taken, round === ROUNDS);
    const offers = ahead.map(([id, tip]) => ({ id, tip, transport: placeOf(id) }));
    const offered = await offerRuns(repo, remote, offers, options);
    for (const outcome of [...settled, ...(moved ?? []), ...offered]) outcomes.set(outcome.run_id, outcome);
    const refused = offered.filter(({ outcome }) => outcome === "refused").map(({ run_id }) => run_id);
    for (const id of refused) turnedDown.set(id, theirs.get(id)?.tip);
    pending = round === ROUNDS ? [] : [...refused, ...(moved ? [] : taken.map(({ id }) => id))];
  }
  return [...outcomes.values()];
}

/** Makes sure that the remote has these runs as they are here, or later. Throws if one did not get there. */
export async function pushRuns(
  repo: Repository,
  remote: string,
  ids: readonly string[],
  options: SyncOptions,
): Promise<SyncOutcome[]> {
  const outcomes = await syncRuns(repo, remote, ids, options);
  for (const outcome of outcomes) {
    const trouble = troubleOf(outcome);
    if (trouble) throw TgpError.from(trouble);
  }
  return outcomes;
}

/** What a person should be told about an outcome, if anything. */
export function troubleOf(outcome: SyncOutcome): Refusal | undefined {
  if (outcome.outcome !== "conflict") return "error" in outcome ? outcome.error : undefined;
  return {
    code: "REMOTE_FAILED",
    message: `Run ${outcome.run_id} had diverged from the remote, whose history stands. This clone's is kept as ${outcome.kept}.`,
    hint: `See what was set aside: git log ${runRef(outcome.run_id)}..${outcome.kept}`,
  };
}

/** One push of these tips, which the remote takes only as fast-forwards. */
export async function offerRuns(
  repo: Repository,
  remote: string,
  offers: readonly Offer[],
  options: RemoteOptions,
): Promise<SyncOutcome[]> {
  if (offers.length === 0) return [];
  const target = ({ id, transport }: Offer): string => `${NAMESPACES[transport]}${id}`;
  const refspecs = offers.map((offer) => `${offer.tip}:${target(offer)}`);
  // A proxy that allows only branches fails the whole push, where a host would turn down each ref.
  const refused = await pushRefs(repo, remote, refspecs, options).catch((error: unknown) => {
    if (!(error instanceof TgpError)) throw error;
    return new Map(offers.map((offer) => [target(offer), error.message]));
  });
  const accepted = offers.filter((offer) => !refused.has(target(offer))).map(({ id, tip }) => [id, tip] as const);
  track(repo, trackingNamespace(repo, remote), accepted);
  const name = shownRemote(repo, remote);
  return offers.map((offer) => {
    const reason = refused.get(target(offer));
    if (reason === undefined) return { run_id: offer.id, outcome: "pushed" };
    const hint =
      offer.transport === "refs"
        ? "If this host takes only branches, set `transport: branches` in .tgp/config.yaml. Else check that you may push there. Then: tgp sync"
        : "Check that you may push branches named tgp/runs/* there. Then: tgp sync";
    const message = `${name} did not take ${target(offer)}: ${reason}`;
    return { run_id: offer.id, outcome: "refused", error: { code: "REMOTE_FAILED", message, hint } };
  });
}

interface Taking {
  id: string;
  from: string | undefined;
  to: string;
  diverged: boolean;
}

/** Sorts runs by what has to happen. No tip crosses, either way, unless it replays. */
async function compare(repo: Repository, pairs: Pair[], remote: string) {
  const unequal = pairs.filter(({ ours, theirs }) => ours !== theirs?.tip);
  const leadsTo = ancestry(
    repo,
    unequal.flatMap(({ ours, theirs }) => (ours && theirs ? [ours, theirs.tip] : [])),
  );
  const moves = unequal.map(({ id, ours, theirs }) => {
    const outgoing = !theirs || (ours !== undefined && leadsTo(theirs.tip, ours));
    return { id, ours, theirs, outgoing, tip: (outgoing ? ours : theirs.tip) ?? "" };
  });
  const faults = await faultsOf(repo, moves);

  const level = pairs.filter(({ ours, theirs }) => ours && ours === theirs?.tip);
  const settled = level.map(({ id }): SyncOutcome => ({ run_id: id, outcome: "up_to_date" }));
  const taken: Taking[] = [];
  const ahead: [string, string][] = [];
  for (const { id, ours, theirs, outgoing, tip } of moves) {
    const fault = faults.get(id);
    if (fault) {
      const message = `Run ${id} ${outgoing ? "in this clone was not sent" : `on ${remote} was not taken`}. ${fault.message}`;
      const hint = fault.code === "RUN_CORRUPT" ? mending(id, outgoing, theirs, remote) : fault.hint;
      settled.push({ run_id: id, outcome: "unreadable", error: { code: fault.code, message, hint } });
    } else if (outgoing) ahead.push([id, tip]);
    else taken.push({ id, from: ours, to: tip, diverged: ours !== undefined && !leadsTo(ours, tip) });
  }
  return { settled, taken, ahead };
}

function mending(id: string, isOurs: boolean, theirs: RemoteRun | undefined, remote: string): string {
  if (isOurs)
    return `A person can drop this clone's copy${theirs ? " and take the remote's" : ""}: git update-ref -d ${runRef(id)}, then tgp sync`;
  const ref = `${NAMESPACES[theirs?.hasBranch ? "branches" : "refs"]}${id}`;
  return `A person can remove it (git push ${remote} --delete ${ref}), then run tgp sync in a clone that has a good copy.`;
}

async function faultsOf(repo: Repository, runs: { id: string; tip: string }[]): Promise<Map<string, TgpError>> {
  const faults = new Map<string, TgpError>();
  const unknown = runs.filter(({ id, tip }) => readCache(repo, id)?.tip !== tip);
  for (let start = 0; start < unknown.length; start += BATCH) {
    const { readHistories, replayHistory } = await import("./history.ts");
    const batch = unknown.slice(start, start + BATCH);
    const histories = readHistories(
      repo,
      batch.map(({ tip }) => tip),
    );
    for (const { id, tip } of batch) {
      const history = histories.get(tip) ?? [];
      const state = history instanceof TgpError ? history : orError(() => replayHistory(id, history));
      if (state instanceof TgpError) faults.set(id, state);
    }
  }
  return faults;
}

/** Moves local runs to the remote's tips, all or none. Undefined if a local writer got to one of them first. */
function take(repo: Repository, takings: Taking[], lastTry: boolean): SyncOutcome[] | undefined {
  if (takings.length === 0) return [];
  const keptAs = ({ id, from = "" }: Taking): string => `refs/tgp/conflicts/${id}/${from.slice(0, 12)}`;
  const commands = takings.flatMap((taking) => {
    const { id, from, to, diverged } = taking;
    if (!from) return [`create ${runRef(id)} ${to}\n`];
    return [...(diverged ? [`update ${keptAs(taking)} ${from}\n`] : []), `update ${runRef(id)} ${to} ${from}\n`];
  });
  const args = [...DURABLE, "update-ref", "--stdin"];
  const result = repo.attempt(args, { input: commands.join("") });
  if (result.status !== 0 && lastTry) throw gitFailure(args, result);
  if (result.status !== 0) return undefined;
  return takings.map((taking) => {
    if (taking.diverged) return { run_id: taking.id, outcome: "conflict", kept: keptAs(taking) };
    return { run_id: taking.id, outcome: taking.from ? "fast_forwarded" : "fetched" };
  });
}
