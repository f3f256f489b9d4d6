import {
  base,
  currentRun,
  flag,
  list,
  number,
  pairs,
  params,
  type Row,
  reason,
  run_id,
  task_id,
  text,
  title,
  worker,
  yes,
} from "./fields.ts";

const wait = number("--wait <seconds>", "how long to wait on slow gates before answering checking");

export const report = {
  result: text("--result <text>", "what you did, with evidence", { file: true }),
  outputs: pairs("--output <key=value>", "an output that the task requires"),
  artifacts: list("--artifact <path>", "a file that you produced"),
  changed_files: list("--changed <path>", "a file that you added, changed or deleted"),
  report: text(
    "--report-file <file>",
    "the report as JSON: result, outputs, artifacts, changed_files, approved, blocking, findings (- is stdin)",
    { file: "only", cliOnly: true },
  ),
};

export const FOR_AGENTS = {
  workflows: {
    alias: "templates",
    summary: "List the workflows that can be started",
    fields: {},
    examples: ["tgp workflows"],
    tool: "reads",
  },
  start: {
    summary: "Start a run of a workflow, and get its first tasks",
    fields: { template: text("<workflow>", "the workflow's name"), params, title, base, worker },
    examples: ['tgp start bugfix --title "Totals are off by one"', "tgp start ./my-flow.yaml --param site=example.com"],
    tool: "writes",
  },
  next: {
    summary: "Get your open tasks, claiming free ones. Safe to repeat",
    fields: {
      run_id: currentRun,
      worker,
      wait: { ...wait, help: "wait up to this long, until there is work or the run ends" },
    },
    examples: ["tgp next", "tgp next bugfix-k3x --wait 100"],
    tool: "writes",
  },
  done: {
    summary: "Report a task. Its gates check the work, and only then does the run go on",
    fields: { run_id, task_id, ...report, worker, wait },
    examples: ['tgp done bugfix-k3x fix --result "Count from 0; the suite passes" --changed src/total.js'],
    tool: "writes",
  },
  check: {
    summary: "Run a task's gates without recording anything or spending an attempt",
    fields: { run_id, task_id, ...report, worker, wait },
    examples: ["tgp check bugfix-k3x fix --changed src/total.js"],
    tool: "writes",
  },
  fail: {
    summary: "Report that a task cannot be done. A person then decides",
    fields: { run_id, task_id, error: text("--error <text>", "what went wrong", { file: true }), worker },
    examples: ['tgp fail bugfix-k3x fix --error "The fault is in a vendored library"'],
    tool: "writes",
  },
  skip: {
    summary: "Skip a task that is marked skippable",
    fields: {
      run_id,
      task_id,
      reason,
      worker,
      override: flag("--override", "for a person: skip any open task, on record as an override"),
      gates: list("--gate <label>", "a gate that the override excuses; by default those that failed", {
        cliOnly: true,
      }),
      yes,
    },
    examples: ['tgp skip feature-8fq docs --reason "Nothing that users see has changed"'],
    tool: "writes",
  },
  drop: {
    summary: "End a run that you started by mistake. No run then covers its edits",
    fields: { run_id: currentRun, reason, worker },
    examples: ['tgp drop --reason "This is a feature, not a bug"'],
    tool: "writes",
  },
  heartbeat: {
    summary: "Extend your lease on a task",
    fields: { run_id, task_id, worker },
    examples: ["tgp heartbeat bugfix-k3x fix"],
    tool: "writes",
  },
  recheck: {
    summary: "Run a finished run's held gates again, after its files have changed",
    fields: {
      run_id: currentRun,
      cancel: flag("--cancel", "close the open recheck, and leave the run as it had finished"),
      worker,
      wait,
    },
    examples: ["tgp recheck", "tgp recheck --cancel"],
    tool: "writes",
  },
} satisfies Record<string, Row>;
