// An index of our own, in which git turns files into a tree by the same rules as `git add`.
import {
  constants,
  copyFileSync,
  mkdirSync,
  readFileSync,
  rmSync,
  statSync,
  unlinkSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { randomId } from "../system/fast/ids.ts";
import { errorCode } from "../system/files.ts";
import { emptyTree, GITLINK, records } from "./objects.ts";
import { KEEPING_MEMORY, type Repository } from "./repository.ts";
import type { Stat } from "./stamps.ts";

/** Paths are one character a byte. An entry is a record of `ls-files --stage`: "mode id stage<tab>path". */
export interface Edits {
  /** The entries of tracked files to read again. They decide the mode and line ends, where settings say so. */
  modified: string[];
  /** The same, for entries whose flags tell git not to look. */
  hidden: string[];
  gone: string[];
  added: string[];
  /** Of the paths above, those whose id is wanted, but no copy of their content. */
  bulky: string[];
}

/** Git rereads a file edited in the second of the index's last write, and knows that second by the index's mtime. */
export interface IndexFile {
  bytes: Buffer;
  mtime: Date;
}

const SETTINGS = [
  // A split index would write its shared half into the user's git folder.
  "core.splitIndex=false",
  "core.safecrlf=false",
  // A file monitor or assume-unchanged could hide an edit, so neither is trusted.
  "core.fsmonitor=false",
  "core.ignoreStat=false",
  // Writing an index runs the post-index-change hook.
  "core.hooksPath=/dev/null",
  // Nothing here has to outlive a crash.
  "core.fsync=none",
  "core.looseCompression=1",
  "index.skipHash=true",
  // Unpacking the few trees of an overlay would take one more process.
  "fastimport.unpackLimit=0",
].flatMap((setting) => ["-c", setting]);

// From about 10,000 files, writing the index twice costs more than three further git processes.
const LARGE_BYTES = 800_000;

// An object that is missing here belongs to a partial clone, and must not be fetched for this.
const WRITE_TREE = ["write-tree", "--missing-ok"];

export function entryPath(entry: string): string {
  return entry.slice(entry.indexOf("\t") + 1);
}

export function isThere(entry: string, stat: Stat): boolean {
  const stats = stat(entryPath(entry));
  return stats !== undefined && (!stats.isDirectory() || entry.startsWith(GITLINK));
}

/** The paths whose files are read. */
export function pathsToRead({ modified, hidden, added }: Edits): string[] {
  return [...[...modified, ...hidden].map(entryPath), ...added];
}

export class PrivateIndex {
  private readonly file: string;
  private size = 0;
  /** The tree of a large index as the user staged it, once it has been listed. */
  private staged = "";

  /** It starts as a copy of `kept`, or of the user's index. */
  constructor(
    private readonly repo: Repository,
    folder: string,
    kept?: IndexFile,
  ) {
    this.file = join(folder, `index-${randomId(8)}`);
    mkdirSync(folder, { recursive: true });
    const original = join(repo.gitDir, "index");
    try {
      const { mtime, size } = kept ? { ...kept, size: kept.bytes.length } : statSync(original);
      if (kept) writeFileSync(this.file, kept.bytes);
      // Without the flag Node truncates the new file, which makes ext4 write it out at once.
      else copyFileSync(original, this.file, constants.COPYFILE_EXCL);
      utimesSync(this.file, mtime, mtime);
      this.size = size;
    } catch (error) {
      this.remove();
      if (errorCode(error) !== "ENOENT") throw error;
    }
  }

  /** The output of `ls-files -v` for every entry, again for each modified one, and for each untracked file. */
  listing(excludeFile: string): Buffer {
    const list = ["ls-files", "-z", "-v"];
    const tracked = ["--stage", "--modified"];
    // A .gitignore is listed even if it is ignored, since it may be hiding itself along with a new folder.
    const untracked = ["--others", "--exclude-per-directory=.gitignore", "--exclude=!.gitignore"];
    if (this.size < LARGE_BYTES) return this.git([...list, ...tracked, ...untracked, `--exclude-from=${excludeFile}`]);

    // Unlike git status, ls-files uses one core. An alias, which git gives to its own sh, runs the two halves at once.
    // The shorter half also writes the staged tree. That fails on a conflict, which the listing then shows.
    const [others, staged] = [`${this.file}.others`, `${this.file}.staged`];
    const line = (...words: string[]): string => ["git", ...words].join(" ");
    const first = `${line(...list, ...untracked)} --exclude-from="$1" >"$2" && { ${line(...WRITE_TREE)} >"$3" || :; }`;
    const both = `!both() { ${first} & ${line(...list, ...tracked)} && wait $!; }; both`;
    try {
      const listing = this.git(["-c", `alias.tgp-ls-files=${both}`, "tgp-ls-files", excludeFile, others, staged]);
      this.staged = readFileSync(staged, "utf8").trim();
      return Buffer.concat([readFileSync(others), listing]);
    } finally {
      for (const file of [others, staged]) rmSync(file, { force: true });
    }
  }

  /** Of these entries, those whose file differs or is gone, whatever their flags say. */
  differing(entries: string[]): string[] {
    if (entries.length === 0) return [];
    const file = `${this.file}.flagged`;
    try {
      this.git(["update-index", "-z", "--index-info"], ended(entries), file);
      return records(this.git(["ls-files", "-z", "--stage", "--modified"], undefined, file));
    } finally {
      rmSync(file, { force: true });
    }
  }

  /** The tree of the index with these edits. `keep` is given the index that holds them. It is of no use afterwards. */
  treeWith(edits: Edits, keep?: (index: IndexFile) => void): string {
    const { modified, hidden, gone, bulky } = edits;
    const read = pathsToRead(edits);
    // An overlay cannot name a blob that was not written.
    if (this.staged === "" || bulky.length > 0 || keep) {
      // An entry that is put in afresh has no flags. A file that has become a folder must leave before what is inside can enter.
      this.update(["--index-info"], [...hidden, ...gone.map((entry) => entry.replace(/^\d+/, "0"))]);
      const unwritten = new Set(bulky);
      this.read(read.filter((path) => !unwritten.has(path)));
      this.read(bulky, "--info-only");
      // Keep it before write-tree, which would store ids of trees in it that `git gc` may remove later.
      keep?.({ bytes: readFileSync(this.file), mtime: statSync(this.file).mtime });
      return this.git(WRITE_TREE).toString().trim();
    }
    if (read.length + gone.length === 0) return this.staged;
    this.remove();
    this.update(["--index-info"], [...modified, ...hidden]);
    this.read(read);
    return this.overlay(this.staged, gone, records(this.git(["ls-files", "-z", "--stage"])));
  }

  remove(): void {
    try {
      unlinkSync(this.file);
    } catch {
      // A repository with nothing staged yet has no index, and `tgp prune` takes what is left over.
    }
  }

  private git(args: string[], input?: string, file = this.file): Buffer {
    const bytes = input === undefined ? undefined : Buffer.from(input, "latin1");
    return this.repo.bytes([...SETTINGS, ...args], { input: bytes, env: { ...KEEPING_MEMORY, GIT_INDEX_FILE: file } });
  }

  private read(paths: string[], ...flags: string[]): void {
    this.update(["--add", "--remove", "--replace", ...flags, "--stdin"], paths);
  }

  private update(flags: string[], lines: string[]): void {
    if (lines.length > 0) this.git(["update-index", "-z", ...flags], ended(lines));
  }

  /** fast-import edits a tree without reading the rest of it. Its branch is reset before the end, so no ref is written. */
  private overlay(tree: string, gone: string[], entries: string[]): string {
    const quoted = (entry: string): string =>
      `"${entryPath(entry).replace(/[^ !#-[\]-~]/g, (byte) => `\\${byte.charCodeAt(0).toString(8).padStart(3, "0")}`)}"`;
    const script = [
      `commit refs/tgp/overlay\ncommitter tgp <> 0 +0000\ndata 0\nM 040000 ${tree} ""`,
      ...gone.map((entry) => `D ${quoted(entry)}`),
      ...entries.map((entry) => `M ${entry.split(" ", 2).join(" ")} ${quoted(entry)}`),
      'ls ""\n\nreset refs/tgp/overlay\n\ndone\n',
    ];
    const listing = this.git(["fast-import", "--quiet", "--done"], script.join("\n")).toString();
    return /^040000 tree (\w+)/.exec(listing)?.[1] ?? emptyTree(tree);
  }
}

function ended(lines: string[]): string {
  return lines.map((line) => `${line}\0`).join("");
}
