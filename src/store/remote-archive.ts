// Moves runs into a remote's archive. A ref there is deleted only after that archive is seen to keep its commits.
import { deleteRemoteRefs, pushRefs, type RemoteOptions, shownRemote } from "../git/remote.ts";
import type { Repository } from "../git/repository.ts";
import { ancestry } from "../git/trunk.ts";
import { TgpError } from "../run/errors.ts";
import { listed } from "../run/text.ts";
import { ARCHIVE, type Copy, dropArchivedBranches, extendArchive, spareCopies } from "./archive.ts";
import { fetchArchives, listPlaces, NAMESPACES, pushHint, type Transport } from "./remote-runs.ts";

const RACES = 8;

/** Adds these runs to the remote's archive, by a fast-forward. A run that is there with other events is left as it is. */
export async function pushToArchive(
  repo: Repository,
  remote: string,
  runs: ReadonlyMap<string, string>,
  options: RemoteOptions & { transport: Transport },
): Promise<void> {
  let refused: { base: string | undefined; reason: string } | undefined;
  for (let tries = 1; runs.size > 0; tries++) {
    const places = await listPlaces(repo, remote, ARCHIVE, options);
    const archived = await fetchArchives(repo, remote, places, options);
    const unequal = [...runs].filter(([id, tip]) => archived.get(id) !== tip);
    const onBothSides = unequal.flatMap(([id, tip]) => (archived.has(id) ? tip : []));
    const leadsTo = ancestry(repo, onBothSides);
    const fresh = new Map(unequal.filter(([id, tip]) => leadsTo(archived.get(id) ?? tip, tip)));
    if (fresh.size === 0) return;

    const transport = places.branches.archive ? "branches" : options.transport;
    const base = places[transport].archive;
    const target = `${NAMESPACES[transport]}${ARCHIVE}`;
    // If the archive has not moved since the push was refused, the cause was not a race, so trying again would not help.
    if (refused && (refused.base === base || tries > RACES)) {
      const message = `${shownRemote(repo, remote)} did not take ${target}: ${refused.reason}`;
      throw new TgpError("REMOTE_FAILED", message, `${pushHint(transport)} Then call again.`);
    }
    const refspec = `${extendArchive(repo, base, fresh)}:${target}`;
    const reason = (await pushRefs(repo, remote, [refspec], options)).get(target);
    if (reason === undefined) return;
    refused = { base, reason };
  }
}

/** Deletes the remote's refs that hold no more than its archive does. Gives the number that went. */
export async function dropArchivedRemoteRefs(
  repo: Repository,
  remote: string,
  options: RemoteOptions,
): Promise<number> {
  const spare = await spareOn(repo, remote, options);
  const refused = await deleteRemoteRefs(repo, remote, spare, options);
  // It is no failure that a ref has moved on, or that another clone has deleted it.
  const again = refused.size > 0 ? await spareOn(repo, remote, options) : [];
  const left = again.map(({ ref }) => ref).filter((ref) => refused.has(ref));
  if (left[0] === undefined) return spare.length - refused.size;
  throw new TgpError(
    "REMOTE_FAILED",
    `The runs are archived, but ${shownRemote(repo, remote)} did not delete ${listed(left, 3)}: ${refused.get(left[0])}`,
    "Nothing is lost. Check that you may delete refs there, then call again.",
  );
}

async function spareOn(repo: Repository, remote: string, options: RemoteOptions): Promise<Copy[]> {
  const places = await listPlaces(repo, remote, "", options);
  const archived = await fetchArchives(repo, remote, places, options);
  // Left to `git push`, these would go one by one, and each would rewrite the file of packed refs.
  await dropArchivedBranches(repo, remote, archived);
  const copies = Object.values(places).flatMap(({ namespace, live }) =>
    [...live].map(([id, tip]) => ({ id, ref: `${namespace}${id}`, tip })),
  );
  return spareCopies(repo, copies, archived);
}
