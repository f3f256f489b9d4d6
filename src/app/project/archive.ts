// Retention: moves old runs out of the way, in this clone and on a remote. It loses nothing.

import { shownRemote } from "../../git/remote.ts";
import type { Repository } from "../../git/repository.ts";
import { type CatalogEntry, hasEnded, readWholeCatalog } from "../../store/catalog.ts";
import { dropArchivedRemoteRefs, pushToArchive } from "../../store/remote-archive.ts";
import { addToArchive, dropArchivedRefs } from "../../store/retire.ts";
import { syncRuns, warningsOf } from "../../store/sync.ts";
import { readConfig } from "../../workflow/project.ts";
import type { Context } from "../call/context.ts";

export interface Archived {
  /** How many runs were moved into this clone's archive. */
  archived: number;
  /** With a remote: its name, and how many refs it has fewer. */
  remote?: string;
  remote_refs?: number;
  warnings?: string[];
}

/** Archives the runs that ended before this time. */
export async function archiveHere(repo: Repository, before: number): Promise<Archived> {
  const old = (await endedBefore(repo, before)).filter(({ archived }) => !archived);
  await addToArchive(repo, new Map(old.map(({ id, tip }) => [id, tip])));
  await dropArchivedRefs(repo);
  return { archived: old.length };
}

/** The same on a remote too. Each step can be cut short or raced, and the next call takes it up. */
export async function archiveEverywhere(context: Context, remote: string, before: number): Promise<Archived> {
  const { repo, interactive, signal } = context;
  const options = { transport: (await readConfig(repo)).config.transport, interactive, signal };
  const outcomes = await syncRuns(repo, remote, undefined, options);
  const unsynced = new Set(outcomes.flatMap((outcome) => ("error" in outcome ? outcome.run_id : [])));
  const old = (await endedBefore(repo, before)).filter(({ id }) => !unsynced.has(id));
  await pushToArchive(repo, remote, new Map(old.map(({ id, tip }) => [id, tip])), options);
  const { archived } = await archiveHere(repo, before);
  const remote_refs = await dropArchivedRemoteRefs(repo, remote, options);
  const warnings = warningsOf(outcomes);
  return {
    archived,
    remote: shownRemote(repo, remote),
    remote_refs,
    warnings: warnings.length > 0 ? warnings : undefined,
  };
}

async function endedBefore(repo: Repository, time: number): Promise<CatalogEntry[]> {
  const { runs } = await readWholeCatalog(repo);
  return runs.filter((run) => hasEnded(run) && Date.parse(run.summary.updated_at) < time);
}
