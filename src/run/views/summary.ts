import { isBlocked, isSettled, isWorkable, RECHECK, type RunState, waitsForPerson } from "../state.ts";

export type Standing = "work" | "awaiting_approval" | "paused" | "blocked" | "done" | "aborted";

export interface Progress {
  /** Counts skipped tasks too. */
  completed: number;
  skipped: number;
  failed: number;
  total: number;
  stage: number;
  stages_total: number;
  percent: number;
}

export interface RunSummary {
  run_id: string;
  title: string;
  template: string;
  state: Standing;
  progress: Progress;
  created_at: string;
  updated_at: string;
  /** Set while some task waits for a person or has failed, even if other lanes are at work. */
  needs_person?: true;
  /** The tasks that wait for an approval. */
  awaiting?: string[];
  /** For a run that `tgp run` gave a branch of its own. */
  branch?: string;
  issue?: number;
  pull_request?: RunState["pull_request"];
}

export function standing(state: RunState): Standing {
  if (state.status !== "open") return state.status;
  if (state.paused) return "paused";
  if (isBlocked(state)) return "blocked";
  return state.tasks.some(isWorkable) ? "work" : "awaiting_approval";
}

export function progressOf(state: RunState): Progress {
  const { stages } = state.workflow;
  const tasks = state.tasks.filter((task) => task.id !== RECHECK);
  const further = Object.values(state.lists).reduce((sum, items) => sum + Math.max(0, items.length - 1), 0);
  const total = state.counts.written + further;
  const completed = state.settled.length + tasks.filter(isSettled).length;
  return {
    completed,
    skipped: state.counts.skipped + tasks.filter((task) => task.status === "skipped").length,
    failed: tasks.filter((task) => task.status === "failed").length,
    total,
    stage: state.stage > stages.length ? (state.recheck_for ?? stages.length) : state.stage,
    stages_total: stages.length,
    percent: Math.floor((100 * completed) / total),
  };
}

export function summarize(state: RunState): RunSummary {
  const awaiting = state.status === "open" ? state.tasks.filter(({ status }) => status === "awaiting_approval") : [];
  return {
    run_id: state.id,
    title: state.title,
    template: state.workflow.id,
    state: standing(state),
    progress: progressOf(state),
    created_at: state.created_at,
    updated_at: state.updated_at,
    needs_person: (state.status === "open" && state.tasks.some(waitsForPerson)) || undefined,
    awaiting: awaiting.length > 0 ? awaiting.map(({ id }) => id) : undefined,
    branch: state.branch,
    issue: state.issue?.number,
    pull_request: state.pull_request,
  };
}
