// The process that runs slow gates. It records their result whether or not anyone is still waiting.

import { Job } from "../../evaluation/jobs.ts";
import { allGates } from "../../run/rules/task-gates.ts";
import { loadRun } from "../../store/runs.ts";
import { keepTouching } from "../../system/background.ts";
import { openContext } from "../call/context.ts";
import { refusalOf } from "../call/failures.ts";
import { asJob } from "./as-job.ts";
import { submit } from "./submit.ts";

export async function runJob(folder: string): Promise<void> {
  const job = new Job(folder);
  const request = job.request();
  if (!request) return;
  const { submission, earlier } = request;
  const stop = new AbortController();
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) process.on(signal, () => stop.abort());
  job.runsIn(process.pid);
  try {
    const worker = request.worker.named ? request.worker.id : undefined;
    const { context, tip } = openContext({ cwd: process.cwd(), env: process.env, worker }, request.run);
    const run = await loadRun(context.repo, request.run, tip);
    // A job that falls silent is taken for dead, and a cross-check may wait long for git, as when it makes the copy.
    if (allGates(run.state.workflow).some(({ type }) => type === "tests")) await keepTouching(job.file("pid"));
    const duty = { job, request, state: run.state, stop };
    await asJob(context, duty, (inside) => submit(inside, run, submission, { earlier }));
  } catch (error) {
    job.end({ outcomes: earlier, warnings: [], error: refusalOf(error) });
  }
}
