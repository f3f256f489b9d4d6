// Runs a task's gates on the worktree as it is now. It records nothing.

import { failed } from "../gates/gate.ts";
import { runsCommand } from "../gates/registry.ts";
import type { GateRef, GateResult, Report } from "../run/events.ts";
import { isOnChange, whenHolds } from "../run/rules/conditions.ts";
import { letsTaskPass, staleGates } from "../run/rules/staleness.ts";
import { gateAt, gatesOf } from "../run/rules/task-gates.ts";
import { RECHECK, type RunState, type TaskState } from "../run/state.ts";
import type { Worker } from "../run/steps/leases.ts";
import { claimedPaths } from "../run/steps/reports.ts";
import type { Gate } from "../run/workflow.ts";
import { matchGlobs } from "../system/globs.ts";
import { type Capture, capture } from "../worktree/capture.ts";
import { changedBetween } from "../worktree/edits-during-command.ts";
import { CommandWatch, type Writers } from "./command-edits.ts";
import { resultOf, stored } from "./gate-result.ts";
import { earlierPass, keepPass } from "./passes.ts";
import type { Place } from "./placeholder-values.ts";
import { maskerOf } from "./redact.ts";

export interface EvaluationRequest {
  place: Place & { worker: Worker };
  state: RunState;
  /** The task being reported: the gates' own, or the recheck. */
  task: TaskState;
  report: Report;
  signal: AbortSignal;
  onCommand?: (task: string, label: string, log: string) => void;
  onCapture?: (captured: Capture) => void;
}

export interface Evaluation {
  refs: GateRef[];
  results: GateResult[];
  /** Undefined where the run takes no snapshots. */
  captured: Capture | undefined;
  /** The paths that changed while the commands ran. */
  moved: string[];
  /** The files that appeared while they ran, and were set aside. */
  appeared: string[];
}

/** For each gate, the result of a command that need not run again. */
type Kept = (GateResult | undefined)[];

export async function evaluate(request: EvaluationRequest): Promise<Evaluation> {
  const first = await runGates(request);
  const passedOnMovingFiles = first.moved.length > 0 && first.results.every((result) => letsTaskPass(result, RECHECK));
  if (request.task.id !== RECHECK || !passedOnMovingFiles) return first;
  // Try once more, since a person may have saved a file. If files change again, no result can be trusted.
  const second = await runGates(request);
  const note = "changed while the gates ran, twice in a row; stop whatever writes it, or have git ignore it";
  const last = second.results.findLast((result) => result.log !== undefined && runsCommand(result));
  last?.checks.push(...second.moved.slice(0, 50).map((item) => failed(item, note)));
  return second;
}

/** Evaluates again after other lanes have reported, keeping what the commands found. */
export async function reevaluate(request: EvaluationRequest, earlier: Evaluation): Promise<Evaluation> {
  const again = await runGates(request, earlier.results);
  const ranCommands = earlier.results.some(runsCommand);
  const [then, now] = [earlier.captured?.tree, again.captured?.tree];
  const since = ranCommands && then && now ? changedBetween(request.place.repo, request.state, then, now) : [];
  return { ...again, moved: [...again.moved, ...earlier.moved, ...since.map(({ path }) => path)] };
}

/** When a gate's command rewrites files, as a formatter does, the gates start again on the result. */
async function runGates(request: EvaluationRequest, kept: Kept = []): Promise<Evaluation> {
  const writers: Writers = new Map();
  let round = await runRound(request, kept, writers);
  while (Array.isArray(round)) round = await runRound(request, round, writers);
  return round;
}

/** Where it stops at a rewrite, it gives the results that the next round keeps. */
async function runRound(request: EvaluationRequest, kept: Kept, writers: Writers): Promise<Evaluation | Kept> {
  const { place, state, task, report } = request;
  const claims = claimedPaths(state, report);
  const captured = state.scope === null ? undefined : capture(place.repo, state, claims);
  if (captured) request.onCapture?.(captured);
  maskerOf(place, captured?.listing);
  const refs =
    task.id === RECHECK ? staleGates(state, captured?.mark, matchGlobs) : gatesOf(state, task).map(({ ref }) => ref);
  const results: GateResult[] = [];
  const watch = captured && new CommandWatch(request, captured, claims, writers);
  const ran: [GateRef, GateResult][] = [];
  for (const [index, ref] of refs.entries()) {
    const gate = gateAt(state, ref);
    const earlier = kept[index];
    if (
      isOnChange(gate.when) &&
      !whenHolds(state, gate.when, matchGlobs, captured ? [...state.marks, captured.mark] : state.marks)
    ) {
      results.push({ ...stored(request, gate, { checks: [] }), unneeded: true });
    } else if (gate.type === "manual" || (runsCommand(gate) && results.some((result) => stops(result, gate, task)))) {
      results.push(stored(request, gate, { checks: [] }));
    } else if (runsCommand(gate) && earlier?.checks.length) {
      results.push(earlier);
    } else if (runsCommand(gate) && watch) {
      const pass = earlierPass(request, ref, captured.mark);
      const result = pass
        ? { ...pass, label: stored(request, gate, pass).label }
        : await watch.around(ref, () => resultOf(request, ref, captured));
      results.push(result);
      ran.push([ref, result]);
      if (watch.isRewritten) return runOnlyOnce(request, refs, results);
    } else {
      results.push(await resultOf(request, ref, captured));
    }
  }
  if (watch?.moved.size === 0 && captured)
    for (const [ref, result] of ran) keepPass(request, ref, captured.mark, result);
  return { refs, results, captured, moved: [...(watch?.moved ?? [])], appeared: watch?.appeared ?? [] };
}

/** No command runs after a failed gate, unless that is another item's: one recheck is to show every item that broke. */
function stops(result: GateResult, gate: Gate, task: TaskState): boolean {
  const isOtherItem = result.item !== undefined && gate.item !== undefined && result.item !== gate.item;
  return !isOtherItem && !letsTaskPass(result, task.id);
}

/** A command that does not hold may be run for what it does, so it runs once. A recheck picks its gates anew. */
function runOnlyOnce({ state, task }: EvaluationRequest, refs: GateRef[], results: GateResult[]): Kept {
  return task.id === RECHECK ? [] : refs.map((ref, index) => (gateAt(state, ref).hold ? undefined : results[index]));
}
