// Frees what ended runs keep in this clone, and archives the old ones where asked.

import { lstatSync, readdirSync, rmSync, type Stats } from "node:fs";
import { basename, join } from "node:path";
import { keptFolders } from "../../crosscheck/copy/kept-folders.ts";
import { removeLeftovers } from "../../crosscheck/copy/place.ts";
import { liveJob } from "../../evaluation/jobs.ts";
import { shownRemote } from "../../git/remote.ts";
import { localFolder, type Repository } from "../../git/repository.ts";
import { TgpError } from "../../run/errors.ts";
import { addToArchive, dropArchivedRefs } from "../../store/archive.ts";
import { type Catalog, type CatalogEntry, hasEnded, readWholeCatalog } from "../../store/catalog.ts";
import { assertWritable, runFolder } from "../../store/local.ts";
import { isRunId, RUNS } from "../../store/refs.ts";
import { dropArchivedRemoteRefs, pushToArchive } from "../../store/remote-archive.ts";
import { syncRuns, warningsOf } from "../../store/sync.ts";
import { readIfThere } from "../../system/files.ts";
import { readConfig } from "../../workflow/read-config.ts";
import { type Caller, type Context, openContext } from "../call/context.ts";
import { personCalling } from "../call/person.ts";
import { pastTime } from "../call/typed-text.ts";
import type { Input } from "../table/commands.ts";
import { chosenRemote } from "./sync.ts";
import { clearAbandoned } from "./worktrees.ts";

export interface Pruned extends Partial<Archived> {
  freed_bytes: number;
  /** How many ended runs had something to free. */
  runs: number;
  /** Files and folders of killed processes, and of runs whose ref is gone. */
  leftovers: number;
  /** The worktrees and branches of driven runs that were removed, in words. */
  cleared?: string[];
}

// A run's small files stay: its cached state, and what a later recheck goes by.
const BULK = /^(objects|logs|passes|evaluations|transcripts|conversations|index-.*|kept-index|.*\.tmp)$/;
// Anything younger may belong to a command that is at work now, such as a `start` that has no ref yet.
const LEFT_MS = 60 * 60 * 1000;

export async function prune(caller: Caller, input: Input<"prune">): Promise<Pruned> {
  const { context } = openContext(caller);
  assertWritable(context.repo);
  const archived = await archive(context, input);
  const catalog = await readWholeCatalog(context.repo);
  const freed = freeLocalFiles(context.repo, catalog);
  const cleared = await clearAbandoned(context, catalog.runs);
  const warnings = [...new Set([...(archived?.warnings ?? []), ...context.warnings])];
  return {
    ...freed,
    ...archived,
    ...(cleared.length > 0 && { cleared }),
    ...(warnings.length > 0 && { warnings }),
  };
}

async function archive(context: Context, { older_than, on_remote }: Input<"prune">): Promise<Archived | undefined> {
  if (older_than === undefined) {
    if (on_remote === undefined) return undefined;
    throw new TgpError("USAGE", "--remote needs --older-than.", "For example: tgp prune --older-than 90d --remote");
  }
  const before = pastTime(older_than, "--older-than");
  if (on_remote === undefined) return archiveHere(context.repo, before);
  personCalling(context, "archive runs on a remote");
  const named = typeof on_remote === "string" ? on_remote : undefined;
  return archiveEverywhere(context, chosenRemote(context, named, "tgp prune --older-than 90d --remote"), before);
}

function freeLocalFiles(repo: Repository, { runs, unreadable }: Catalog): Pruned {
  const open = new Set(runs.filter((run) => !hasEnded(run)).map(({ id }) => id));
  const readable = new Set(runs.map(({ id }) => id));
  const known = new Set([...readable, ...unreadable.map(({ run_id }) => run_id)]);
  const ended = entries(localFolder(repo, "runs"))
    .map((folder) => basename(folder))
    .filter((id) => readable.has(id) && !open.has(id))
    .filter((id) => !liveJob(repo, id))
    .map((id) => entries(runFolder(repo, id), (name) => BULK.test(name)))
    .filter((paths) => paths.length > 0);
  const left = leftovers(repo, known).filter((path) => Date.now() - (statOf(path)?.mtimeMs ?? Date.now()) > LEFT_MS);

  removeLeftovers();
  let freed_bytes = 0;
  for (const path of [...ended.flat(), ...left]) {
    freed_bytes += sizeOf(path);
    rmSync(path, { recursive: true, force: true });
  }
  return { freed_bytes, runs: ended.length, leftovers: left.length };
}

function leftovers(repo: Repository, known: ReadonlySet<string>): string[] {
  const folders = new Set([localFolder(repo), join(repo.gitDir, "tgp")]);
  const crashes = entries(repo.gitDir, (name) => name.startsWith("fast_import_crash_"));
  return [
    ...entries(localFolder(repo, "runs"), (id) => isRunId(id) && !known.has(id)),
    ...[...folders].flatMap((folder) => entries(folder, (name) => name === "scratch" || name.endsWith(".tmp"))),
    ...keptFolders(repo),
    ...crashes.filter((report) => readIfThere(report)?.includes(RUNS)),
  ];
}

function entries(folder: string, wanted: (name: string) => boolean = () => true): string[] {
  const names = statOf(folder)?.isDirectory() ? readdirSync(folder) : [];
  return names.filter(wanted).map((name) => join(folder, name));
}

function sizeOf(path: string): number {
  const stats = statOf(path);
  return stats?.isDirectory() ? entries(path).reduce((sum, entry) => sum + sizeOf(entry), 0) : (stats?.size ?? 0);
}

function statOf(path: string): Stats | undefined {
  return lstatSync(path, { throwIfNoEntry: false });
}

interface Archived {
  /** How many runs were moved into this clone's archive. */
  archived: number;
  /** With a remote: its name, and how many refs it has fewer. */
  remote?: string;
  remote_refs?: number;
  warnings?: string[];
}

/** Archives the runs that ended before this time. */
async function archiveHere(repo: Repository, before: number): Promise<Archived> {
  const old = (await endedBefore(repo, before)).filter(({ archived }) => !archived);
  await addToArchive(repo, new Map(old.map(({ id, tip }) => [id, tip])));
  await dropArchivedRefs(repo);
  return { archived: old.length };
}

/** The same on a remote too. Each step can be cut short or raced, and the next call takes it up. */
async function archiveEverywhere(context: Context, remote: string, before: number): Promise<Archived> {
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
