// How each standing is shown. Every one has its own word and shape, so that colour never speaks alone.
import type { Tally } from "../../run/rules/approvers.ts";
import type { GateStanding, HumanGate, HumanTask } from "../../run/views/human-task.ts";
import type { Activity } from "../../run/views/human-view.ts";
import type { RunSummary, Standing } from "../../run/views/summary.ts";
import type { StopReason } from "../../server/views/activity.ts";
import type { PageTask, PageView } from "../../server/views/page-view.ts";
import type { IconName } from "./icon.tsx";

export type Tone = "done" | "running" | "awaiting" | "failed" | "override" | "plain";

export interface Appearance {
  tone: Tone;
  icon: IconName;
  word: string;
}

const appearance = (tone: Tone, icon: IconName, word: string): Appearance => ({ tone, icon, word });

export const TASK_APPEARANCES = {
  completed: appearance("done", "check", "Done"),
  in_progress: appearance("running", "pulse", "Running"),
  awaiting_approval: appearance("awaiting", "person", "Awaiting approval"),
  failed: appearance("failed", "cross", "Failed"),
  stopped: appearance("failed", "stop", "Stopped"),
  paused: appearance("plain", "pause", "Paused"),
  overridden: appearance("override", "flag", "Overridden"),
  skipped: appearance("plain", "skip", "Skipped"),
  pending: appearance("plain", "ring", "Pending"),
  expired: appearance("plain", "clock", "Abandoned"),
  locked: appearance("plain", "lock", "Locked"),
};

const RUN_APPEARANCES: Record<Standing, Appearance> = {
  work: { ...TASK_APPEARANCES.in_progress, word: "In progress" },
  awaiting_approval: TASK_APPEARANCES.awaiting_approval,
  paused: TASK_APPEARANCES.paused,
  blocked: appearance("failed", "cross", "Blocked"),
  done: TASK_APPEARANCES.completed,
  aborted: appearance("failed", "stop", "Aborted"),
};

export const GATE_APPEARANCES: Record<GateStanding, Appearance> = {
  passed: appearance("done", "check", "Passed"),
  failed: appearance("failed", "cross", "Failed"),
  rejected: appearance("failed", "person", "Rejected"),
  awaiting: appearance("awaiting", "person", "Waits for a person"),
  stale: appearance("override", "redo", "Out of date"),
  waived: appearance("override", "flag", "Overridden later"),
  pending: appearance("plain", "ring", "No result yet"),
  not_run: appearance("plain", "skip", "Not run"),
  left_out: appearance("plain", "skip", "Left out"),
};

export function runAppearance({ state, needs_person }: RunSummary, stopped: StopReason | undefined): Appearance {
  if (stopped) return TASK_APPEARANCES.stopped;
  return state === "work" && needs_person ? appearance("awaiting", "person", "Needs a person") : RUN_APPEARANCES[state];
}

export function taskAppearance(view: PageView, task: HumanTask): Appearance {
  if (view.stages.find(({ stage }) => stage === task.stage)?.locked) return TASK_APPEARANCES.locked;
  if (task.skipped?.how === "override") return TASK_APPEARANCES.overridden;
  if (isOpen(task) && task.status !== "failed" && view.state === "aborted") return TASK_APPEARANCES.stopped;
  if (task.status === "in_progress" && (view.state === "blocked" || view.activity?.stopped))
    return TASK_APPEARANCES.stopped;
  if (task.status === "in_progress" && view.state === "paused") return TASK_APPEARANCES.paused;
  if (view.activity?.expired.includes(task.task_id)) return TASK_APPEARANCES.expired;
  return TASK_APPEARANCES[task.status];
}

export function gateAppearance(view: PageView, task: HumanTask, gate: HumanGate): Appearance {
  if (runningFor(view, task)?.gate === gate.label) return appearance("running", "spinner", "Running now");
  if (gate.standing === "pending" && task.report) return { ...GATE_APPEARANCES.pending, word: "Will run again" };
  return gate.standing === "passed" && gate.type === "manual"
    ? appearance("done", "check", "Approved")
    : GATE_APPEARANCES[gate.standing];
}

export function runningFor({ activity }: PageView, { task_id }: HumanTask): Activity["running"][number] | undefined {
  return activity?.running.find((running) => running.task_id === task_id);
}

export function isOpen({ status }: HumanTask): boolean {
  return status !== "completed" && status !== "skipped";
}

export function hasEnded({ state }: RunSummary): boolean {
  return state === "done" || state === "aborted";
}

/** A finished run with a branch of its own can still be given back to its agent. */
export function takesNotes({ state, branch }: RunSummary): boolean {
  return state === "done" && branch !== undefined;
}

export function tasksOf({ stages }: PageView): PageTask[] {
  return stages.flatMap(({ tasks }) => tasks);
}

/** The tasks of the stage that is open, or was last. */
export function currentTasks({ stages }: PageView): PageTask[] {
  return stages.findLast(({ locked }) => !locked)?.tasks ?? [];
}

export function currentTask(view: PageView): PageTask | undefined {
  return currentTasks(view).find(isOpen) ?? currentTasks(view)[0];
}

/** While there is one, the run's latest findings are for its files, which no report has put in the run's change. */
export function failedAttempt(view: PageView): PageTask | undefined {
  return tasksOf(view).find(({ attempt }) => attempt);
}

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

export function isMet({ approved, count }: Tally): boolean {
  return approved.length >= count;
}
