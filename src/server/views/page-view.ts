// What the page is sent of a run: the tasks around the open stage, and totals for the rest. Only a recheck's gates grow with the run.

import type { Context } from "../../app/call/context.ts";
import { viewerOf } from "../../app/call/open-run.ts";
import { type TestFindings, testFindings } from "../../app/people/evidence.ts";
import { isSettled, RECHECK, type TaskStatus } from "../../run/state.ts";
import type { HumanGate, HumanTask, Wording } from "../../run/views/human-task.ts";
import { type HumanStage, type HumanView, humanView } from "../../run/views/human-view.ts";
import { addUsage, NO_USAGE, type Usage } from "../../run/views/spend.ts";
import { matchGlobs } from "../../system/globs.ts";
import type { History, TaskSpend } from "../live/histories.ts";
import type { LocalActivity } from "./activity.ts";
import { changedFiles } from "./diff.ts";

export interface Window {
  /** How many tasks to send. */
  tasks: number;
  /** One that is sent wherever it stands. */
  task?: string;
}

export interface PageTask extends HumanTask {
  spend?: Usage & { agents: string[] };
  /** While its last attempt has failed: what the tests found on the files of that attempt. */
  attempt?: TestFindings;
}

export interface PageStage extends HumanStage {
  tasks: PageTask[];
  /** How many of its lanes are left out. */
  more: number;
  /** How many of all its lanes are completed or skipped. */
  settled: number;
}

export interface Caveat {
  task_id: string;
  title: string;
  kind: "override" | "skipped" | "stale" | "waived";
  /** The reason for a skip, or the gate's label. */
  text: string;
  by?: string;
}

export interface Totals extends TestFindings {
  gates: number;
  gates_passed: number;
  approvals: number;
  /** Failed gates and rejections. */
  failed_attempts: number;
  /** The labels of the last gates that passed. */
  proofs: string[];
  more_proofs: number;
  caveats: Caveat[];
  more_caveats: number;
  spend?: Usage;
}

export interface PageView extends HumanView {
  stages: PageStage[];
  /** How many tasks are in the stages that are left out, before the open one and after it. */
  left_out: { before: number; after: number };
  /** How many commits the run has, up to this one. */
  step: number;
  /** As `changed_paths`, but a renamed file is one. */
  changed_files: number;
  totals: Totals;
  activity?: LocalActivity;
}

const MOST_LISTED = 8;
const LATEST_EVENTS = 20;
const URGENT: TaskStatus[] = ["in_progress", "awaiting_approval", "failed"];

export function pageView(
  view: HumanView & Pick<PageView, "activity" | "changed_files">,
  { state, spends }: History,
  wording: Wording,
  window: Window,
): PageView {
  const open = view.stages.findLast(({ locked }) => !locked)?.stage ?? 1;
  const tasks = view.stages.flatMap((stage) => stage.tasks);
  const kept = nearest(tasks, open, window);
  const failed = state.tasks.filter((task) => task.evaluated?.passed === false && !isSettled(task));
  const pageTask = (task: HumanTask): PageTask => {
    const own = failed.find(({ id }) => id === task.task_id);
    return { ...withSpend(task, spends), attempt: own && testFindings(state, wording, own) };
  };
  const stages = view.stages.map((stage): PageStage => {
    const shown = stage.tasks.filter((task) => kept.has(task));
    const more = stage.tasks.length - shown.length;
    const settled = stage.tasks.filter(isSettled).length;
    return { ...stage, tasks: shown.map(pageTask), more, settled };
  });
  const leftOut = (isMeant: (stage: number) => boolean): number =>
    stages.reduce((sum, { stage, tasks, more }) => sum + (tasks.length === 0 && isMeant(stage) ? more : 0), 0);
  return {
    ...view,
    stages: stages.filter(({ tasks, more }) => tasks.length > 0 || more === 0),
    left_out: { before: leftOut((stage) => stage < open), after: leftOut((stage) => stage > open) },
    events: view.events.slice(-LATEST_EVENTS),
    step: new Set(view.events.map(({ commit }) => commit)).size,
    totals: {
      ...testFindings(state, wording),
      ...totalsOf(view, tasks),
      spend: spends.length > 0 ? sumOf(spends) : undefined,
    },
  };
}

