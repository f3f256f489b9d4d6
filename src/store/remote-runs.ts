// Where runs are on a remote, and what this clone remembers of that.

import { fetchRefs, listRemoteRefs, listRemotes, type RemoteOptions } from "../git/remote.ts";
import type { Repository } from "../git/repository.ts";
import { ancestry, currentBranch } from "../git/trunk.ts";
import { sha256 } from "../system/hashes.ts";
import { ARCHIVE, archivedTips, keptTips } from "./archive.ts";
import { moveRefs } from "./move-refs.ts";
import { isRunId, listTips, RUNS, readTips } from "./refs.ts";
import { forgetUnshared } from "./shortcuts.ts";
import { tidyAfter } from "./tidy.ts";

export type Transport = "refs" | "branches";

export const NAMESPACES: Record<Transport, string> = { refs: RUNS, branches: "refs/heads/tgp/runs/" };

export interface RemoteRun {
  tip: string;
  /** Once a run has a branch, every clone writes there, whatever its own config says. */
  hasBranch: boolean;
  /** The remote's archive has all of it. */
  archived: boolean;
}

/** What a remote lists in one of its two namespaces. */
interface RemoteListing {
  namespace: string;
  live: Map<string, string>;
  archive: string | undefined;
}

type RemoteListings = Record<Transport, RemoteListing>;

/**
 * Fetches the remote's runs, or those named, from both places, and tracks those that have a ref. It changes no
 * local run, and says nothing of whether they are valid.
 */
export async function fetchRuns(
  repo: Repository,
  remote: string,
  ids: readonly string[] | undefined,
  options: RemoteOptions = {},
): Promise<Map<string, RemoteRun>> {
  const wanted = ids && new Set(ids);
  const named = (tips: Map<string, string>) => new Map([...tips].filter(([id]) => wanted?.has(id) ?? true));
  const places = await listPlaces(repo, remote, onlyOne(ids), options);
  const [refs, branches] = [named(places.refs.live), named(places.branches.live)];
  const namespace = trackingNamespace(repo, remote);
  const tracked = listTips(repo, onlyOne(ids), namespace);

  const unlisted = ids?.filter((id) => !refs.has(id) && !branches.has(id));
  // The archive is large, and a run of this clone's that was never seen there is not in it.
  const isWorthFetching =
    (places.refs.archive ?? places.branches.archive) !== undefined &&
    (!unlisted || unlisted.some((id) => tracked.has(id)) || readTips(repo, unlisted).size < unlisted.length);
  const archived = isWorthFetching ? named(await fetchArchives(repo, remote, places, options)) : new Map();
  const archivedHere = ids ? undefined : archivedTips(repo);
  const isKnown = ([id, tip]: [string, string]) =>
    [tracked, archived, archivedHere].some((tips) => tips?.get(id) === tip);
  const news = [...refs, ...branches].filter((run) => !isKnown(run)).map(([, tip]) => tip);
  await fetchTips(repo, remote, news, options);

  const tips = furthest(repo, [archived, refs, branches]);
  await track(
    repo,
    namespace,
    [...tips].filter((run) => !isKnown(run)),
  );
  const runs = new Map<string, RemoteRun>();
  for (const [id, tip] of tips) {
    const hasBranch = branches.has(id) || (!refs.has(id) && places.branches.archive !== undefined);
    runs.set(id, { tip, hasBranch, archived: archived.get(id) === tip });
    // A call that was killed may have made the tracking ref, and left behind the note that says the run is not shared.
    if (tracked.has(id)) forgetUnshared(repo, id);
  }
  tidyAfter(repo, news.length);
  return runs;
}

/** Lists the remote's archives, and its run of this name or, with the empty name, all. */
export async function listPlaces(
  repo: Repository,
  remote: string,
  name: string,
  options: RemoteOptions,
): Promise<RemoteListings> {
  const listing = await listRemoteRefs(repo, remote, [`tgp/runs/${name || "*"}`, `tgp/runs/${ARCHIVE}`], options);
  const below = (namespace: string): RemoteListing => {
    const refs = [...listing].filter(([ref]) => ref.startsWith(namespace));
    const named = refs.map(([ref, tip]) => [ref.slice(namespace.length), tip] as const);
    return {
      namespace,
      live: new Map(named.filter(([id]) => isRunId(id))),
      archive: listing.get(`${namespace}${ARCHIVE}`),
    };
  };
  return { refs: below(NAMESPACES.refs), branches: below(NAMESPACES.branches) };
}

