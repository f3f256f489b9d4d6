// How every command about a run begins and ends.

import { valuesOf, workdirOf } from "../../evaluation/placeholder-values.ts";
import type { Repository } from "../../git/repository.ts";
import { TgpError } from "../../run/errors.ts";
import type { RunState } from "../../run/state.ts";
import { agentView, type Viewer } from "../../run/views/agent-view.ts";
import type { CallResult, Envelope } from "../../run/views/envelope.ts";
import { excerptFile, noteAgentCall, worktreeRuns } from "../../store/local.ts";
import { readTip } from "../../store/refs.ts";
import { findRun, loadRun, type StoredRun } from "../../store/runs.ts";
import { likelyCurrentRun } from "../../store/shortcuts.ts";
import { errorCode, readIfThere } from "../../system/files.ts";
import { fillText } from "../../workflow/fill/placeholders.ts";
import { currentRun, makeCurrent } from "../../worktree/current-run.ts";
import { assertOnOwnBranch, branchOfRun, checkedOutBranch, noteBranch } from "../../worktree/run-branch.ts";
import { strayNamer } from "../../worktree/stray-names.ts";
import { linkIfShared } from "./apply.ts";
import { canvasOf } from "./canvas-url.ts";
import { type Caller, type Context, openContext } from "./context.ts";
import { refusalOf } from "./failures.ts";

/** The run after a call, and what the reply adds to it. */
export type Answer = CallResult & { state: RunState };
type Action = (context: Context, run: StoredRun) => Promise<Answer>;

/** Opens the named run, or the worktree's current one. With `fetch`, a shared run is first brought up to date. */
export async function openRun(
  caller: Caller,
  name: string | undefined,
  { fetch = false } = {},
): Promise<{ context: Context; run: StoredRun }> {
  const likely = name ?? likelyCurrentRun(caller.cwd);
  const { context, tip } = openContext(caller, likely);
  const { repo } = context;
  const named = name ?? (await runOfBranchHere(repo));
  let run: StoredRun;
  if (tip && likely && likely === (named ?? worktreeRuns(repo)?.[0])) run = await loadRun(repo, likely, tip);
  else if (named === undefined) run = await currentRun(repo);
  else run = fetch || name === undefined ? await findHereOrOnRemote(context, named) : await findRun(repo, named);
  const link = fetch ? await linkIfShared(context, run.state) : undefined;
  return { context, run: link ? await link.fetch(run) : run };
}

/** Where the checked-out branch is not that of the worktree's current run, the run that belongs to it, if any does. */
async function runOfBranchHere(repo: Repository): Promise<string | undefined> {
  const [branch, [current] = []] = [checkedOutBranch(repo), worktreeRuns(repo)];
  if (branch === undefined || (current !== undefined && branchOfRun(repo, current) === branch)) return undefined;
  return (await import("../../verify/branch-run.ts")).runOfBranch(repo, branch, current);
}

async function findHereOrOnRemote(context: Context, name: string): Promise<StoredRun> {
  try {
    const run = await findRun(context.repo, name);
    const isArchived = run.state.status === "done" && !readTip(context.repo, run.state.id);
    if (isArchived) await (await import("./sharing.ts")).shareIfReopened(context, run.state.id);
    return run;
  } catch (error) {
    if (errorCode(error) !== "RUN_NOT_FOUND") throw error;
    const run = await (await import("./sharing.ts")).fetchUnknownRun(context, name);
    if (!run) throw error;
    return run;
  }
}

/** Acts on a run and gives the envelope. Once the run is open, a refusal is an envelope too. */
export async function withRun(
  caller: Caller,
  name: string | undefined,
  action: Action,
  { fetch = true } = {},
): Promise<Envelope> {
  const { context, run } = await openRun(caller, name, { fetch });
  try {
    return envelope(context, await action(context, run));
  } catch (error) {
    const refusal = refusalOf(error, context.repo);
    const { state } = await loadRun(context.repo, run.state.id).catch(() => run);
    return envelope(context, { state, error: { ...refusal, hint: context.syntax.hint(refusal.hint, state.id) } });
  }
}

/** `withRun`, for a call that shows an agent at work on the run. */
export function withAgentRun(caller: Caller, name: string | undefined, action: Action): Promise<Envelope> {
  return withRun(caller, name, async (context, run) => {
    assertNotDrivenAgent(context);
    assertOnOwnBranch(context.repo, run.state);
    noteAgentCall(context.repo, run.state.id);
    // Note the branch first: once the call has ended the run, its branch is no longer noted.
    noteBranch(context.repo, run.state);
    const answer = await action(context, run);
    await makeCurrent(context.repo, answer.state);
    return answer;
  });
}

/** An agent under `tgp run` that reported for itself would go on to the next task, and could review its own work. */
export function assertNotDrivenAgent({ repo, env }: Context): void {
  if (!env.TGP_DRIVEN || !worktreeRuns(repo)?.includes(env.TGP_DRIVEN)) return;
  const hint = "Call no tgp command: do the task, and end your turn with the result.";
  throw new TgpError("BAD_RUN_STATE", "tgp is driving this conversation, and reports for you.", hint);
}

export function envelope(context: Context, { state, ...call }: Answer): Envelope {
  const viewer = viewerOf(context, state);
  return agentView(state, viewer, { ...call, warnings: [...new Set(context.warnings)] });
}

export function viewerOf(context: Context, state: RunState): Viewer {
  return {
    worker: context.worker,
    syntax: context.syntax,
    workdir: workdirOf(context, state),
    ...canvasOf(context, state.id),
    fill: (text, of) => fillText(text, valuesOf(context, state, state, of)),
    named: strayNamer(context.repo, state),
    outputOf: ({ log }) => log && readIfThere(excerptFile(context.repo, state.id, log)),
  };
}
