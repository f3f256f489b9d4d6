// Who may work on what: a worker's lease on a task, and a worktree's hold on the run.

import { TgpError } from "../errors.ts";
import { unlisted } from "../rules/fan-out.ts";
import { isBlocked, isWorkable, type RunState, type TaskState, waitsForPerson } from "../state.ts";
import type { Decision } from "./decision.ts";

export interface Worker {
  id: string;
  /** A named worker takes one lane at a time; the default one takes every open lane. */
  named: boolean;
}

export function isExpired(task: TaskState, now: number): boolean {
  return task.status === "in_progress" && task.lease !== undefined && Date.parse(task.lease.until) <= now;
}

/** Long work renews its lease once half of that has gone. */
export function needsRenewal(state: RunState, { lease }: TaskState, now: number): boolean {
  return lease !== undefined && Date.parse(lease.until) - now <= leaseMs(state) / 2;
}

export function isHeldBy(task: TaskState, worker: Worker): boolean {
  return task.status === "in_progress" && task.lease?.worker === worker.id;
}

export function isAtHome(state: RunState, worktree: string): boolean {
  return state.scope === null || state.worktree === worktree;
}

/** Gives the worker open work, if the run has any. Asking twice changes nothing. */
export function claimWork(decision: Decision, worker: Worker): void {
  const { state, inputs } = decision;
  if (state.status !== "open" || state.paused || isBlocked(state) || unlisted(state)) return;
  const held = state.tasks.filter((task) => isHeldBy(task, worker));
  for (const task of held) if (isExpired(task, inputs.now)) renew(decision, task);

  const free = state.tasks.filter(
    (task) => task.status === "pending" || (isExpired(task, inputs.now) && !isHeldBy(task, worker)),
  );
  if (worker.named && held.length > 0) return;
  for (const task of worker.named ? free.slice(0, 1) : free) {
    if (task.status === "in_progress") decision.emit({ type: "lease_expired", task: task.id });
    decision.emit({ type: "task_leased", task: task.id, worker: worker.id, until: leaseEnd(decision) });
  }
}

/** Moves the run to the caller's worktree, once the one that held it has let go or gone quiet. */
export function takeOver(decision: Decision, untracked: () => string[]): void {
  const { state, inputs } = decision;
  if (isAtHome(state, inputs.worktree)) return;
  // Between its tasks, the work of a run with its own branch is in commits, and not in the worktree.
  const isInUse = !state.branch || state.tasks.some(({ status }) => status === "in_progress");
  if (state.status === "open" && state.worktree !== null && isInUse && Date.parse(state.held_until) > inputs.now) {
    throw wrongWorktree(state, inputs.now);
  }
  for (const task of state.tasks) {
    if (task.status === "in_progress") decision.emit({ type: "lease_expired", task: task.id });
  }
  // In the worktree that it left, the run's own new files are untracked too, and must not be set aside.
  const set_aside = state.released_from === inputs.worktree ? state.set_aside : untracked();
  decision.emit({ type: "worktree_claimed", worktree: inputs.worktree, set_aside });
}

export function hasWork(state: RunState): boolean {
  return state.status === "open" && !state.paused && !isBlocked(state) && state.tasks.some(isWorkable);
}

/** Dropping a run is no way around a person, or around attempts that have run out. */
export function whyNoDrop(state: RunState): string | undefined {
  const waiting = state.tasks.find(waitsForPerson);
  if (waiting) return `task ${waiting.id} ${waiting.status === "failed" ? "has failed" : "waits for an approval"}`;
  return state.has_person ? "a person has already acted on it" : undefined;
}

export function renew(decision: Decision, task: TaskState): void {
  decision.emit({ type: "lease_renewed", task: task.id, until: leaseEnd(decision) });
}

/** The task, if an agent may act on it now. */
export function workableTask(decision: Decision, id: string, worker: Worker): TaskState {
  decision.assertOpen();
  const { state, inputs } = decision;
  const waitHint = "Change no file. Tell the user, and stop. To go on afterwards: tgp next --wait 100";
  if (state.paused) throw new TgpError("RUN_PAUSED", "A person paused the run, and must resume it.", waitHint);
  const task = decision.task(id);
  if (task.status === "failed") {
    throw new TgpError("TASK_FAILED", `Task ${id} has failed; a person must retry or skip it.`, waitHint);
  }
  if (task.status === "awaiting_approval") {
    throw new TgpError("AWAITING_APPROVAL", `Task ${id} waits for a person's decision.`, waitHint);
  }
  if (isBlocked(state)) {
    throw new TgpError("BAD_RUN_STATE", "A failed task blocks the run; a person must retry or skip it.", waitHint);
  }
  if (state.worktree !== null && !isAtHome(state, inputs.worktree)) throw wrongWorktree(state, inputs.now);
  if (task.status === "in_progress" && !isHeldBy(task, worker) && !isExpired(task, inputs.now)) {
    throw new TgpError(
      "LEASED_TO_OTHER",
      `Task ${id} is held by worker ${task.lease?.worker} until ${task.lease?.until}.`,
      "If that is you, give that worker id. Otherwise get your own task: tgp next",
    );
  }
  return task;
}

/** The task, if this worker holds it. */
export function heldTask(decision: Decision, id: string, worker: Worker): TaskState {
  const task = workableTask(decision, id, worker);
  if (
    task.status === "pending" &&
    task.last_worker === worker.id &&
    isAtHome(decision.state, decision.inputs.worktree)
  ) {
    decision.emit({ type: "task_leased", task: id, worker: worker.id, until: leaseEnd(decision) });
    return decision.task(id);
  }
  if (!isHeldBy(task, worker)) throw new TgpError("NOT_LEASED", `You do not hold task ${id}.`, "Claim it: tgp next");
  return task;
}

function wrongWorktree({ id, held_until }: RunState, now: number): TgpError {
  const [how, otherwise] =
    Date.parse(held_until) <= now
      ? ["whose leases have run out", "Or bring its files here with git, and take it over: tgp next"]
      : [`which holds it until ${held_until}`, "If the run should move here, ask a person to release it."];
  const hint = `Call again from that worktree, or name it with -C. ${otherwise}`;
  return new TgpError("WRONG_WORKTREE", `Run ${id} belongs to another worktree or clone, ${how}.`, hint);
}

function leaseEnd({ inputs, state }: Decision): string {
  return new Date(inputs.now + leaseMs(state)).toISOString();
}

export function leaseMs({ workflow }: RunState): number {
  return workflow.settings.lease_s * 1000;
}
