import type { Entry } from "../run/events.ts";
import { blobOf, decodePath, objectSizes, records, toEntry } from "./objects.ts";
import { gitFailure, type Repository } from "./repository.ts";
import { resolveCommit } from "./trunk.ts";

export interface Difference {
  path: string;
  from: Entry;
  to: Entry;
}

// Plumbing only: `git diff` rewrites the user's index and obeys their diff settings.
const RAW = ["diff-tree", "-r", "-z", "--raw", "--no-abbrev", "--ignore-submodules=none"];

/** Every path that differs between two trees or commits. */
export function diffTrees(repo: Repository, from: string, to: string): Difference[] {
  if (from === to) return [];
  // With renames on, the old path would be hidden from the claims check.
  return parseRawDiff(repo.bytes([...RAW, "--no-renames", from, to]));
}

/** What an index changes from `parent`, or from nothing if there is no such commit. */
export function diffStaged(repo: Repository, parent: string, index?: string): Difference[] {
  const flags = ["--cached", "-r", "-z", "--raw", "--no-abbrev", "--no-renames", "--ita-invisible-in-index"];
  const args = (tree: string): string[] => ["diff-index", ...flags, "--ignore-submodules=none", tree, "--"];
  const options = { env: { GIT_INDEX_FILE: index } };
  const result = repo.attempt(args(parent), options);
  if (result.status === 0) return parseRawDiff(result.stdout);
  if (resolveCommit(repo, parent)) throw gitFailure(args(parent), result);
  return parseRawDiff(repo.bytes(args(repo.text(["hash-object", "-t", "tree", "--stdin"], { input: "" })), options));
}

export function parseRawDiff(output: Buffer): Difference[] {
  const fields = records(output);
  const differences: Difference[] = [];
  for (let index = 0; index + 1 < fields.length; index += 2) {
    const [fromMode = "", toMode = "", fromBlob = "", toBlob = ""] = (fields[index] ?? "").slice(1).split(" ");
    const path = decodePath(fields[index + 1] ?? "");
    differences.push({ path, from: toEntry(fromMode, fromBlob), to: toEntry(toMode, toBlob) });
  }
  return differences;
}

/** Old path to new, for the files renamed between two commits. */
export function renamesBetween(repo: Repository, from: string, to: string): Map<string, string> {
  const fields = records(repo.bytes([...RAW, "--find-renames", "--diff-filter=R", from, to])).map(decodePath);
  const renames = new Map<string, string>();
  for (let index = 0; index + 2 < fields.length; index += 3) {
    renames.set(fields[index + 1] ?? "", fields[index + 2] ?? "");
  }
  return renames;
}

export interface Patch {
  /** Unified hunks, from the first `@@` on. Empty where the content is the same, or is a submodule. */
  hunks: string;
  /** Set in place of the hunks: a side's content is not in this clone, or is over `maxBytes`. */
  unread?: "missing" | "large";
}

interface PatchOptions {
  context: number;
  maxBytes?: number;
  /** With "latin1" each character of the hunks is one byte, so that none is lost. */
  encoding?: "utf8" | "latin1";
  /** What `sizesOfSides` gave, where the caller has asked already. */
  sizes?: ReadonlyMap<string, number>;
}

/** The size of each of their blobs that this clone has. */
export function sizesOfSides(repo: Repository, pairs: readonly Pick<Difference, "from" | "to">[]): Map<string, number> {
  return objectSizes(
    repo,
    pairs.flatMap(({ from, to }) => [from, to].flatMap(blobOf)),
  );
}

/**
 * The line diff of each pair of entries, read as text whatever the file's attributes say.
 * It writes two small trees, so `repo` should have a private object folder.
 */
export function patches(
  repo: Repository,
  pairs: readonly Pick<Difference, "from" | "to">[],
  { context, maxBytes = Number.POSITIVE_INFINITY, encoding, sizes = sizesOfSides(repo, pairs) }: PatchOptions,
): Patch[] {
  const result = pairs.map(({ from, to }): Patch => {
    const found = [from, to].flatMap(blobOf).map((blob) => sizes.get(blob));
    if (found.includes(undefined)) return { hunks: "", unread: "missing" };
    return found.some((size = 0) => size > maxBytes) ? { hunks: "", unread: "large" } : { hunks: "" };
  });
  if (result.every((patch) => patch.unread)) return result;

  const trees = numberedTrees(repo, pairs, (index) => !result[index]?.unread);
  const flags = ["-p", `-U${context}`, "--text", "--no-ext-diff", "--no-textconv", "--no-renames", "--no-color"];
  const output = `\n${repo.bytes(["diff-tree", ...flags, ...trees]).toString(encoding)}`;
  // Every line of content has a one-character prefix, so none can pass for a header.
  for (const file of output.split("\ndiff --git a/").slice(1)) {
    const start = file.indexOf("\n@@ ");
    if (start !== -1) result[Number.parseInt(file, 10)] = { hunks: file.slice(start + 1).replace(/\n$/, "") };
  }
  return result;
}

/** For each added file that git takes for a deleted one under a new name, its place in `pairs` and the deleted one's. */
export function renamesAmong(repo: Repository, pairs: readonly Pick<Difference, "from" | "to">[]): Map<number, number> {
  if (pairs.every(({ from }) => from) || pairs.every(({ to }) => to)) return new Map();
  const lone = pairs.map(({ from, to }) => (from && to ? [] : blobOf(from ?? to)));
  const sizes = objectSizes(repo, lone.flat());
  // All empty files are identical, so a match between two is no sign of a rename.
  const [from = "", to = ""] = numberedTrees(repo, pairs, (index) => Boolean(sizes.get(lone[index]?.[0] ?? "")));
  return new Map([...renamesBetween(repo, from, to)].map(([deleted, added]) => [Number(added), Number(deleted)]));
}

/** A tree of the old sides and one of the new, in which each file is named by its place in `pairs`. */
function numberedTrees(
  repo: Repository,
  pairs: readonly Pick<Difference, "from" | "to">[],
  isWanted: (index: number) => boolean,
): string[] {
  const listing = (side: "from" | "to"): string =>
    pairs
      .flatMap((pair, index) =>
        (isWanted(index) ? blobOf(pair[side]) : []).map((id) => `100644 blob ${id}\t${index}\n`),
      )
      .join("");
  return repo.text(["mktree", "--batch"], { input: `${listing("from")}\n${listing("to")}\n` }).split("\n");
}
