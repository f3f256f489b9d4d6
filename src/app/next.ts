import type { Envelope } from "../run/envelope.ts";
import { unleased } from "../run/evolve.ts";
import { isExpired, isHeldBy } from "../run/leases.ts";
import { findTask, isBlocked, type RunState } from "../run/state.ts";
import { loadRun, type StoredRun } from "../store/runs.ts";
import { elapsed, sleep } from "../system/clock.ts";
import { change } from "./change.ts";
import type { Caller, Context } from "./context.ts";
import { type Evaluation, evaluationsOf } from "./evaluations.ts";
import type { Input } from "./input.ts";
import { untrackedDigests } from "./look.ts";
import { type Answer, withAgentRun, withRun } from "./open-run.ts";
import { awaitEvaluation, checkingOf } from "./waiting.ts";

const POLL_MS = 250;

/** The caller's tasks, claiming open ones. With `wait`, it returns when there is work or the run ends. */
export function next(caller: Caller, input: Input): Promise<Envelope> {
  return withAgentRun(caller, input.run_id, async (context, opened) => {
    const { repo } = context;
    const deadline = elapsed() + (input.wait ?? 0) * 1000;
    const evaluation = ownEvaluation(context, opened.state);
    const answer = evaluation && (await awaitEvaluation(context, opened.state.id, evaluation, input.wait));
    if (answer?.checking) return answer;

    let run = evaluation ? await loadRun(repo, opened.state.id) : opened;
    for (;;) {
      const { state } = await claim(context, run);
      // A report that has just been judged is news in itself.
      if (answer?.report || answer?.error) return { ...answer, state };
      if (!isWaiting(context, state) || elapsed() >= deadline || context.signal?.aborted) return { state };
      await sleep(Math.min(POLL_MS, deadline - elapsed()));
      run = await loadRun(repo, state.id);
    }
  });
}

/** Every open task and the history so far. It claims nothing. */
export function status(caller: Caller, input: Input): Promise<Envelope> {
  return withRun(
    caller,
    input.run_id,
    async (context, { state }): Promise<Answer> => {
      const live = evaluationsOf(context.repo, state.id).find((evaluation) => evaluation.isLive());
      const checking = live && state.status === "open" ? checkingOf(live) : undefined;
      // A lease that ran out is put on record only by whoever claims the task next.
      const tasks = state.tasks.map((task) => (isExpired(task, Date.now()) ? unleased(task) : task));
      return { state: { ...state, tasks }, overview: true, checking };
    },
    { fetch: false },
  );
}

function claim(context: Context, run: StoredRun): Promise<StoredRun> {
  const { repo, worker } = context;
  return change(context, run, (state) => ({ type: "next", worker, untracked: () => untrackedDigests(repo, state) }), {
    watching: true,
  });
}

function isWaiting({ worker }: Context, state: RunState): boolean {
  if (state.status !== "open") return false;
  return state.paused || isBlocked(state) || !state.tasks.some((task) => isHeldBy(task, worker));
}

/** This worker's evaluation that is running, or that ended unheard and is still the latest word on its task. */
function ownEvaluation({ repo, worker }: Context, state: RunState): Evaluation | undefined {
  if (state.status === "aborted") return undefined;
  return evaluationsOf(repo, state.id).find((evaluation) => {
    const job = evaluation.job();
    if (job?.worker.id !== worker.id) return false;
    if (!evaluation.isUnread()) return evaluation.isLive();
    const { task, turn } = evaluation.ending()?.outcomes.at(-1) ?? job.submission;
    return findTask(state, task)?.turn === turn;
  });
}
