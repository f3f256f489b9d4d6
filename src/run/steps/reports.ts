// Deciding on an agent's report, given how its gates came out.

import { editsSince, fromRoot, fromWorkdir } from "../change.ts";
import { TgpError } from "../errors.ts";
import type { ApprovalReason, GateRef, GateResult, Mark, Report, Rewrite } from "../events.ts";
import { quorumsOf } from "../rules/approvals.ts";
import { approvalReasons, letsTaskPass } from "../rules/staleness.ts";
import { gatesOf, neededGatesOf } from "../rules/task-gates.ts";
import { closesStage, openingOf, RECHECK, type RunState, type TaskState } from "../state.ts";
import { advance, failIfOutOfAttempts, sendBack } from "./advance.ts";
import type { Decision } from "./decision.ts";
import { claimWork, heldTask, isExpired, renew, type Worker } from "./leases.ts";

/** A report, with what the gates made of it. */
export interface EvaluatedReport {
  task: string;
  /** The task's turn when its gates began. */
  turn: string;
  report: Report;
  results: GateResult[];
  /** For `recheck`: the gates that were stale, and so were run. */
  gates?: GateRef[];
  /** The worktree that they judged; undefined where the run takes no snapshots. */
  mark?: Mark;
  set_aside: string[];
  rewrites?: Rewrite[];
}

export function decideReport(decision: Decision, worker: Worker, evaluated: EvaluatedReport): void {
  const { task: id, report, results, gates, mark } = evaluated;
  const task = heldTask(decision, id, worker);
  if (task.turn !== evaluated.turn) {
    throw new TgpError("STALE_REPORT", `Task ${id} moved on while its gates ran.`, "See where it stands: tgp next");
  }
  if (isExpired(task, decision.inputs.now)) renew(decision, task);
  decision.emit({ type: "task_reported", task: id, report });

  const set_aside = evaluated.set_aside.length > 0 ? evaluated.set_aside : undefined;
  const rewrites = evaluated.rewrites?.length ? evaluated.rewrites : undefined;
  const outcome = { task: id, tree: mark?.tree ?? null, results, gates, set_aside, rewrites };
  if (results.every((result) => letsTaskPass(result, id))) {
    decision.emit({ type: "gate_passed", ...outcome, mark: mark && answeredFor(decision.state, id, report, mark) });
    accept(decision, decision.task(id));
  } else {
    decision.emit({ type: "gate_failed", ...outcome, base: mark?.base });
    failIfOutOfAttempts(decision, id, "Its gates failed");
  }
  claimWork(decision, worker);
}

/** While other lanes are at work, a report puts on record only the edits that it claims. */
function answeredFor(state: RunState, taskId: string, report: Report, mark: Mark): Mark {
  if (closesStage(state, taskId)) return mark;
  const claims = claimedPaths(state, report);
  const diff = mark.diff.filter(({ path }) => claims.has(path));
  return diff.length === mark.diff.length ? mark : { ...mark, diff, partial: true };
}

/** The paths that a report names, from the repository's root. */
export function claimedPaths(state: RunState, report: Report | undefined): Set<string> {
  const paths = report ? [...report.changed_files, ...report.artifacts] : [];
  return new Set(paths.map((path) => fromRoot(state.scope, path)));
}

function accept(decision: Decision, task: TaskState): void {
  if (disapproves(decision.state, task)) {
    const feedback = objections(task.report);
    if (!sendBack(decision, task, feedback)) {
      decision.emit({ type: "task_failed", task: task.id, error: `The verdict is against the change: ${feedback}` });
    }
  } else {
    const reasons = approvalReasons(decision.state, task, decision.inputs.match);
    if (reasons.length > 0) askPerson(decision, task, reasons);
    else decision.emit({ type: "task_completed", task: task.id });
  }
  advance(decision, () => undefined);
}

function askPerson(decision: Decision, task: TaskState, reasons: ApprovalReason[]): void {
  const quorums = quorumsOf(decision.state, task, decision.inputs.match);
  decision.emit({ type: "awaiting_approval", task: task.id, reasons, ...(quorums.length > 0 && { quorums }) });
}

export function disapproves(state: RunState, task: TaskState): boolean {
  if (task.report?.approved === true) return false;
  return neededGatesOf(state, task).some(
    ({ gate }) => gate.type === "verdict_consistent" && gate.config.must_approve !== false,
  );
}

export function objections(report: Report | undefined): string {
  const unmet = (report?.findings ?? []).filter(({ met }) => !met).map(({ requirement }) => `Not met: ${requirement}`);
  return [...(report?.blocking ?? []), ...unmet].join("; ") || (report?.result ?? "");
}

/** A malformed report spends no attempt; it has a budget of its own. */
export function decideInvalidReport(decision: Decision, worker: Worker, id: string, error: string): void {
  const task = heldTask(decision, id, worker);
  decision.emit({ type: "report_invalid", task: id, error });
  const count = (task.report_errors ?? 0) + 1;
  if (count < decision.state.workflow.settings.max_report_errors) return;
  decision.emit({ type: "task_failed", task: id, error: `${count} malformed reports in a row. The last: ${error}` });
}

export function isRecheckOpen(state: RunState): boolean {
  return state.status === "open" && state.tasks[0]?.id === RECHECK;
}

/** The paths that a task's accepted report answered for. */
export function pathsOf(state: RunState, task: TaskState): string[] {
  const upToReport = state.marks.slice(0, (task.mark ?? 0) + 1);
  const paths = editsSince(upToReport, openingOf(state, task)).map(({ path }) => path);
  if (state.workflow.stages[task.stage - 1]?.tasks.length === 1) return paths;
  const own = new Set([
    ...claimedPaths(state, task.report),
    ...(upToReport.at(-1)?.diff.map(({ path }) => path) ?? []),
  ]);
  return paths.filter((path) => own.has(path));
}

/** The files that a report made at `mark` should claim, where a stage's lanes are worked one after another. */
export function changedFiles(state: RunState, task: TaskState, mark: Mark): string[] {
  const marks = [...state.marks, mark];
  const inWorkdir = ({ path }: { path: string }): string => fromWorkdir(state.scope, path);
  // Only a held gate asks again for what the task changed before it was sent back.
  const isHeld = gatesOf(state, task).some(({ gate }) => gate.type === "diff_matches_claims" && gate.hold !== false);
  const ofStage = new Set(
    editsSince(marks, isHeld ? (state.openings[task.stage - 1] ?? 0) : task.opened).map(inWorkdir),
  );
  if (state.tasks.length === 1) return [...ofStage];
  const ofLane = new Set([...(task.report?.changed_files ?? []), ...mark.diff.map(inWorkdir)]);
  return [...ofLane].filter((path) => ofStage.has(path));
}
