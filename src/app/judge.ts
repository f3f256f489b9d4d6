// Runs a task's gates on the worktree as it is now. It records nothing.
import { mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { failed } from "../gates/evidence.ts";
import type { Evidence } from "../gates/gate.ts";
import { runsCommand } from "../gates/registry.ts";
import { runGate } from "../gates/run.ts";
import { REPOSITORY_VARIABLES } from "../git/repository.ts";
import type { GateRef, GateResult, Report } from "../run/events.ts";
import { admits, staleGates } from "../run/held.ts";
import { LIMITS } from "../run/limits.ts";
import { claimedPaths } from "../run/reports.ts";
import { failedFirst, gateAt, gatesOf, ownerOf, RECHECK, type RunState, type TaskState } from "../run/state.ts";
import { shortened } from "../run/text.ts";
import type { Gate } from "../run/workflow.ts";
import { excerptFile, logFile } from "../store/local.ts";
import { without } from "../system/environment.ts";
import { writeDisposable } from "../system/files.ts";
import { matchGlobs } from "../system/globs.ts";
import { randomId } from "../system/ids.ts";
import { masker } from "../system/masking.ts";
import { fillText } from "../workflow/placeholders.ts";
import { type FilledGate, fillGate } from "../workflow/substitute.ts";
import type { Context } from "./context.ts";
import { changeEvidence } from "./evidence.ts";
import { type Look, look, withSnapshots } from "./look.ts";
import { type ChangeTimes, changedBetween, changeTimes, movedSince } from "./movement.ts";
import { scrubber } from "./privacy.ts";
import { valuesOf, workdirOf } from "./values.ts";

export interface Trial {
  context: Context;
  state: RunState;
  task: TaskState;
  report: Report;
  signal: AbortSignal;
  onCommand?: (task: string, label: string, log: string) => void;
}

export interface Findings {
  refs: GateRef[];
  results: GateResult[];
  /** Undefined where the run takes no snapshots. */
  seen: Look | undefined;
  /** The paths that changed while the commands ran. */
  moved: string[];
}

export async function judge(trial: Trial): Promise<Findings> {
  const first = await hear(trial);
  const passedOnMovingFiles = first.moved.length > 0 && first.results.every((result) => admits(result, RECHECK));
  if (trial.task.id !== RECHECK || !passedOnMovingFiles) return first;
  // A formatter settles after one pass. What keeps moving can never be shown to pass.
  const second = await hear(trial);
  const note = "changed while the gates ran, twice in a row; stop whatever writes it, or have git ignore it";
  const last = second.results.findLast((result) => result.log !== undefined && runsCommand(result));
  last?.checks.push(...second.moved.slice(0, 50).map((item) => failed(item, note)));
  return second;
}

/** Judges again after other lanes have reported, keeping what the commands found. */
export async function judgeAgain(trial: Trial, earlier: Findings): Promise<Findings> {
  const again = await hear(trial, earlier.results);
  const ranCommands = earlier.results.some(runsCommand);
  const [then, now] = [earlier.seen?.tree, again.seen?.tree];
  const since = ranCommands && then && now && then !== now ? changedBetween(trial, then, now) : [];
  return { ...again, moved: [...again.moved, ...earlier.moved, ...since] };
}

async function hear(trial: Trial, kept: GateResult[] = []): Promise<Findings> {
  const { context, state, task, report } = trial;
  const claims = claimedPaths(state, report);
  const seen = state.scope === null ? undefined : look(context.repo, state, claims);
  const refs =
    task.id === RECHECK ? staleGates(state, seen?.mark, matchGlobs) : gatesOf(state, task).map(({ ref }) => ref);
  const results: GateResult[] = [];
  let stamps: ChangeTimes | undefined;
  let moved: string[] = [];
  try {
    for (const [index, ref] of refs.entries()) {
      const gate = gateAt(state, ref);
      const earlier = kept[index];
      if (gate.type === "manual" || (runsCommand(gate) && !results.every((result) => admits(result, task.id)))) {
        results.push(stored(trial, gate, { checks: [] }));
      } else if (runsCommand(gate) && earlier?.checks.length) {
        results.push(earlier);
      } else {
        if (runsCommand(gate) && seen) stamps ??= changeTimes(context, seen);
        results.push(await tryGate(trial, ref, seen));
      }
    }
  } finally {
    // Also after an interruption, or what a command left behind would be blamed on the agent.
    if (seen && stamps) moved = movedSince(trial, seen, stamps, claims);
  }
  return { refs, results, seen, moved };
}

async function tryGate(trial: Trial, ref: GateRef, seen: Look | undefined): Promise<GateResult> {
  const { context, state, task, signal } = trial;
  const gate = gateAt(state, ref);
  const owner = ownerOf(state, ref);
  const values = valuesOf(context, state, state);
  let filling: FilledGate;
  try {
    filling = fillGate(gate, values, context.env);
  } catch (error) {
    const why = error instanceof Error ? error.message : String(error);
    return stored(trial, gate, { checks: [failed(gate.type, why)] });
  }

  // In a recheck a gate still speaks of its own task's report, unless a new verdict is what is asked for.
  const report =
    owner.status === "completed" && gate.type !== "verdict_consistent" ? (owner.report ?? trial.report) : trial.report;
  const workdir = workdirOf(context, state);
  const log = logName(task, gate);
  const file = logFile(context.repo, state.id, log);
  if (runsCommand(gate)) {
    mkdirSync(dirname(file), { recursive: true });
    trial.onCommand?.(task.id, fillText(gate.label, values), log);
  }
  const fill = (other: Gate): Record<string, unknown> => fillGate(other, values, context.env).filled;
  const hearing = seen && {
    state,
    task,
    report,
    mark: seen.mark,
    objects: withSnapshots(context.repo, state.id),
    fill,
  };
  const own = { TGP_RUN_ID: state.id, TGP_TASK_ID: owner.id, TGP_WORKDIR: workdir, TGP_RESULT: report.result };
  const evidence = await runGate(gate.type, filling.filled, {
    workdir,
    report,
    change: hearing && changeEvidence(hearing, gate, owner),
    env: runsCommand(gate) ? { ...without(context.env, REPOSITORY_VARIABLES), ...own, ...filling.env } : context.env,
    logFile: file,
    earlierCount: Object.entries(state.test_counts).find(([path]) => path === String(gate.config.path))?.[1],
    signal,
  });
  if (evidence.output) writeDisposable(excerptFile(context.repo, state.id, log), masker(context.env)(evidence.output));
  return stored(trial, gate, evidence, runsCommand(gate) || evidence.output ? log : undefined);
}

function logName(task: TaskState, gate: Gate): string {
  const parts = [task.id.replace(/[^\w.-]/g, "_"), task.attempts + 1, gate.type.replace(/\W/g, "_"), randomId(6)];
  return `${parts.join("-")}.log`;
}

/** A result as it goes into the ref: bounded, and with nothing private. */
function stored({ context, state }: Trial, gate: Gate, { checks, count }: Evidence, log?: string): GateResult {
  const scrub = scrubber(context, state);
  const clean = (text: string): string => shortened(scrub(text), 1000);
  const more = Math.max(0, checks.length - LIMITS.storedChecks);
  const kept = more > 0 ? failedFirst(checks).slice(0, LIMITS.storedChecks) : checks;
  return {
    type: gate.type,
    label: clean(
      fillText(gate.label, { text: () => undefined, commands: state.config.commands, testFiles: ["test files"] }),
    ),
    checks: kept.map(({ item, ok, note }) => ({ item: clean(item), ok, note: clean(note) })),
    more: more || undefined,
    hint: checks.some((check) => !check.ok) ? gate.hint : undefined,
    log,
    count,
  };
}
