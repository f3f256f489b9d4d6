// Which test files have to run for a change to the tests' side to show.
import { posix } from "node:path";
import type { Repository } from "../../git/repository.ts";
import { escapeRegex } from "../../system/regex.ts";
import { javascript } from "../languages/javascript.ts";
import { isSource, languageOf } from "../languages/registry.ts";
import type { Selection } from "../results.ts";
import { unitOf } from "../runners/registry.ts";
import { importName, mentionsOf, textsIn } from "./mentions.ts";
import { isRunnerFile } from "./sides.ts";

const LOADED_UNASKED = /(^|\/)(__mocks__\/|__init__\.py$|[\w.-]*(setup|global|bootstrap|register)[\w.-]*$)/i;
const MOST_NAMES = 200;

/** Of the `known` test files of `tree`, those that the changed paths are part of, or are named in. Undefined stands for all. */
export function affected(
  repo: Repository,
  tree: string,
  isTests: (path: string) => boolean,
  known: ReadonlySet<string>,
  changed: string[],
): Selection {
  const reached = new Set<string>();
  const units = new Set([...known].map(unitOf));
  let paths = changed;
  while (paths.length > 0) {
    const named: string[] = [];
    for (const path of paths) {
      reached.add(path);
      const owner = /\.(snap|snapshot|ambr)$/.test(path) ? ownerOfSnapshot(path, known) : undefined;
      if (owner) reached.add(owner);
      else if (!units.has(unitOf(path)) && !isImported(path)) return undefined;
      else if (unitOf(path) === path && isTests(path)) named.push(path);
    }
    if (named.length > MOST_NAMES) return undefined;
    const among = (path: string): boolean => isTests(path) && isSource(path);
    const found = mentionsOf(repo, tree, named.map(importName), { among, asWords: true });
    const mentions = [...new Set([...found.values()].flatMap((files) => [...files]))];
    const texts = textsIn(repo, tree, mentions);
    const users = mentions.filter((user, index) =>
      named.some((path) => mayImport(user, `${texts[index]}`, path, known.has(path))),
    );
    // A helper that no test names is loaded in some other way.
    if (paths.some((path) => !units.has(unitOf(path)) && isImported(path)) && users.length === 0) return undefined;
    paths = users.filter((path) => !reached.has(path));
  }
  const reachedUnits = new Set([...reached].map(unitOf));
  return new Set([...known].filter((file) => reachedUnits.has(unitOf(file))));
}

/** A JavaScript test file is often named after a common word, as test/range.js is. So only a path to it counts, or its bare name in quotes. */
function mayImport(user: string, text: string, path: string, isTestFile: boolean): boolean {
  const name = importName(path);
  // An index file can be imported as "./" or "./index", which do not hold its folder's name.
  const isIndex = posix.parse(path).name === "index";
  if (!isTestFile || isIndex || languageOf(path) !== javascript) return text.includes(name);
  const ways = text.matchAll(new RegExp(`["'\`]((?:[^"'\`\\s]*/)?${escapeRegex(name)})[./"'\`]`, "g"));
  const leadsThere = (way: string): boolean => path.startsWith(posix.join(posix.dirname(user), way));
  return [...ways].some(([, way = ""]) => !way.startsWith(".") || leadsThere(way));
}

/** Whether the file matters only to tests that name it. Data may be read by listing its folder. */
export function isImported(path: string): boolean {
  return isSource(path) && !path.endsWith(".rs") && !isLoadedUnasked(path);
}

export function isLoadedUnasked(path: string): boolean {
  return isRunnerFile(path) || LOADED_UNASKED.test(path);
}

function ownerOfSnapshot(path: string, known: ReadonlySet<string>): string | undefined {
  const stem = path.replace("__snapshots__/", "").replace(/\.\w+$/, "");
  return [stem, `${stem}.py`].find((file) => known.has(file));
}
