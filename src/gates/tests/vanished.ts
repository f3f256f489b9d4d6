// The old tests that no longer run. Names are a poor identity, so each that vanished is first looked for under another.

import { readObjects } from "../../git/objects.ts";
import { grouped, remembered } from "../../run/maps.ts";
import type { Crossing } from "./cross-check.ts";
import type { Failure } from "./old-code.ts";
import { functionOf, isRed, type Keyed, passesIn, type TestResult, where } from "./results.ts";

interface Versions {
  before: string;
  after: string;
}

/** `excused` are old failures that are known to live on. */
export function vanishedTests(
  crossing: Crossing,
  proved: Failure[],
  excused: ReadonlySet<string>,
): { gone: Keyed[]; skipped: Keyed[] } {
  const { base, now } = crossing;
  const ran = where(base, (test, key) => test.outcome !== "skipped" && test.file !== "" && !excused.has(key));
  const skipped = ran.filter(([key]) => now.tests.get(key)?.outcome === "skipped");
  let gone = ran.filter((entry) => !now.tests.has(entry[0]) && !(isRed(entry[1]) && passesIn(now, entry)));
  if (gone.length === 0) return { gone, skipped };

  const arrivals = new Set(
    where(now, (test, key) => test.outcome !== "skipped" && test.file !== "" && !base.tests.has(key)),
  );
  const pair = (
    keyOf: (test: TestResult) => string,
    fits: (old: TestResult, arrival: Keyed) => boolean = () => true,
    homeOf = keyOf,
  ): void => {
    const groups = grouped(arrivals, ([, test]) => keyOf(test));
    gone = gone.filter(([, old]) => {
      const group = groups.get(homeOf(old)) ?? [];
      const index = group.findLastIndex((arrival) => fits(old, arrival));
      return index === -1 || !group.splice(index, 1).every((arrival) => arrivals.delete(arrival));
    });
  };
  const texts = versionsOf(crossing, [...gone, ...arrivals]);
  pair((test) => `${test.file}\0${leafOf(test)}`);
  pair((test) => leafOf(test) || test.file);

  const running = grouped(
    where(now, ({ outcome }) => outcome !== "skipped"),
    ([, { file }]) => file,
  );
  const titles = new Map(
    [...running].map(([file, tests]) => [file, tests.map(([, test]) => test.titles.join("\n")).join("\n")]),
  );
  const hidden = new Map<string, boolean>();
  const isHiddenIn = (test: TestResult): boolean =>
    remembered(hidden, `${test.file}\0${leafOf(test)}`, () =>
      isHidden(test, texts.get(test.file), titles.get(test.file) ?? ""),
    );
  // A test of new behaviour does not stand in for an old one, unless it is that one, extended.
  const proving = new Set(proved.filter(({ loaded }) => loaded).map(({ key }) => key));
  const standsIn = (old: TestResult, [key, test]: Keyed): boolean =>
    !isHiddenIn(old) && (!proving.has(key) || isAlike(old, test));
  const fileOf = ({ file }: TestResult): string => file;
  pair(fileOf, standsIn);
  for (const [home, { before, after }] of texts) {
    const added = linesOnlyIn(after, before);
    if (![...arrivals].some(([, { file }]) => file === home)) continue;
    const gave = new Set(
      [...texts]
        .filter(([, other]) => share(linesOnlyIn(other.before, other.after), added) >= 0.5)
        .map(([file]) => file),
    );
    pair(fileOf, standsIn, ({ file }) => (gave.has(file) ? home : ""));
  }
  return { gone, skipped };
}

/** The test's own name, without its suite, module or case. */
function leafOf(test: TestResult): string {
  return (test.group ?? test.titles.at(-1) ?? "").replace(/^.*( > |::)/, "");
}

/** Its text is still in the file, yet nothing by that name runs. */
function isHidden(test: TestResult, versions: Versions | undefined, running: string): boolean {
  const leaf = leafOf(test);
  if (!versions || !leaf || running.includes(leaf)) return false;
  const [before = 0, after = 0] = [versions.before, versions.after].map((text) => text.split(leaf).length - 1);
  if (before > 0 && after >= before) return true;
  // Or its body now stands under a name that the runner does not take for a test's.
  const defined = (text: string) => [...text.matchAll(/\b(?:def|fn|func) (\w+)(.*\n.*\n?)/g)];
  const body = defined(versions.before).find(([, name]) => name === leaf)?.[2];
  const heirs = defined(versions.after).filter(
    ([, name = "", rest]) => rest === body && !versions.before.includes(`${name}(`),
  );
  return heirs.length > 0 && heirs.every(([, name = ""]) => !running.includes(name));
}

function isAlike(a: TestResult, b: TestResult): boolean {
  const words = (test: TestResult): Set<string> =>
    new Set(
      leafOf(test)
        .replace(/^test/i, "")
        .match(/[A-Z]?[a-z]+|\d+/g),
    );
  return functionOf(a) === functionOf(b) || share(words(a), words(b)) > 0.6;
}

export function linesOnlyIn(text: string, other: string): Set<string> {
  const linesOf = (whole: string): string[] => whole.split("\n").map((line) => line.trim());
  const others = new Set(linesOf(other));
  return new Set(
    linesOf(text).filter(
      (line) => /\w/.test(line) && !others.has(line) && !/^(import|from|use|package)\b|require\(/.test(line),
    ),
  );
}

/** How much of `part` is in `whole`. */
export function share(part: Set<string>, whole: Set<string>): number {
  return [...part].filter((item) => whole.has(item)).length / (part.size || 1);
}

function versionsOf({ suites, oldTree }: Crossing, tests: Keyed[]): Map<string, Versions> {
  const { repo, tree } = suites.request;
  const files = [...new Set(tests.map(([, { file }]) => file))].filter((file) => !file.includes("\n"));
  const texts = readObjects(
    repo,
    files.flatMap((file) => [`${oldTree}:${file}`, `${tree}:${file}`]),
  ).map((text) => `${text ?? ""}`);
  return new Map(
    files.map((file, index) => [file, { before: texts[2 * index] ?? "", after: texts[2 * index + 1] ?? "" }]),
  );
}
