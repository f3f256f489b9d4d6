// The change between a base and a head: its paths, and the runs that its commits name.
import { type Difference, diffTrees } from "../git/diff.ts";
import { decodePath, emptyTree, records } from "../git/objects.ts";
import type { Repository } from "../git/repository.ts";
import { TgpError } from "../run/errors.ts";
import { assertWithin } from "../run/limits.ts";
import { isRunId } from "../store/refs.ts";
import type { Contents } from "./cover/contents.ts";

export interface Ends {
  /** Null where there is nothing to merge into, as for a repository's first push. */
  base: string | null;
  head: string;
  mergeBases: string[];
}

export interface Range {
  base: string | null;
  head: string;
  mergeBase: string | null;
  /** From the merge base's entry to the head's. */
  changes: Map<string, Difference>;
  /** Newest first. */
  named: string[];
  namingCommits: string[];
  /** When its newest commit was first made, in seconds since 1970. */
  authored: number;
}

interface Commit {
  id: string;
  authored: number;
  root: boolean;
  runs: string[];
}

export const DEEPEN = "Add --fetch, or get the history first: git fetch --unshallow";
// A squash keeps trailers only as text, indented or as items of a list.
const RUN_LINE = /^[ \t>*-]*Tgp-Run:[ \t]*(\S+)[ \t\r]*$/gim;

export function runsNamedIn(message: string): string[] {
  return [...message.matchAll(RUN_LINE)].map(([, run = ""]) => run).filter(isRunId);
}

export function resolveEnds(repo: Repository, base: string | null, head: string): Ends {
  const names = base === null ? [head] : [head, base];
  const input = names.map((name) => `${name.replaceAll("\n", " ")}^{commit}\n`).join("");
  const lines = repo.text(["cat-file", "--batch-check=%(objectname)"], { input }).split("\n");
  const [headId = "", baseId = null] = names.map((name, index) => {
    if (/^[0-9a-f]+$/.test(lines[index] ?? "")) return lines[index];
    const hint = "Name a commit with --base and --head. For one that is only on the remote, add --fetch.";
    throw new TgpError("NOT_FOUND", `This clone has no commit ${name}.`, hint);
  });
  const mergeBases = (baseId && repo.maybe(["merge-base", "--all", baseId, headId])?.split("\n")) || [];
  return { base: baseId, head: headId, mergeBases };
}

export function readRange(repo: Repository, ends: Ends, contents: Contents): Range {
  const { base, head } = ends;
  const commits = readCommits(repo, ends);
  if (base !== null && (ends.mergeBases.length === 0 || commits.some(({ root }) => root)) && isShallow(repo)) {
    throw new TgpError("NOT_FOUND", "This clone is too shallow to show where the change begins.", DEEPEN);
  }
  const [mergeBase, result] = ends.mergeBases.length > 1 ? [base, merged(contents, ends)] : [ends.mergeBases[0], head];
  const differences = diffTrees(result === head ? repo : contents.writable(), mergeBase ?? emptyTree(head), result);
  assertWithin("changedPaths", differences.length, "Changed paths", "Verify the change in smaller parts.");
  return {
    base,
    head,
    mergeBase: mergeBase ?? null,
    changes: new Map(differences.map((difference) => [difference.path, difference])),
    named: [...new Set(commits.flatMap(({ runs }) => runs))],
    namingCommits: commits.filter(({ runs }) => runs.length > 0).map(({ id }) => id),
    authored: commits[0]?.authored ?? 0,
  };
}

/** The runs that the commits after `base` name. */
export function runsNamed(repo: Repository, base: string | null, head: string): string[] {
  return readCommits(repo, { base, head }).flatMap(({ runs }) => runs);
}

export function isShallow(repo: Repository): boolean {
  return repo.text(["rev-parse", "--is-shallow-repository"]) === "true";
}

/** A merge answers only for the paths that differ from all its parents. */
export function pathsOfCommits(repo: Repository, commits: readonly string[]): Set<string> {
  if (commits.length === 0) return new Set();
  const flags = ["--stdin", "-r", "-z", "-c", "--root", "--name-only", "--no-commit-id", "--no-renames"];
  const output = repo.bytes(["diff-tree", ...flags, "--ignore-submodules=none"], { input: `${commits.join("\n")}\n` });
  return new Set(records(output).map(decodePath));
}

function readCommits(repo: Repository, { base, head }: Pick<Ends, "base" | "head">): Commit[] {
  const format = ["--no-commit-header", "--encoding=UTF-8", "--format=%H %at %P%n%B%x00"];
  return records(repo.bytes(["rev-list", ...format, head, ...(base ? [`^${base}`] : []), "--"])).map((record) => {
    const [, id = "", authored, parents] = /(\w+) (\S*) (.*)/.exec(record) ?? [];
    return {
      id,
      authored: Number(authored),
      root: !parents,
      runs: runsNamedIn(record),
    };
  });
}

/** With several merge bases, a diff from any one of them can hide an edit, so the merge itself is judged. */
function merged(contents: Contents, { base, head }: Ends): string {
  const tree = contents.writable().maybe(["merge-tree", "--write-tree", "--no-messages", base ?? head, head]);
  if (tree !== undefined) return tree;
  throw new TgpError(
    "GIT_FAILED",
    "The change has several merge bases and does not merge cleanly, so what it would change is not known.",
    "Merge the base into the branch, then verify again.",
  );
}
