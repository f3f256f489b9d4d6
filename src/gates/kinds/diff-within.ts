import * as z from "zod/mini";
import { whatHappened } from "../../run/change.ts";
import { pathMatcher } from "../../system/find-files.ts";
import { changeOf } from "../change.ts";
import { defineGate, failed, orNothing, passed } from "../gate.ts";
import { eitherOf, type List, list, optional, shown } from "../keys.ts";

export const diffWithin = defineGate({
  name: "diff_within",
  summary: "Every path in the stage's diff is allowed, and none is denied.",
  config: () =>
    z
      .strictObject({
        allow: optional(list(), "Globs for the paths that may change. `[]` allows nothing. Default: every path."),
        deny: optional(list(), "Globs for the paths that must not change, even if they are allowed."),
      })
      .check(eitherOf("allow", "deny")),
  fillings: { allow: "glob", deny: "glob" },
  readsDiff: true,
  precedesWork: ({ allow }, inLastStage) => allow !== undefined && (!inLastStage || [allow].flat().length === 0),
  label: ({ allow, deny }) => {
    if (Array.isArray(allow) && allow.length === 0) return "no file changes";
    if (allow === undefined) return `no change to ${shown(deny)}`;
    return `changes stay within ${shown(allow)}${deny === undefined ? "" : `, and out of ${shown(deny)}`}`;
  },
  check: async (keys, context) => {
    const { own, pooled } = changeOf(context);
    const { allowed, denied } = await rules(keys, context.workdir);
    const lanes = await Promise.all(pooled.filter(({ allow }) => allow).map((lane) => rules(lane, context.workdir)));
    const claims = new Set([...context.report.changed_files, ...context.report.artifacts]);
    const checks = own.map((change) => {
      const { path } = change;
      const what = whatHappened(change);
      if (denied(path)) return failed(path, `${what}, but it is denied`);
      if (allowed(path)) return passed(path, `${what}, and allowed`);
      const lent = !claims.has(path) && lanes.some((lane) => lane.allowed(path) && !lane.denied(path));
      return lent ? passed(path, `${what}, and allowed to another lane`) : failed(path, `${what}, but not allowed`);
    });
    return { checks: orNothing(checks, "diff", "nothing changed") };
  },
});

type Rules = Record<"allowed" | "denied", (path: string) => boolean>;

async function rules({ allow = "**", deny }: { allow?: List; deny?: List }, workdir: string): Promise<Rules> {
  return { allowed: await pathMatcher(allow, workdir), denied: await pathMatcher(deny, workdir) };
}