/** Fetches and tracks the remote's archives, and gives the runs that they keep. */
export async function fetchArchives(
  repo: Repository,
  remote: string,
  places: RemoteListings,
  options: RemoteOptions,
): Promise<Map<string, string>> {
  const archives = Object.values(places).flatMap(({ archive }) => archive ?? []);
  const latest = archives.at(-1);
  if (latest === undefined) return new Map();
  const namespace = trackingNamespace(repo, remote);
  const tracked = repo.maybe(["rev-parse", "--verify", "--quiet", `${namespace}${ARCHIVE}`]);
  const news = archives.filter((tip) => tip !== tracked);
  // Left to itself, git would settle for some newer commit in common, and the whole archive would be sent again.
  await fetchTips(repo, remote, news, { ...options, flags: tracked ? [`--negotiation-tip=${tracked}`] : [] });
  if (latest !== tracked) await track(repo, namespace, [[ARCHIVE, latest]]);
  const kept = archives.map((archive) => keptTips(repo, archive));
  return furthest(repo, kept);
}

function fetchTips(repo: Repository, remote: string, tips: string[], options: RemoteOptions): Promise<void> {
  // In a partial clone the events would otherwise be left behind, and then fetched one by one.
  return fetchRefs(repo, remote, [...new Set(tips)], { ...options, flags: ["--no-filter", ...(options.flags ?? [])] });
}

/** Each run's tip in the last of these places that has it, unless an earlier place has a descendant of that tip. */
function furthest(repo: Repository, places: Map<string, string>[]): Map<string, string> {
  const tips = new Map<string, string>();
  for (const place of places) {
    const rivals = [...place].flatMap(([id, tip]) => (tips.get(id) === tip ? [] : (tips.get(id) ?? [])));
    const leadsTo = ancestry(repo, rivals);
    for (const [id, tip] of place) if (!leadsTo(tip, tips.get(id) ?? "")) tips.set(id, tip);
  }
  return tips;
}

/** What to check when a remote turns a push down. */
export function pushHint(transport: Transport): string {
  return transport === "refs"
    ? "If this host takes only branches, set `transport: branches` in .tgp/config.yaml. Else check that you may push there."
    : "Check that you may push branches named tgp/runs/* there.";
}

/** The id, where exactly one is asked for, so that a listing can be narrowed to it. Else the empty prefix. */
export function onlyOne(ids: readonly string[] | undefined): string {
  return ids?.length === 1 ? ids.filter(isRunId).join("") : "";
}

/** Not below refs/remotes/, where `git fetch --prune` would delete them. */
export function trackingNamespace(repo: Repository, remote: string): string {
  const remotes = listRemotes(repo);
  const name = remotes.has(remote) ? remote : [...remotes].find(([, url]) => url === remote)?.[0];
  return namespaceFor(name ?? `url-${sha256(remote).slice(0, 12)}`);
}

function namespaceFor(name: string): string {
  return `refs/tgp/remotes/${name}/`;
}

export async function track(
  repo: Repository,
  namespace: string,
  tips: readonly (readonly [string, string])[],
): Promise<void> {
  const moves = tips.map(([id, to]) => ({ ref: `${namespace}${id}`, to }));
  const failure = await moveRefs(repo, moves);
  for (const [id] of tips) forgetUnshared(repo, id);
  if (failure) throw failure;
}

/** The configured remote on which this run has been seen; of several, the default one. */
export function remoteHolding(repo: Repository, id: string): string | undefined {
  const seen = repo.text(["for-each-ref", "--format=%(refname)", `${namespaceFor("**")}${id}`]).split("\n");
  if (seen[0] === "") return undefined;
  const names = [...listRemotes(repo).keys()].filter((name) => seen.includes(`${namespaceFor(name)}${id}`));
  return defaultRemote(repo, names) ?? names[0];
}

/** origin, else the only remote, else the one that the current branch follows. */
export function defaultRemote(repo: Repository, names = [...listRemotes(repo).keys()]): string | undefined {
  if (names.includes("origin")) return "origin";
  if (names.length <= 1) return names[0];
  const branch = currentBranch(repo);
  const followed = branch && repo.maybe(["config", `branch.${branch}.remote`]);
  return names.find((name) => name === followed);
}
