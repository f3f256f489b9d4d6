// How each standing is shown. Every one has its own word and shape, so that colour never speaks alone.
import type { GateStanding, HumanGate, HumanTask } from "../run/human-task.ts";
import type { Activity, HumanView } from "../run/human-view.ts";
import type { RunSummary, Standing } from "../run/summary.ts";
import type { IconName } from "./icon.tsx";

export type Tone = "done" | "running" | "awaiting" | "failed" | "override" | "plain";

export interface Look {
  tone: Tone;
  icon: IconName;
  word: string;
}

const look = (tone: Tone, icon: IconName, word: string): Look => ({ tone, icon, word });

export const TASK_LOOKS = {
  completed: look("done", "check", "Done"),
  in_progress: look("running", "pulse", "Running"),
  awaiting_approval: look("awaiting", "person", "Awaiting approval"),
  failed: look("failed", "cross", "Failed"),
  stopped: look("failed", "stop", "Stopped"),
  paused: look("plain", "pause", "Paused"),
  overridden: look("override", "flag", "Overridden"),
  skipped: look("plain", "skip", "Skipped"),
  pending: look("plain", "ring", "Pending"),
  locked: look("plain", "lock", "Locked"),
};

const RUN_LOOKS: Record<Standing, Look> = {
  work: TASK_LOOKS.in_progress,
  awaiting_approval: TASK_LOOKS.awaiting_approval,
  paused: TASK_LOOKS.paused,
  blocked: look("failed", "cross", "Blocked"),
  done: TASK_LOOKS.completed,
  aborted: look("failed", "stop", "Aborted"),
};

const GATE_LOOKS: Record<GateStanding, Look> = {
  passed: look("done", "check", "Passed"),
  failed: look("failed", "cross", "Failed"),
  awaiting: look("awaiting", "person", "Waits for a person"),
  stale: look("override", "redo", "Stale"),
  waived: look("override", "flag", "Waived"),
  pending: look("plain", "ring", "No result yet"),
  not_run: look("plain", "skip", "Not run"),
  left_out: look("plain", "skip", "Left out"),
};

export function runLook({ state, needs_person }: RunSummary): Look {
  return state === "work" && needs_person ? look("awaiting", "person", "Needs a person") : RUN_LOOKS[state];
}

export function taskLook(view: HumanView, task: HumanTask): Look {
  if (view.stages[task.stage - 1]?.locked) return TASK_LOOKS.locked;
  if (task.skipped?.how === "override") return TASK_LOOKS.overridden;
  if (isOpen(task) && task.status !== "failed" && view.state === "aborted") return TASK_LOOKS.stopped;
  if (task.status === "in_progress" && view.state === "blocked") return TASK_LOOKS.stopped;
  if (task.status === "in_progress" && view.state === "paused") return TASK_LOOKS.paused;
  return TASK_LOOKS[task.status];
}

export function gateLook(view: HumanView, task: HumanTask, gate: HumanGate): Look {
  if (runningFor(view, task)?.gate === gate.label) return look("running", "spinner", "Running now");
  return gate.standing === "passed" && gate.type === "manual"
    ? look("done", "check", "Approved")
    : GATE_LOOKS[gate.standing];
}

export function runningFor({ activity }: HumanView, { task_id }: HumanTask): Activity["running"][number] | undefined {
  return activity?.running.find((running) => running.task_id === task_id);
}

export function automaticGates({ gates }: HumanTask): HumanGate[] {
  return gates.filter(({ type, standing }) => type !== "manual" && standing !== "left_out");
}

export function isOpen({ status }: HumanTask): boolean {
  return status !== "completed" && status !== "skipped";
}

export function hasEnded({ state }: RunSummary): boolean {
  return state === "done" || state === "aborted";
}

export function tasksOf({ stages }: HumanView): HumanTask[] {
  return stages.flatMap(({ tasks }) => tasks);
}

/** The tasks of the stage that is open, or was last. */
export function currentTasks({ stages }: HumanView): HumanTask[] {
  return stages.findLast(({ locked }) => !locked)?.tasks ?? [];
}

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/** A git identity without its address. */
export function nameOf(identity: string): string {
  return identity.replace(/ <[^<>]*>$/, "");
}
