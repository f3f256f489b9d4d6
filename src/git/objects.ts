import type { Entry } from "../run/events.ts";
import type { Repository } from "./repository.ts";

export const GITLINK = "160000";

/** The content of each named object (an id, or `rev:path`); undefined where there is none. */
export function readObjects(repo: Repository, names: readonly string[]): (Buffer | undefined)[] {
  if (names.length === 0) return [];
  const output = repo.bytes(["cat-file", "--batch", "--buffer"], { input: `${names.join("\n")}\n` });
  let offset = 0;
  return names.map(() => {
    const end = output.indexOf("\n", offset);
    const size = /^[0-9a-f]+ \w+ (\d+)$/.exec(output.toString("latin1", offset, end))?.[1];
    offset = end + 1;
    if (size === undefined) return undefined;
    const content = output.subarray(offset, offset + Number(size));
    offset += content.length + 1;
    return content;
  });
}

/** The size of each object that the repository has. */
export function objectSizes(repo: Repository, ids: readonly string[]): Map<string, number> {
  if (ids.length === 0) return new Map();
  const output = repo.text(["cat-file", "--batch-check", "--buffer"], { input: `${ids.join("\n")}\n` });
  return new Map([...output.matchAll(/^([0-9a-f]+) \w+ (\d+)$/gm)].map(([, id = "", size]) => [id, Number(size)]));
}

export function writeBlob(repo: Repository, content: Uint8Array): string {
  return repo.text(["hash-object", "-w", "--no-filters", "--stdin"], { input: content });
}

/** The empty tree, in the hash that `sample` is written in. */
export function emptyTree(sample: string): string {
  return sample.length === 40
    ? "4b825dc642cb6eb9a060e54bf8d69288fbee4904"
    : "6ef19b41225c5369f1c104d45d8d85efa9b057b53b14b4b9b939dd74decc5321";
}

export function toEntry(mode: string, blob: string): Entry {
  return mode === "000000" ? null : { mode, blob };
}

/** The entry's blob, as a list of one or none. A submodule has no content here. */
export function blobOf(entry: Entry): string[] {
  return entry && entry.mode !== GITLINK ? [entry.blob] : [];
}

type Listing = ReadonlyMap<string, NonNullable<Entry>>;

/** The cross-check lists one tree several times in a row, and what an object id names cannot change. */
const lastListed = new WeakMap<Repository, { id: string; listing: Listing }>();

/** Every path in the commit or tree of this id, with its entry. */
export function listTree(repo: Repository, id: string): Listing {
  const last = lastListed.get(repo);
  if (last?.id === id) return last.listing;
  const listing = listingOf(repo, id, []);
  lastListed.set(repo, { id, listing });
  return listing;
}

/** With `only`, just what is at or under these paths. */
function listingOf(repo: Repository, tree: string, only: readonly string[]): Listing {
  return new Map(
    records(repo.bytes(["ls-tree", "-r", "-z", "--full-tree", tree, "--", ...only])).map((record) => {
      const tab = record.indexOf("\t");
      const [mode = "", , blob = ""] = record.slice(0, tab).split(" ");
      return [decodePath(record.slice(tab + 1)), { mode, blob }];
    }),
  );
}

/** What a commit or tree holds at these paths. */
export function entriesAt(repo: Repository, treeish: string | null, paths: readonly string[]): Map<string, Entry> {
  // A long list would not fit on a command line.
  const only = paths.length <= 50 && !paths.some((path) => path.includes("\\x")) ? paths : [];
  const found = treeish === null || paths.length === 0 ? undefined : listingOf(repo, treeish, only);
  return new Map(paths.map((path) => [path, found?.get(path) ?? null]));
}

/** The NUL-ended fields of git's output, one character a byte, so that no file name is altered. */
export function records(output: Buffer): string[] {
  return output.toString("latin1").split("\0").slice(0, -1);
}

/** A name that is not UTF-8 is spelled out byte by byte, so that two such names stay different. */
export function decodePath(raw: string): string {
  if (!/[\x80-\xff]/.test(raw)) return raw;
  const path = Buffer.from(raw, "latin1").toString();
  if (Buffer.from(path).toString("latin1") === raw) return path;
  return raw.replace(/[\x80-\xff]/g, (byte) => `\\x${byte.charCodeAt(0).toString(16)}`);
}
