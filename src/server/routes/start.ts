// Starting a run over HTTP.
import * as z from "zod/mini";
import { startRun } from "../../app/agent/start.ts";
import { type Caller, openContext } from "../../app/call/context.ts";
import { envelope } from "../../app/call/open-run.ts";
import { personCalling } from "../../app/call/person.ts";
import { driveInBackground } from "../../driver/background.ts";
import type { Envelope } from "../../run/envelope.ts";
import { TgpError } from "../../run/errors.ts";
import { runsHere } from "../../worktree/current-run.ts";

const params = z.record(z.string(), z.pipe(z.union([z.string(), z.number(), z.boolean()]), z.transform(String)));
export const startBody = z.object({
  template: z.string(),
  title: z.optional(z.string()),
  params: z.optional(params),
  claim: z.optional(z.boolean()),
  agent: z.optional(z.string()),
});

export async function startOverHttp(
  caller: Caller,
  { claim = true, agent, ...input }: z.infer<typeof startBody>,
): Promise<Envelope> {
  // A path would let a request run the gates of any file on this machine.
  if (/[\\/:]|\.ya?ml$/i.test(input.template)) {
    throw new TgpError("USAGE", "Over HTTP a workflow is given by its name, not a file.", "See GET /api/v1/templates");
  }
  const { context } = openContext(caller);
  const actor = personCalling(context, "start a run");
  const [current] = await runsHere(context.repo);
  const busy = current?.state.status === "open" ? current.state.id : undefined;
  if (agent && busy) {
    throw new TgpError(
      "WORKTREE_NOT_READY",
      `Run ${busy} is open in this worktree, and a second agent would edit the same files.`,
      `Finish or abort it, or use a worktree of its own: tgp run ${input.template} --agent ${agent} --worktree`,
    );
  }
  if (agent) return driveInBackground(caller, { ...input, agent });

  const { state } = await startRun(context, input, { actor, claim, current: claim || !busy });
  if (busy && !claim) {
    context.warnings.push(
      `Run ${busy} stays this worktree's current run. An agent takes the new one with: tgp next ${state.id}`,
    );
  }
  return envelope(context, { state });
}
