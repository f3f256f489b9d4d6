// The old tests that no longer run. Names are a poor identity, so each that vanished is first looked for under another.
import { grouped, remembered } from "../../run/maps.ts";
import type { Change } from "../change/change.ts";
import {
  filesOf,
  filesWith,
  functionOf,
  leafOf,
  type Result,
  type Results,
  replaced,
  seenIn,
  type Test,
  within,
} from "../results.ts";
import { movedFailures } from "./broken.ts";
import { oldTestsOnNewCode } from "./changed.ts";
import type { Check } from "./check.ts";
import { concernsAbout } from "./findings.ts";
import { linesOnlyIn, share } from "./lines.ts";

interface Versions {
  before: string;
  after: string;
}

export const removed: Check = async (change, observe, earlier) => {
  const keysOf = (kind: string): string[] =>
    earlier
      .flatMap((finding) => (finding.kind === kind && finding.how !== "did_not_load" ? (finding.tests ?? []) : []))
      .map(({ key }) => key);
  // A file that did not load at the base named no tests there. Its old version on the new code may.
  const unloaded = new Set(filesWith(observe.base, "failed").map(([file]) => file));
  const crossed = await oldTestsOnNewCode(change, observe);
  const { now } = observe;
  const base = replaced(
    observe.base,
    within(crossed, new Set([...unloaded].filter((file) => crossed.files.has(file)))),
  );
  const accounted = new Set([
    ...keysOf("test_changed"),
    ...[...movedFailures(now, base).values()].map(({ key }) => key),
  ]);

  const ran = [...base.tests.values()].filter(
    ({ key, hook, seen }) => /passed|failed|flaky/.test(seen.outcome) && !hook && !accounted.has(key),
  );
  const nowIs = (outcome: string): Result[] => ran.filter((test) => seenIn(now, test).outcome === outcome);
  const gone = unpaired(change, nowIs("absent"), base, now, new Set(keysOf("proof")));
  const did = (tests: Result[]): string => (tests.every(({ seen }) => seen.outcome === "failed") ? "failed" : "passed");
  const reported = filesOf(now.tests.values());
  const lostFiles = filesWith(base, "failed").filter(
    ([file]) =>
      !reported.has(file) &&
      (now.files.get(file) ?? now.rest).outcome === "absent" &&
      !change.files.some(({ path, to, side }) => path === file && to && side === "code"),
  );
  return [
    ...concernsAbout("test_removed", gone, (tests) => `${did(tests)} before, and no longer runs`),
    ...concernsAbout("test_skipped", nowIs("skipped"), (tests) => `${did(tests)} before, and is now skipped`),
    ...lostFiles.map(([file]) => ({
      kind: "test_removed",
      item: file,
      note: "did not load before, and no longer runs",
      file,
    })),
  ];
};

/** Those of the vanished tests that no new one stands in for. `proving` are the keys of the tests of new behaviour. */
function unpaired(
  change: Change,
  vanished: Result[],
  base: Results,
  now: Results,
  proving: ReadonlySet<string>,
): Result[] {
  if (vanished.length === 0) return [];
  let gone = vanished;
  const running = [...now.tests.values()].filter(({ seen }) => seen.outcome !== "skipped");
  const arrivals = new Set<Test>(running.filter(({ key }) => !base.tests.has(key)));
  const pair = (
    keyOf: (test: Test) => string,
    fits: (old: Test, arrival: Test) => boolean = () => true,
    homeOf = keyOf,
  ): void => {
    const groups = grouped(arrivals, keyOf);
    gone = gone.filter((old) => {
      const group = groups.get(homeOf(old)) ?? [];
      const index = group.findLastIndex((arrival) => fits(old, arrival));
      return index === -1 || !group.splice(index, 1).every((arrival) => arrivals.delete(arrival));
    });
  };
  const texts = versionsOf(change, [...gone, ...arrivals]);
  pair((test) => `${test.file}\0${leafOf(test)}`);
  pair((test) => leafOf(test) || test.file);

  const titles = new Map(
    [...grouped(running, ({ file }) => file)].map(([file, tests]) => [
      file,
      tests.map((test) => test.titles.join("\n")).join("\n"),
    ]),
  );
  const hidden = new Map<string, boolean>();
  const isHiddenIn = (test: Test): boolean =>
    remembered(hidden, `${test.file}\0${leafOf(test)}`, () =>
      isHidden(test, texts.get(test.file), titles.get(test.file) ?? ""),
    );
  // A test of new behaviour does not stand in for an old one, unless it is that one, extended.
  const standsIn = (old: Test, test: Test): boolean =>
    !isHiddenIn(old) && (!proving.has(test.key) || isAlike(old, test));
  const fileOf = ({ file }: Test): string => file;
  pair(fileOf, standsIn);
  for (const [home, { before, after }] of texts) {
    const added = linesOnlyIn(after, before);
    if (![...arrivals].some(({ file }) => file === home)) continue;
    const gave = new Set(
      [...texts]
        .filter(([, other]) => share(linesOnlyIn(other.before, other.after), added) >= 0.5)
        .map(([file]) => file),
    );
    pair(fileOf, standsIn, ({ file }) => (gave.has(file) ? home : ""));
  }
  return gone;
}

/** Its text is still in the file, yet nothing by that name runs. */
function isHidden(test: Test, versions: Versions | undefined, running: string): boolean {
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

function isAlike(a: Test, b: Test): boolean {
  const words = (test: Test): Set<string> =>
    new Set(
      leafOf(test)
        .replace(/^test/i, "")
        .match(/[A-Z]?[a-z]+|\d+/g),
    );
  return functionOf(a) === functionOf(b) || share(words(a), words(b)) > 0.6;
}

function versionsOf(change: Change, tests: Test[]): Map<string, Versions> {
  const files = [...filesOf(tests)];
  const [before = [], after = []] = [change.old, change.new].map((version) => change.textsIn(version, files));
  return new Map(files.map((file, index) => [file, { before: before[index] ?? "", after: after[index] ?? "" }]));
}
