// A pass needs a result for every test that either side has, and for every changed test file.
import type { Change } from "../change/change.ts";
import { declaresTests } from "../change/sides.ts";
import { COMMAND, filesOf, filesWith, passes, type Results, seenIn, type Unknown, withOutcome } from "../results.ts";
import type { Check } from "./check.ts";
import { NOT_RUN } from "./command.ts";
import { unverified } from "./findings.ts";

const DATA = /(^|\/)_{0,2}(fixtures?|testdata|data|examples?|templates?|ui|compile-fail)_{0,2}\//;

export const unseen: Check = async (change, { now, base }, earlier) => {
  // What a failed step kept from running is no news beside that failure.
  const isStopped = earlier.some(
    ({ kind, tests, file }) => !tests && (kind === "broken" || (kind === "unverified" && !file)),
  );
  if (now.runner === null || isStopped) return [];
  const pairs = (tests: { file: string; seen: Unknown }[]): [string, Unknown][] =>
    tests.map(({ file, seen }) => [file, seen]);
  const ofBase = [...base.tests.values()].flatMap((test) => {
    const seen = seenIn(now, test);
    return seen.outcome === "unknown" ? [{ file: test.file, seen }] : [];
  });
  const here = [...pairs([...withOutcome(now, "unknown"), ...ofBase]), ...filesWith(now, "unknown")];
  if (here.length === 0 && now.rest.outcome === "unknown") here.push([COMMAND, now.rest]);

  // Where a test passes now, it does not matter how it did before. Which tests there were does.
  const gone = withOutcome(base, "unknown").filter(
    (test) => !passes(now, test) && seenIn(now, test).outcome !== "failed",
  );
  const unlisted =
    base.rest.outcome === "unknown"
      ? [
          ...now.files.keys(),
          ...change.tests.filter(({ path, before }) => declaresTests(path, before)).map(({ path }) => path),
        ]
      : [];
  const { rest } = base;
  const before = [
    ...pairs(gone),
    ...filesWith(base, "unknown"),
    ...unlisted.flatMap((file): [string, Unknown][] =>
      rest.outcome === "unknown" && !base.files.has(file) ? [[file, rest]] : [],
    ),
  ];
  const isSaid = (why: string): boolean =>
    earlier.some(({ kind, note }) => kind === "unverified" && note.startsWith(`${why};`));
  const isNews = ([file, { why }]: [string, Unknown]): boolean =>
    !isSaid(why) && !here.some(([other]) => other === file);
  return [
    ...unverified(here, "whether its tests pass"),
    ...unverified(before.filter(isNews), "which tests passed before"),
    ...notRun(change, now, base).map((file) => ({ kind: "unverified", item: file, note: NOT_RUN, file })),
  ];
};

/** The changed files that declare tests, of which the command reported none. One whose tests vanished is `removed`'s. */
export function notRun(change: Change, now: Results, base: Results): string[] {
  const reported = filesOf([...now.tests.values(), ...base.tests.values()]);
  const isSilent = (path: string): boolean =>
    !reported.has(path) && (now.files.get(path) ?? now.rest).outcome === "absent";
  const silent = change.tests.filter(
    ({ path, side, before, after }) =>
      side === "tests" && isSilent(path) && !DATA.test(path) && declaresTests(path, `${before}\n${after}`),
  );
  // A file of shared tests, or of a base class, runs under the name of the file that imports it.
  return silent.map(({ path }) => path).filter((path) => !change.isImportedBy(path, reported));
}
