// Syncs runs with a remote, by fast-forwards only. Where the two have diverged, the remote's history wins.

import { pushRefs, type RemoteOptions, shownRemote } from "../git/remote.ts";
import type { Repository } from "../git/repository.ts";
import { awaitOrError, type Refusal, TgpError } from "../run/errors.ts";
import { addToArchive, archivedTips, dropArchivedBranches, dropArchivedRefs } from "./archive.ts";
import { moveRefs } from "./move-refs.ts";
import { listTips, RUNS, runRef } from "./refs.ts";
import { pushToArchive } from "./remote-archive.ts";
import { fetchRuns, NAMESPACES, onlyOne, pushHint, type Transport, track, trackingNamespace } from "./remote-runs.ts";
import { planSync, type SyncOutcome, type Taking } from "./sync-plan.ts";

export interface SyncOptions extends Omit<RemoteOptions, "flags"> {
  transport: Transport;
}

export interface Offer {
  id: string;
  tip: string;
  transport: Transport;
}

const ROUNDS = 4;
const MANY = 100;

/** Syncs these runs, or all that either side has. `places` is filled with where each of the remote's runs is written. */
export async function syncRuns(
  repo: Repository,
  remote: string,
  ids: readonly string[] | undefined,
  options: SyncOptions,
  places = new Map<string, Transport>(),
): Promise<SyncOutcome[]> {
  const outcomes = new Map<string, SyncOutcome>();
  const archivedThere = new Map<string, string>();
  const turnedDown = new Map<string, string | undefined>();
  // Either side may move meanwhile. A run that did not go through is looked at again.
  for (let round = 1, pending = ids; pending?.length !== 0; round++) {
    const theirs = await fetchRuns(repo, remote, pending, options);
    const live = listTips(repo, onlyOne(pending));
    const archived = pending?.every((id) => live.has(id)) ? new Map<string, string>() : archivedTips(repo);
    const ours = new Map([...archived, ...live]);
    const placeOf = (id: string): Transport => (theirs.get(id)?.hasBranch ? "branches" : options.transport);
    for (const id of theirs.keys()) places.set(id, placeOf(id));
    const pairs = [...new Set(pending ?? [...ours.keys(), ...theirs.keys()])]
      .map((id) => ({ id, ours: ours.get(id), theirs: theirs.get(id) }))
      // If the remote has not moved since it refused the push, the cause was not a race, so trying again would not help.
      .filter(({ id, theirs }) => !turnedDown.has(id) || turnedDown.get(id) !== theirs?.tip);

    const { settled, taken, ahead } = await planSync(repo, pairs, shownRemote(repo, remote));
    const moved = await take(repo, taken, live, round === ROUNDS);
    // What this clone has archived goes to the remote's archive, unless it is named or has a ref there.
    const isOld = ([id]: [string, string]): boolean => !ids && !live.has(id) && (theirs.get(id)?.archived ?? true);
    const offers = ahead.filter((run) => !isOld(run)).map(([id, tip]) => ({ id, tip, transport: placeOf(id) }));
    const isAllFit = pending === undefined && moved && settled.every(({ outcome }) => outcome === "up_to_date");
    const hasArchive = archived.size > 0 || [...theirs.values()].some((run) => run.archived);
    const pattern =
      isAllFit && !hasArchive && offers.length > MANY ? patternFor(pairs.map(({ id }) => placeOf(id))) : undefined;
    const offered = await offerRuns(repo, remote, offers, options, pattern);
    const stored = await offerToArchive(repo, remote, new Map(ahead.filter(isOld)), options);
    for (const outcome of [...settled, ...(moved ?? []), ...offered, ...stored]) outcomes.set(outcome.run_id, outcome);
    for (const [id, run] of theirs) if (run.archived) archivedThere.set(id, run.tip);
    const refused = offered.filter(({ outcome }) => outcome === "refused").map(({ run_id }) => run_id);
    for (const id of refused) turnedDown.set(id, theirs.get(id)?.tip);
    pending = round === ROUNDS ? [] : [...refused, ...(moved ? [] : taken.map(({ id }) => id))];
  }
  // A run that lost a conflict keeps its ref for now, so that a person can compare the two histories.
  for (const { run_id, outcome } of outcomes.values()) if (outcome === "conflict") archivedThere.delete(run_id);
  const followed = ids ? [] : await followArchive(repo, remote, archivedThere);
  for (const run_id of followed) outcomes.set(run_id, { run_id, outcome: "archived" });
  return [...outcomes.values()];
}

