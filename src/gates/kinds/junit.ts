import * as z from "zod/mini";
import { defineGate } from "../gate.ts";
import { commandKeys, optional, required, scriptKeys, shown, text, wholeNumber } from "../keys.ts";

const TIMEOUT_S = 600;

export const junit = defineGate({
  name: "junit",
  summary:
    "The command exits 0 and writes a fresh JUnit report with no failure, and no fewer passing tests than this run's last one.",
  config: () =>
    z.strictObject({
      ...scriptKeys(),
      path: required(text(), "The report, from the workdir: a file, a folder of `.xml` files, or a glob."),
      min_tests: optional(
        wholeNumber(),
        "The fewest passing tests; node:test counts an empty file as one. Default: 1.",
      ),
      max_skipped: optional(wholeNumber(), "The most skipped tests. Default: no limit."),
      ...commandKeys(TIMEOUT_S),
    }),
  fillings: { run: "code", path: "glob" },
  runsCommand: true,
  holds: () => true,
  label: ({ path }) => `the tests pass, as reported in ${shown(path)}`,
  check: async (keys, context) => {
    const { checkTests } = await import("../test-reports.ts");
    return checkTests({ timeout_s: TIMEOUT_S, ...keys }, context);
  },
});
