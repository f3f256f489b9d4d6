// Finds runs: the named ones without listing any ref, and the others by the paths that they changed.
import { DURABLE } from "../../git/durability.ts";
import { readObjects } from "../../git/objects.ts";
import type { Repository } from "../../git/repository.ts";
import { orError, TgpError } from "../../run/errors.ts";
import type { PathState } from "../../run/events.ts";
import { ARCHIVE, archivedName, archivedTips } from "../../store/archive.ts";
import { parseEvent, readChanges } from "../../store/history.ts";
import { isRunId, RUNS, readTips, runRef } from "../../store/refs.ts";
import type { VerifyReport } from "../report/report.ts";
import type { Copies } from "./records.ts";

/** What `--fetch` brings is kept apart from what `tgp sync` tracks. A fork's comes last, so it shadows nothing. */
export const FETCHED = {
  remote: { refs: "refs/tgp/fetched/refs/", branches: "refs/tgp/fetched/branches/" },
  fork: { refs: "refs/tgp/fetched/fork-refs/", branches: "refs/tgp/fetched/fork-branches/" },
};

const COMPLETION = /^events\/\d+\/\d+-run_completed\.json$/;
const BATCH = 2000;

/** Every place where a clone may hold a copy of a run. */
export function namespacesOf(repo: Repository): string[] {
  const remotes = repo.text(["remote"]).split("\n").filter(Boolean);
  return [
    RUNS,
    ...Object.values(FETCHED.remote),
    ...remotes.flatMap((remote) => [`refs/tgp/remotes/${remote}/`, `refs/remotes/${remote}/tgp/runs/`]),
    ...Object.values(FETCHED.fork),
  ];
}

export function copiesOf(repo: Repository, namespaces: readonly string[], ids: readonly string[]): Copies {
  const wanted = ids.flatMap((id) =>
    namespaces.flatMap((namespace) => [`${namespace}${id}`, archivedName(id, namespace)].map((ref) => ({ id, ref }))),
  );
  const input = wanted.map(({ ref }) => `${ref}\n`).join("");
  const lines = repo.text(["cat-file", "--batch-check=%(objectname)", "--buffer"], { input }).split("\n");
  return grouped(wanted.map(({ id }, index) => ({ id, tip: lines[index] ?? "" })));
}

export function copiesByPrefix(repo: Repository, namespaces: readonly string[], prefix: string): Copies {
  const patterns = namespaces.flatMap((namespace) => [`${namespace}${prefix}*`, `${namespace}${ARCHIVE}`]);
  const listing = repo.text(["for-each-ref", "--format=%(objectname) %(refname)", ...patterns]);
  const below = new Map(namespaces.map((namespace): [string, { id: string; tip: string }[]] => [namespace, []]));
  for (const [, tip = "", namespace = "", id = ""] of listing.matchAll(/^(\w+) (.*\/)(.*)$/gm)) {
    const runs = below.get(namespace);
    if (id !== ARCHIVE) runs?.push({ id, tip });
    else for (const [id, archived] of archivedTips(repo, prefix, tip)) runs?.push({ id, tip: archived });
  }
  return grouped([...below.values()].flat());
}

/** The runs that last changed nearest to this time. A run mostly ends just before its commit is made. */
export function nearest(repo: Repository, copies: Copies, time: number, count: number): Copies {
  if (copies.size <= count) return copies;
  const tips = Array.from(copies.values(), (tips) => tips[0]);
  const input = `${tips.join("\n")}\n`;
  const dated = repo.maybe(["rev-list", "--no-walk=unsorted", "--timestamp", "--stdin"], { input })?.split("\n") ?? [];
  const distances = Float64Array.from(dated, (line) => Math.abs(Number.parseInt(line, 10) - time));
  const farthest = distances.toSorted()[count - 1] ?? 0;
  const near = new Set(dated.filter((_, at) => (distances[at] ?? 0) <= farthest).map((line) => line.split(" ")[1]));
  const chosen: Copies = new Map();
  for (const [id, tips] of copies) if (near.has(tips[0])) chosen.set(id, tips);
  return chosen;
}

function grouped(refs: { id: string; tip: string }[]): Copies {
  const copies: Copies = new Map();
  for (const { id, tip } of refs) {
    if (!isRunId(id) || !/^[0-9a-f]+$/.test(tip)) continue;
    const tips = copies.get(id);
    if (!tips) copies.set(id, [tip]);
    else if (!tips.includes(tip)) tips.push(tip);
  }
  return copies;
}

/** The change that each finished run says it made, read from its last commit alone. It is a lead, and proves nothing. */
export function statedChanges(repo: Repository, copies: Copies): Map<string, PathState[]> {
  const stated = new Map<string, PathState[]>();
  const all = [...copies].flatMap(([id, tips]) => tips.map((tip) => ({ id, tip })));
  for (let start = 0; start < all.length; start += BATCH) {
    const ends = completions(repo, all.slice(start, start + BATCH));
    const contents = readObjects(
      repo,
      ends.map(({ blob }) => blob),
    );
    ends.forEach(({ id, path }, index) => {
      const event = orError(() => parseEvent(contents[index], path));
      if (event instanceof TgpError || event.type !== "run_completed") return;
      stated.set(id, [...(stated.get(id) ?? []), ...event.change]);
    });
  }
  return stated;
}

function completions(
  repo: Repository,
  runs: { id: string; tip: string }[],
): { id: string; path: string; blob: string }[] {
  const changes = orError(() => readChanges(repo, [...new Set(runs.map(({ tip }) => tip))]));
  if (changes instanceof TgpError) {
    // One damaged run fails the whole batch, so halve the batch until that run is alone.
    const half = runs.length >> 1;
    return half === 0 ? [] : [...completions(repo, runs.slice(0, half)), ...completions(repo, runs.slice(half))];
  }
  return runs.flatMap(({ id, tip }) => {
    const files = changes.get(tip) ?? [];
    const tampered = files.some(({ status }) => status !== "A");
    return (tampered ? filesAt(repo, tip) : files)
      .filter(({ path }) => COMPLETION.test(path))
      .map(({ path, blob }) => ({ id, path, blob }));
  });
}

function filesAt(repo: Repository, tip: string): { path: string; blob: string }[] {
  const listing = repo.maybe(["ls-tree", "-r", "--full-tree", tip, "--", "events"]) ?? "";
  return [...listing.matchAll(/ (\w+)\t(.*)/g)].map(([, blob = "", path = ""]) => ({ path, blob }));
}

/**
 * Copies the fetched runs that a verdict rests on to this clone's own refs, so that `tgp sync` takes a fork's runs
 * upstream. Gives their ids. One that this clone already has is left as it is.
 */
export function keepRuns(repo: Repository, { runs }: VerifyReport): string[] {
  const used = runs.filter((run) => run.used).map(({ run_id }) => run_id);
  const own = readTips(repo, used);
  const fetched = Object.values(FETCHED).flatMap((places) => Object.values(places));
  const fresh = [...copiesOf(repo, fetched, used)].filter(([id]) => !own.has(id));
  const input = fresh.map(([id, [tip]]) => `create ${runRef(id)} ${tip}\n`).join("");
  if (fresh.length > 0) repo.text([...DURABLE, "update-ref", "--stdin"], { input });
  return fresh.map(([id]) => id);
}
