import type { GateRef } from "../events.ts";
import { corrupt, findTask, RECHECK, type RunState, type TaskState } from "../state.ts";
import type { FrozenConfig, Gate, Task, Workflow } from "../workflow.ts";
import { holdsOnRecord, isOnChange } from "./conditions.ts";

export function definitionOf(state: RunState, task: TaskState): Task {
  if (task.id === RECHECK) return recheckTask(state);
  const written =
    state.workflow.stages[task.stage - 1]?.tasks[task.lane - 1] ?? corrupt(`it does not define ${task.id}`);
  if (!task.item) return written;
  const { value: item, number, of } = task.item;
  const gates = written.gates.map((gate) => ({ ...gate, item }));
  return { ...written, id: task.id, title: `${written.title} (${number} of ${of})`, item, gates };
}

/** A task's gates, less those that are left out, or whose `when` is false for good. */
export function gatesOf(state: RunState, task: TaskState): { ref: GateRef; gate: Gate }[] {
  if (task.id === RECHECK) return state.recheck.map((ref) => ({ ref, gate: gateAt(state, ref) }));
  return definitionOf(state, task)
    .gates.map((gate, index) => ({ ref: { task: task.id, index }, gate }))
    .filter(({ gate }) => !isLeftOut(gate, state.config))
    .filter(({ gate: { when } }) => !when || isOnChange(when) || holdsOnRecord(state, when));
}

/** Less those that the last report did not need. */
export function neededGatesOf(state: RunState, task: TaskState): { ref: GateRef; gate: Gate }[] {
  return gatesOf(state, task).filter((_, index) => !task.evaluated?.results[index]?.unneeded);
}

/** Whether the gate uses a command that the project set to null. */
export function isLeftOut(gate: Gate, { commands }: Pick<FrozenConfig, "commands">): boolean {
  return gate.commands?.some((name) => commands[name] === null) ?? false;
}

/** The task that a gate was written for. */
export function ownerOf(state: RunState, ref: GateRef): TaskState {
  return (ref.task !== RECHECK && findTask(state, ref.task)) || corrupt(`it has no task ${ref.task}`);
}

export function gateAt(state: RunState, ref: GateRef): Gate {
  return definitionOf(state, ownerOf(state, ref)).gates[ref.index] ?? corrupt(`${ref.task} has no gate ${ref.index}`);
}

function recheckTask(state: RunState): Task {
  const gates = state.recheck.map((ref) => gateAt(state, ref));
  const owners = new Set(state.recheck.map((ref) => ownerOf(state, ref)));
  const woken = [...owners]
    .filter((task) => task.skipped?.how === "when")
    .map((task) => definitionOf(state, task))
    .map(({ title, description }) =>
      `The change now also calls for a task that was skipped: ${title}. ${description}`.trim(),
    );
  const stale =
    gates.length > 0
      ? "Files changed after these gates passed, so they must pass again. Mend what fails, and nothing else."
      : "No gate has to run again, but the run cannot end before the final files are on record and any approval is given.";
  return {
    id: RECHECK,
    title: "Recheck the finished work",
    description: [stale, ...woken].join("\n"),
    done_when: "The gates pass on the final files.",
    skippable: false,
    max_attempts: 3,
    outputs: [],
    gates,
    allow: gates.some(needsCommit) ? ["commit"] : [],
  };
}

/** Whether the gate can pass only once the agent has committed. */
export function needsCommit({ type }: Gate): boolean {
  return type === "git_clean" || type === "commit_message";
}

/** The gates that read the artifacts of their task's report. */
export const ARTIFACT_GATES = ["artifacts_exist", "files_non_empty", "json_parses"];

/** Whether a command reads which task it runs for, or that task's report. */
export function namesItsTask(text: string | null | undefined): boolean {
  return /TGP_(RESULT|TASK_ID)/.test(text ?? "");
}

/** The gates of all of a workflow's tasks. */
export function allGates({ stages }: Pick<Workflow, "stages">): Gate[] {
  return stages.flatMap(({ tasks }) => tasks).flatMap(({ gates }) => gates);
}
