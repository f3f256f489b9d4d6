// One task of the human view, with how each of its gates stands.

import type { Matcher } from "../change.ts";
import type { ApprovalReason, Check, Concern, GateRef, GateResult, Report } from "../events.ts";
import { talliesOf } from "../rules/approvals.ts";
import type { Tally } from "../rules/approvers.ts";
import { asItem } from "../rules/fan-out.ts";
import { gateKey, keyAt, staleGates } from "../rules/staleness.ts";
import { definitionOf, gateAt, gatesOf } from "../rules/task-gates.ts";
import { passed, RECHECK, type RunState, type TaskState, unlockedTasks } from "../state.ts";
import { retrySendsBack } from "../steps/decide-person.ts";
import { freshTask, reworksOf } from "../steps/evolve.ts";
import type { Gate, Task } from "../workflow.ts";
import { resultView, taskFacts, type Viewer } from "./agent-view.ts";
import type { TaskFacts } from "./envelope.ts";

export type Wording = Pick<Viewer, "fill" | "outputOf">;

/**
 * `stale`: it passed, on files that have changed since. `waived`: a person let it fail on later files.
 * `left_out`: the project set its command to null, or its `when` is false.
 */
export type GateStanding =
  "pending" | "passed" | "failed" | "awaiting" | "rejected" | "stale" | "waived" | "not_run" | "left_out";

export interface HumanGate {
  type: string;
  label: string;
  standing: GateStanding;
  /** A recheck has proved it again, on later files than `checks` speak of. */
  rechecked?: true;
  checks: Check[];
  more_checks?: number;
  concerns?: Concern[];
  hint?: string;
  output?: string;
  log?: string;
}

export interface HumanTask extends TaskFacts {
  gates: HumanGate[];
  /** Sent back as `asked`, it ties a ruling to the report that was shown. */
  turn?: string;
  worker?: string;
  report?: Report;
  approval?: {
    reasons: ApprovalReason[];
    by?: string;
    note?: string;
    /** Where certain people must approve, or several: how far that has come, and each approval so far. */
    tallies?: Tally[];
    given?: NonNullable<TaskState["approval"]>["given"];
  };
  feedback?: string;
  error?: string;
  /** `gates` are the labels of those that an override excuses. */
  skipped?: { how: "agent" | "when" | "override"; reason: string; by: string; gates?: string[] };
  /** Where a rejection sends the work, and how often it has. With `on_retry`, a retry sends it there too. */
  rework?: { target: string; used: number; max: number; on_retry?: true };
}

/** Gives the tasks of a stage, by its number. */
export function humanTasks(state: RunState, wording: Wording, match: Matcher): (stage: number) => HumanTask[] {
  const { fill } = wording;
  const keyOf = (ref: GateRef): string => keyAt(state, ref);
  const stale = new Set(staleGates(state, undefined, match).map(keyOf));
  const unlocked = new Map(unlockedTasks(state).map((task) => [task.id, task]));
  const recheck = unlocked.get(RECHECK);
  const admitted = recheck?.evaluated?.passed && !recheck.skipped ? recheck.evaluated.results : [];
  const retried = new Map(
    admitted.flatMap((result, index) => (state.recheck[index] ? [[keyOf(state.recheck[index]), result]] : [])),
  );

  return (stage) => {
    const ids = (state.workflow.stages[stage - 1]?.tasks ?? state.tasks).map(({ id }) => id);
    return ids
      .map((id, index) => freshTask(state, id, stage, index + 1, ""))
      .flatMap((task) => {
        const items = unlocked.has(`${task.id}.1`) ? state.lists[task.id] : undefined;
        return items?.map((_, index) => asItem(task, items, index + 1)) ?? task;
      })
      .map((locked) => unlocked.get(locked.id) ?? locked)
      .map((task) => taskOf(definitionOf(state, task), task));
  };

  function taskOf(definition: Task, task: TaskState): HumanTask {
    const { approval, skipped } = task;
    const { rework } = definition;
    const inUse = new Map(
      gatesOf(state, task).map(({ ref }, position) => [task.id === RECHECK ? position : ref.index, position]),
    );
    return {
      ...taskFacts(definition, task, fill),
      gates: definition.gates.map((gate, index) => gateOf(task, gate, inUse.get(index))),
      turn: task.turn || undefined,
      worker: task.lease?.worker,
      report: task.report,
      approval: approval && {
        reasons: approval.reasons.map(({ kind, text }) => ({
          kind,
          text: kind === "manual" ? fill(text, definition) : text,
        })),
        by: approval.by?.name,
        note: approval.note,
        tallies: approval.quorums && talliesOf(task),
        given: approval.given,
      },
      feedback: task.feedback,
      error: task.error,
      skipped: skipped && {
        ...skipped,
        by: skipped.by.name,
        gates: skipped.gates?.map((ref) => fill(gateAt(state, ref).label)),
      },
      rework: rework && {
        target: rework.task,
        used: reworksOf(state, task.id),
        max: rework.max,
        on_retry: (task.status === "failed" && retrySendsBack(state, task)) || undefined,
      },
    };
  }

  function gateOf(task: TaskState, gate: Gate, position: number | undefined): HumanGate {
    const named = { type: gate.type, label: fill(gate.label, gate), checks: [] };
    if (position === undefined) return { ...named, standing: gate.when && !task.turn ? "pending" : "left_out" };
    const result = task.evaluated?.results[position];
    if (result?.unneeded) return { ...named, standing: "left_out" };
    const standing = standingOf(task, gate, result);
    if (!result) return { ...named, standing };

    const { checks, more_checks, concerns, hint, output } = resultView(result, wording);
    const shown = { ...named, standing, checks, more_checks, concerns, hint, output, log: result.log };
    if (task.status !== "completed" || task.id === RECHECK || !gate.hold) return shown;
    const key = gateKey(state, gate, task);
    const again = retried.get(key);
    const holds = again ? passed(again) : null;
    if (holds === false && recheck?.status === "completed") return { ...shown, standing: "waived" };
    if (holds) return { ...shown, rechecked: true };
    if (stale.has(key)) return { ...shown, standing: "stale" };
    if ((state.excused[key] ?? 0) > Math.max(task.mark ?? 0, state.rechecked[key] ?? 0))
      return { ...shown, standing: "waived" };
    return (state.rechecked[key] ?? 0) > (task.mark ?? 0) ? { ...shown, rechecked: true } : shown;
  }
}

function standingOf(task: TaskState, gate: Gate, result: GateResult | undefined): GateStanding {
  const outcome = result ? passed(result) : null;
  if (outcome === false && task.status === "completed") return "waived";
  if (outcome !== null) return outcome ? "passed" : "failed";
  if (gate.type === "manual" && task.approval?.by) return "passed";
  if (gate.type === "manual" && task.status === "awaiting_approval") return "awaiting";
  // A rejection keeps the report and drops its results.
  if (gate.type === "manual" && task.report && !task.evaluated && !task.skipped) return "rejected";
  return task.status === "skipped" || (result && gate.type !== "manual") ? "not_run" : "pending";
}
