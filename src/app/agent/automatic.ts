// Tasks that have nothing for an agent to do. tgp reports them itself, and only a failure reaches the agent.

import { joinOrStartJob, type Submission } from "../../evaluation/jobs.ts";
import { definitionOf } from "../../run/rules/task-gates.ts";
import type { RunState, TaskState } from "../../run/state.ts";
import { isHeldBy } from "../../run/steps/leases.ts";
import type { Context } from "../call/context.ts";
import type { Answer } from "../call/open-run.ts";
import { jobDied, waitFor } from "./waiting.ts";

/** The answer of a call that has claimed work, once any such task among it has run. */
export async function afterAutomatic(context: Context, state: RunState, wait?: number): Promise<Answer> {
  const submission = automaticReport(context, state);
  if (!submission) return { state };
  const job = joinOrStartJob(context, { run: state.id, worker: context.worker, submission, earlier: [] });
  return (await waitFor(context, state.id, job, wait)) ?? jobDied();
}

export function automaticReport({ worker }: Context, state: RunState): Submission | undefined {
  if (state.status !== "open" || state.paused) return undefined;
  const task = state.tasks.find(
    (open) => isHeldBy(open, worker) && !open.report && !open.feedback && definitionOf(state, open).auto,
  );
  return task && ownReport(task, "Run by tgp.");
}

export function ownReport({ id, turn }: TaskState, result: string): Submission {
  return { task: id, turn, report: { result, outputs: {}, artifacts: [], changed_files: [] }, dry: false };
}
