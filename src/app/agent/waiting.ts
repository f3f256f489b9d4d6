// Waiting on a job, and telling the caller what came of it.

import type { Job, ReportOutcome } from "../../evaluation/jobs.ts";
import { type ErrorCode, orError, type Refusal, TgpError } from "../../run/errors.ts";
import { RECHECK, type RunState } from "../../run/state.ts";
import { Decision } from "../../run/steps/decision.ts";
import { workableTask } from "../../run/steps/leases.ts";
import { resultsView } from "../../run/views/agent-view.ts";
import type { Checking, ReportView } from "../../run/views/envelope.ts";
import { logFile } from "../../store/local.ts";
import { loadRun } from "../../store/runs.ts";
import { elapsed, sleep } from "../../system/clock.ts";
import { inputsFor } from "../call/apply.ts";
import type { Context } from "../call/context.ts";
import { type Answer, viewerOf } from "../call/open-run.ts";

const OF_STANDING: ErrorCode[] = ["RUN_PAUSED", "BAD_RUN_STATE", "TASK_FAILED", "WRONG_WORKTREE", "LEASED_TO_OTHER"];

/** Gives `checking` if the gates take longer than `seconds`, and undefined if the job died. */
export async function waitFor(
  context: Context,
  runId: string,
  job: Job,
  seconds: number | undefined,
): Promise<Answer | undefined> {
  const began = elapsed();
  let deadline = began + (seconds ?? context.defaultWaitS) * 1000;
  let cancelled = false;
  while (job.isLive()) {
    if (context.signal?.aborted && !cancelled) {
      cancelled = context.signal.reason === "interrupt";
      if (cancelled) job.cancel();
      deadline = elapsed() + (cancelled ? 10_000 : 0);
    }
    if (elapsed() >= deadline) {
      return { state: (await loadRun(context.repo, runId)).state, checking: checkingOf(job) };
    }
    const running = context.onProgress && job.running();
    if (running) {
      const { task, gate, since, log } = running;
      context.onProgress?.({ task, gate, elapsedMs: Date.now() - since, logFile: logFile(context.repo, runId, log) });
    }
    await sleep(Math.min(100, 3 + (elapsed() - began) / 50));
  }

  const result = job.result();
  if (!result) return undefined;
  if (!context.signal?.aborted || cancelled) job.markDelivered();
  context.warnings.push(...result.warnings);
  const { state } = await loadRun(context.repo, runId);
  const refusal = result.error && refusalNow(context, state, checkingOf(job).task_id, result.error);
  const error = refusal && { ...refusal, hint: context.syntax.hint(refusal.hint, runId) };
  return { ...answerFor(context, state, result.outcomes), error };
}

/** A job's refusal may be read much later. One that depends on the run's state, such as a pause, is checked again. */
function refusalNow(context: Context, state: RunState, taskId: string, refusal: Refusal): Refusal | undefined {
  if (refusal.code !== "INTERRUPTED" && !OF_STANDING.includes(refusal.code)) return refusal;
  const now = orError(() => workableTask(new Decision(state, inputsFor(context)), taskId, context.worker));
  if (now instanceof TgpError) return now.toJSON();
  if (refusal.code === "INTERRUPTED") return refusal;
  context.warnings.push(`The last report of ${taskId} was not recorded, and cost no attempt. Report it again.`);
  return undefined;
}

export function checkingOf(job: Job): Checking {
  const running = job.running();
  return {
    task_id: running?.task ?? job.request()?.submission.task ?? "",
    gate: running?.gate ?? "starting",
    elapsed_s: running ? Math.max(0, Math.round((Date.now() - running.since) / 1000)) : 0,
  };
}

/** The outcome of a report, and of the automatic ones that followed it. Whichever failed is the `report`. */
export function answerFor(context: Context, state: RunState, outcomes: ReportOutcome[]): Answer {
  const viewer = viewerOf(context, state);
  const [first, ...later] = outcomes.map(
    ({ task, status, passed, results, dry }): ReportView => ({
      task_id: task,
      status,
      accepted: passed && !dry,
      gate_failed: !passed,
      ...resultsView(results, viewer),
      dry_run: dry || undefined,
    }),
  );
  const last = later.at(-1);
  if (last?.gate_failed) return { state, report: last };
  return { state, report: first, recheck: last?.task_id === RECHECK ? last : undefined };
}

export function jobDied(): never {
  throw new TgpError(
    "INTERRUPTED",
    "The process that ran the gates ended without an answer.",
    "This cost no attempt. See where the task stands: tgp next",
  );
}
