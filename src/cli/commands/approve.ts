import { approve } from "../../app/people/rulings.ts";
import { rulingReply } from "../driven/ruled.ts";
import type { Handler } from "../reply.ts";
import { terminalReviewer } from "../reviewer.ts";

export const handle: Handler<"approve"> = async (caller, input, terminal) => {
  if (input.run_id === undefined) return (await import("../driven/morning.ts")).approveAll(caller, input, terminal);
  return rulingReply(caller, await approve(caller, input, terminalReviewer(caller, input, terminal, "Approve")));
};
