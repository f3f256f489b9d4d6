// The reply to a ruling. Where that finishes a driven run, it is the run's last step.
import type { Caller } from "../../app/call/context.ts";
import type { Driven } from "../../driver/outcome.ts";
import type { Envelope } from "../../run/views/envelope.ts";
import { envelopeReply } from "../envelope.ts";
import type { Reply } from "../reply.ts";

export type Ruled = Envelope & Pick<Driven, "verified">;

export async function afterRuling(caller: Caller, ruled: Envelope): Promise<Ruled> {
  if (!ruled.branch || ruled.state !== "done") return ruled;
  return (await import("../../driver/branch/deliver.ts")).afterLastRuling(caller, ruled);
}

export async function rulingReply(caller: Caller, envelope: Envelope): Promise<Reply> {
  const ruled = await afterRuling(caller, envelope);
  const reply = envelopeReply(ruled);
  if (!ruled.branch) return reply;
  const { branchLines } = await import("./outcome.ts");
  return {
    ...reply,
    pretty: async (style) => `${await reply.pretty?.(style)}\n\n${branchLines(ruled, style).join("\n")}`,
  };
}
