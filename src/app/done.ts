import { Decision } from "../run/decision.ts";
import type { Envelope } from "../run/envelope.ts";
import { orError, TgpError } from "../run/errors.ts";
import type { Report } from "../run/events.ts";
import { heldTask, workableTask } from "../run/leases.ts";
import { claimedPaths } from "../run/reports.ts";
import { definitionOf, findTask, gatesOf, RECHECK, type RunState, type TaskState } from "../run/state.ts";
import { assertWritable } from "../store/local.ts";
import type { StoredRun } from "../store/runs.ts";
import { masker } from "../system/masking.ts";
import { change, inputsFor } from "./change.ts";
import type { Caller, Context } from "./context.ts";
import { type Evaluation, evaluationsOf, launch } from "./evaluations.ts";
import type { Input } from "./input.ts";
import { look, untrackedDigests } from "./look.ts";
import { type Answer, withAgentRun } from "./open-run.ts";
import { readReport } from "./report.ts";
import { automaticRecheck, isSlow, type Outcome, type Submission, submit } from "./submit.ts";
import { workdirOf } from "./values.ts";
import { answerFor, awaitEvaluation, evaluatorDied } from "./waiting.ts";
import { makeCurrent } from "./worktree-runs.ts";

export function done(caller: Caller, input: Input): Promise<Envelope> {
  return withAgentRun(caller, input.run_id, (context, run) => report(context, run, input, false));
}

/** Runs the gates as `done` would, records nothing and spends no attempt. */
export function check(caller: Caller, input: Input): Promise<Envelope> {
  return withAgentRun(caller, input.run_id, (context, run) => report(context, run, input, true));
}

/** Opens the recheck of a finished run whose files have changed, and evaluates it where it can. */
export function recheck(caller: Caller, input: Input): Promise<Envelope> {
  return withAgentRun(caller, input.run_id, async (context, run) => {
    const { repo, worker } = context;
    const running = evaluationsOf(repo, run.state.id).find(
      (evaluation) => evaluation.concerns(RECHECK) && evaluation.isLive(),
    );
    const joined = running && (await awaitEvaluation(context, run.state.id, running, input.wait));
    if (joined) return joined;
    const reopened = await change(context, run, (state) => ({
      type: "recheck",
      worker,
      untracked: () => untrackedDigests(repo, state),
    }));
    // Now, since the gates may take long or be cut short, and the hooks must see that the run is open.
    await makeCurrent(repo, reopened.state);
    const submission = automaticRecheck(context, reopened.state);
    return submission ? evaluate(context, reopened, submission, input.wait) : { state: reopened.state };
  });
}

export async function report(context: Context, run: StoredRun, input: Input, dry: boolean): Promise<Answer> {
  const id = input.task_id ?? "";
  const repeated = await sameCallBefore(context, run.state, input, dry);
  const answer = repeated && (await awaitEvaluation(context, run.state.id, repeated, input.wait));
  if (answer) return answer;

  const decision = new Decision(run.state, inputsFor(context));
  const task = dry ? workableTask(decision, id, context.worker) : heldTask(decision, id, context.worker);
  assertWritable(context.repo);
  try {
    const submission = {
      task: id,
      turn: task.turn,
      report: reportFor(context, run.state, task, input, dry),
      dry,
    };
    return await evaluate(context, run, submission, input.wait);
  } catch (error) {
    if (!dry && error instanceof TgpError && error.code === "REPORT_INVALID") {
      await change(context, run, {
        type: "invalid_report",
        worker: context.worker,
        task: id,
        error: masker(context.env)(error.message),
      });
    }
    throw error;
  }
}

function reportFor(context: Context, state: RunState, task: TaskState, input: Input, dry: boolean): Report {
  const definition = { ...definitionOf(state, task), gates: gatesOf(state, task).map(({ gate }) => gate) };
  return readReport(input, definition, { workdir: workdirOf(context, state), cwd: context.cwd }, { dry });
}

async function evaluate(
  context: Context,
  run: StoredRun,
  submission: Submission,
  wait: number | undefined,
  earlier: Outcome[] = [],
): Promise<Answer> {
  const { id } = run.state;
  if (isSlow(run.state, submission.task)) {
    const evaluation = launch(context, { run: id, worker: context.worker, submission, earlier });
    const answer = await awaitEvaluation(context, id, evaluation, wait);
    if (!answer) throw evaluatorDied();
    return answer;
  }
  const after = await submit(context, run, submission, { signal: new AbortController().signal });
  const following = submission.dry ? undefined : automaticRecheck(context, after.run.state);
  if (following) return evaluate(context, after.run, following, wait, [after.outcome]);
  return answerFor(context, after.run.state, [after.outcome]);
}

/**
 * A client that timed out sends its report again. That is the same evaluation if it is still running,
 * or if it ended with nobody listening and neither the report nor the files have changed since.
 */
async function sameCallBefore(
  context: Context,
  state: RunState,
  input: Input,
  dry: boolean,
): Promise<Evaluation | undefined> {
  const task = findTask(state, input.task_id ?? "");
  if (!task) return undefined;
  for (const evaluation of evaluationsOf(context.repo, state.id)) {
    const job = evaluation.job();
    if (job?.worker.id !== context.worker.id || job.submission.dry !== dry || !evaluation.concerns(task.id)) continue;
    if (evaluation.isLive()) return evaluation;
    const unread = evaluation.isUnread() ? evaluation.ending() : undefined;
    const last = unread?.error ? undefined : unread?.outcomes.at(-1);
    if (!last || findTask(state, last.task)?.turn !== last.turn) continue;
    if (task.status !== "in_progress") return evaluation;
    const sent = orError(() => reportFor(context, state, task, input, dry));
    if (sent instanceof TgpError || JSON.stringify(sent) !== JSON.stringify(job.submission.report)) continue;
    if (state.scope === null || look(context.repo, state, claimedPaths(state, sent)).tree === last.tree) {
      return evaluation;
    }
  }
  return undefined;
}
