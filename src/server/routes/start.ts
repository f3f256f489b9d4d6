// Starting a run over HTTP.
import * as z from "zod/mini";
import { startRun } from "../../app/agent/start.ts";
import { type Caller, type Context, openContext } from "../../app/call/context.ts";
import { envelope } from "../../app/call/open-run.ts";
import { personCalling } from "../../app/call/person.ts";
import { driveInBackground } from "../../driver/background.ts";
import { decodePath, records } from "../../git/objects.ts";
import { TgpError } from "../../run/errors.ts";
import { listOf } from "../../run/lists.ts";
import { paramIn } from "../../run/rules/fan-out.ts";
import type { Envelope } from "../../run/views/envelope.ts";
import { matchGlobs } from "../../system/globs.ts";
import { findWorkflow } from "../../workflow/find.ts";
import { runsHere } from "../../worktree/current-run.ts";

const params = z.record(z.string(), z.pipe(z.union([z.string(), z.number(), z.boolean()]), z.transform(String)));
export const startBody = z.object({
  template: z.string(),
  title: z.optional(z.string()),
  params: z.optional(params),
  claim: z.optional(z.boolean()),
  agent: z.optional(z.string()),
  /** The agent works on a new branch, in a worktree of its own. */
  worktree: z.optional(z.boolean()),
});

export async function startOverHttp(
  caller: Caller,
  { claim = true, agent, worktree, ...input }: z.infer<typeof startBody>,
): Promise<Envelope> {
  // A path would let a request run the gates of any file on this machine.
  if (/[\\/:]|\.ya?ml$/i.test(input.template)) {
    throw new TgpError("USAGE", "Over HTTP a workflow is given by its name, not a file.", "See GET /api/v1/templates");
  }
  const { context } = openContext(caller);
  const actor = personCalling(context, "start a run");
  await assertFilesMatch(context, input.template, input.params ?? {});
  const [current] = await runsHere(context.repo);
  const busy = current?.state.status === "open" ? current.state.id : undefined;
  if (agent && busy && !worktree) {
    throw new TgpError(
      "WORKTREE_NOT_READY",
      `Run ${busy} is open in this worktree, and a second agent would edit the same files.`,
      "Finish or abort it, or give the new run a branch of its own.",
    );
  }
  if (agent) return driveInBackground(caller, { ...input, agent, worktree });

  const { state } = await startRun(context, input, { actor, claim, current: claim || !busy });
  if (busy && !claim) {
    context.warnings.push(
      `Run ${busy} stays this worktree's current run. An agent takes the new one with: tgp next ${state.id}`,
    );
  }
  return envelope(context, { state });
}

/** A mistyped glob would give a run with nothing to do. Only the first task's is checked: later ones may list files yet to be made. */
async function assertFilesMatch(
  { cwd, repo, env }: Context,
  name: string,
  given: Record<string, string>,
): Promise<void> {
  const { workflow } = await findWorkflow(name, { cwd, repo, env });
  const source = workflow.stages[0]?.tasks[0]?.for_each;
  if (!source || !("files" in source) || "workdir" in workflow.params) return;
  const files = records(repo.bytes(["ls-files", "-z", "--cached", "--others", "--exclude-standard"])).map(decodePath);
  for (const param of source.files.flatMap((entry) => paramIn(entry) ?? [])) {
    const globs = listOf(given[param] ?? "");
    const matches = matchGlobs(globs);
    if (globs.length === 0 || files.some((path) => matches(path))) continue;
    throw new TgpError(
      "BAD_PARAM",
      `No file matches ${param}: ${globs.join(", ")}`,
      "Write the glob from the repository's root.",
    );
  }
}