/** The chosen task, those that need a person, those in progress, and then the neighbours of the first that is open. */
function nearest(tasks: HumanTask[], open: number, window: Window): Set<HumanTask> {
  const first = tasks.findIndex((task) => task.stage === open && !isSettled(task));
  const middle = first === -1 ? tasks.findLastIndex(({ stage }) => stage <= open) : first;
  const ranked = tasks.map((task, index) => ({
    task,
    urgency: task.task_id === window.task ? URGENT.length : URGENT.indexOf(task.status),
    distance: Math.abs(index - middle),
  }));
  ranked.sort((a, b) => b.urgency - a.urgency || a.distance - b.distance);
  return new Set(ranked.slice(0, window.tasks).map(({ task }) => task));
}

function withSpend(task: HumanTask, spends: TaskSpend[]): PageTask {
  const own = spends.filter((spend) => spend.task === task.task_id);
  if (own.length === 0) return task;
  return { ...task, spend: { ...sumOf(own), agents: [...new Set(own.map(({ agent }) => agent))] } };
}

function sumOf(spends: TaskSpend[]): Usage {
  return spends.reduce(addUsage, NO_USAGE);
}

function totalsOf({ events }: HumanView, tasks: HumanTask[]): Omit<Totals, keyof TestFindings> {
  // The recheck only repeats other tasks' gates.
  const own = tasks.filter(({ task_id }) => task_id !== RECHECK);
  const automatic = ({ gates }: HumanTask): HumanGate[] =>
    gates.filter(({ type, standing }) => type !== "manual" && standing !== "left_out");
  // A gate that passed beside one that failed has not been accepted, and will run again.
  const accepted = own.filter(({ status }) => status === "completed" || status === "awaiting_approval");
  const proved = accepted.flatMap(automatic).filter(({ standing }) => standing === "passed");
  const labels = [...new Set(proved.map(({ label }) => label))];
  const caveats = [...tasks.flatMap(skipOf), ...own.flatMap(lapsesOf)].sort(
    (a, b) => Number(a.kind === "skipped") - Number(b.kind === "skipped"),
  );
  return {
    gates: own.flatMap(automatic).length,
    gates_passed: proved.length,
    approvals: tasks.filter(({ approval }) => approval?.by).length,
    failed_attempts: events.filter(({ type }) => type === "gate_failed" || type === "rejected").length,
    proofs: labels.slice(-MOST_LISTED),
    more_proofs: Math.max(0, labels.length - MOST_LISTED),
    caveats: caveats.slice(0, MOST_LISTED),
    more_caveats: Math.max(0, caveats.length - MOST_LISTED),
  };
}

function skipOf({ task_id, title, skipped }: HumanTask): Caveat[] {
  if (!skipped) return [];
  const kind = skipped.how === "override" ? "override" : "skipped";
  return [{ task_id, title, kind, text: skipped.reason, by: skipped.by }];
}

function lapsesOf({ task_id, title, gates }: HumanTask): Caveat[] {
  return gates.flatMap(({ standing: kind, label }) =>
    kind === "stale" || kind === "waived" ? [{ task_id, title, kind, text: label }] : [],
  );
}

/** A snapshot of the past has no activity. With a window, it is the page's view. */
export function snapshotOf(context: Context, history: History, activity?: LocalActivity, window?: Window): HumanView {
  const viewer = viewerOf({ ...context, warnings: [] }, history.state);
  const view = { ...humanView(history, viewer, matchGlobs), workdir: viewer.workdir, activity };
  if (!window) return view;
  const changed_files = changedFiles(context, history.state);
  return pageView({ ...view, changed_files }, history, viewer, window);
}
