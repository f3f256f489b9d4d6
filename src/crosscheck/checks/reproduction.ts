// Before a fix: does a new or changed test load, and then fail, on the old code? Whether it passes on the new is for a later gate.
import { isSource } from "../languages/registry.ts";
import type { Finding } from "../report.ts";
import { COMMAND, failsAlike, filesOf, filesWith, OF_COPY, passes, seenIn, withOutcome } from "../results.ts";
import type { Check } from "./check.ts";
import { aboutTest, unverified } from "./findings.ts";
import { ALL_PASS, failedToLoad, lacksSomething, noProof, showsNoBug } from "./old-code.ts";

const UNKNOWN = "whether it fails on the old code";

export const reproduction: Check = async (change, observe) => {
  const { base } = observe;
  const edited = change.tests.filter(({ to }) => to !== null);
  if (edited.length === 0)
    return [noProof("no test is new or changed; a new test file must match test_files in the config")];
  // A new file is taken for a test file, since no run has told yet.
  const fresh = edited
    .filter(({ path, from, side }) => isSource(path) && (!from || side !== "tests"))
    .map(({ path }) => path);
  const known = new Set(
    [...base.files.keys(), ...fresh].filter((file) => !change.files.some(({ path, to }) => path === file && !to)),
  );
  const files =
    base.runner === null
      ? undefined
      : change.affected(
          change.new,
          known,
          edited.map(({ path }) => path),
        );
  const crossed = await observe.on(change.newTestsOnOldCode, files);
  const older = withOutcome(base, "failed").map((test) =>
    aboutTest("already_failing", test, "failed before this change too"),
  );

  if (crossed.runner === null && base.runner === null) {
    const { command } = crossed;
    const about = (kind: string, note: string): Finding[] => [
      { kind, item: COMMAND, note, output: "message" in command ? command.message : undefined },
    ];
    if (command.outcome === "passed") return [noProof(ALL_PASS)];
    if (command.outcome !== "failed" || base.command.outcome !== "passed")
      return about(
        "unverified",
        "fails on the old code too, and names no failing test; so it is not known whether the new test fails",
      );
    return failedToLoad(command)
      ? [showsNoBug([{ file: edited[0]?.path ?? "", seen: command }])]
      : about("proof", "fails on the old code; only exit codes were compared");
  }

  const whole = filesWith(crossed, "failed").map(([file, seen]) => ({ key: file, file, titles: [], seen }));
  const red = [...withOutcome(crossed, "failed"), ...whole].filter(
    (test) => !failsAlike(test.seen, seenIn(base, test), { exactly: true }),
  );
  const failing = red.filter((test) => !lacksSomething(test, test.seen));
  if (failing.length > 0)
    return [
      ...older,
      ...failing.map((test) => aboutTest("proof", test, "loads, and fails on the old code", test.seen)),
    ];
  if (red.length > 0) return [...older, showsNoBug(red)];

  const unknown = [
    ...filesWith(crossed, "unknown"),
    ...withOutcome(crossed, "unknown").map(({ file, seen }): [string, typeof seen] => [file, seen]),
  ];
  const passing = filesOf(withOutcome(crossed, "passed").filter((test) => passes(observe.now, test)));
  if (unknown.length === 0 && passing.size > 0 && change.code.length > 0 && !(await observe.runsOwnCode(passing))) {
    const why = OF_COPY.ignoresCode;
    return [
      ...older,
      ...unverified(
        [...passing].map((file) => [file, { why }]),
        UNKNOWN,
      ),
    ];
  }
  if (unknown.length > 0) return [...older, ...unverified(unknown, UNKNOWN)];
  return [
    ...older,
    noProof(crossed.tests.size > 0 ? ALL_PASS : "the test command runs none of the new and changed tests"),
  ];
};
