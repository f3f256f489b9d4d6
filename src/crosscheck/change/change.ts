// A change, parted into code and tests, with the four versions of the project that cross them.
import { posix } from "node:path";
import { setImmediate } from "node:timers/promises";
import type { Difference } from "../../git/diff.ts";
import { blobOf, objectSizes, readObjects, writeBlob } from "../../git/objects.ts";
import type { Repository } from "../../git/repository.ts";
import { editTree } from "../../git/trees.ts";
import { sameEntry } from "../../run/change.ts";
import type { Entry } from "../../run/events.ts";
import { isSource } from "../languages/registry.ts";
import type { Request } from "../request.ts";
import type { Results } from "../results.ts";
import { crossInline, readAhead } from "../syntax/index.ts";
import { affected } from "./affected.ts";
import { importName, mentionsOf, textsIn } from "./mentions.ts";
import { crossFor, withPackagesOf } from "./mixed-files.ts";
import { type Side, sidesOf, type Texts, testPaths } from "./sides.ts";

export interface Version {
  /** What a run of it is, in words. */
  what: string;
  tree: string;
  /** For each test file that came from the other side, the one that goes with this code, and so is known to compile. */
  others: ReadonlyMap<string, Entry>;
  /** A runner cannot be started alone on it, as when it defines the test command otherwise than the worktree. */
  needsCommand?: boolean;
  /** The command's linters need not run on it. */
  skipsLinters?: boolean;
  /** Its packages are not those that the worktree has installed. */
  hasOldPackages?: boolean;
}

/** A text is missing where there is no such file, or it is binary or very large. */
export interface ChangedFile extends Texts {
  side: Side;
}

export interface Change {
  proof: Request["proof"];
  concernsOnly: boolean;
  mutantsS: Request["mutantsS"];
  files: ChangedFile[];
  /** The changes to each side. A file that holds both can be in both. */
  code: ChangedFile[];
  tests: ChangedFile[];
  /** The old code runs with other packages than it was written for. */
  lacksOldPackages: boolean;
  old: Version;
  new: Version;
  newTestsOnOldCode: Version;
  oldTestsOnNewCode: Version;
  /** Whether all of a file belongs to the tests. */
  isTests: (path: string) => boolean;
  textsIn: (version: Version, paths: string[]) => (string | undefined)[];
  /** Of the `known` test files of a version, those that changes to these paths may affect. */
  affected: (version: Version, known: ReadonlySet<string>, paths: string[]) => ReadonlySet<string>;
  /** Whether one of these files of the new version names this changed one, as an import does. */
  isImportedBy: (path: string, files: ReadonlySet<string>) => boolean;
  /** The files of the new version that name this changed one. */
  importersOf: (path: string) => string[];
  /** The part of it that needs a proof, where that is not all of it. */
  stage?: Change;
  /** The part of it that came after the bug was reproduced. */
  fix?: Change;
}

const MOST_TEXT_BYTES = 2 * 1024 * 1024;
const MOST_READ_AHEAD = 32;
const INLINE = /#\[(cfg\(|\w*(::)?test)|```|>>> |import\.meta\.vitest/;

