import * as z from "zod/mini";
import { withinRegexTime } from "../../system/regex.ts";
import { defineGate } from "../gate.ts";
import { patternCompiles, patternKeys, regexOf, shown } from "../keys.ts";

export const resultMatches = defineGate({
  name: "result_matches",
  summary: "The result that the agent reported matches the pattern.",
  config: () => z.strictObject(patternKeys("the result")).check(patternCompiles()),
  fillings: { pattern: "regex" },
  readsReport: true,
  label: ({ pattern, flags = "" }) => `the result matches /${shown(pattern)}/${flags}`,
  check: (keys, { report }) => {
    // A result that was read from a file ends in a line break, which `$` would trip over.
    const forms = [report.result, report.result.replaceAll("\r\n", "\n").trim()];
    const regex = regexOf(keys);
    const ok = withinRegexTime("the result", () => forms.some((form) => regex.test(form)));
    return { checks: [{ item: "result", ok, note: ok ? "matches the pattern" : "does not match the pattern" }] };
  },
});
