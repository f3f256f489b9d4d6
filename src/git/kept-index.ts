// A private index that has taken in many uncommitted edits, and stands in for the user's so that they are not read again.
// It must never change a result, so it is dropped on anything that could make git list or read those files differently.
import { rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { readCacheBytes, writeCacheBytes } from "../system/fast/cache-file.ts";
import { type Edits, entryPath, type IndexFile, isThere } from "./private-index.ts";
import type { Location } from "./repository.ts";
import { type Stat, stampsOf } from "./stamps.ts";

/** Fewer files than this are read in less time than it takes to keep them. */
export const WORTH_KEEPING = 64;

/** Edits to the user's index, with the entries as it has them. */
type Taken = Pick<Edits, "modified" | "gone" | "added">;

export interface Kept extends Taken {
  index: IndexFile;
  /** The stamps of the rule files that apply to those paths, and that the index does not hold as they are. */
  rules: string;
}

const RULE_FILE = /(^|\/)\.git(ignore|attributes)$/;

export class KeptIndex {
  private readonly file: string;
  private readonly key: string | undefined;

  /** Git's settings from outside the repository are not watched, so it lasts only while `period` is the same. */
  constructor({ gitDir, commonDir }: Location, folder: string, period: string) {
    this.file = join(folder, "kept-index");
    const own = [`${gitDir}/index`, `${gitDir}/config.worktree`, `${commonDir}/config`, `${commonDir}/info/attributes`];
    const stamps = stampsOf(own, (path) => statSync(path, { throwIfNoEntry: false }));
    this.key = stamps && `${period}\0${stamps}`;
  }

  load(): Kept | undefined {
    const bytes = readCacheBytes(this.file);
    if (!bytes) return undefined;
    const end = bytes.indexOf("\n");
    const { key, mtime, ...kept } = JSON.parse(bytes.toString("utf8", 0, end));
    if (key === this.key) return { ...kept, index: { bytes: bytes.subarray(end + 1), mtime: new Date(mtime) } };
    this.drop();
    return undefined;
  }

  /** `index` has taken in `edits` on top of `kept`. `leftOver` is what it will still list as changed. */
  save(index: IndexFile, kept: Kept | undefined, edits: Taken, leftOver: string[], stat: Stat): void {
    const known = new Set(kept && pathsOf(kept));
    const taken = {
      modified: [...(kept?.modified ?? []), ...edits.modified.filter((entry) => !known.has(entryPath(entry)))],
      gone: [...(kept?.gone ?? []), ...edits.gone],
      added: [...(kept?.added ?? []), ...edits.added],
    };
    const rules = rulesAbove(taken, leftOver, stat);
    if (this.key === undefined || rules === undefined) return;
    const head = JSON.stringify({ ...taken, rules, key: this.key, mtime: index.mtime });
    writeCacheBytes(this.file, Buffer.concat([Buffer.from(`${head}\n`), index.bytes]));
  }

  drop(): void {
    rmSync(this.file, { force: true });
  }
}

/**
 * The edits since the kept index, such that a file which it has read is read again as the user's index would have it read.
 * Undefined where the index cannot stand in. `listed` is every path that it shows as changed or untracked.
 */
export function onTopOf(kept: Kept, edits: Edits, listed: string[], stat: Stat): Edits | undefined {
  const added = new Set(kept.added);
  const isNew = (entry: string): boolean => added.has(entryPath(entry));
  if (rulesAbove(kept, listed, stat) !== kept.rules) return undefined;
  if (edits.gone.some(isNew) || kept.gone.some((entry) => isThere(entry, stat))) return undefined;

  const modified = new Set(edits.modified.map(entryPath));
  const again = modified.size === 0 ? [] : kept.modified.filter((entry) => modified.has(entryPath(entry)));
  const reset = new Set(again.map(entryPath));
  const newAgain = edits.modified.filter(isNew);
  return {
    ...edits,
    modified: edits.modified.filter((entry) => !isNew(entry) && !reset.has(entryPath(entry))),
    hidden: [...edits.hidden, ...again],
    gone: [...edits.gone, ...newAgain],
    added: [...edits.added, ...newAgain.map(entryPath)],
  };
}

function pathsOf({ modified, added }: Taken): string[] {
  return [...modified.map(entryPath), ...added];
}

function rulesAbove(taken: Taken, listed: string[], stat: Stat): string | undefined {
  const rules = listed.filter((path) => RULE_FILE.test(path));
  const paths = rules.length > 0 ? pathsOf(taken) : [];
  const isAbove = (folder: string): boolean => paths.some((path) => path.startsWith(folder));
  return stampsOf(rules.filter((rule) => isAbove(rule.slice(0, rule.lastIndexOf("/") + 1))).sort(), stat);
}
