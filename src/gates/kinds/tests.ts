import * as z from "zod/mini";
import { defineGate } from "../gate.ts";
import { commandKeys, numberOf, optional, scriptKeys, seconds, text } from "../keys.ts";

export const TESTS_TIMEOUT_S = 1800;

const LABELS = new Map([
  ["bug", "a test proves the fix, and no other breaks"],
  ["feature", "a test proves the feature, and no other breaks"],
]);

export const tests = defineGate({
  name: "tests",
  summary:
    "No test fails that did not at the run's start, and a test proves the change if `proof` asks. A weakened old test is a concern.",
  config: () =>
    z
      .strictObject({
        run: optional(text(), "The test command. Default: `{{commands.test}}`."),
        shell: scriptKeys().shell,
        proof: optional(
          z.enum(["none", "bug", "feature"]),
          "A test must fail on the old code and pass on the new. For `bug` it must load there first. Default: `none`.",
        ),
        since: optional(z.enum(["run", "stage"]), "Whose edits need the proof. Default: `run`."),
        expect: optional(
          z.enum(["pass", "fail"]),
          "With `fail` it only asks that a new or changed test loads and fails on the old code, and is not held. Default: `pass`.",
        ),
        mutants_s: optional(
          seconds(),
          "The time for [breaking changed lines](untested.md). Default: 30, or one run of the tests if that is longer. 0 turns it off.",
        ),
        timeout_s: commandKeys(TESTS_TIMEOUT_S).timeout_s,
      })
      .check(
        z.refine(({ expect, proof }) => expect !== "fail" || proof === undefined, {
          path: ["proof"],
          error: "cannot go with expect: fail; ask for it in the task that makes the test pass",
        }),
      ),
  defaults: { run: "{{commands.test}}" },
  fillings: { run: "code" },
  runsCommand: true,
  holds: ({ expect }) => expect !== "fail",
  label: ({ expect, proof }) =>
    expect === "fail" ? "a new test fails on the old code" : (LABELS.get(String(proof)) ?? "no test breaks"),
  check: async ({ run = "", shell, proof = "none", since, expect, mutants_s, timeout_s }, context) => {
    const { checkTestsGate } = await import("../tests-gate.ts");
    const command = { run, shell, timeoutS: numberOf(timeout_s, TESTS_TIMEOUT_S) };
    return checkTestsGate(
      {
        command,
        proof,
        mutantsS: mutants_s === undefined ? undefined : numberOf(mutants_s, 0),
        expectsFailure: expect === "fail",
        sinceStage: since === "stage",
      },
      context,
    );
  },
});
