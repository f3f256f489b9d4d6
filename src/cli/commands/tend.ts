import { tend } from "../../driver/list/tend.ts";
import { Plan } from "../../driver/plan.ts";
import { batchReply, driving } from "../driven/call.ts";
import type { Handler } from "../reply.ts";

export const handle: Handler<"tend"> = (given, input, terminal) =>
  driving(given, terminal, true, async (caller, view) =>
    batchReply(await tend(await Plan.make(caller, input, view, { tends: true }))),
  );
