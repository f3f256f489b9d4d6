import { resolve } from "node:path";
import { type Job, jobsOf } from "../../evaluation/jobs.ts";
import { workdirOf } from "../../evaluation/placeholder-values.ts";
import { storable } from "../../evaluation/redact.ts";
import { editsSince, fromWorkdir } from "../../run/change.ts";
import { orError, TgpError } from "../../run/errors.ts";
import type { Report } from "../../run/events.ts";
import { definitionOf, gatesOf } from "../../run/rules/task-gates.ts";
import { findTask, openingOf, type RunState, type TaskState } from "../../run/state.ts";
import { Decision } from "../../run/steps/decision.ts";
import { hasWork, heldTask, isAtHome, workableTask } from "../../run/steps/leases.ts";
import { claimedPaths, isRecheckOpen } from "../../run/steps/reports.ts";
import { listed } from "../../run/text.ts";
import type { Envelope } from "../../run/views/envelope.ts";
import { assertWritable, worktreeId } from "../../store/local.ts";
import type { StoredRun } from "../../store/runs.ts";
import { sleep } from "../../system/clock.ts";
import { isInside } from "../../system/paths.ts";
import { capture, snapshotSince } from "../../worktree/capture.ts";
import { applyCommand, inputsFor } from "../call/apply.ts";
import type { Caller, Context } from "../call/context.ts";
import { type Answer, withAgentRun } from "../call/open-run.ts";
import type { Input } from "../table/commands.ts";
import { claim } from "./next.ts";
import { readReport } from "./read-report.ts";
import { automaticRecheck, submit } from "./submit.ts";
import { waitFor } from "./waiting.ts";

export function done(caller: Caller, input: Input<"done">): Promise<Envelope> {
  return withAgentRun(caller, input.run_id, (context, run) => report(context, run, input, false));
}

/** Runs the gates as `done` would, records nothing and spends no attempt. */
export function check(caller: Caller, input: Input<"done">): Promise<Envelope> {
  return withAgentRun(caller, input.run_id, (context, run) => report(context, run, input, true));
}

/** Runs the gates that an override left standing, so that the run does not wait for an agent that has gone. */
export async function recheckAtOnce(context: Context, run: StoredRun): Promise<Answer> {
  const { state } = run;
  if (!isRecheckOpen(state) || !hasWork(state) || !isAtHome(state, worktreeId(context.repo))) return { state };
  const claimed = await claim(context, run);
  const submission = automaticRecheck(context, claimed.state);
  return submission ? submit(context, claimed, submission, {}) : { state: claimed.state };
}

export async function report(context: Context, opened: StoredRun, input: Input<"done">, dry: boolean): Promise<Answer> {
  const id = input.task_id;
  const repeated = await jobForSameCall(context, opened.state, id, dry, (task) =>
    reportFor(context, opened.state, task, input, dry),
  );
  const answer = repeated && (await waitFor(context, opened.state.id, repeated, input.wait));
  if (answer) return answer;

  const decision = new Decision(opened.state, inputsFor(context));
  if (dry) workableTask(decision, id, context.worker);
  else heldTask(decision, id, context.worker);
  assertWritable(context.repo);
  // After a person's retry the task is taken up again, and that goes on record before its gates begin.
  const takeUp = { type: "heartbeat", worker: context.worker, task: id } as const;
  const run = decision.events.length > 0 ? await applyCommand(context, opened, takeUp) : opened;
  const task = new Decision(run.state, inputsFor(context)).task(id);
  try {
    const sent = reportFor(context, run.state, task, input, dry);
    return await submit(context, run, { task: id, turn: task.turn, report: sent, dry }, input);
  } catch (error) {
    if (!dry && error instanceof TgpError && error.code === "REPORT_INVALID") {
      const why = storable(context, error.message);
      await applyCommand(context, run, { type: "invalid_report", worker: context.worker, task: id, error: why });
    }
    throw error;
  }
}

function reportFor(context: Context, state: RunState, task: TaskState, input: Input<"done">, dry: boolean): Report {
  const definition = { ...definitionOf(state, task), gates: gatesOf(state, task).map(({ gate }) => gate) };
  const workdir = workdirOf(context, state);
  const changed = (): Set<string> => changedInStage(context, state, task);
  const sent = readReport(input, definition, { workdir, cwd: context.cwd, changed }, { dry });
  const outside = sent.changed_files.filter((path) => !isInside(workdir, resolve(workdir, path)));
  if (outside.length > 0) context.warnings.push(`Outside the workdir, so this run does not cover: ${listed(outside)}.`);
  return sent;
}

function changedInStage({ repo }: Context, state: RunState, task: TaskState): Set<string> {
  if (state.scope === null) return new Set();
  const edits = editsSince([...state.marks, capture(repo, state).mark], openingOf(state, task));
  return new Set(edits.map(({ path }) => fromWorkdir(state.scope, path)));
}

/**
 * A client that timed out sends its report again, and must not pay for a second evaluation.
 * This gives the job that runs, or ended with nobody listening, for the same report on the same files.
 * One that is at work on another report, or on older files, is ended first.
 */
async function jobForSameCall(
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
    if (!isLive && !hasUnreadOutcome(job, state)) continue;
    // A malformed report must not cancel the job of an earlier, valid one.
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

function hasUnreadOutcome(job: Job, state: RunState): boolean {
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
