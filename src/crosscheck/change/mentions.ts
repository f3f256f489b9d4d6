// What the files of a tree say, and which of them name another file.
import { posix } from "node:path";
import { decodePath, readObjects, records } from "../../git/objects.ts";
import type { Repository } from "../../git/repository.ts";
import { decodeText } from "../../system/files.ts";
import { nameWithoutEnding } from "./sources.ts";

const GREP = ["grep", "-zFI", "--no-color", "--no-recurse-submodules", "-f", "-"];

export function textsIn(repo: Repository, tree: string, paths: string[]): (string | undefined)[] {
  const names = paths.map((path) => `${tree}:${path.replaceAll("\n", "")}`);
  return readObjects(repo, names).map((bytes) => bytes && decodeText(bytes));
}

/** The files that have one of these words. */
export function mentioning(repo: Repository, tree: string, words: Iterable<string>): string[] {
  const input = patterns(words);
  if (input === "") return [];
  const { stdout } = repo.attempt([...GREP, "-lw", tree, "--"], { input });
  return records(stdout).map((record) => decodePath(record.slice(tree.length + 1)));
}

/** For each of these texts that any file has, those files. */
export function mentionsOf(repo: Repository, tree: string, texts: Iterable<string>): Map<string, Set<string>> {
  const input = patterns(texts);
  const found = new Map<string, Set<string>>();
  if (input === "") return found;
  const { stdout } = repo.attempt([...GREP, "-o", "--no-line-number", "--no-column", tree, "--"], { input });
  for (const [, name = "", text = ""] of stdout.toString().matchAll(/([^\0]*)\0(.*)\n/g))
    found.set(text, (found.get(text) ?? new Set()).add(name.slice(tree.length + 1)));
  return found;
}

/** The word by which other files import it. */
export function importName(path: string): string {
  const name = nameWithoutEnding(path);
  return name === "index" ? posix.basename(posix.dirname(path)) : name;
}

function patterns(texts: Iterable<string>): string {
  return [...new Set(texts)].filter((text) => text !== "" && !text.includes("\n")).join("\n");
}
