// What the files of a tree say, and which of them name another file.
import { posix } from "node:path";
import { blobOf, listTree, objectSizes, readObjects } from "../../git/objects.ts";
import type { Repository } from "../../git/repository.ts";
import { decodeText } from "../../system/files.ts";
import { escapeRegex } from "../../system/regex.ts";
import { nameWithoutEnding } from "./sources.ts";

/** So much is held in memory at once. A larger file is not searched. */
const MOST_BYTES = 64 * 1024 * 1024;

interface Search {
  /** The files to look in. */
  among?: (path: string) => boolean;
  /** A text counts only where no letter, digit or underscore touches it. */
  asWords?: boolean;
}

export function textsIn(repo: Repository, tree: string, paths: string[]): (string | undefined)[] {
  const names = paths.map((path) => `${tree}:${path.replaceAll("\n", "")}`);
  return readObjects(repo, names).map((bytes) => bytes && decodeText(bytes));
}

/**
 * For each of these texts that any file has, those files. A change to a thousand files brings thousands of texts.
 * `git grep` would go through every file once for each, so one expression looks for them all.
 */
export function mentionsOf(
  repo: Repository,
  tree: string,
  texts: Iterable<string>,
  { among = () => true, asWords = false }: Search,
): Map<string, Set<string>> {
  const wanted = new Set([...texts].filter(Boolean));
  const found = new Map<string, Set<string>>();
  if (wanted.size === 0) return found;
  const longestFirst = [...wanted].sort((a, b) => b.length - a.length).map(escapeRegex);
  const any = new RegExp(longestFirst.join("|"), "g");
  for (const [path, content] of textFiles(repo, tree, among)) {
    const isEdge = (at: number): boolean => !asWords || !/\w/.test(content.charAt(at));
    for (let match = any.exec(content); match; match = any.exec(content)) {
      // Another text may begin inside this one, or be the start of it.
      any.lastIndex = match.index + 1;
      if (!isEdge(match.index - 1)) continue;
      for (let text = match[0]; text !== ""; text = text.slice(0, -1)) {
        if (wanted.has(text) && isEdge(match.index + text.length))
          found.set(text, (found.get(text) ?? new Set()).add(path));
      }
    }
  }
  return found;
}

function* textFiles(repo: Repository, tree: string, among: (path: string) => boolean): Generator<[string, string]> {
  const files = [...listTree(repo, tree)].filter(([path]) => among(path));
  const sizes = objectSizes(
    repo,
    files.flatMap(([, entry]) => blobOf(entry)),
  );
  const batches: { path: string; blob: string }[][] = [];
  let room = 0;
  for (const [path, { blob }] of files) {
    const size = sizes.get(blob);
    if (size === undefined || size > MOST_BYTES) continue;
    if (size >= room) {
      batches.push([]);
      room = MOST_BYTES;
    }
    batches.at(-1)?.push({ path, blob });
    room -= size;
  }
  for (const batch of batches) {
    const contents = readObjects(
      repo,
      batch.map(({ blob }) => blob),
    );
    for (const [index, { path }] of batch.entries()) {
      const bytes = contents[index];
      // As for git, a file is binary if it has a NUL near its start.
      if (bytes && !bytes.subarray(0, 8000).includes(0)) yield [path, bytes.toString()];
    }
  }
}

/** The word by which other files import it. */
export function importName(path: string): string {
  const name = nameWithoutEnding(path);
  return name === "index" ? posix.basename(posix.dirname(path)) : name;
}
