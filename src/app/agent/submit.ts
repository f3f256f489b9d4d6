// Takes a report to where its gates run: the caller's own process or, for slow gates, a job.

import {
  type Job,
  type JobRequest,
  joinOrReserveJob,
  joinOrStartJob,
  type ReportOutcome,
  type Submission,
} from "../../evaluation/jobs.ts";
import { areQuick } from "../../evaluation/quick-commands.ts";
import { GATES, runsCommand } from "../../gates/registry.ts";
import { gatesOf, ownerOf } from "../../run/rules/task-gates.ts";
import { findTask, RECHECK, type RunState } from "../../run/state.ts";
import { isHeldBy } from "../../run/steps/leases.ts";
import { isRecheckOpen } from "../../run/steps/reports.ts";
import type { StoredRun } from "../../store/runs.ts";
import type { Context } from "../call/context.ts";
import type { Answer } from "../call/open-run.ts";
import { asJob } from "./as-job.ts";
import { automaticReport, ownReport } from "./automatic.ts";
import { type Recorded, record } from "./record.ts";
import { answerFor, jobDied, waitFor } from "./waiting.ts";

/** The report of a recheck that needed no agent. */
export const OWN_RECHECK = "Rechecked by tgp on the final files.";

interface SubmitOptions {
  /** How long to wait for a job, in seconds. */
  wait?: number;
  /** The report that was accepted before this automatic one. */
  earlier?: ReportOutcome[];
}

/** The report, and then whatever it opens that needs no agent. */
export async function submit(
  context: Context,
  opened: StoredRun,
  first: Submission,
  { wait, earlier = [] }: SubmitOptions,
): Promise<Answer> {
  let run = opened;
  let outcomes = earlier;
  for (let sent: Submission | undefined = first; sent; ) {
    // Of a long chain, the reply tells only the first and the last.
    const before = outcomes.slice(0, 1);
    const request: JobRequest = { run: run.state.id, worker: context.worker, submission: sent, earlier: before };
    const recorded: Recorded | Answer =
      context.inJob || !needsJob(run.state, sent.task)
        ? await record(context, run, sent, before.length === 0 && context.inJob?.fillsChanged)
        : await recordInJob(context, run, request, wait);
    if (!("outcome" in recorded)) return recorded;
    run = recorded.after;
    outcomes = [...before, recorded.outcome];
    // A recheck that tgp began by itself is not followed by another, so that files which keep moving cannot loop.
    const isLast: boolean = sent.dry || !recorded.outcome.passed || (sent.task === RECHECK && before.length > 0);
    sent = isLast ? undefined : (automaticReport(context, run.state) ?? automaticRecheck(context, run.state));
  }
  return answerFor(context, run.state, outcomes);
}

/** A job in another process also takes what follows the report, so then this gives the whole answer. */
async function recordInJob(
  context: Context,
  run: StoredRun,
  request: JobRequest,
  wait: number | undefined,
): Promise<Recorded | Answer> {
  const { state } = run;
  const answerOf = async (job: Job, seconds: number | undefined): Promise<Answer> =>
    (await waitFor(context, state.id, job, seconds)) ?? jobDied();
  if (wait !== undefined || !areQuick(context.repo, state, request.submission.task)) {
    return answerOf(joinOrStartJob(context, request), wait);
  }
  const { job, isNew } = joinOrReserveJob(context, request);
  if (!isNew) return answerOf(job, wait);
  job.runsIn(process.pid);
  const stop = new AbortController();
  const timer = setTimeout(() => stop.abort("slow"), Math.min(context.defaultWaitS * 1000, 2 ** 30));
  context.signal?.addEventListener("abort", () => context.signal?.reason === "interrupt" && stop.abort());
  const recorded = await asJob(context, { job, request, state, stop }, (inside) =>
    record(inside, run, request.submission),
  );
  clearTimeout(timer);
  if (!recorded)
    return stop.signal.reason === "slow" ? answerOf(joinOrStartJob(context, request), 0) : answerOf(job, 0);
  if (!context.signal?.aborted) job.markDelivered();
  return recorded;
}

/** Whether evaluating this task may start a process. */
function needsJob(state: RunState, id: string): boolean {
  const task = findTask(state, id);
  // A recheck finds out which gates are stale only when it runs.
  return id === RECHECK || (task !== undefined && gatesOf(state, task).some(({ gate }) => runsCommand(gate)));
}

/** The recheck that this worker now holds, if it needs nothing from an agent. */
export function automaticRecheck({ worker }: Context, state: RunState): Submission | undefined {
  const [task] = state.tasks;
  if (!task || !isRecheckOpen(state) || !isHeldBy(task, worker) || task.report || task.feedback) return undefined;
  const needsAgent = gatesOf(state, task).some(
    ({ ref, gate }) =>
      gate.type === "verdict_consistent" ||
      (GATES.get(gate.type)?.readsReport && ownerOf(state, ref).status !== "completed"),
  );
  return needsAgent ? undefined : ownReport(task, OWN_RECHECK);
}
