// What a person's rulings and controls do to a run.

import { TgpError } from "../errors.ts";
import type { Mark, Signature } from "../events.ts";
import { approvalBy, approverName, assertMayApprove } from "../rules/approvals.ts";
import { excusedGates } from "../rules/overrides.ts";
import { definitionOf } from "../rules/task-gates.ts";
import { findTask, markAt, type RunState, type TaskState } from "../state.ts";
import { advance, failIfOutOfAttempts, sendBack } from "./advance.ts";
import type { Decision } from "./decision.ts";
import { handBack } from "./hand-back.ts";
import { objections } from "./reports.ts";

export type PersonCommand =
  | { type: "approve" | "reject"; task: string; note: string; asked?: string; signature?: Signature }
  | { type: "override"; task: string; reason: string; gates?: string[]; mark?: Mark; signature?: Signature }
  | { type: "retry"; task: string; note?: string }
  | { type: "abort"; reason: string }
  | { type: "pause" | "resume" | "release" };

export function decideForPerson(decision: Decision, command: PersonCommand): void {
  if (command.type !== "release" || decision.state.status === "open") decision.assertOpen();
  const { state } = decision;
  switch (command.type) {
    case "approve":
    case "reject":
      rule(decision, command);
      break;
    case "override": {
      const { task, reason, mark, signature } = command;
      const gates = excusedGates(state, decision.task(task), command.gates);
      decision.emit({ type: "task_skipped", task, how: "override", reason, gates, mark, signature });
      advance(decision, () => undefined);
      break;
    }
    case "retry": {
      const task = withStatus(decision, command.task, "failed");
      retry(decision, task);
      const feedback = `The task had stopped: ${task.error}\n\nA person answers: ${command.note}`;
      if (command.note) handBack(decision, { feedback, task: task.id });
      break;
    }
    case "pause":
      if (state.paused) throw new TgpError("BAD_RUN_STATE", "The run is paused already.", "To go on: tgp resume");
      decision.emit({ type: "paused" });
      break;
    case "resume":
      if (!state.paused) throw new TgpError("BAD_RUN_STATE", "The run is not paused.", "See where it is: tgp status");
      decision.emit({ type: "resumed" });
      break;
    case "abort":
      decision.emit({ type: "aborted", reason: command.reason });
      break;
    case "release":
      if (state.status === "open" && state.worktree !== null) decision.emit({ type: "released" });
      break;
  }
}

/** A task that failed by turning the work down once too often has nothing to mend: the work has. */
export function retrySendsBack(state: RunState, task: TaskState): boolean {
  const { rework } = definitionOf(state, task);
  return Boolean(rework?.max && task.report && task.evaluated?.passed !== false);
}

function retry(decision: Decision, task: TaskState): void {
  decision.emit({ type: "retry", task: task.id });
  if (!retrySendsBack(decision.state, task)) return;
  const feedback = task.evaluated ? objections(task.report) : (task.feedback ?? "");
  sendBack(decision, task, feedback, true);
  advance(decision, decision.inputs.capture);
}

function rule(decision: Decision, command: Extract<PersonCommand, { type: "approve" | "reject" }>): void {
  const { note, signature } = command;
  const task = awaitedTask(decision, command.task, command.asked);
  const { tree } = markAt(decision.state.marks, task.mark ?? 0);
  const ruling = { task: task.id, asked: task.turn, tree, note, signature };
  if (command.type === "approve") {
    const name = approverName({ by: decision.inputs.actor, signature });
    assertMayApprove(task, name);
    if (approvalBy(task, name) === "partial") {
      decision.emit({ type: "approval_given", ...ruling });
      return;
    }
    decision.emit({ type: "approved", ...ruling });
    decision.emit({ type: "task_completed", task: task.id });
  } else {
    decision.emit({ type: "rejected", ...ruling });
    const rejected = decision.task(task.id);
    if (!sendBack(decision, rejected, rejected.feedback ?? note)) {
      failIfOutOfAttempts(decision, task.id, "A person rejected it");
    }
  }
  advance(decision, decision.inputs.capture);
}

/** The task that a person rules on. `asked` is its turn when they looked at it. */
export function awaitedTask(decision: Decision, id: string, asked: string | undefined): TaskState {
  const task = withStatus(decision, id, "awaiting_approval");
  if (asked !== undefined && asked !== task.turn) {
    throw new TgpError(
      "STALE_REPORT",
      `Task ${task.id} was reported again after the change that you looked at.`,
      "Look at the new change, then decide.",
    );
  }
  return task;
}

function withStatus(decision: Decision, id: string, status: "failed" | "awaiting_approval"): TaskState {
  const task = findTask(decision.state, id) ?? decision.task(id);
  if (task.status === status) return task;
  const code = status === "failed" ? "NOT_FAILED" : "NOT_AWAITING_APPROVAL";
  const words = (name: string): string => name.replace("_", " ");
  const isEarly = status === "awaiting_approval" && (task.status === "pending" || task.status === "in_progress");
  const message = isEarly
    ? `There is nothing to decide yet: the task "${id}" must first be reported with tgp done, and pass its gates.`
    : `The task "${id}" is ${words(task.status)}, not ${words(status)}.`;
  throw new TgpError(code, message, `See the run: tgp status ${decision.state.id}`);
}
