// Trees that no commit holds. They are written, so `repo` should have a private object folder.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Entry } from "../run/events.ts";
import { withTempFolder } from "../system/temp-folder.ts";
import type { Repository } from "./repository.ts";

/** Whatever the user's settings, an index of tgp's own is whole, is written to one file, and runs no hook. */
export const OWN_INDEX = [
  "core.splitIndex=false",
  "core.sparseCheckout=false",
  "index.sparse=false",
  "core.fsmonitor=false",
  "core.ignoreStat=false",
  "core.untrackedCache=false",
  "core.hooksPath=/dev/null",
  "core.fsync=none",
  "submodule.recurse=false",
].flatMap((setting) => ["-c", setting]);

/** `tree` with these entries in place of its own. */
export function editTree(repo: Repository, tree: string, edits: ReadonlyMap<string, Entry>): string {
  if (edits.size === 0) return tree;
  const lines = [...edits]
    // A file that becomes a folder must leave before what is inside can enter.
    .sort(([, a], [, b]) => Number(a !== null) - Number(b !== null))
    .map(([path, entry]) => `${entry?.mode ?? 0} ${entry?.blob ?? "0".repeat(tree.length)}\t${path}\0`);
  return withTempFolder("tree", (folder) => {
    const env = { GIT_INDEX_FILE: join(folder, "index") };
    repo.bytes([...OWN_INDEX, "read-tree", tree], { env });
    repo.bytes([...OWN_INDEX, "update-index", "-z", "--index-info"], { env, input: lines.join("") });
    return repo.text([...OWN_INDEX, "write-tree", "--missing-ok"], { env });
  });
}

/** Stores the texts with one git process, and gives their blobs' ids. */
export function writeTexts(repo: Repository, texts: readonly string[]): string[] {
  if (texts.length === 0) return [];
  return withTempFolder("blobs", (folder) => {
    for (const [index, text] of texts.entries()) writeFileSync(join(folder, String(index)), text);
    const input = texts.map((_, index) => `${join(folder, String(index))}\n`).join("");
    return repo.text(["hash-object", "-w", "--no-filters", "--stdin-paths"], { input }).split("\n");
  });
}
