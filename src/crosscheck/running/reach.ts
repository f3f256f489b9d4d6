// Runs tests until each has a result: what a compile error, a crash or a failed step kept from running is run again without it.
import { posix } from "node:path";
import { listTree, readObjects, writeBlob } from "../../git/objects.ts";
import type { Repository } from "../../git/repository.ts";
import { editTree } from "../../git/trees.ts";
import type { Entry } from "../../run/events.ts";
import { failureIn } from "../../system/excerpt.ts";
import type { Version } from "../change/change.ts";
import { declaresTests } from "../change/sides.ts";
import { languageOf, placesIn } from "../languages/registry.ts";
import {
  COMMAND,
  type Failed,
  filesWith,
  filledIn,
  NOT_RUN,
  type Results,
  type Selection,
  within,
  withOutcome,
} from "../results.ts";
import { runnerNamed } from "../runners/registry.ts";
import type { Once } from "./once.ts";
import type { Stop } from "./reading.ts";
import type { CopyRun, Suite } from "./suite.ts";

export interface Reach {
  suite: Suite;
  version: Version;
  files: Selection;
  /** Whether all of a file belongs to the tests. */
  isTests: (path: string) => boolean;
  run: (order: CopyRun) => Promise<Once>;
  /** A run that has been made already. */
  first?: Once;
  rounds?: number;
}

type Cause = NonNullable<Failed["cause"]>;

const ROUNDS = 8;
const SHOWN_LINES = 30;

export async function reach({ suite, version, files, isTests, run, first, rounds = ROUNDS }: Reach): Promise<Results> {
  const { repo } = suite.project;
  let order: CopyRun = { ...version, files };
  let once = first ?? (await run(order));
  let results = within(once.results, files);
  const swapped = new Map<string, Entry>();
  let paths: Set<string> | undefined;
  // A file of tests can be taken out. Without a helper, the others would not be the tests that they are.
  const holdsTests = (file: string): boolean =>
    isTests(file) &&
    (suite.starts.testFiles.has(file) ||
      declaresTests(file, readObjects(repo, [`${version.tree}:${file}`])[0]?.toString()));

  for (let round = 0; isOpen(results); round++) {
    paths ??= new Set(listTree(repo, version.tree).keys());
    const tracked = paths;
    const known = [...(files ?? suite.starts.testFiles.keys())].filter((file) => tracked.has(file));
    const hidden = (): string[] => openFiles(results, known);
    // A step such as a linter may have stopped the command. The runner alone does not need it, and blames no file for it.
    const canStartAlone =
      once.results.command.outcome === "failed" &&
      suite.startsOf(order) !== "runner" &&
      suite.startsOf({ ...order, needsCommand: false, files: new Set(hidden()) }) === "runner";
    const stepFailed =
      once.results.command.outcome === "failed" && once.results.rest.outcome === "unknown" && !canStartAlone;
    const stops: Stop[] = once.stops.length > 0 || !stepFailed ? once.stops : [{ message: once.ran.output }];
    const before = swapped.size;
    for (const stop of stops) {
      const causes = causesOf(stop, tracked);
      const mendable = causes.filter(
        ({ file }) => !swapped.has(file) && (version.others.has(file) || holdsTests(file)),
      );
      const failed = (cause: Cause): Failed => ({
        outcome: "failed",
        how: "did_not_load",
        message: messageAbout(cause, stop.message),
        cause,
      });
      for (const cause of mendable) {
        results = withFailure(results, cause.file, failed(cause));
        swapped.set(cause.file, version.others.get(cause.file) ?? nothingAt(repo, cause.file));
      }
      const inCode = causes.find(({ file }) => !version.others.has(file) && !holdsTests(file));
      const wasLoading = once.stops.includes(stop) && once.recordings.length > 0;
      if (mendable.length > 0 && (round < rounds || !inCode)) continue;
      if (!inCode && !wasLoading) continue;
      const files = hidden().filter((file) => stop.hides?.includes(file) ?? true);
      for (const file of files)
        results = withFailure(results, file, failed(inCode ?? { file: files.length > 1 ? COMMAND : file }));
    }

    const resumes = once.recordings.every(({ runner }) => runnerNamed(runner)?.resumes);
    const seen = [...results.tests.values()].filter((test) => test.seen.outcome !== "unknown");
    const left = new Set(hidden().filter((file) => resumes || !seen.some((test) => test.file === file)));
    const wasInVain =
      round > 0 &&
      swapped.size === before &&
      left.size === order.files?.size &&
      seen.filter(({ file }) => left.has(file)).length === order.seen?.length;
    const isStuck = swapped.size === before && stepFailed;
    if (left.size === 0 || round >= rounds || wasInVain || isStuck) break;
    order = {
      ...version,
      what: `${version.what}, where the last run did not reach`,
      tree: editTree(repo, version.tree, swapped),
      needsCommand: version.needsCommand && !canStartAlone,
      files: left,
      seen: seen.filter(({ file }) => left.has(file)),
    };
    once = await run(order);
    results = { ...filledIn(results, within(once.results, left)), command: results.command };
  }
  return results;
}

function isOpen(results: Results): boolean {
  const isWholeOpen = results.rest.outcome === "unknown" && results.rest !== NOT_RUN;
  return isWholeOpen || filesWith(results, "unknown").length > 0 || withOutcome(results, "unknown").length > 0;
}

/** The files that have a test with no result, or may have. */
function openFiles(results: Results, known: string[]): string[] {
  const files = [...known, ...results.files.keys()].filter(
    (file) => (results.files.get(file) ?? results.rest).outcome === "unknown",
  );
  return [...new Set([...files, ...withOutcome(results, "unknown").flatMap(({ file, hook }) => (hook ? [] : file))])];
}

function withFailure(results: Results, file: string, failure: Failed): Results {
  return { ...results, files: new Map(results.files).set(file, failure) };
}

/** The tracked files that a message blames, in its order. A compiler may give a path from any folder. */
function causesOf({ message, hides = [] }: Stop, tracked: ReadonlySet<string>): Cause[] {
  const found = placesIn(message).flatMap(({ file, line }): Cause[] => {
    const plain = posix.normalize(file.replaceAll("\\", "/"));
    if (/node_modules|-packages/.test(plain)) return [];
    const exact = [...hides.map((other) => posix.join(posix.dirname(other), plain)), plain].find((path) =>
      tracked.has(path),
    );
    const ends = exact
      ? [exact]
      : [...tracked].filter((path) => path.endsWith(`/${plain}`) || plain.endsWith(`/${path}`));
    return ends.length === 1 ? ends.map((path) => ({ file: path, line })) : [];
  });
  return found.filter(({ file }, index) => found.findIndex((other) => other.file === file) === index);
}

function nothingAt(repo: Repository, path: string): Entry {
  return languageOf(path)?.declaresFiles ? { mode: "100644", blob: writeBlob(repo, Buffer.from("")) } : null;
}

/** rustc says all that is wrong in one text, and names the file in each message's second line. */
function messageAbout({ file, line }: Cause, message: string): string {
  const lines = message.split("\n");
  const at = lines.findIndex((text) => text.includes(`--> ${file}:${line}:`));
  return failureIn(lines.slice(Math.max(0, at - 1)).join("\n"), SHOWN_LINES);
}
