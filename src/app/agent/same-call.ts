// A client that timed out sends its report again, and must not pay for a second evaluation.

import { type Job, jobsOf } from "../../evaluation/jobs.ts";
import { orError, TgpError } from "../../run/errors.ts";
import type { Report } from "../../run/events.ts";
import { findTask, type RunState, type TaskState } from "../../run/state.ts";
import { claimedPaths } from "../../run/steps/reports.ts";
import { sleep } from "../../system/clock.ts";
import { capture, snapshotSince } from "../../worktree/capture.ts";
import type { Context } from "../call/context.ts";

/**
 * The job that runs, or ended with nobody listening, for the same report on the same files.
 * One that is at work on another report, or on older files, is ended first.
 */
export async function jobForSameCall(
  context: Context,
  state: RunState,
  taskId: string,
  dry: boolean,
  read: (task: TaskState) => Report,
): Promise<Job | undefined> {
  const task = findTask(state, taskId);
  for (const job of task ? jobsOf(context.repo, state.id) : []) {
    const request = job.request();
    if (!task || request?.worker.id !== context.worker.id || request.submission.dry !== dry || !job.concerns(taskId))
      continue;
    const isLive = job.isLive();
    if (!isLive && !isLatestWord(job, state)) continue;
    // A call that is refused in itself leaves the one before it alone.
    const sent = orError(() => read(task));
    if (sent instanceof TgpError) return undefined;
    const before = [...request.earlier, request.submission].find((part) => part.task === taskId)?.report;
    const isOpen = task.status === "in_progress";
    if (JSON.stringify(sent) === JSON.stringify(before) && (!isOpen || hasSameFiles(context, state, job, sent)))
      return job;
    if (isLive && isOpen) await end(job);
  }
  return undefined;
}

function isLatestWord(job: Job, state: RunState): boolean {
  const result = job.isUnread() ? job.result() : undefined;
  const last = result?.error ? undefined : result?.outcomes.at(-1);
  return last !== undefined && findTask(state, last.task)?.turn === last.turn;
}

function hasSameFiles({ repo }: Context, state: RunState, job: Job, sent: Report): boolean {
  const began = job.capture();
  if (!began) return true;
  const claims = claimedPaths(state, sent);
  if (!job.isLive()) return capture(repo, state, claims).tree === began.tree;
  return snapshotSince(repo, state, claims, began).tree === began.tree;
}

async function end(job: Job): Promise<void> {
  job.cancel();
  while (job.isLive()) await sleep(10);
  job.markDelivered();
}
