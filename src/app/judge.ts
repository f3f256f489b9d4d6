// Runs a task's gates on the worktree as it is now. It records nothing.
import { lstatSync, mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Evidence } from "../gates/gate.ts";
import { GATES } from "../gates/registry.ts";
import { runGate } from "../gates/run.ts";
import { diffTrees } from "../git/diff.ts";
import { REPOSITORY_VARIABLES } from "../git/repository.ts";
import type { GateRef, GateResult, Report } from "../run/events.ts";
import { admits, staleGates } from "../run/held.ts";
import { isHeldBy } from "../run/leases.ts";
import { LIMITS } from "../run/limits.ts";
import { claimedPaths } from "../run/reports.ts";
import { failedFirst, gateAt, gatesOf, ownerOf, RECHECK, type RunState, type TaskState } from "../run/state.ts";
import { shortened } from "../run/text.ts";
import type { Gate } from "../run/workflow.ts";
import { readCache } from "../store/cache.ts";
import { excerptFile, logFile } from "../store/local.ts";
import { without } from "../system/environment.ts";
import { writeDisposable } from "../system/files.ts";
import { matchGlobs } from "../system/globs.ts";
import { randomId } from "../system/ids.ts";
import { masker } from "../system/masking.ts";
import { fillText } from "../workflow/placeholders.ts";
import { fillGate } from "../workflow/substitute.ts";
import type { Context } from "./context.ts";
import { changeEvidence } from "./evidence.ts";
import { admission, type Look, look, takeSnapshot, withSnapshots } from "./look.ts";
import { scrubber } from "./privacy.ts";
import { setAside } from "./set-aside.ts";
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

export function runsCommand(gate: Gate): boolean {
  return GATES.get(gate.type)?.runsCommand === true;
}

export async function judge(trial: Trial): Promise<Findings> {
  const first = await hear(trial);
  if (
    trial.task.id !== RECHECK ||
    first.moved.length === 0 ||
    !first.results.every((result) => admits(result, RECHECK))
  )
    return first;
  // A formatter settles after one pass. What keeps moving can never be shown to pass.
  const second = await hear(trial);
  const note = "changed while the gates ran, twice in a row; stop whatever writes it, or have git ignore it";
  const last = second.results.findLast((result) => result.log !== undefined && GATES.get(result.type)?.runsCommand);
  last?.checks.push(...second.moved.slice(0, 50).map((item) => ({ item, ok: false, note })));
  return second;
}

/** Judges again after other lanes have reported, keeping what the commands found. */
export async function judgeAgain(trial: Trial, earlier: Findings): Promise<Findings> {
  const again = await hear(trial, earlier.results);
  const ranCommands = earlier.results.some((result) => GATES.get(result.type)?.runsCommand);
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
  let stamps: Map<string, bigint | undefined> | undefined;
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
  let filling: ReturnType<typeof fillGate>;
  try {
    filling = fillGate(gate, values, context.env);
  } catch (error) {
    return stored(trial, gate, {
      checks: [{ item: gate.type, ok: false, note: error instanceof Error ? error.message : String(error) }],
    });
  }

  // In a recheck a gate still speaks of its own task's report, unless a new verdict is what is asked for.
  const report =
    owner.status === "completed" && gate.type !== "verdict_consistent" ? (owner.report ?? trial.report) : trial.report;
  const workdir = workdirOf(context, state);
  const log = `${task.id.replace(/[^\w.-]/g, "_")}-${task.attempts + 1}-${gate.type.replace(/\W/g, "_")}-${randomId(6)}.log`;
  const file = logFile(context.repo, state.id, log);
  if (runsCommand(gate)) {
    mkdirSync(dirname(file), { recursive: true });
    trial.onCommand?.(task.id, fillText(gate.label, values), log);
  }
  const fill = (other: Gate): Record<string, unknown> => fillGate(other, values, context.env).filled;
  const own = { TGP_RUN_ID: state.id, TGP_TASK_ID: owner.id, TGP_WORKDIR: workdir, TGP_RESULT: report.result };
  const evidence = await runGate(gate.type, filling.filled, {
    workdir,
    report,
    change:
      seen &&
      changeEvidence(
        { state, task, report, mark: seen.mark, objects: withSnapshots(context.repo, state.id), fill },
        gate,
        owner,
      ),
    env: runsCommand(gate) ? { ...without(context.env, REPOSITORY_VARIABLES), ...own, ...filling.env } : context.env,
    logFile: file,
    earlierCount: Object.entries(state.test_counts).find(([path]) => path === String(gate.config.path))?.[1],
    signal,
  });
  if (evidence.output) writeDisposable(excerptFile(context.repo, state.id, log), masker(context.env)(evidence.output));
  return stored(trial, gate, evidence, runsCommand(gate) || evidence.output ? log : undefined);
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

/** An edit that was undone while a command ran leaves the content as it was, but not the ctime. */
function changeTimes({ repo }: Context, seen: Look): Map<string, bigint | undefined> {
  const timeOf = (path: string): bigint | undefined => {
    try {
      const stats = lstatSync(join(repo.root, path), { bigint: true });
      return stats.isDirectory() ? undefined : stats.ctimeNs;
    } catch {
      return undefined;
    }
  };
  return new Map(seen.delta.map(({ path }) => [path, timeOf(path)]));
}

function movedSince(trial: Trial, seen: Look, stamps: Map<string, bigint | undefined>, claims: Set<string>): string[] {
  const { context, state } = trial;
  const before = new Set(seen.untracked);
  const admit = admission(context.repo, state, claims);
  const after = takeSnapshot(context.repo, state.id, (path) => before.has(path) && admit(path));
  const appeared = after.untracked.filter((path) => !before.has(path));
  if (appeared.length > 0 && !hasCompany(trial)) setAside(context.repo, state, appeared);
  const touched = [...changeTimes(context, seen)]
    .filter(([path, time]) => stamps.get(path) !== time)
    .map(([path]) => path);
  return [...new Set([...(after.tree === seen.tree ? [] : changedBetween(trial, seen.tree, after.tree)), ...touched])];
}

/** While another worker is at work here, a new file may be theirs, and setting it aside would hide it from their gates. */
function hasCompany({ context, state }: Trial): boolean {
  const tasks = [...state.tasks, ...(readCache(context.repo, state.id)?.state.tasks ?? [])];
  return tasks.some((task) => task.status === "in_progress" && !isHeldBy(task, context.worker));
}

function changedBetween({ context, state }: Trial, from: string, to: string): string[] {
  return diffTrees(withSnapshots(context.repo, state.id), from, to).map(({ path }) => path);
}
