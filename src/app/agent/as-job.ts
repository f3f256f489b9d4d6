// What makes a process a job: others can see it, join it and cancel it, and its lease is kept.

import { existsSync, utimesSync } from "node:fs";
import { HEARTBEAT_MS, type Job, type JobRequest, type JobResult, type Running } from "../../evaluation/jobs.ts";
import { findTask, type RunState } from "../../run/state.ts";
import { isHeldBy, leaseMs, needsRenewal } from "../../run/steps/leases.ts";
import { loadRun, type StoredRun } from "../../store/runs.ts";
import { errorCode, writeDisposable } from "../../system/files.ts";
import { applyCommand } from "../call/apply.ts";
import type { Context, InJob } from "../call/context.ts";
import { refusalOf } from "../call/failures.ts";

interface Duty {
  job: Job;
  request: JobRequest;
  state: RunState;
  stop: AbortController;
}

/** Undefined where the work was refused. The job's result then says why. */
export async function asJob<Value>(
  context: Context,
  { job, request, state, stop }: Duty,
  work: (inside: Context) => Promise<Value>,
): Promise<Value | undefined> {
  const result: JobResult = { outcomes: [...request.earlier], warnings: context.warnings };
  let current = request.submission.task;
  const inJob: InJob = {
    signal: stop.signal,
    onCommand: (task, gate, log) => {
      current = task;
      writeDisposable(job.file("running"), JSON.stringify({ task, gate, log, since: Date.now() } satisfies Running));
    },
    onCapture: ({ tree, untracked }) => writeDisposable(job.file("capture"), JSON.stringify({ tree, untracked })),
    onOutcome: (outcome) => result.outcomes.push(outcome),
  };
  // Four times a lease, within what a timer can do.
  const every = Math.min(Math.max(leaseMs(state) / 4, 250), 2 ** 30);
  const timers = [
    setInterval(() => beat(job, stop), HEARTBEAT_MS),
    setInterval(() => followRun(context, state.id, current, stop), every),
  ];
  try {
    return await work({ ...context, inJob });
  } catch (error) {
    result.error = refusalOf(error, context.repo);
    return undefined;
  } finally {
    timers.forEach(clearInterval);
    job.end(result);
  }
}

function beat(job: Job, stop: AbortController): void {
  if (existsSync(job.file("cancelled"))) stop.abort();
  try {
    utimesSync(job.file("pid"), new Date(), new Date());
  } catch {
    // The local folder was deleted. The result still belongs in the ref.
  }
}

/** A gate or an agent's turn may take longer than a lease. */
export async function keepLease(context: Context, run: StoredRun, taskId: string): Promise<void> {
  const task = findTask(run.state, taskId);
  if (!task || !isHeldBy(task, context.worker) || !needsRenewal(run.state, task, Date.now())) return;
  await applyCommand(context, run, { type: "heartbeat", task: taskId, worker: context.worker });
}

async function followRun(context: Context, runId: string, taskId: string, stop: AbortController): Promise<void> {
  try {
    const run = await loadRun(context.repo, runId);
    if (run.state.status === "aborted") stop.abort();
    await keepLease(context, run, taskId);
  } catch (error) {
    if (errorCode(error) === "RUN_ABORTED") stop.abort();
  }
}
