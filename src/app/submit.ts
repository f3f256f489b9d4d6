// Judges a report and records what came of it. It runs in the caller's process, or for slow gates in the evaluator.
import { GATES, runsCommand } from "../gates/registry.ts";
import { fromRoot } from "../run/change.ts";
import type { Command } from "../run/decide.ts";
import type { GateResult, Report } from "../run/events.ts";
import { admits } from "../run/held.ts";
import { isHeldBy } from "../run/leases.ts";
import { isRecheckOpen, type Judgement } from "../run/reports.ts";
import { closesStage, findTask, gatesOf, ownerOf, RECHECK, type RunState, type TaskStatus } from "../run/state.ts";
import { logFile } from "../store/local.ts";
import { loadRun, type StoredRun } from "../store/runs.ts";
import { tailOf } from "../system/files.ts";
import { masker } from "../system/masking.ts";
import { change } from "./change.ts";
import type { Context } from "./context.ts";
import { type Findings, judge, judgeAgain, type Trial } from "./judge.ts";
import { scrubber } from "./privacy.ts";
import { unrecordedAside } from "./set-aside.ts";

export interface Submission {
  task: string;
  /** The task's turn when the report was made. */
  turn: string;
  report: Report;
  /** For `check`. */
  dry: boolean;
}

export interface Outcome {
  task: string;
  passed: boolean;
  results: GateResult[];
  dry: boolean;
  /** The tree that was judged, and the task's status and turn afterwards. */
  tree: string | undefined;
  status: TaskStatus;
  turn: string | undefined;
}

const SHARED_LOG_BYTES = 1024 * 1024;

export async function submit(
  context: Context,
  run: StoredRun,
  { task: id, turn, report, dry }: Submission,
  watch: Pick<Trial, "signal" | "onCommand">,
): Promise<{ run: StoredRun; outcome: Outcome }> {
  const trialOn = (state: RunState): Trial | undefined => {
    const task = state.tasks.find((open) => open.id === id && open.turn === turn);
    return task && { context, state, task, report, ...watch };
  };
  // Where the task has moved on there is nothing to judge, and `decide` says why.
  const first = trialOn(run.state);
  let findings: Findings = first ? await judge(first) : { refs: [], results: [], seen: undefined, moved: [] };
  let judgedOn = run.state;

  let after = run;
  if (!dry) {
    const latest = isSlow(run.state, id) ? await loadRun(context.repo, run.state.id) : run;
    const command = async (state: RunState): Promise<Command> => {
      const trial = trialOn(state);
      const lanesMoved =
        state.marks.length !== judgedOn.marks.length || closesStage(state, id) !== closesStage(judgedOn, id);
      if (trial && findings.seen && lanesMoved) {
        findings = await judgeAgain(trial, findings);
        judgedOn = state;
      }
      return {
        type: "report",
        worker: context.worker,
        judgement: judgementOf(context, state, { task: id, turn, report }, findings),
      };
    };
    after = await change(context, latest, command, { files: () => sharedLogs(context, run.state, findings.results) });
  }
  const { results, seen } = findings;
  const task = findTask(after.state, id);
  const passed = results.every((result) => admits(result, id));
  return {
    run: after,
    outcome: { task: id, passed, results, dry, tree: seen?.tree, status: task?.status ?? "pending", turn: task?.turn },
  };
}

/** Whether judging this task may start a process. */
export function isSlow(state: RunState, id: string): boolean {
  const task = findTask(state, id);
  // A recheck finds out which gates are stale only when it looks.
  return id === RECHECK || (task !== undefined && gatesOf(state, task).some(({ gate }) => runsCommand(gate)));
}

/** The recheck that this worker now holds, if it needs nothing from an agent. */
export function automaticRecheck({ worker }: Context, state: RunState): Submission | undefined {
  const [task] = state.tasks;
  if (!task || !isRecheckOpen(state) || !isHeldBy(task, worker) || task.report) return undefined;
  const needsAgent = gatesOf(state, task).some(
    ({ ref, gate }) =>
      gate.type === "verdict_consistent" ||
      (GATES.get(gate.type)?.readsReport && ownerOf(state, ref).status !== "completed"),
  );
  const report = { result: "Rechecked by tgp on the final files.", outputs: {}, artifacts: [], changed_files: [] };
  return needsAgent ? undefined : { task: RECHECK, turn: task.turn, report, dry: false };
}

function judgementOf(
  context: Context,
  state: RunState,
  { task, turn, report }: Omit<Submission, "dry">,
  findings: Findings,
): Judgement {
  const { refs, results, seen, moved } = findings;
  const sight = seen && { ...seen.mark, moved: moved.length > 0 || undefined };
  const changed = new Set(seen?.delta.map(({ path }) => path));
  return {
    task,
    turn,
    results,
    sight,
    report: masked(context, report, (path) => changed.has(fromRoot(state.scope, path))),
    gates: task === RECHECK ? refs : undefined,
    set_aside: unrecordedAside(context.repo, state),
  };
}

/** The gates saw the report as it was typed; the ref gets it without secrets. */
function masked(context: Context, report: Report, isChanged: (path: string) => boolean): Report {
  const mask = masker(context.env);
  const maskPath = (path: string): string => (isChanged(path) ? path : mask(path));
  return {
    result: mask(report.result),
    outputs: Object.fromEntries(Object.entries(report.outputs).map(([key, value]) => [key, mask(value)])),
    artifacts: report.artifacts.map(maskPath),
    changed_files: report.changed_files.map(maskPath),
    approved: report.approved,
    blocking: report.blocking?.map(mask),
    findings: report.findings?.map(({ requirement, met }) => ({ requirement: mask(requirement), met })),
  };
}

function sharedLogs(context: Context, state: RunState, results: GateResult[]): Record<string, string> {
  if (!state.config.share_logs) return {};
  const scrub = scrubber(context, state);
  const logs = results.filter(runsCommand).flatMap(({ log }) => log || []);
  return Object.fromEntries(
    logs.map((log) => [`logs/${log}`, scrub(tailOf(logFile(context.repo, state.id, log), SHARED_LOG_BYTES))]),
  );
}
