// What an agent is told. Nothing here reads a stage that is still locked.

import type { GateResult } from "../events.ts";
import { findingsAmong, findingsOf } from "../findings.ts";
import { tallyLines } from "../rules/approvals.ts";
import { isOnChange } from "../rules/conditions.ts";
import { MOST_SHOWN, tasksToShow } from "../rules/fan-out.ts";
import { definitionOf, gatesOf } from "../rules/task-gates.ts";
import { failedFirst, isSettled, passed, type RunState, type TaskState, unlockedTasks } from "../state.ts";
import { isHeldBy, type Worker } from "../steps/leases.ts";
import { listed, shortened } from "../text.ts";
import type { OfItem, Task } from "../workflow.ts";
import type {
  CallResult,
  Envelope,
  EnvelopeState,
  GateResultView,
  HistoryEntry,
  ReportView,
  TaskFacts,
  TaskView,
} from "./envelope.ts";
import { type CallSyntax, instruction, reportNeeds } from "./instructions.ts";
import { progressOf, type Standing, standing } from "./summary.ts";

export interface Viewer {
  worker: Worker;
  syntax: CallSyntax;
  workdir: string;
  canvasUrl: string;
  canvasCommand?: string;
  /** Expands the placeholders in a workflow's text. */
  fill: (text: string, of?: OfItem) => string;
  /** The local output that explains a result. */
  outputOf: (result: Pick<GateResult, "log">) => string | undefined;
  /** Puts back the names that a failed report is stored without. */
  named?: (text: string) => string;
}

const MOST_CHECKS = 20;
const RETRY_AFTER_S: Partial<Record<EnvelopeState, number>> = {
  checking: 1,
  wait: 10,
  awaiting_approval: 15,
  paused: 30,
  blocked: 30,
};

export function agentView(state: RunState, viewer: Viewer, call: CallResult = {}): Envelope {
  const { error, report, recheck, checking, overview } = call;
  const open = state.status === "open" ? state.tasks.filter((task) => !isSettled(task)) : [];
  const held = open.filter((task) => isHeldBy(task, viewer.worker));
  const position = positionOf(state, viewer.worker, held);
  const shown = overview ? open : open.filter((task) => isShown(task, viewer.worker, held));
  const tasks = shown.map((task) => taskView(state, task, viewer, report));
  const name = envelopeState(position, call);
  const tried = report?.dry_run ? report.gate_results.filter(({ tests }) => tests) : [];
  const { concerns, tests } = tried.length > 0 ? findingsAmong(tried) : findingsOf(state);
  const isSummedUp = overview || name === "awaiting_approval" || name === "done";
  const proved = (isSummedUp && tests?.proved) || [];
  const untested = ((isSummedUp || tried.length > 0) && tests?.untested) || [];
  return {
    tgp: 1,
    run_id: state.id,
    title: state.title,
    template: state.workflow.id,
    branch: state.branch,
    pull_request: state.pull_request,
    state: name,
    error,
    concerns: concerns.length > 0 || name === "awaiting_approval" ? concerns : undefined,
    proved: proved.length > 0 ? proved : undefined,
    untested: untested.length > 0 ? untested : undefined,
    statements: untested.length > 0 ? tests?.statements : undefined,
    report,
    recheck,
    checking,
    tasks,
    progress: progressOf(state),
    instruction: instruction({ state, position, held, tasks, call, syntax: viewer.syntax }),
    retry_after_s: RETRY_AFTER_S[name],
    workdir: viewer.workdir,
    worker: viewer.worker.id,
    canvas_url: viewer.canvasUrl,
    canvas_command: viewer.canvasCommand,
    warnings: call.warnings?.length ? call.warnings : undefined,
    ...(overview && historyOf(state, viewer)),
  };
}

function envelopeState(position: Standing | "wait", { error, checking, report }: CallResult): EnvelopeState {
  if (error) return "rejected";
  if (checking) return "checking";
  return report?.gate_failed && position === "work" ? "gate_failed" : position;
}

/** The run's standing for this worker. */
function positionOf(state: RunState, worker: Worker, held: TaskState[]): Standing | "wait" {
  const overall = standing(state);
  if (overall !== "work" || held.length > 0 || state.tasks.some((task) => task.status === "pending")) return overall;
  const awaited = state.tasks.some((task) => task.status === "awaiting_approval" && task.lease?.worker === worker.id);
  return awaited ? "awaiting_approval" : "wait";
}

function isShown(task: TaskState, worker: Worker, held: TaskState[]): boolean {
  if (task.status === "in_progress") return held.includes(task);
  return held.length === 0 || task.lease?.worker === worker.id;
}

/** What an agent and a person are both told of a task. */
export function taskFacts(definition: Task, task: TaskState, fill: Viewer["fill"]): TaskFacts {
  const { id, status, stage, lane, item, attempts } = task;
  const { title, description, done_when, max_attempts } = definition;
  const words = {
    title: fill(title, definition),
    description: fill(description, definition),
    done_when: fill(done_when, definition),
  };
  return { task_id: id, ...words, status, stage, lane, item, attempts, max_attempts };
}

