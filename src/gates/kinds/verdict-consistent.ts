import * as z from "zod/mini";
import { counted } from "../../run/text.ts";
import { failed, passed } from "../evidence.ts";
import { defineGate } from "../gate.ts";

export const verdictConsistent = defineGate({
  name: "verdict_consistent",
  summary: "The report has a verdict: an approval with nothing blocking or unmet, or a rejection that names a problem.",
  config: () => z.strictObject({}),
  readsReport: true,
  label: () => "the verdict (approved) agrees with blocking and findings",
  holds: (_written, inLastStage) => inLastStage,
  check: (_keys, { report: { approved, blocking = [], findings = [] } }) => {
    if (approved === undefined)
      return { checks: [failed("verdict", 'the report must set "approved" to true or false')] };
    const unmet = findings.filter(({ met }) => !met).map(({ requirement }) => requirement);
    if (!approved) {
      const named = [...blocking, ...unmet].filter((problem) => problem.trim() !== "").length;
      const note = named > 0 ? `names ${counted(named, "problem")}` : "names no blocking item and no unmet finding";
      return { checks: [{ item: "verdict", ok: named > 0, note: `rejects, and ${note}` }] };
    }
    const checks = [
      ...blocking.map((item) => failed(item, "is blocking, yet the verdict approves")),
      ...findings.map(({ requirement, met }) => {
        return {
          item: requirement,
          ok: met,
          note: met ? "is met" : "is not met, yet the verdict approves",
        };
      }),
    ];
    if (checks.every(({ ok }) => ok)) checks.unshift(passed("verdict", "approves, with nothing blocking or unmet"));
    return { checks };
  },
});
