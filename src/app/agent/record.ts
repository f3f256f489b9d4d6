// Evaluates one report in this process, and records what came of it.

import { type Evaluation, type EvaluationRequest, evaluate, reevaluate } from "../../evaluation/evaluate.ts";
import type { Outcome, Submission } from "../../evaluation/jobs.ts";
import { noteSpeed } from "../../evaluation/quick-commands.ts";
import { scrubber, storable } from "../../evaluation/redact.ts";
import { runsCommand } from "../../gates/registry.ts";
import { changedFiles } from "../../run/changed-files.ts";
import type { GateResult } from "../../run/events.ts";
import { hasNextItem } from "../../run/rules/fan-out.ts";
import { letsTaskPass } from "../../run/rules/staleness.ts";
import { closesStage, findTask, type RunState } from "../../run/state.ts";
import type { Command } from "../../run/steps/decide.ts";
import { readCache } from "../../store/cache.ts";
import { logFile } from "../../store/local.ts";
import type { StoredRun } from "../../store/runs.ts";
import { elapsed } from "../../system/clock.ts";
import { tailOf } from "../../system/files.ts";
import { keepBlobs } from "../../worktree/snapshot-store.ts";
import { applyCommand } from "../call/apply.ts";
import type { Context } from "../call/context.ts";
import { falseStartRefusal } from "./earlier-edits.ts";
import { assertVerdictWasAsked, evaluatedReport, noteLeftOut } from "./evaluated-report.ts";
import { wrongWorkflowWarning } from "./required-workflow.ts";

export interface Recorded {
  after: StoredRun;
  outcome: Outcome;
}

const SHARED_LOG_BYTES = 1024 * 1024;

export async function record(
  context: Context,
  run: StoredRun,
  sent: Submission,
  fillsChanged = false,
): Promise<Recorded> {
  const { inJob } = context;
  const { signal = new AbortController().signal, onCommand } = inJob ?? {};
  const requestOn = (state: RunState): EvaluationRequest | undefined => {
    const task = state.tasks.find(({ id, turn }) => id === sent.task && turn === sent.turn);
    const onCapture: EvaluationRequest["onCapture"] = (captured) => {
      if (task && fillsChanged) sent.report.changed_files = changedFiles(state, task, captured.mark);
      inJob?.onCapture?.(captured);
    };
    return task && { place: context, state, task, report: sent.report, signal, onCommand, onCapture };
  };
  // Where the task has moved on there is nothing to evaluate, and `decide` says why.
  const first = requestOn(run.state);
  const began = elapsed();
  let evaluation: Evaluation = first
    ? await evaluate(first)
    : { refs: [], results: [], captured: undefined, moved: [], appeared: [] };
  if (first) noteSpeed(context.repo, run.state, sent.task, evaluation.results, elapsed() - began);
  noteLeftOut(context, run.state, evaluation);
  const marks = evaluation.captured && [...run.state.marks, evaluation.captured.mark];
  const wrongWorkflow = marks && (await wrongWorkflowWarning(context, run.state, marks));
  if (wrongWorkflow) context.warnings.push(wrongWorkflow);
  const told = (after: StoredRun): Recorded => {
    const outcome = outcomeOf(after.state, sent, evaluation);
    inJob?.onOutcome?.(outcome);
    return { after, outcome };
  };
  // An agent that tgp drives cannot start a run.
  const falseStart = first && !fillsChanged && falseStartRefusal(context, run.state, first.task, evaluation.results);
  if (falseStart && !sent.dry) {
    const error = storable(context, falseStart.message);
    await applyCommand(context, run, { type: "invalid_report", worker: context.worker, task: sent.task, error });
    throw falseStart;
  }
  if (falseStart) context.warnings.push(falseStart.hint);
  if (sent.dry) return told(run);

  if (first) assertVerdictWasAsked(first, evaluation);
  // Only a later stage or item compares with these files.
  if (evaluation.captured && (run.state.workflow.stages.length > 1 || hasNextItem(run.state))) {
    keepBlobs(context.repo, run.state.id, evaluation.captured.mark.diff);
  }

  let evaluatedOn = run.state;
  const command = async (state: RunState): Promise<Command> => {
    const request = requestOn(state);
    const lanesMoved =
      state.marks.length !== evaluatedOn.marks.length ||
      closesStage(state, sent.task) !== closesStage(evaluatedOn, sent.task);
    if (request && evaluation.captured && lanesMoved) {
      evaluation = await reevaluate(request, evaluation);
      evaluatedOn = state;
    }
    return { type: "report", worker: context.worker, evaluated: evaluatedReport(context, state, sent, evaluation) };
  };
  // While commands ran the run may have moved on. If the cache is behind too, the append loses its race and catches up.
  const latest = (inJob && readCache(context.repo, run.state.id)) || run;
  const files = (): Record<string, string> => sharedLogs(context, run.state, evaluation.results);
  return told(await applyCommand(context, latest, command, { files }));
}

function outcomeOf(state: RunState, { task, report, dry }: Submission, { results, captured }: Evaluation): Outcome {
  const { status = "pending", turn } = findTask(state, task) ?? {};
  const passed = results.every((result) => letsTaskPass(result, task));
  return { task, report, passed, results, dry, tree: captured?.tree, status, turn };
}

function sharedLogs(context: Context, state: RunState, results: GateResult[]): Record<string, string> {
  if (!state.config.share_logs) return {};
  const scrub = scrubber(context, state);
  const logs = results.filter(runsCommand).flatMap(({ log }) => log || []);
  return Object.fromEntries(
    logs.map((log) => [`logs/${log}`, scrub(tailOf(logFile(context.repo, state.id, log), SHARED_LOG_BYTES))]),
  );
}
