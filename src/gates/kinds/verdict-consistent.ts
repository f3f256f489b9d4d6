import * as z from "zod/mini";
import { counted } from "../../run/text.ts";
import { defineGate, failed, passed } from "../gate.ts";
import { numberOf, optional, wholeNumber } from "../keys.ts";
import { unanswered } from "../requirements.ts";

export const verdictConsistent = defineGate({
  name: "verdict_consistent",
  summary: "The report has a verdict: an approval with nothing blocking or unmet, or a rejection that names a problem.",
  config: () =>
    z.strictObject({
      min_findings: optional(wholeNumber(), "The least number of findings that an approval must list. Default: 0."),
      answers: optional(
        z.string(),
        "Text with a numbered list, such as a plan. An approval needs a finding for each number.",
      ),
      must_approve: optional(
        z.boolean(),
        "With `false`, a verdict against the change completes the task too. Default: `true`.",
      ),
    }),
  readsReport: true,
  label: () => "the verdict (approved) agrees with blocking and findings",
  holds: (_written, inLastStage) => inLastStage,
  check: ({ min_findings, answers = "" }, { report: { approved, blocking = [], findings = [] } }) => {
    if (approved === undefined) {
      return { checks: [failed("verdict", 'the report must set "approved" to true or false')] };
    }
    const unmet = findings.filter(({ met }) => !met).map(({ requirement }) => requirement);
    if (!approved) {
      const named = [...blocking, ...unmet].filter((problem) => problem.trim() !== "").length;
      const note = named > 0 ? `names ${counted(named, "problem")}` : "names no blocking item and no unmet finding";
      return { checks: [{ item: "verdict", ok: named > 0, note: `rejects, and ${note}` }] };
    }
    const checks = [
      ...blocking.map((item) => failed(item, "is blocking, yet the verdict approves")),
      ...findings.map(({ requirement, met }) =>
        met ? passed(requirement, "is met") : failed(requirement, "is not met, yet the verdict approves"),
      ),
    ];
    for (const item of unanswered(answers, findings))
      checks.push(failed(item, "has no finding. Add one that starts with its number"));
    const least = numberOf(min_findings, 0);
    if (findings.length < least) {
      checks.push(failed("findings", `${findings.length} listed, expected at least ${least}`));
    }
    if (checks.every(({ ok }) => ok)) checks.unshift(passed("verdict", "approves, with nothing blocking or unmet"));
    return { checks };
  },
});
