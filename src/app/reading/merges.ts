// Which finished runs have reached the trunk, and when. It goes by content, since a squash or a rebase makes new commits.

import { type Difference, parseRawDiff } from "../../git/diff.ts";
import { localFolder, type Repository } from "../../git/repository.ts";
import { resolveCommit } from "../../git/trunk.ts";
import { lastChange } from "../../run/change.ts";
import { grouped } from "../../run/maps.ts";
import { entryKey } from "../../store/change-index.ts";
import type { TalliedRun } from "../../store/tally-index.ts";
import { readCacheFile, writeCacheFile } from "../../system/fast/cache-file.ts";
import { shortKey } from "../../system/fast/ids.ts";

/** The commit of the trunk with which the last of a run's change arrived. */
export interface Merge {
  commit: string;
  at: number;
}

interface TrunkCommit {
  id: string;
  at: number;
  /** Its place on the trunk, oldest first. */
  place: number;
  named: string[];
  /** From its first parent, by `shortKey`. */
  changes: Map<string, Difference>;
}

interface Known {
  trunk: string;
  /** The runs that were looked for, by the start of their tips. Null for one that the trunk does not have. */
  merges: [run: string, merge: Merge | null][];
}

/** Work may be committed this long before the run that signs it off. */
const COMMITTED_EARLIER_MS = 90 * 86_400_000;

/** Looks for each of these finished runs on `trunkRef`, and gives a function that tells what it found. */
export async function findMerges(repo: Repository, trunkRef: string, runs: TalliedRun[]) {
  const file = localFolder(repo, "merges");
  const trunk = resolveCommit(repo, trunkRef) ?? "";
  const stored = readCacheFile<Known>(file);
  const added = stored?.merges && commitsAdded(repo, stored.trunk, trunk);
  const merges = new Map(added ? stored.merges : []);
  const keyOf = ({ tip }: TalliedRun): string => tip.slice(0, 12);
  const open = runs.filter((run) => {
    const known = merges.get(keyOf(run));
    return known === undefined || (known === null && added?.size !== 0);
  });
  if (trunk && open.length > 0) {
    const search = await searchOf(repo, trunk, open);
    for (const run of open) {
      const found = search.find(run, merges.has(keyOf(run)) ? added : undefined);
      merges.set(keyOf(run), found ? { commit: found.id.slice(0, 12), at: found.at } : null);
    }
    search.close();
    writeCacheFile(file, { trunk, merges: [...merges] } satisfies Known);
  }
  return (run: TalliedRun): Merge | undefined => merges.get(keyOf(run)) ?? undefined;
}

/** Undefined where the trunk has not simply gone on from `earlier`. */
function commitsAdded(repo: Repository, earlier: string, now: string): Set<string> | undefined {
  if (earlier === now) return new Set();
  const lines = repo.maybe(["rev-list", "--first-parent", "--parents", now, `^${earlier}`])?.split("\n") ?? [];
  const commits = lines.map((line) => line.split(" "));
  return commits.at(-1)?.[1] === earlier ? new Set(commits.map(([id = ""]) => id)) : undefined;
}

async function searchOf(repo: Repository, trunk: string, runs: TalliedRun[]) {
  const [{ Contents }, { runsNamedIn }, { readHistory }] = await Promise.all([
    import("../../verify/cover/contents.ts"),
    import("../../verify/range.ts"),
    import("../../store/history.ts"),
  ]);
  const since = runs.reduce((first, { created }) => Math.min(first, created), Date.now()) - COMMITTED_EARLIER_MS;
  const commits = readTrunk(repo, trunk, since, runsNamedIn);
  const places = new Map(commits.map(({ id, place }) => [id.slice(0, 12), place]));
  const touches = commits.flatMap((commit) => [...commit.changes.keys()].map((path) => ({ path, commit })));
  const byPath = grouped(touches, ({ path }) => path);
  const contents = new Contents(repo);

  /** Comparing edits takes git, so it is done only for commits that are in `unseen`, if that is given. */
  function find(run: TalliedRun, unseen: Set<string> | undefined): TrunkCommit | undefined {
    const [base = "", ...edits] = (run.change ?? "").split(" ");
    const basePlace = places.get(base);
    const isLater = ({ place, at }: TrunkCommit): boolean =>
      basePlace === undefined ? at + 1000 > run.created : place > basePlace;
    const files = edits.map((edit) => {
      const [path = "", to] = edit.split(":");
      const changedIn = (byPath.get(path) ?? []).map(({ commit }) => commit).filter(isLater);
      return {
        path,
        changedIn,
        exactIn: changedIn.find(({ changes }) => entryKey(changes.get(path)?.to ?? null) === to),
      };
    });
    const lastOf = (some: (TrunkCommit | undefined)[]): TrunkCommit | undefined =>
      some.reduce((last, commit) => (last && commit && commit.place <= last.place ? last : last && commit));
    const hasEditOf = ({ changes }: TrunkCommit): boolean =>
      lastChange(readHistory(repo, run.tip).flatMap(({ events }) => events))?.change.every((edit) => {
        const found = changes.get(shortKey(edit.path));
        return !found || contents.fit(edit, { to: found.to, base: found.from });
      }) ?? false;
    const arrived = lastOf(
      files.map(({ changedIn, exactIn }) => exactIn ?? changedIn.find(({ named }) => named.includes(run.id))),
    );
    // Also find a merge that changed the content, as a rebase does, and whose message does not name the run.
    const rebased = files[0]?.changedIn.find(
      (commit) =>
        commit.place < (arrived?.place ?? commits.length) &&
        (unseen?.has(commit.id) ?? true) &&
        files.every(({ path }) => commit.changes.has(path)) &&
        hasEditOf(commit),
    );
    return rebased ?? arrived;
  }
  return { find, close: () => contents.close() };
}

function readTrunk(
  repo: Repository,
  tip: string,
  since: number,
  namedIn: (message: string) => string[],
): TrunkCommit[] {
  const format = ["--no-commit-header", "--encoding=UTF-8", "--format=%x00%H %ct %P%n%B"];
  const walk = ["--first-parent", "--reverse", `--max-age=${Math.floor(Math.max(0, since) / 1000)}`];
  const listed = repo
    .text(["rev-list", ...walk, ...format, tip])
    .split("\0")
    .slice(1);
  const heads = listed.map((text) => text.slice(0, text.search(/\n|$/)).trim().split(" "));
  // Given a commit and one parent, git compares just those two, and prints the commit's id before their differences.
  const input = heads.map(([id, , parent]) => `${parent ? `${id} ${parent}` : id}\n`).join("");
  const flags = ["--stdin", "--always", "--root", "-r", "-z", "--raw", "--no-abbrev", "--no-renames"];
  const output = repo.bytes(["diff-tree", ...flags], { input });
  const starts: number[] = [];
  for (const [id] of heads) starts.push(output.indexOf(`${id}\0`, starts.at(-1)));
  return heads.map(([id = "", time], place) => {
    const raw = output.subarray((starts[place] ?? 0) + id.length + 1, starts[place + 1]);
    const changes = new Map(parseRawDiff(raw).map((change) => [shortKey(change.path), change]));
    return { id, at: Number(time) * 1000, place, named: namedIn(listed[place] ?? ""), changes };
  });
}
