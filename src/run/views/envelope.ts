// The shape of every reply about one run. docs/cli.md describes it.
import type { StandingConcern } from "../concerns.ts";
import type { Refusal } from "../errors.ts";
import type { Check, Concern, TestSummary, UntestedLine } from "../events.ts";
import type { TaskStatus } from "../state.ts";
import type { Progress, Standing } from "./summary.ts";

export type EnvelopeState = Standing | "wait" | "checking" | "gate_failed" | "rejected";

export interface GateResultView {
  type: string;
  label: string;
  passed: boolean | null;
  checks: Check[];
  /** How many checks the list leaves out. */
  more_checks?: number;
  detail: string;
  hint?: string;
  output?: string;
  tests?: TestSummary;
  concerns?: Concern[];
  reused?: true;
}

export interface TaskFacts {
  task_id: string;
  title: string;
  description: string;
  done_when: string;
  status: TaskStatus;
  stage: number;
  lane: number;
  /** For a task with `for_each`: its item, and that item's place in the list. */
  item?: { value: string; number: number; of: number };
  attempts: number;
  max_attempts: number;
}

export interface TaskView extends TaskFacts {
  gates: string[];
  /** How many gates of a list's other items a recheck leaves out here. */
  more_gates?: number;
  outputs_required: string[];
  skippable?: true;
  worker?: string;
  lease_expires_at?: string;
  report_with?: string;
  feedback?: string;
  error?: string;
  awaiting?: string[];
  last_gate?: GateResultView[];
}

export interface ReportView {
  task_id: string;
  status: TaskStatus;
  accepted: boolean;
  gate_failed: boolean;
  gate_results: GateResultView[];
  more_gates?: number;
  /** Set by `check`: nothing was recorded. */
  dry_run?: true;
}

/** A gate that is running now. */
export interface Checking {
  task_id: string;
  gate: string;
  elapsed_s: number;
}

export interface HistoryEntry {
  task_id: string;
  title: string;
  stage: number;
  status: TaskStatus;
  attempts: number;
  result?: string;
  outputs?: Record<string, string>;
  skipped?: { how: string; reason: string };
}

export interface Envelope {
  tgp: 1;
  run_id: string;
  title: string;
  template: string;
  /** The branch that `tgp run` made for it. */
  branch?: string;
  pull_request?: { number: number; url: string };
  state: EnvelopeState;
  error?: Refusal;
  /** What a person must accept before the run can end, or has. After `check`, what this report would raise. */
  concerns?: StandingConcern[];
  /** The tests that prove the change. */
  proved?: string[];
  /** The first changed lines in which no test notices a mistake, and with them the counts. */
  untested?: UntestedLine[];
  statements?: TestSummary["statements"];
  report?: ReportView;
  /** The recheck that followed the report, where it did not fail. */
  recheck?: ReportView;
  checking?: Checking;
  tasks: TaskView[];
  progress: Progress;
  instruction: string;
  retry_after_s?: number;
  workdir: string;
  worker: string;
  canvas_url: string;
  /** Set while no server answers at `canvas_url`: what a person runs to start one. */
  canvas_command?: string;
  warnings?: string[];
  history?: HistoryEntry[];
  /** How many earlier items of a `for_each` it leaves out. */
  more_history?: number;
}

/** What the call that is being answered adds to the run's state. */
export interface CallResult {
  error?: Refusal;
  report?: ReportView;
  recheck?: ReportView;
  checking?: Checking;
  warnings?: string[];
  /** List every open task, whoever holds it, and the history. */
  overview?: boolean;
}
