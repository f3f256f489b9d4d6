// The process that runs slow gates. It records their result whether or not anyone is still waiting.
import { existsSync, utimesSync } from "node:fs";
import { isHeldBy, leaseMs } from "../run/leases.ts";
import { loadRun } from "../store/runs.ts";
import { errorCode, writeDisposable, writeWhole } from "../system/files.ts";
import { change } from "./change.ts";
import { type Context, openContext } from "./context.ts";
import { type Ending, Evaluation, HEARTBEAT_MS, type Job, type Running } from "./evaluations.ts";
import { refusalOf } from "./failures.ts";
import { automaticRecheck, type Submission, submit } from "./submit.ts";

export async function evaluate(folder: string): Promise<void> {
  const evaluation = new Evaluation(folder);
  const job = evaluation.job();
  if (!job) return;
  const ending: Ending = { outcomes: [...job.earlier], warnings: [] };
  const stop = new AbortController();
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) process.on(signal, () => stop.abort());
  writeDisposable(evaluation.file("pid"), String(process.pid));
  const heartbeat = setInterval(() => beat(evaluation, stop), HEARTBEAT_MS);
  let context: Context | undefined;
  try {
    const worker = job.worker.named ? job.worker.id : undefined;
    context = { ...openContext({ cwd: process.cwd(), env: process.env, worker }).context, warnings: ending.warnings };
    await work(context, evaluation, job, ending, stop);
  } catch (error) {
    ending.error = refusalOf(error, context?.repo);
  }
  clearInterval(heartbeat);
  writeWhole(evaluation.file("ending"), JSON.stringify(ending));
}

async function work(
  context: Context,
  evaluation: Evaluation,
  job: Job,
  ending: Ending,
  stop: AbortController,
): Promise<void> {
  const onCommand = (task: string, gate: string, log: string): void =>
    writeDisposable(
      evaluation.file("running"),
      JSON.stringify({ task, gate, log, since: Date.now() } satisfies Running),
    );
  let run = await loadRun(context.repo, job.run);
  let submission: Submission | undefined = job.submission;
  while (submission) {
    const { task } = submission;
    // Four times a lease, within what a timer can do.
    const every = Math.min(Math.max(leaseMs(run.state) / 4, 250), 2 ** 30);
    const renewal = setInterval(() => keepLease(context, job.run, task, stop), every);
    try {
      const submitted = await submit(context, run, submission, { signal: stop.signal, onCommand });
      ending.outcomes.push(submitted.outcome);
      run = submitted.run;
    } finally {
      clearInterval(renewal);
    }
    submission = submission.dry || ending.outcomes.length > 1 ? undefined : automaticRecheck(context, run.state);
  }
}

function beat(evaluation: Evaluation, stop: AbortController): void {
  if (existsSync(evaluation.file("cancelled"))) stop.abort();
  try {
    utimesSync(evaluation.file("pid"), new Date(), new Date());
  } catch {
    // The local folder was deleted. The result still belongs in the ref.
  }
}

/** A gate may take longer than a lease. */
async function keepLease(context: Context, runId: string, taskId: string, stop: AbortController): Promise<void> {
  try {
    const run = await loadRun(context.repo, runId);
    if (run.state.status === "aborted") stop.abort();
    const lease = run.state.tasks.find((task) => task.id === taskId && isHeldBy(task, context.worker))?.lease;
    if (!lease || Date.parse(lease.until) - Date.now() > leaseMs(run.state) / 2) return;
    await change(context, run, { type: "heartbeat", task: taskId, worker: context.worker });
  } catch (error) {
    if (errorCode(error) === "RUN_ABORTED") stop.abort();
  }
}
