import * as z from "zod/mini";
import { counted } from "../../run/text.ts";
import { declaredArtifacts, kindOf, OUTSIDE } from "../files.ts";
import { defineGate, failed, orNothing, passed } from "../gate.ts";
import { numberOf, optional, wholeNumber } from "../keys.ts";

export const artifactsExist = defineGate({
  name: "artifacts_exist",
  summary: "Every artifact that the report declares exists in the worktree or the workdir.",
  config: () => z.strictObject({ min: optional(wholeNumber(), "The fewest artifacts to declare. Default: 0.") }),
  readsReport: true,
  label: ({ min }) => `the declared artifacts exist${min ? ` (at least ${min})` : ""}`,
  check: ({ min }, context) => {
    const checks = declaredArtifacts(context).map(({ item, stats, outside }) => {
      if (!stats) return failed(item, "does not exist");
      if (outside) return failed(item, OUTSIDE);
      return passed(item, stats.isFile() ? counted(stats.size, "byte") : `is ${kindOf(stats)}`);
    });
    const least = numberOf(min, 0);
    if (checks.length < least) {
      checks.push(failed("artifacts", `${checks.length} declared, expected at least ${least}`));
    }
    return { checks: orNothing(checks, "artifacts", "none declared: nothing to verify") };
  },
});
