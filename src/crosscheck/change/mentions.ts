// Which files of a tree name another file.
import { posix } from "node:path";
import { decodePath, records } from "../../git/objects.ts";
import type { Repository } from "../../git/repository.ts";
import { nameWithoutEnding } from "./sources.ts";

const GREP = ["grep", "-zFI", "--no-color", "--no-recurse-submodules", "-f", "-"];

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
