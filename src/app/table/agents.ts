import type { Row } from "./commands.ts";
import { base, currentRun, flag, params, reason, report, run, task, text, title, wait, worker, yes } from "./fields.ts";

export const FOR_AGENTS: Row[] = [
  {
    name: "workflows",
    alias: "templates",
    summary: "List the workflows that can be started",
    fields: [],
    examples: ["tgp workflows"],
    tool: "reads",
    run: async (caller) => (await import("../project/templates.ts")).listTemplates(caller),
  },
  {
    name: "start",
    summary: "Start a run of a workflow, and get its first tasks",
    fields: [text("template", "<workflow>", "the workflow's name"), params, title, base, worker],
    examples: ['tgp start bugfix --title "Totals are off by one"', "tgp start ./my-flow.yaml --param site=example.com"],
    tool: "writes",
    run: async (caller, input) => (await import("../agent/start.ts")).start(caller, input),
  },
  {
    name: "next",
    summary: "Get your open tasks, claiming free ones. Safe to repeat",
    fields: [currentRun, worker, { ...wait, help: "wait up to this long, until there is work or the run ends" }],
    examples: ["tgp next", "tgp next bugfix-k3x --wait 100"],
    tool: "writes",
    run: async (caller, input) => (await import("../agent/next.ts")).next(caller, input),
  },
  {
    name: "done",
    summary: "Report a task. Its gates check the work, and only then does the run go on",
    fields: [run, task, ...report, worker, wait],
    examples: ['tgp done bugfix-k3x fix --result "Count from 0; the suite passes" --changed src/total.js'],
    tool: "writes",
    run: async (caller, input) => (await import("../agent/done.ts")).done(caller, input),
  },
  {
    name: "check",
    summary: "Run a task's gates without recording anything or spending an attempt",
    fields: [run, task, ...report, worker, wait],
    examples: ["tgp check bugfix-k3x fix --changed src/total.js"],
    tool: "writes",
    run: async (caller, input) => (await import("../agent/done.ts")).check(caller, input),
  },
  {
    name: "fail",
    summary: "Report that a task cannot be done. A person then decides",
    fields: [
      run,
      task,
      { name: "error", kind: "text", cli: "--error <text>", help: "what went wrong", file: true },
      worker,
    ],
    examples: ['tgp fail bugfix-k3x fix --error "The fault is in a vendored library"'],
    tool: "writes",
    run: async (caller, input) => (await import("../agent/fail-skip-heartbeat.ts")).fail(caller, input),
  },
  {
    name: "skip",
    summary: "Skip a task that is marked skippable",
    fields: [
      run,
      task,
      reason,
      worker,
      flag("override", "--override", "for a person: skip any open task, on record as an override"),
      {
        name: "gates",
        kind: "list",
        cli: "--gate <label>",
        help: "a gate that the override excuses; by default those that failed",
        cliOnly: true,
      },
      { ...yes, cliOnly: true },
    ],
    examples: ['tgp skip feature-8fq docs --reason "Nothing that users see has changed"'],
    tool: "writes",
    run: async (caller, input) =>
      input.override
        ? (await import("../people/rulings.ts")).override(caller, input)
        : (await import("../agent/fail-skip-heartbeat.ts")).skip(caller, input),
  },
  {
    name: "drop",
    summary: "End a run that you started by mistake. No run then covers its edits",
    fields: [currentRun, reason, worker],
    examples: ['tgp drop --reason "This is a feature, not a bug"'],
    tool: "writes",
    run: async (caller, input) => (await import("../agent/fail-skip-heartbeat.ts")).drop(caller, input),
  },
  {
    name: "heartbeat",
    summary: "Extend your lease on a task",
    fields: [run, task, worker],
    examples: ["tgp heartbeat bugfix-k3x fix"],
    tool: "writes",
    run: async (caller, input) => (await import("../agent/fail-skip-heartbeat.ts")).heartbeat(caller, input),
  },
  {
    name: "recheck",
    summary: "Run a finished run's held gates again, after its files have changed",
    fields: [
      currentRun,
      { ...flag("cancel", "--cancel", "close the open recheck, and leave the run as it had finished"), cliOnly: true },
      worker,
      wait,
    ],
    examples: ["tgp recheck", "tgp recheck --cancel"],
    tool: "writes",
    run: async (caller, input) => (await import("../agent/recheck.ts")).recheck(caller, input),
  },
];
