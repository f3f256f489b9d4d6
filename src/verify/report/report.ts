// The answer of `tgp verify`. All its formats are made from this alone.

import { portableFill } from "../../evaluation/placeholder-values.ts";
import type { GateResult } from "../../run/events.ts";
import { talliesOf } from "../../run/rules/approvals.ts";
import { tallyText } from "../../run/rules/approvers.ts";
import { definitionOf, isLeftOut } from "../../run/rules/task-gates.ts";
import { failedFirst, passed, type RunState, type TaskState, type TaskStatus, unlockedTasks } from "../../run/state.ts";
import { shortened } from "../../run/text.ts";
import { type Standing, standing } from "../../run/views/summary.ts";
import type { Fit } from "../cover/contents.ts";
import type { RunRecord } from "../runs/records.ts";
import type { ReportFindings } from "./findings.ts";

export type ProblemCode =
  | "UNCOVERED"
  | "LEFT_OUT"
  | "RUN_MISSING"
  | "RUN_NOT_DONE"
  | "RUN_CORRUPT"
  | "WORKFLOW_UNTRUSTED"
  | "APPROVAL_MISSING"
  | "SIGNATURE_INVALID"
  | "REVIEW_MISSING"
  | "RERUN_FAILED";

export interface Problem {
  code: ProblemCode;
  message: string;
  hint: string;
  path?: string;
  /** For an uncovered path: the run that explains it. */
  run_id?: string;
  /** What a command that was run again printed. */
  output?: string;
}

export interface GateReport {
  label: string;
  passed: boolean | null;
  /** The first few checks, failed ones first. */
  evidence: string[];
}

export interface TaskReport {
  id: string;
  title: string;
  status: TaskStatus;
  result?: string;
  gates: GateReport[];
  /** Where certain people must approve, or several: "2 of 2 approvals from ...". */
  approvals?: string[];
  /** Gates that were not run, since the config sets their command to null. */
  gates_left_out?: string[];
  skipped?: { how: "agent" | "when" | "override"; reason: string; by: string };
}

export interface RunReport {
  run_id: string;
  title: string;
  workflow: string;
  state: Standing;
  /** Whether the verdict rests on it. A run that is only named by a commit is listed too. */
  used: boolean;
  params: Record<string, string>;
  tasks: TaskReport[];
  /** `signer` is set only where the signature was checked against the base's keys. */
  approvals: { task: string; kind: "approved" | "override"; by: string; note: string; signer?: string }[];
}

export interface VerifyReport extends ReportFindings {
  ok: boolean;
  base: string | null;
  head: string;
  runs: RunReport[];
  /** Each path that needs cover. */
  paths: { path: string; run_id: string | null; how: Fit | "review" | "uncovered" }[];
  /** How many changed paths need none. */
  exempt: number;
  problems: Problem[];
  warnings: string[];
  /** With `forge_reviews`: who approved the pull request, and how signoff's gates then came out in the job. */
  review?: { approvers: string[]; gates: GateReport[] };
  /** With `--rerun`: the commands that were run again. */
  rerun?: { run_id: string; label: string; passed: boolean }[];
}

const MOST_CHECKS = 3;
const MOST_TEXT = 500;

export function reportRun({ state, rulings }: RunRecord, used: boolean, signed: boolean): RunReport {
  return {
    run_id: state.id,
    title: state.title,
    workflow: state.workflow.id,
    state: standing(state),
    used,
    params: state.params,
    tasks: unlockedTasks(state).map((task) => reportTask(state, task, used && signed)),
    approvals: rulings.map(({ task, kind, by, note, signature }) => ({
      task,
      kind,
      by: by.name,
      note: shortened(note, MOST_TEXT),
      signer: used && signed ? signature?.signer : undefined,
    })),
  };
}

function reportTask(state: RunState, task: TaskState, isSigned: boolean): TaskReport {
  const definition = definitionOf(state, task);
  const { title, gates } = definition;
  const fill = portableFill(state);
  const leftOut = gates.filter((gate) => isLeftOut(gate, state.config));
  return {
    id: task.id,
    title: fill(title, definition),
    status: task.status,
    result: task.report && shortened(task.report.result, MOST_TEXT),
    gates: (task.evaluated?.results ?? [])
      .filter(({ type }) => type !== "manual")
      .map((result) => reportGate({ ...result, label: fill(result.label, result) })),
    approvals:
      task.approval?.quorums &&
      talliesOf(task).map((one) => `${tallyText(one)} (${isSigned ? "signed" : "no signature checked"})`),
    gates_left_out: leftOut.length > 0 ? leftOut.map((gate) => fill(gate.label, definition)) : undefined,
    skipped: task.skipped && { ...task.skipped, by: task.skipped.by.name },
  };
}

export function reportGate(result: GateResult): GateReport {
  return {
    label: result.label,
    passed: passed(result),
    evidence: failedFirst(result.checks)
      .slice(0, MOST_CHECKS)
      .map(({ item, note }) => shortened(`${item}: ${note}`, MOST_TEXT)),
  };
}
