import { type Job, jobsOf, liveJob } from "../../evaluation/jobs.ts";
import { findTask, isBlocked, type RunState } from "../../run/state.ts";
import { unleased } from "../../run/steps/evolve-task.ts";
import { isExpired, isHeldBy } from "../../run/steps/leases.ts";
import type { Envelope } from "../../run/views/envelope.ts";
import { loadRun, type StoredRun } from "../../store/runs.ts";
import { elapsed, sleep } from "../../system/clock.ts";
import { untrackedDigests } from "../../worktree/capture.ts";
import { applyCommand } from "../call/apply.ts";
import type { Caller, Context } from "../call/context.ts";
import { type Answer, withAgentRun, withRun } from "../call/open-run.ts";
import type { Input } from "../table/commands.ts";
import { afterAutomatic } from "./automatic.ts";
import { checkingOf, waitFor } from "./waiting.ts";

const POLL_MS = 250;

/** The caller's tasks, claiming open ones. With `wait`, it returns when there is work or the run ends. */
export function next(caller: Caller, input: Input<"next">): Promise<Envelope> {
  return withAgentRun(caller, input.run_id, async (context, opened) => {
    const { repo } = context;
    const deadline = elapsed() + (input.wait ?? 0) * 1000;
    const job = ownJob(context, opened.state);
    const answer = job && (await waitFor(context, opened.state.id, job, input.wait));
    if (answer?.checking) return answer;

    let run = job ? await loadRun(repo, opened.state.id) : opened;
    for (;;) {
      const { state } = await claim(context, run);
      // The caller must hear how its report fared, so do not go on waiting for work.
      if (answer?.report || answer?.error) return { ...answer, state };
      if (!isWaiting(context, state) || elapsed() >= deadline || context.signal?.aborted)
        return afterAutomatic(context, state, input.wait);
      await sleep(Math.min(POLL_MS, deadline - elapsed()));
      run = await loadRun(repo, state.id);
    }
  });
}

/** Every open task and the history so far. It claims nothing. */
export function status(caller: Caller, input: Input<"status">): Promise<Envelope> {
  return withRun(
    caller,
    input.run_id,
    async (context, { state }): Promise<Answer> => {
      const live = liveJob(context.repo, state.id);
      const checking = live && state.status === "open" ? checkingOf(live) : undefined;
      // A lease that ran out is put on record only by whoever claims the task next.
      const tasks = state.tasks.map((task) => (isExpired(task, Date.now()) ? unleased(task) : task));
      return { state: { ...state, tasks }, overview: true, checking };
    },
    { fetch: false },
  );
}

export function claim(context: Context, run: StoredRun): Promise<StoredRun> {
  const { repo, worker } = context;
  return applyCommand(
    context,
    run,
    (state) => ({ type: "next", worker, untracked: () => untrackedDigests(repo, state) }),
    {
      watching: true,
    },
  );
}

function isWaiting({ worker }: Context, state: RunState): boolean {
  if (state.status !== "open") return false;
  return state.paused || isBlocked(state) || !state.tasks.some((task) => isHeldBy(task, worker));
}

/** This worker's job that is running, or whose result nobody has read and is still the latest for its task. */
function ownJob({ repo, worker }: Context, state: RunState): Job | undefined {
  if (state.status === "aborted") return undefined;
  return jobsOf(repo, state.id).find((job) => {
    const request = job.request();
    if (request?.worker.id !== worker.id) return false;
    if (!job.isUnread()) return job.isLive();
    const { task, turn } = job.result()?.outcomes.at(-1) ?? request.submission;
    return findTask(state, task)?.turn === turn;
  });
}
