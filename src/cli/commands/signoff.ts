import { signoff } from "../../app/people/signoff.ts";
import { envelopeReply } from "../envelope.ts";
import type { Handler } from "../reply.ts";
import { terminalReviewer } from "../reviewer.ts";

export const handle: Handler<"signoff"> = async (caller, input, terminal) =>
  envelopeReply(await signoff(caller, input, terminalReviewer(caller, input, terminal, "Sign off")));
