// Tests that both pass and fail on the new code. One that did not vary on the old code may show a real fault.
import { passes, type Results, seenIn, type Test, withOutcome } from "../results.ts";
import type { Check } from "./check.ts";
import { aboutTest } from "./findings.ts";

const TIMES = 8;

export const flaky: Check = async (change, observe) => {
  const { now, base } = observe;
  const varying = withOutcome(now, "flaky");
  const fails = (runs: Results[], test: Test): boolean =>
    runs.some((results) => seenIn(results, test).outcome === "failed");
  // One failure may be the machine's. It takes a second on the new code, and none on the old, to blame the change.
  const steady = change.code.length > 0 ? varying.filter((test) => passes(base, test)) : [];
  const again = steady.length > 0 ? await observe.repeat(change.new, steady, TIMES) : [];
  const suspects = steady.filter((test) => fails(again, test));
  const before = suspects.length > 0 ? await observe.repeat(change.old, suspects, TIMES) : [];
  return [
    ...varying.map((test) => aboutTest("flaky", test, "passed and failed on the new code", test.seen)),
    ...withOutcome(base, "flaky")
      .filter((test) => passes(now, test))
      .map((test) => aboutTest("flaky", test, "passed and failed on the old code, and passes on the new", test.seen)),
    ...suspects
      .filter((test) => !fails(before, test))
      .map((test) =>
        aboutTest("test_flaky", test, "always passed on the old code, and fails now and then on the new", test.seen),
      ),
  ];
};
