import { skip } from "../../app/agent/fail-skip-heartbeat.ts";
import { override } from "../../app/people/rulings.ts";
import { rulingReply } from "../driven/ruled.ts";
import { envelopeReply } from "../envelope.ts";
import type { Handler } from "../reply.ts";
import { terminalReviewer } from "../reviewer.ts";

export const handle: Handler<"skip"> = async (caller, input, terminal) =>
  input.override
    ? rulingReply(caller, await override(caller, input, terminalReviewer(caller, input, terminal, "Override")))
    : envelopeReply(await skip(caller, input));
