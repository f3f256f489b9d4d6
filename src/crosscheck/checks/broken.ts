// What fails on the new code. An old failure excuses that one test, and only if it was seen to run on both sides.
import { grouped } from "../../run/maps.ts";
import type { Finding } from "../report.ts";
import {
  COMMAND,
  type Failed,
  failsAlike,
  filesOf,
  filesWith,
  OF_COPY,
  type Results,
  type Seen,
  seenIn,
  type Test,
  withOutcome,
} from "../results.ts";
import type { Check } from "./check.ts";
import { aboutTest, FAILS, unverified } from "./findings.ts";

type Failing = Test & { seen: Failed };
type Doubt = Parameters<typeof unverified>[0][number];

const IS_OLD = "whether its failure is an old one";

export const broken: Check = async (change, observe) => {
  const { now, base } = observe;
  const findings: Finding[] = [];
  const [doubts, hidden, older]: [Doubt[], Doubt[], Failing[]] = [[], [], []];
  const moved = movedFailures(now, base);
  for (const test of withOutcome(now, "failed")) {
    const before = moved.get(test.key)?.seen ?? seenIn(base, test);
    const { message } = test.seen;
    if (before.outcome === "unknown") doubts.push([test.file, { ...before, message: before.message ?? message }]);
    else if (before.outcome !== "failed") findings.push(aboutTest("broken", test, FAILS[test.seen.how], test.seen));
    else if (test.seen.how === "did_not_load")
      hidden.push([test.file, { why: "fails in its set-up, as it did on the old code", message }]);
    else if (before.how === "did_not_load" || before.cause)
      doubts.push([test.file, { why: "fails, and did not run on the old code", message }]);
    else older.push(test);
  }

  // A file that does not compile is blamed once, and not for each test that it hides.
  for (const [cause, files] of grouped(filesWith(now, "failed"), ([file, seen]) => seen.cause?.file ?? file)) {
    const befores = files.map(([file]): Seen => base.files.get(file) ?? base.rest);
    const [[, { how, message, cause: place }]] = files as [[string, Failed]];
    const unknown = befores.find((seen) => seen.outcome === "unknown");
    if (befores.some(({ outcome }) => outcome === "absent"))
      findings.push({
        kind: "broken",
        item: cause,
        note: FAILS[how],
        file: cause === COMMAND ? undefined : cause,
        line: place?.line,
        how,
        output: message,
      });
    else if (unknown) doubts.push([cause, { ...unknown, message }]);
    else hidden.push([cause, { why: `${FAILS[how]}, on the old code or the new`, message }]);
  }

  const flaw = async (): Promise<string | undefined> => {
    if ([now, base].every((side) => withOutcome(side, "passed").length === 0) && findings.length === 0)
      return "fails on both sides, and no test passes";
    if (change.lacksOldPackages) return "ran on the old code with the packages that are installed for the new";
    const isOwn = change.code.length === 0 || (await observe.runsOwnCode(filesOf(older)));
    return isOwn ? undefined : OF_COPY.ignoresCode;
  };
  const why = older.length > 0 ? await flaw() : undefined;
  for (const test of older) {
    if (why) doubts.push([test.file, { why, message: test.seen.message }]);
    else findings.push(aboutTest("already_failing", test, "failed before this change too", test.seen));
  }
  return [...findings, ...unverified(doubts, IS_OLD), ...unverified(hidden, "whether the change breaks its tests")];
};

/** A failing test keeps its failure when it is renamed or moved. Gives the old result by the new key. */
export function movedFailures(now: Results, base: Results): Map<string, Failing> {
  const lost = withOutcome(base, "failed").filter((test) => seenIn(now, test).outcome !== "failed");
  const moved = new Map<string, Failing>();
  for (const test of lost.length > 0 ? withOutcome(now, "failed") : []) {
    const isSame = (old: Failing): boolean =>
      (old.file === test.file || old.titles.at(-1) === test.titles.at(-1)) &&
      failsAlike(old.seen, test.seen, { exactly: true });
    const index = seenIn(base, test).outcome === "failed" ? -1 : lost.findIndex(isSame);
    for (const old of index === -1 ? [] : lost.splice(index, 1)) moved.set(test.key, old);
  }
  return moved;
}