/** A file from which one of `runs` reported tests is a test file, whatever its name. */
export async function changeOf(request: Request, differences: Difference[], runs: Results[]): Promise<Change> {
  const { repo, tree, settings } = request;
  const read = withTexts(repo, differences);
  const { reported, inline } = reportedIn(runs, read);
  const byPath = testPaths(request, reported);
  const sides = sidesOf(request, read, byPath, reported);
  const files = read.map((file): ChangedFile => ({ ...file, side: sides.get(file.path) ?? "code" }));
  const isTests = (path: string): boolean => (sides.has(path) ? sides.get(path) === "tests" : byPath(path));
  const installs = Boolean(settings.commands.setup);

  const edits = {
    old: new Map<string, Entry>(),
    oldCode: new Map<string, Entry>(),
    oldTests: new Map<string, Entry>(),
  };
  let changesPackages = false;
  for (const file of files) {
    const { path, side, from, to, before = "", after = "" } = file;
    const written = (like: Entry, text: string): Entry => {
      if (!like || text === before) return like && from;
      if (text === after) return to;
      return { ...like, blob: writeBlob(repo, Buffer.from(text)) };
    };
    const repackaged = posix.basename(path) === "package.json" && from && to ? withPackagesOf(before, after) : before;
    changesPackages ||= side === "packages" || repackaged !== before;
    // A package manager refuses to run with a lock file that the installed packages do not match.
    if (side === "prose" || (side === "packages" && !installs)) continue;
    const older = installs ? before : repackaged;
    const old = older === before ? from : written(from, older);
    const mayHoldTests = isSource(path) && INLINE.test(before + after) && (runs.length === 0 || inline.has(path));
    const cross =
      side !== "code" ? undefined : mayHoldTests ? (a: string, b: string) => crossInline(path, a, b) : crossFor(path);
    const crossed = async (like: Entry, code: string, tests: string): Promise<Entry> => {
      const text = like && cross ? await cross(code, tests) : code;
      return text === code ? like : written(like, text);
    };
    edits.old.set(path, old);
    edits.oldCode.set(path, side === "tests" ? to : await crossed(old, older, after));
    edits.oldTests.set(path, side === "tests" ? old : await crossed(to, after, older));
  }

  // Prose stays as it was in every version, so that results can be kept across an edit to it.
  const prose = files.filter(({ side }) => side === "prose").map(({ path, from }): [string, Entry] => [path, from]);
  const differ = (entries: Map<string, Entry>): ChangedFile[] =>
    files.filter(({ path, to }) => entries.has(path) && !sameEntry(entries.get(path) ?? null, to));
  const [code, tests] = [differ(edits.oldCode), differ(edits.oldTests)];
  const needsCommand = tests.some(
    ({ path }) => crossFor(path) !== undefined || (request.command.run.includes(path) && !reported.has(path)),
  );
  const hasOldPackages = installs && changesPackages;
  const version = (what: string, entries: Map<string, Entry>, more: Partial<Version>): Version => {
    let made: string | undefined;
    return {
      ...{ what, others: new Map(), ...more },
      get tree() {
        made ??= editTree(repo, tree, new Map([...prose, ...entries]));
        return made;
      },
    };
  };
  const others = (entryOf: (file: ChangedFile) => Entry) => new Map(tests.map((file) => [file.path, entryOf(file)]));
  const packageName = (path: string): string => importName(path.replace("__init__", "index"));
  // One search serves every changed file, since a search for each takes minutes where there are many.
  let mentions: Map<string, Set<string>> | undefined;
  const naming = (name: string): string[] => {
    mentions ??= mentionsOf(
      repo,
      tree,
      files.flatMap(({ path }) => [importName(path), packageName(path)]),
      { asWords: true },
    );
    return [...(mentions.get(name) ?? [])];
  };
  return {
    ...{
      proof: request.proof,
      concernsOnly: request.concernsOnly === true,
      mutantsS: request.mutantsS,
      files,
      code,
      tests,
      isTests,
      lacksOldPackages: changesPackages && !installs,
    },
    old: version("the old tests on the old code", edits.old, { needsCommand, hasOldPackages }),
    new: version("the new code in the copy, to see that the copy works", new Map(), {}),
    newTestsOnOldCode: version("the new tests on the old code", edits.oldCode, {
      hasOldPackages,
      others: others(({ from }) => from),
    }),
    oldTestsOnNewCode: version("the old tests on the new code", edits.oldTests, {
      needsCommand,
      others: others(({ to }) => to),
    }),
    textsIn: (version, paths) => (paths.length > 0 ? textsIn(repo, version.tree, paths) : []),
    isImportedBy: (path, users) => naming(importName(path)).some((user) => user !== path && users.has(user)),
    importersOf: (path) => naming(packageName(path)),
    affected: ({ tree: id }, known, paths) => affected(repo, id, isTests, known, paths) ?? known,
  };
}

/** The files that hold nothing but tests, and those that also hold code. */
function reportedIn(runs: Results[], files: Texts[]): { reported: Set<string>; inline: Set<string> } {
  const [reported, inline] = [new Set<string>(), new Set<string>()];
  for (const { tests } of runs) for (const test of tests.values()) (test.inline ? inline : reported).add(test.file);
  for (const { path, before = "", after = "" } of files) {
    const wasUnseen = runs.some((run) => (run.files.get(path) ?? run.rest).outcome !== "absent");
    if ((before + after).includes("import.meta.vitest") && reported.delete(path)) inline.add(path);
    // Tests that did not compile were not reported, and are there all the same.
    else if (wasUnseen || path.endsWith(".rs")) inline.add(path);
  }
  return { reported, inline };
}

/** Reads the changed files while tgp has nothing to do but wait for the tests. */
export async function readWhileWaiting(request: Request): Promise<void> {
  // The tests start first.
  await setImmediate();
  const sources = request.changes.filter(({ path }) => isSource(path)).slice(0, MOST_READ_AHEAD);
  const isTests = testPaths(request, new Set());
  await readAhead(withTexts(request.repo, sources).map((file) => ({ ...file, isTest: isTests(file.path) })));
}

function withTexts(repo: Repository, differences: Difference[]): Texts[] {
  const sizes = objectSizes(
    repo,
    differences.flatMap(({ from, to }) => [from, to].flatMap(blobOf)),
  );
  const blobs = [...sizes].filter(([, size]) => size <= MOST_TEXT_BYTES).map(([blob]) => blob);
  const contents = new Map(readObjects(repo, blobs).map((bytes, index) => [blobs[index], bytes]));
  const textOf = (entry: Entry): string | undefined => {
    const bytes = entry && contents.get(entry.blob);
    return bytes && !bytes.includes(0) ? bytes.toString() : undefined;
  };
  return differences.map((difference) => ({
    ...difference,
    before: textOf(difference.from),
    after: textOf(difference.to),
  }));
}
