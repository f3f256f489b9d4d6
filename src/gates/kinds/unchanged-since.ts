import * as z from "zod/mini";
import { changeOf } from "../change.ts";
import { defineGate, failed, orNothing, passed } from "../gate.ts";
import { required, text } from "../keys.ts";

export const unchangedSince = defineGate({
  name: "unchanged_since",
  summary: "The files that an earlier task changed are as it left them.",
  config: () => z.strictObject({ task: required(text(), "The id of a task in an earlier stage.") }),
  holds: () => true,
  label: ({ task }) => `the files changed by ${task} are as it left them`,
  check: ({ task }, context) => {
    const paths = changeOf(context).changedBy(task);
    if (!paths) return { checks: [failed(task, "was not completed, so there is nothing to compare with")] };
    const checks = paths.map(({ path, changedSince }) =>
      changedSince ? failed(path, `has changed since ${task}`) : passed(path, `is as ${task} left it`),
    );
    return { checks: orNothing(checks, task, "changed no file") };
  },
});
