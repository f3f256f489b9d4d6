// Old runs under one ref. Its tree names each run's tip, and its parents keep those commits, so a run stays whole.
// A run's own ref is deleted only after an archive keeps its commits.

import { DURABLE } from "../git/durability.ts";
import { GITLINK } from "../git/objects.ts";
import type { Repository } from "../git/repository.ts";
import { ancestry } from "../git/trunk.ts";
import { deleteRefs, moveRefs } from "./move-refs.ts";
import { isRunId, listTips, RUNS, readTip, runRef } from "./refs.ts";

/** It lies beside the runs wherever they are kept. No run can have this id, so an older tgp ignores it. */
export const ARCHIVE = "ended.archive";

// Every `git fetch` walks history from the newest commit. Dating the archive 1970 makes those walks stop before they reach it.
const COMMITTER = "tgp <tgp@invalid> 1 +0000";
// Git still parses all the parents of the commit that a ref points at, so each commit gets only a few.
const RUNS_PER_COMMIT = 50;

/** Run id to tip, for the runs of an archive whose id starts with `prefix`. Empty where there is no archive. */
export function archivedTips(repo: Repository, prefix = "", archive = `${RUNS}${ARCHIVE}`): Map<string, string> {
  return tipsIn(repo.maybe(["ls-tree", "--full-tree", archive]) ?? "", prefix);
}

function tipsIn(listing: string, prefix = ""): Map<string, string> {
  const tips = new Map<string, string>();
  for (const [, tip = "", id = ""] of listing.matchAll(/^160000 commit (\w+)\t(.*)/gm)) {
    if (id.startsWith(prefix) && isRunId(id)) tips.set(id, tip);
  }
  return tips;
}

/** Run id to tip for every run, by its ref where it has one. */
export function everyTip(repo: Repository): Map<string, string> {
  // In this order, since a ref is deleted only after the archive has its run.
  const live = listTips(repo);
  const tips = archivedTips(repo);
  if (tips.size === 0) return live;
  for (const [id, tip] of live) tips.set(id, tip);
  return tips;
}

/** What git resolves to the tip of an archived run. */
export function archivedName(id: string, namespace = RUNS): string {
  return `${namespace}${ARCHIVE}:${id}`;
}

/** The runs that an archive both names and keeps. A name alone does not stop git from collecting the commits. */
export function keptTips(repo: Repository, archive: string): Map<string, string> {
  const kept = new Set(repo.text(["rev-list", "--first-parent", "--parents", archive, "--"]).split(/\s/));
  return new Map([...archivedTips(repo, "", archive)].filter(([, tip]) => kept.has(tip)));
}

/** Writes commits that add these runs to `base`, and gives the last. It moves no ref. */
export function extendArchive(repo: Repository, base: string | undefined, runs: ReadonlyMap<string, string>): string {
  // Copy every entry of `base`: a shallow clone cannot tell which of their commits it really keeps.
  const entries = new Map([...tipsIn(base ? repo.text(["ls-tree", "--full-tree", base]) : ""), ...runs]);
  const listing = [...entries].map(([id, tip]) => `${GITLINK} commit ${tip}\t${id}\n`).join("");
  const tree = repo.text([...DURABLE, "mktree", "--missing"], { input: listing });

  const tips = [...runs.values()];
  const commands: string[] = [];
  for (let start = 0; start < tips.length; start += RUNS_PER_COMMIT) {
    commands.push(
      `commit refs/tgp/overlay\nmark :1\ncommitter ${COMMITTER}\ndata <<.\narchive ended runs\n.`,
      ...(start === 0 && base ? [`from ${base}`] : []),
      ...tips.slice(start, start + RUNS_PER_COMMIT).map((tip) => `merge ${tip}`),
      start + RUNS_PER_COMMIT < tips.length ? "" : `M 040000 ${tree} ""\n`,
    );
  }
  // The branch is reset before the end, so no ref is written.
  const script = `${commands.join("\n")}\nget-mark :1\nreset refs/tgp/overlay\n\ndone\n`;
  return repo.text([...DURABLE, "fast-import", "--quiet", "--done"], { input: script });
}

const RACES = 8;
// Where a clone has copies of a run's ref. refs/tgp/conflicts/ is left out, so a history that lost a conflict stays.
const COPIES = ["refs/tgp/runs", "refs/tgp/remotes", "refs/tgp/fetched/*refs/*", "refs/tgp/fetched/*branches/*"];

export interface Copy {
  id: string;
  ref: string;
  tip: string;
}

/** Adds these runs to the archive. Their refs stay until `dropArchivedRefs`. */
export async function addToArchive(repo: Repository, runs: ReadonlyMap<string, string>): Promise<void> {
  for (let tries = 1; runs.size > 0; tries++) {
    const from = readTip(repo, ARCHIVE);
    const archived = archivedTips(repo);
    const fresh = new Map([...runs].filter(([id, tip]) => archived.get(id) !== tip));
    if (fresh.size === 0) return;
    const to = extendArchive(repo, from, fresh);
    const failure = await moveRefs(repo, [{ ref: runRef(ARCHIVE), to, from: from ?? null }]);
    if (!failure) return;
    if (tries === RACES || readTip(repo, ARCHIVE) === from) throw failure;
  }
}

/** Deletes tgp's refs in this clone that hold no more than its archive does. */
export async function dropArchivedRefs(repo: Repository): Promise<void> {
  const archive = readTip(repo, ARCHIVE);
  if (archive) await dropCopies(repo, COPIES, keptTips(repo, archive));
}

/** Deletes git's own copies of a remote's run branches, which a fetch without `--prune` would keep for ever. */
export function dropArchivedBranches(repo: Repository, remote: string, archived: Map<string, string>): Promise<void> {
  return dropCopies(repo, [`refs/remotes/${remote}/tgp/runs`], archived);
}

/** The refs that are safe to delete, because the archive keeps all their commits. */
export function spareCopies(repo: Repository, copies: Copy[], archived: Map<string, string>): Copy[] {
  const unequal = copies.flatMap(({ id, tip }) => (archived.get(id) === tip ? [] : (archived.get(id) ?? [])));
  const leadsTo = ancestry(repo, unequal);
  return copies.filter(({ id, tip }) => leadsTo(tip, archived.get(id) ?? ""));
}

async function dropCopies(repo: Repository, patterns: string[], archived: Map<string, string>): Promise<void> {
  if (archived.size === 0) return;
  // Git refuses the whole batch if one ref has moved meanwhile, so what is left is looked at again.
  for (let tries = 1; ; tries++) {
    const listing = repo.text(["for-each-ref", "--format=%(objectname) %(refname)", ...patterns]);
    const copies = [...listing.matchAll(/^(\w+) (.*\/(.+))$/gm)].map(([, tip = "", ref = "", id = ""]) => ({
      id,
      ref,
      tip,
    }));
    const failure = await deleteRefs(repo, spareCopies(repo, copies, archived));
    if (!failure) return;
    if (tries === RACES) throw failure;
  }
}