/** Archives the runs here that the remote's archive has at the same tip, and gives their ids. */
async function followArchive(repo: Repository, remote: string, archived: Map<string, string>): Promise<string[]> {
  const level = new Map([...(archived.size > 0 ? listTips(repo) : [])].filter(([id, tip]) => archived.get(id) === tip));
  await addToArchive(repo, level);
  await dropArchivedRefs(repo);
  await dropArchivedBranches(repo, remote, archived);
  return [...level.keys()];
}

async function offerToArchive(
  repo: Repository,
  remote: string,
  runs: Map<string, string>,
  options: SyncOptions,
): Promise<SyncOutcome[]> {
  const failure = await awaitOrError(pushToArchive(repo, remote, runs, options));
  return [...runs.keys()].map((run_id) =>
    failure ? { run_id, outcome: "refused", error: failure.toJSON() } : { run_id, outcome: "pushed" },
  );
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

/** Git matches each named refspec against every ref, which for thousands of runs takes far longer than a pattern. */
function patternFor(places: Transport[]): string | undefined {
  const [place, other] = new Set(places);
  return place && !other ? `${RUNS}*:${NAMESPACES[place]}*` : undefined;
}

/** One push of these tips, which the remote takes only as fast-forwards. `pattern` is a refspec that covers them. */
export async function offerRuns(
  repo: Repository,
  remote: string,
  offers: readonly Offer[],
  options: RemoteOptions,
  pattern?: string,
): Promise<SyncOutcome[]> {
  if (offers.length === 0) return [];
  const target = ({ id, transport }: Offer): string => `${NAMESPACES[transport]}${id}`;
  const refspecs = pattern ? [pattern] : offers.map((offer) => `${offer.tip}:${target(offer)}`);
  // A proxy that allows only branches fails the whole push, where a host would turn down each ref.
  const pushed = await awaitOrError(pushRefs(repo, remote, refspecs, options));
  const refused = pushed instanceof TgpError ? new Map(offers.map((offer) => [target(offer), pushed.message])) : pushed;
  const accepted = offers.filter((offer) => !refused.has(target(offer))).map(({ id, tip }) => [id, tip] as const);
  await track(repo, trackingNamespace(repo, remote), accepted);
  const name = shownRemote(repo, remote);
  return offers.map((offer) => {
    const reason = refused.get(target(offer));
    if (reason === undefined) return { run_id: offer.id, outcome: "pushed" };
    const hint = `${pushHint(offer.transport)} Then: tgp sync`;
    const message = `${name} did not take ${target(offer)}: ${reason}`;
    return { run_id: offer.id, outcome: "refused", error: { code: "REMOTE_FAILED", message, hint } };
  });
}

/** A warning for each run that could not be synced. */
export function warningsOf(outcomes: readonly SyncOutcome[]): string[] {
  return outcomes.flatMap((outcome) => troubleOf(outcome) ?? []).map(({ message, hint }) => `${message} ${hint}`);
}

/**
 * Moves local runs to the remote's tips, all or none. Undefined if a local writer got to one of them first.
 * `live` has the runs with a ref here. Any other that the remote has archived goes straight to the archive.
 */
async function take(
  repo: Repository,
  takings: Taking[],
  live: ReadonlyMap<string, string>,
  lastTry: boolean,
): Promise<SyncOutcome[] | undefined> {
  const keptAs = ({ id, from = "" }: Taking): string => `refs/tgp/conflicts/${id}/${from.slice(0, 12)}`;
  const staysArchived = ({ id, archived, diverged }: Taking): boolean => archived && !diverged && !live.has(id);
  const moves = takings.flatMap((taking) => {
    const { id, from, to, diverged } = taking;
    return [
      ...(from && diverged ? [{ ref: keptAs(taking), to: from }] : []),
      ...(staysArchived(taking) ? [] : [{ ref: runRef(id), to, from: live.get(id) ?? null }]),
    ];
  });
  const failure = await moveRefs(repo, moves);
  if (failure && lastTry) throw failure;
  if (failure) return undefined;
  await addToArchive(repo, new Map(takings.filter(staysArchived).map(({ id, to }) => [id, to])));
  return takings.map((taking) => {
    if (taking.diverged) return { run_id: taking.id, outcome: "conflict", kept: keptAs(taking) };
    if (staysArchived(taking)) return { run_id: taking.id, outcome: "archived" };
    return { run_id: taking.id, outcome: taking.from ? "fast_forwarded" : "fetched" };
  });
}
