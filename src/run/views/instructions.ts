// The one next action, in words that an agent with no other context can follow.

import { findingsAmong } from "../findings.ts";
import { waitsForMerge } from "../rules/merge-points.ts";
import { ARTIFACT_GATES } from "../rules/task-gates.ts";
import type { RunState, TaskState } from "../state.ts";
import type { Worker } from "../steps/leases.ts";
import { counted, listed, oneLine } from "../text.ts";
import type { Task } from "../workflow.ts";
import type { CallResult, ReportView, TaskView } from "./envelope.ts";
import type { Standing } from "./summary.ts";

/** How a front end names the calls that an agent may make. */
export interface CallSyntax {
  next: (runId: string) => string;
  wait: (runId: string) => string;
  fail: (runId: string, taskId: string) => string;
  skip: (runId: string, taskId: string) => string;
  recheck: (runId: string) => string;
  report: (runId: string, task: Task, needs: ReportNeeds) => string;
  /** Puts an error's hint, which names shell commands, into this syntax. */
  hint: (hint: string, runId: string) => string;
}

export const VERDICT_FIELDS =
  '"approved":true|false,"blocking":["<problem>"],"findings":[{"requirement":"<text>","met":true|false}]';

export type ReportNeeds = Record<"changed" | "artifacts" | "verdict", boolean>;

/** What a task's gates need from its report, beyond the result. A lane's claims are how its files are told from the others'. */
export function reportNeeds({ gates }: Task, isLane = false): ReportNeeds {
  const has = (...types: string[]): boolean => gates.some((gate) => types.includes(gate.type));
  return {
    changed: isLane || has("diff_matches_claims", "tests"),
    artifacts: has(...ARTIFACT_GATES),
    verdict: has("verdict_consistent"),
  };
}

export function shellSyntax(worker: Worker): CallSyntax {
  const as = worker.named ? ` --worker ${worker.id}` : "";
  const syntax: CallSyntax = {
    next: (run) => `tgp next ${run}${as}`,
    wait: (run) => `tgp next ${run}${as} --wait 100`,
    fail: (run, task) => `tgp fail ${run} ${task}${as} --error "<why>"`,
    skip: (run, task) => `tgp skip ${run} ${task}${as} --reason "<why>"`,
    recheck: (run) => `tgp recheck ${run}${as}`,
    hint: (hint, run) => withOwnCalls(hint, syntax, run),
    report(run, task, needs) {
      return [
        `tgp done ${run} ${task.id}${as} --result "<evidence>"`,
        ...task.outputs.map((key) => `--output ${key}=<value>`),
        ...(needs.changed ? ["--changed <path> (once for each file changed)"] : []),
        ...(needs.artifacts ? ["--artifact <path>"] : []),
        ...(needs.verdict ? [`--report-file - (with this JSON on stdin: {${VERDICT_FIELDS}})`] : []),
      ].join(" ");
    },
  };
  return syntax;
}

/** Completes the call that ends a hint. Without its run and worker it could claim another's work. */
export function withOwnCalls(hint: string, syntax: CallSyntax, run: string): string {
  return hint.replace(/tgp (?:(next)( --wait \d+)?|fail (\S+)|recheck(?: \S+)?)$/, (_, next, wait, task) => {
    if (next) return wait ? syntax.wait(run) : syntax.next(run);
    return task ? syntax.fail(run, task) : syntax.recheck(run);
  });
}

interface Situation {
  state: RunState;
  position: Standing | "wait";
  held: TaskState[];
  tasks: TaskView[];
  call: CallResult;
  syntax: CallSyntax;
}

export function instruction(situation: Situation): string {
  const { error, checking, report } = situation.call;
  if (error) return `Refused: ${error.message} ${error.hint}`;
  if (checking) {
    return `The gates of ${checking.task_id} are still running. Change no file. To wait for them: ${situation.syntax.wait(situation.state.id)}`;
  }
  if (report?.dry_run && !report.gate_failed) {
    return `The gates of ${report.task_id} pass, but nothing was recorded. ${findingsIn(report)}Now report it as its report_with shows.`;
  }
  return report?.gate_failed ? `${correction(report)}\n${afterFailure(situation, report)}` : nextAction(situation);
}

const CLAIMS_HINT =
  "Name exactly the files that you changed, as report_with shows. Undo any change that does not belong.";

