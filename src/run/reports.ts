// Deciding on an agent's report, given how its gates came out.
import { advance, failIfOutOfAttempts, sendBack } from "./advance.ts";
import { fromRoot } from "./change.ts";
import type { Decision } from "./decision.ts";
import { TgpError } from "./errors.ts";
import type { GateRef, GateResult, Mark, Report } from "./events.ts";
import { admits, approvalReasons } from "./held.ts";
import { claimWork, heldTask, isExpired, renew, type Worker } from "./leases.ts";
import { closesStage, gatesOf, RECHECK, type RunState, type TaskState } from "./state.ts";

/** A report, with what the gates made of it. */
export interface Judgement {
  task: string;
  /** The task's turn when its gates began. */
  turn: string;
  report: Report;
  results: GateResult[];
  /** For `recheck`: the gates that were stale, and so were run. */
  gates?: GateRef[];
  /** The worktree that they judged; undefined where the run takes no snapshots. */
  sight?: Mark;
  set_aside: string[];
}

export function decideReport(decision: Decision, worker: Worker, judgement: Judgement): void {
  const { task: id, report, results, gates, sight } = judgement;
  const task = heldTask(decision, id, worker);
  if (task.turn !== judgement.turn) {
    throw new TgpError("STALE_REPORT", `Task ${id} moved on while its gates ran.`, "See where it stands: tgp next");
  }
  if (isExpired(task, decision.inputs.now)) renew(decision, task);
  decision.emit({ type: "task_reported", task: id, report });

  const set_aside = judgement.set_aside.length > 0 ? judgement.set_aside : undefined;
  const outcome = { task: id, tree: sight?.tree ?? null, results, gates, set_aside };
  if (results.every((result) => admits(result, id))) {
    decision.emit({ type: "gate_passed", ...outcome, mark: sight && answeredFor(decision.state, id, report, sight) });
    accept(decision, decision.task(id));
  } else {
    decision.emit({ type: "gate_failed", ...outcome });
    failIfOutOfAttempts(decision, id, "Its gates failed");
  }
  claimWork(decision, worker);
}

/** While other lanes are at work, a report puts on record only the edits that it claims. */
function answeredFor(state: RunState, taskId: string, report: Report, sight: Mark): Mark {
  if (closesStage(state, taskId)) return sight;
  const claims = claimedPaths(state, report);
  const diff = sight.diff.filter(({ path }) => claims.has(path));
  return diff.length === sight.diff.length ? sight : { ...sight, diff, partial: true };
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
    if (reasons.length > 0) decision.emit({ type: "awaiting_approval", task: task.id, reasons });
    else decision.emit({ type: "task_completed", task: task.id });
  }
  advance(decision, () => undefined);
}

export function disapproves(state: RunState, task: TaskState): boolean {
  return task.report?.approved !== true && gatesOf(state, task).some(({ gate }) => gate.type === "verdict_consistent");
}

function objections(report: Report | undefined): string {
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
