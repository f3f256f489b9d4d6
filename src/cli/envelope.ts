import type { Failure } from "../app/call/failures.ts";
import type { Refusal } from "../run/errors.ts";
import type { Envelope } from "../run/views/envelope.ts";
import { EXIT, type Reply } from "./reply.ts";

export function envelopeReply(envelope: Envelope): Reply {
  return {
    json: envelope,
    exit: exitFor(envelope),
    pretty: async (style) => (await import("./pretty.ts")).prettyEnvelope(envelope, style),
  };
}

export function refusalReply(failure: Failure): Reply {
  return {
    json: failure,
    exit: exitOnRefusal(failure.error),
    pretty: async (style) => (await import("./pretty.ts")).prettyRefusal(failure.error, style),
  };
}

function exitFor({ error, report, state, history }: Envelope): number {
  if (error) return exitOnRefusal(error);
  if (report?.gate_failed) return EXIT.failed;
  // `status` was asked only how things stand, and has answered.
  return state === "checking" && !history ? EXIT.checking : EXIT.ok;
}

function exitOnRefusal({ code }: Refusal): number {
  return code === "USAGE" ? EXIT.usage : EXIT.refused;
}
