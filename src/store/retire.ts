// Moves runs into this clone's archive. A ref is deleted only after an archive keeps its commits.
import type { Repository } from "../git/repository.ts";
import { ARCHIVE, archivedTips, extendArchive, keptTips } from "./archive.ts";
import { deleteRefs, moveRefs } from "./move-refs.ts";
import { readTip, runRef } from "./refs.ts";
import { ancestry } from "./remote-runs.ts";

const RACES = 8;
// A tip that lost a conflict is in none of these, and stays.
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
