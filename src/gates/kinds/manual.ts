import * as z from "zod/mini";
import { defineGate, failed } from "../gate.ts";
import { approverCount, approverList, isReachable, optional, UNREACHABLE } from "../keys.ts";

export const manual = defineGate({
  name: "manual",
  summary: "A person approves, once every other gate of the task has passed.",
  config: () =>
    z
      .strictObject({
        prompt: optional(z.string(), "What the person is asked."),
        by: optional(approverList(), "[Who may approve](config.md#who-may-approve). By default anyone."),
        count: optional(approverCount(), "How many different people must. By default 1."),
      })
      .check(z.refine(({ by, count }) => isReachable(by, count), UNREACHABLE)),
  label: ({ count }) => (Number(count) > 1 ? `${count} people approve` : "a person approves"),
  holds: (_written, inLastStage) => inLastStage,
  // The engine asks the person and does not come here. Whatever else does must not get a pass.
  check: () => ({ checks: [failed("approval", "only a person can give it")] }),
});