function findingsIn({ gate_results }: ReportView): string {
  const { concerns, tests } = findingsAmong(gate_results);
  const untested = tests?.statements?.untested ?? 0;
  return [
    concerns.length > 0 &&
      `They raise ${counted(concerns.length, "concern")}: see concerns. Undo any that is an accident. ` +
        "A person will decide on the others, so say in your result why they are right. ",
    untested > 0 &&
      `No test notices a mistake in ${counted(untested, "changed statement")}: see untested. Add tests where they matter. `,
  ]
    .filter(Boolean)
    .join("");
}

function correction(report: ReportView): string {
  const lines = report.gate_results
    .filter((result) => result.passed === false)
    .flatMap((result) => {
      const failed = result.checks.filter((check) => !check.ok);
      const hint = result.hint ?? (result.type === "diff_matches_claims" ? CLAIMS_HINT : undefined);
      return [
        `Not met: ${oneLine(result.label, 200)}`,
        ...failed
          .slice(0, 5)
          .map(({ item, note }) => `- ${result.type} / ${oneLine(item, 200)}: ${oneLine(note, 300)}`),
        ...(failed.length > 5 ? ["  (more in report.gate_results)"] : []),
        ...(result.output ? ["  (its output is in report.gate_results)"] : []),
        ...(hint ? [`  Hint: ${oneLine(hint)}`] : []),
      ];
    });
  const more = report.more_gates ? ["Only some items are shown, those that fail first."] : [];
  return [`${report.task_id} ${report.dry_run ? "would fail" : "failed"} its gates:`, ...lines, ...more].join("\n");
}

function afterFailure(situation: Situation, report: ReportView): string {
  const task = situation.tasks.find(({ task_id }) => task_id === report.task_id);
  if (situation.position !== "work" || task?.status !== "in_progress") return nextAction(situation);
  const left = counted(task.max_attempts - task.attempts, "attempt");
  return `Mend this, then report as its report_with shows (${left} left). If it cannot be done: ${situation.syntax.fail(situation.state.id, task.task_id)}`;
}

function nextAction(situation: Situation): string {
  const { state, position, held, syntax } = situation;
  const named = (status: TaskState["status"]): string =>
    listed(state.tasks.filter((task) => task.status === status).map((task) => task.id));
  const stop = `Change no file. Tell the user, and stop. To go on afterwards: ${syntax.wait(state.id)}`;
  switch (position) {
    case "work":
      if (state.branch && (held.length === 0 || held.some((task) => task.feedback))) {
        return `It is worked on its own branch, ${state.branch}. To have its agent go on: tgp run ${state.id}`;
      }
      return held.length === 0 ? `Work is open. Claim it: ${syntax.next(state.id)}` : work(situation);
    case "wait":
      return `Other workers hold the open tasks. Change no file. Wait with: ${syntax.wait(state.id)}`;
    case "awaiting_approval":
      return `Task ${named("awaiting_approval")} waits for a person's approval, which you may not give. ${stop}`;
    case "paused":
      return `A person paused the run. ${stop}`;
    case "blocked":
      return `Task ${named("failed")} failed, and only a person can retry or skip it. ${stop}`;
    case "done":
      return "The run is finished. Edit no more files: a later edit has passed no gate. Tell the user what was done.";
    case "aborted":
      if (state.is_empty) return "The run changed nothing, so it ended unfinished. Tell the user why.";
      if (!state.has_person) return afterDrop(state);
      return `A person aborted the run${state.abort_reason ? ` (${oneLine(state.abort_reason, 300)})` : ""}. Do no more work on it.`;
  }
}

function afterDrop({ marks: [start] }: RunState): string {
  const base = start?.head ? ` with --base ${start.head.slice(0, 12)}, so that it takes them in` : "";
  return `The run was dropped, and no run covers its edits. Start the right workflow${base}.`;
}

function work({ state, held, tasks, syntax }: Situation): string {
  const skippable = tasks.find(({ skippable, report_with }) => skippable && report_with)?.task_id;
  return [
    waitsForMerge(state) && "The change so far has passed, and can now be committed, pushed and merged.",
    `Do ONLY these task(s) now: ${listed(held.map((task) => task.id))}.`,
    held.some((task) => task.feedback) && "The work was sent back: act on its feedback.",
    held.some((task) => task.evaluated?.passed === false) && "The last report failed: mend what last_gate lists.",
    "Then report as report_with shows.",
    skippable && `If ${skippable} is not needed: ${syntax.skip(state.id, skippable)}`,
  ]
    .filter(Boolean)
    .join(" ");
}
