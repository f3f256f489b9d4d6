// From an evaluation to what the run stores of it, and to what only the caller is told.

import type { Evaluation, EvaluationRequest } from "../../evaluation/evaluate.ts";
import type { Submission } from "../../evaluation/jobs.ts";
import { masked, redacted } from "../../evaluation/redact.ts";
import { fromRoot, fromWorkdir } from "../../run/change.ts";
import { TgpError } from "../../run/errors.ts";
import type { GateResult, Report } from "../../run/events.ts";
import { letsTaskPass } from "../../run/rules/staleness.ts";
import { gateAt, gatesOf } from "../../run/rules/task-gates.ts";
import { passed, RECHECK, type RunState } from "../../run/state.ts";
import { claimedPaths, type EvaluatedReport } from "../../run/steps/reports.ts";
import { listed } from "../../run/text.ts";
import { unrecordedRewrites } from "../../worktree/rewrites.ts";
import { newlyAside, setAside, unrecordedAside } from "../../worktree/set-aside.ts";
import { withoutStrayNames } from "../../worktree/stray-names.ts";
import type { Context } from "../call/context.ts";

export function evaluatedReport(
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
export function noteLeftOut(context: Context, state: RunState, { captured, appeared }: Evaluation): void {
  const paths = newlyAside(state, [...(captured?.leftOut ?? []), ...appeared]);
  if (paths.length === 0) return;
  setAside(context.repo, state, paths);
  context.warnings.push(
    `Set aside as a secret, or as made while a gate's command ran: ${listed(paths.map((path) => fromWorkdir(state.scope, path)))}. ` +
      "If one is part of the work, name it as changed in a report, or git add it and then: tgp recheck",
  );
}

/** An edit during a recheck may make a verdict stale. The agent is asked for a new one before that costs an attempt. */
export function assertVerdictWasAsked({ state, task, report }: EvaluationRequest, { results }: Evaluation): void {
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
