import * as z from "zod/mini";
import { whatHappened } from "../../run/change.ts";
import { counted } from "../../run/text.ts";
import { pathMatcher } from "../../system/find-files.ts";
import { changeOf } from "../change.ts";
import { defineGate, failed, passed } from "../gate.ts";
import { nonEmptyList, required, shown } from "../keys.ts";

export const diffTouches = defineGate({
  name: "diff_touches",
  summary: "The stage's diff has a matching path.",
  config: () => z.strictObject({ paths: required(nonEmptyList(), "Globs. One changed path must match.") }),
  fillings: { paths: "glob" },
  readsDiff: true,
  label: ({ paths }) => `a file changes in ${shown(paths)}`,
  check: async ({ paths }, context) => {
    const { stage } = changeOf(context);
    const matches = await pathMatcher(paths, context.workdir);
    const checks = stage.filter(({ path }) => matches(path)).map((change) => passed(change.path, whatHappened(change)));
    if (checks.length > 0) return { checks };
    const note = stage.length > 0 ? `${counted(stage.length, "path")} changed, and none matches` : "nothing changed";
    return { checks: [failed("diff", note)] };
  },
});