function taskView(state: RunState, task: TaskState, viewer: Viewer, report: ReportView | undefined): TaskView {
  const definition = definitionOf(state, task);
  const gates = gatesOf(state, task).map(({ gate }) => gate);
  const isMine = isHeldBy(task, viewer.worker);
  const needs = reportNeeds({ ...definition, gates }, state.scope !== null && state.tasks.length > 1);
  const failures =
    task.evaluated?.passed === false ? task.evaluated.results.filter((result) => passed(result) === false) : [];
  // The reply to the failed report has the output in `report`, so it is not sent twice.
  const source = report?.task_id === task.id ? { ...viewer, outputOf: () => undefined } : viewer;
  const told = ofFewItems(gates, failures);
  return {
    ...taskFacts(definition, task, viewer.fill),
    gates: told.map(
      (gate) =>
        viewer.fill(gate.label, gate) + (isOnChange(gate.when) ? `, if ${listed(gate.when.changed)} changes` : ""),
    ),
    more_gates: gates.length - told.length || undefined,
    outputs_required: definition.outputs,
    skippable: definition.skippable || undefined,
    worker: task.status === "in_progress" && !isMine ? task.lease?.worker : undefined,
    lease_expires_at: task.status === "in_progress" ? task.lease?.until : undefined,
    report_with: isMine ? viewer.syntax.report(state.id, definition, needs) : undefined,
    feedback: task.feedback,
    error: task.error,
    awaiting:
      task.status === "awaiting_approval"
        ? [...(task.approval?.reasons ?? []).map(({ text }) => viewer.fill(text, definition)), ...tallyLines(task)]
        : undefined,
    last_gate: failures.length > 0 ? resultsView(failures, source).gate_results : undefined,
  };
}

export function resultsView(
  results: GateResult[],
  viewer: Pick<Viewer, "fill" | "outputOf" | "named">,
): Pick<ReportView, "gate_results" | "more_gates"> {
  const telling = [
    ...results.filter((result) => passed(result) === false),
    ...results.filter(({ concerns }) => concerns),
  ];
  const told = ofFewItems(results, telling);
  return {
    gate_results: told.map((result) => resultView(result, viewer)),
    more_gates: results.length - told.length || undefined,
  };
}

/** A recheck may hold the gates of every item. This leaves those of a few, chosen from `first` before the others. */
function ofFewItems<Entry extends OfItem>(entries: Entry[], first: OfItem[]): Entry[] {
  const items = new Set([...first, ...entries].flatMap(({ item }) => item ?? []));
  const chosen = new Set([...items].slice(0, MOST_SHOWN));
  return entries.filter(({ item }) => item === undefined || chosen.has(item));
}

export function resultView(stored: GateResult, viewer: Pick<Viewer, "fill" | "outputOf" | "named">): GateResultView {
  const { named = String } = viewer;
  const result = {
    ...stored,
    checks: stored.checks.map(({ item, ok, note }) => ({ item: named(item), ok, note: named(note) })),
  };
  const outcome = passed(result);
  const ordered = result.checks.length > MOST_CHECKS ? failedFirst(result.checks) : result.checks;
  const checks = ordered.slice(0, MOST_CHECKS);
  return {
    type: result.type,
    label: viewer.fill(result.label, result),
    passed: outcome,
    checks,
    more_checks: result.checks.length - checks.length + (result.more ?? 0) || undefined,
    detail: detailOf(result),
    hint: outcome === false && result.hint ? viewer.fill(result.hint, result) : undefined,
    output: outcome === false || result.concerns ? viewer.outputOf(result) : undefined,
    tests: result.tests,
    concerns: result.concerns,
    reused: result.reused,
  };
}

function detailOf({ type, checks, unneeded }: GateResult): string {
  if (unneeded) return "not needed for this change";
  if (checks.length === 0) return type === "manual" ? "a person decides this" : "not run: an earlier gate failed";
  const failed = checks.filter((check) => !check.ok);
  const telling = failed.length > 0 ? failed : checks;
  const notes = telling.slice(0, 3).map(({ item, note }) => `${item}: ${note}`);
  return shortened(notes.join("; "), 600) + (telling.length > 3 ? ` (and ${telling.length - 3} more)` : "");
}

function historyOf(state: RunState, viewer: Viewer): Pick<Envelope, "history" | "more_history"> {
  const tasks = unlockedTasks(state);
  const told = tasksToShow(tasks, tasks.length);
  const history = told.map((task) => historyEntry(state, task, viewer));
  return { history, more_history: tasks.length - told.length || undefined };
}

function historyEntry(state: RunState, task: TaskState, viewer: Viewer): HistoryEntry {
  const definition = definitionOf(state, task);
  const report = task.status === "completed" ? task.report : undefined;
  return {
    task_id: task.id,
    title: viewer.fill(definition.title, definition),
    stage: task.stage,
    status: task.status,
    attempts: task.attempts,
    result: report && shortened(report.result, 500),
    outputs: report && Object.keys(report.outputs).length > 0 ? report.outputs : undefined,
    skipped: task.skipped && { how: task.skipped.how, reason: task.skipped.reason },
  };
}
