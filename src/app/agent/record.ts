// Evaluates one report in this process, and records what came of it.

import { type Evaluation, type EvaluationRequest, evaluate, reevaluate } from "../../evaluation/evaluate.ts";
import type { ReportOutcome, Submission } from "../../evaluation/jobs.ts";
import { noteSpeed } from "../../evaluation/quick-commands.ts";
import { masked, redacted, scrubber, storable } from "../../evaluation/redact.ts";
import { runsCommand } from "../../gates/registry.ts";
import { fromRoot, fromWorkdir } from "../../run/change.ts";
import { TgpError } from "../../run/errors.ts";
import type { GateResult, Report } from "../../run/events.ts";
import { hasNextItem } from "../../run/rules/fan-out.ts";
import { letsTaskPass } from "../../run/rules/staleness.ts";
import { gateAt, gatesOf } from "../../run/rules/task-gates.ts";
import { closesStage, findTask, passed, RECHECK, type RunState } from "../../run/state.ts";
import type { Command } from "../../run/steps/decide.ts";
import { changedFiles, claimedPaths, type EvaluatedReport } from "../../run/steps/reports.ts";
import { listed } from "../../run/text.ts";
import { readCache } from "../../store/cache.ts";
import { logFile } from "../../store/local.ts";
import type { StoredRun } from "../../store/runs.ts";
import { elapsed } from "../../system/clock.ts";
import { tailOf } from "../../system/files.ts";
import { unrecordedRewrites } from "../../worktree/rewrites.ts";
import { newlyAside, setAside, unrecordedAside } from "../../worktree/set-aside.ts";
import { keepBlobs } from "../../worktree/snapshot-store.ts";
import { withoutStrayNames } from "../../worktree/stray-names.ts";
import { applyCommand } from "../call/apply.ts";
import type { Context } from "../call/context.ts";
import { falseStartRefusal } from "./earlier-edits.ts";
import { wrongWorkflowWarning } from "./required-workflow.ts";

export interface Recorded {
  after: StoredRun;
  outcome: ReportOutcome;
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
  if (evaluation.captured) context.lastSnapshot = { run: run.state.id, taken: evaluation.captured };
  noteLeftOut(context, run.state, evaluation);
  const marks = evaluation.captured && [...run.state.marks, evaluation.captured.mark];
  const wrongWorkflow = marks && (await wrongWorkflowWarning(context, run.state, marks));
  if (wrongWorkflow) context.warnings.push(wrongWorkflow);
  const hasFailed = evaluation.results.some((result) => !letsTaskPass(result, sent.task));
  const editedWorkflow = hasFailed && (await import("./edited-workflow.ts")).editedWorkflowWarning(context.repo, run);
  if (editedWorkflow) context.warnings.push(editedWorkflow);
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
  // Keep the files' content where a later stage or item will need to compare with it.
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

function outcomeOf(
  state: RunState,
  { task, report, dry }: Submission,
  { results, captured }: Evaluation,
): ReportOutcome {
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

function evaluatedReport(
  context: Context,
  state: RunState,
  { task, turn, report }: Submission,
  evaluation: Evaluation,
): EvaluatedReport {
  const { refs, results, captured, moved } = evaluation;
  const mark = captured && { ...captured.mark, moved: moved.length > 0 || undefined };
  const changed = new Set(captured?.delta.map(({ path }) => path));
  for (const [key, value] of Object.entries(report.outputs)) {
    if (masked(context, value) !== value) context.warnings.push(`The output ${key} holds a secret, which was masked.`);
  }
  return {
    task,
    turn,
    results: results.every((result) => letsTaskPass(result, task)) ? results : storedFailure(state, report, evaluation),
    mark,
    report: redacted(context, report, (path) => changed.has(fromRoot(state.scope, path))),
    gates: task === RECHECK ? refs : undefined,
    set_aside: unrecordedAside(context.repo, state),
    rewrites: unrecordedRewrites(context.repo, state),
  };
}

/** A file that a gate names by its `path` is no secret: the workflow is stored too. */
function storedFailure(state: RunState, report: Report, { refs, results, captured }: Evaluation): GateResult[] {
  const hidden = withoutStrayNames(state, results, captured?.untracked ?? [], claimedPaths(state, report));
  return refs.flatMap((ref, index) => (gateAt(state, ref).config.path === undefined ? hidden : results)[index] ?? []);
}

/** A file that the gates could see but did not judge goes on record as set aside, and the caller hears of it once. */
function noteLeftOut(context: Context, state: RunState, { captured, appeared }: Evaluation): void {
  const paths = newlyAside(state, [...(captured?.leftOut ?? []), ...appeared]);
  if (paths.length === 0) return;
  setAside(context.repo, state, paths);
  context.warnings.push(
    `Set aside as a secret, or as made while a gate's command ran: ${listed(paths.map((path) => fromWorkdir(state.scope, path)))}. ` +
      "If one is part of the work, name it as changed in a report, or git add it and then: tgp recheck",
  );
}

/** An edit during a recheck may make a verdict stale. The agent is asked for a new one before that costs an attempt. */
function assertVerdictWasAsked({ state, task, report }: EvaluationRequest, { results }: Evaluation): void {
  const isVerdict = ({ type }: { type: string }): boolean => type === "verdict_consistent";
  if (report.approved !== undefined || gatesOf(state, task).some(({ gate }) => isVerdict(gate))) return;
  const failed = results.filter((result) => passed(result) === false && !letsTaskPass(result, task.id));
  if (failed.length === 0 || !failed.every(isVerdict)) return;
  throw new TgpError(
    "REPORT_INVALID",
    "The change was edited after its review, so the recheck also needs a new verdict.",
    `Review it again, then report ${RECHECK} with approved (true or false), blocking ([text]) and findings ` +
      "([{requirement, met}]); on the command line, as JSON in --report-file. This cost no attempt.",
  );
}
