// Every command, once. The CLI, the MCP tools and docs/cli.md are all made from this table.
import type { Caller } from "./context.ts";
import {
  base,
  currentRun,
  type Field,
  flag,
  note,
  reason,
  report,
  run,
  task,
  text,
  title,
  wait,
  worker,
} from "./fields.ts";
import type { Input } from "./input.ts";

export interface CommandSpec {
  name: string;
  group: "For agents" | "For people" | "Reading runs" | "Project" | "Servers";
  summary: string;
  fields: Field[];
  examples: string[];
  /** Offered as the MCP tool tgp_<name>. One that "reads" changes nothing. */
  tool?: "reads" | "writes";
  /** Refused in an agent's shell. */
  humanOnly?: true;
  /** The use case, loaded when it is called. A command without one belongs to a front end. */
  run?: (caller: Caller, input: Input) => Promise<object>;
}

const FOR_AGENTS: CommandSpec[] = [
  {
    name: "templates",
    group: "For agents",
    summary: "List the workflows that can be started",
    fields: [],
    examples: ["tgp templates"],
    tool: "reads",
    run: async (caller) => (await import("./templates.ts")).listTemplates(caller),
  },
  {
    name: "start",
    group: "For agents",
    summary: "Start a run of a workflow, and get its first tasks",
    fields: [
      text("template", "<template>", "the workflow's name"),
      { name: "params", kind: "pairs", cli: "--param <key=value>", help: "a param of the workflow" },
      title,
      base,
      worker,
    ],
    examples: ['tgp start bugfix --title "Totals are off by one"', "tgp start ./my-flow.yaml --param site=example.com"],
    tool: "writes",
    run: async (caller, input) => (await import("./start.ts")).start(caller, input),
  },
  {
    name: "next",
    group: "For agents",
    summary: "Get your open tasks, claiming free ones. Safe to repeat",
    fields: [currentRun, worker, { ...wait, help: "wait up to this long, until there is work or the run ends" }],
    examples: ["tgp next", "tgp next bugfix-k3x --wait 100"],
    tool: "writes",
    run: async (caller, input) => (await import("./next.ts")).next(caller, input),
  },
  {
    name: "done",
    group: "For agents",
    summary: "Report a task. Its gates check the work, and only then does the run go on",
    fields: [run, task, ...report, worker, wait],
    examples: ['tgp done bugfix-k3x fix --result "Count from 0; the suite passes" --changed src/total.js'],
    tool: "writes",
    run: async (caller, input) => (await import("./done.ts")).done(caller, input),
  },
  {
    name: "check",
    group: "For agents",
    summary: "Run a task's gates without recording anything or spending an attempt",
    fields: [run, task, ...report, worker, wait],
    examples: ["tgp check bugfix-k3x fix --changed src/total.js"],
    tool: "writes",
    run: async (caller, input) => (await import("./done.ts")).check(caller, input),
  },
  {
    name: "fail",
    group: "For agents",
    summary: "Report that a task cannot be done. A person then decides",
    fields: [
      run,
      task,
      { name: "error", kind: "text", cli: "--error <text>", help: "what went wrong", file: true },
      worker,
    ],
    examples: ['tgp fail bugfix-k3x fix --error "The fault is in a vendored library"'],
    tool: "writes",
    run: async (caller, input) => (await import("./agent-calls.ts")).fail(caller, input),
  },
  {
    name: "skip",
    group: "For agents",
    summary: "Skip a task that is marked skippable",
    fields: [
      run,
      task,
      reason,
      worker,
      flag("override", "--override", "for a person: skip any open task, on record as an override"),
    ],
    examples: ['tgp skip feature-8fq docs --reason "Nothing that users see has changed"'],
    tool: "writes",
    run: async (caller, input) =>
      input.override
        ? (await import("./rulings.ts")).override(caller, input)
        : (await import("./agent-calls.ts")).skip(caller, input),
  },
  {
    name: "heartbeat",
    group: "For agents",
    summary: "Extend your lease on a task",
    fields: [run, task, worker],
    examples: ["tgp heartbeat bugfix-k3x fix"],
    tool: "writes",
    run: async (caller, input) => (await import("./agent-calls.ts")).heartbeat(caller, input),
  },
  {
    name: "recheck",
    group: "For agents",
    summary: "Run a finished run's held gates again, after its files have changed",
    fields: [currentRun, worker, wait],
    examples: ["tgp recheck"],
    tool: "writes",
    run: async (caller, input) => (await import("./done.ts")).recheck(caller, input),
  },
];

const READING: CommandSpec[] = [
  {
    name: "status",
    group: "Reading runs",
    summary: "Show a run's open tasks and its history so far",
    fields: [currentRun, worker],
    examples: ["tgp status"],
    tool: "reads",
    run: async (caller, input) => (await import("./next.ts")).status(caller, input),
  },
  {
    name: "runs",
    group: "Reading runs",
    summary: "List the newest 50 runs",
    fields: [flag("all", "--all", "list every run")],
    examples: ["tgp runs --all"],
    tool: "reads",
    run: async (caller, input) => (await import("./runs.ts")).listRuns(caller, input),
  },
  {
    name: "log",
    group: "Reading runs",
    summary: "Show a run's timeline, with the evidence of each gate",
    fields: [currentRun],
    examples: ["tgp log bugfix-k3x"],
    run: async (caller, input) => (await import("./log.ts")).log(caller, input),
  },
  {
    name: "open",
    group: "Reading runs",
    summary: "Open the canvas in a browser, starting its server if need be",
    fields: [currentRun],
    examples: ["tgp open"],
  },
  {
    name: "export",
    group: "Reading runs",
    summary: "Write a run as one HTML file that opens offline",
    fields: [currentRun, text("out", "-o, --out <file>", "the file to write")],
    examples: ["tgp export bugfix-k3x -o run.html"],
  },
];

type Control = "retry" | "pause" | "resume" | "abort" | "release";

function forPeople(
  name: string,
  summary: string,
  fields: Field[],
  example: string,
  run: CommandSpec["run"],
): CommandSpec {
  return { name, group: "For people", summary, fields, examples: [example], humanOnly: true, run };
}

function control(name: Control, summary: string, fields: Field[], example: string): CommandSpec {
  return forPeople(name, summary, fields, example, async (caller, input) =>
    (await import("./controls.ts"))[name](caller, input),
  );
}

const FOR_PEOPLE: CommandSpec[] = [
  forPeople(
    "approve",
    "Approve a task that waits for a person",
    [run, task, note, flag("yes", "-y, --yes", "do not ask to confirm")],
    "tgp approve bugfix-k3x approval",
    async (caller, input) => (await import("./rulings.ts")).approve(caller, input),
  ),
  forPeople(
    "reject",
    "Turn down a task that waits for a person. It counts as a failed attempt",
    [run, task, note],
    'tgp reject bugfix-k3x approval --note "Handle the empty list too"',
    async (caller, input) => (await import("./rulings.ts")).reject(caller, input),
  ),
  control("retry", "Give a failed task its attempts back", [run, task], "tgp retry bugfix-k3x fix"),
  control("pause", "Hold a run: it takes no report until it is resumed", [currentRun], "tgp pause"),
  control("resume", "Let a paused run go on", [currentRun], "tgp resume"),
  control(
    "abort",
    "End a run for good. It then covers nothing",
    [currentRun, reason],
    'tgp abort --reason "Not a bug"',
  ),
  control("release", "Give up this worktree's claims on a run, and its tie to it", [currentRun], "tgp release"),
  forPeople(
    "signoff",
    "Put work done by hand through the signoff workflow, and approve it",
    [title, { ...base, help: "where the work began; by default the trunk" }, note],
    "tgp signoff",
    async (caller, input) => (await import("./signoff.ts")).signoff(caller, input),
  ),
];

const PROJECT: CommandSpec[] = [
  {
    name: "init",
    group: "Project",
    summary: "Set tgp up in this repository: config, workflows, hooks and agents",
    fields: [
      {
        name: "agents",
        kind: "list",
        cli: "--agent <name>",
        help: "claude, codex, cursor, gemini or vscode; by default those whose files are here",
      },
      text("ci", "--ci <service>", "also write the CI job", ["github", "gitlab"]),
      flag("dry_run", "--dry-run", "say what would change, and change nothing"),
      flag("undo", "--undo", "take the hooks and the agents' set-up out again"),
    ],
    examples: ["tgp init --agent claude --ci github"],
  },
  {
    name: "verify",
    group: "Project",
    summary: "Prove that a change is the one that passed its gates",
    fields: [
      text("base", "--base <rev>", "what the change goes into; by default the trunk, or in CI the request's base"),
      text("head", "--head <rev>", "the change; by default HEAD, or in CI the request's head"),
      { name: "runs", kind: "list", cli: "--run <id>", help: "a run to try first" },
      flag("rerun", "--rerun", "run the held commands again on the checkout"),
      text("fetch", "--fetch [remote]", "first fetch the runs and the history that are needed"),
      text("format", "--format <name>", "how to report", ["json", "pretty", "markdown", "github"]),
    ],
    examples: ["tgp verify", "tgp verify --base origin/main --fetch --format markdown"],
  },
  {
    name: "sync",
    group: "Project",
    summary: "Exchange runs with a remote. It only ever fast-forwards",
    fields: [text("remote", "[remote]", "by default origin")],
    examples: ["tgp sync"],
  },
  {
    name: "validate",
    group: "Project",
    summary: "Check a workflow file",
    fields: [text("file", "<file>", "the workflow's YAML file")],
    examples: ["tgp validate .tgp/workflows/bugfix.yaml"],
    run: async (caller, input) => (await import("./templates.ts")).validate(caller, input),
  },
  {
    name: "hooks",
    group: "Project",
    summary: "Install or remove the git hooks. The hooks themselves call: tgp hooks run <name>",
    fields: [text("action", "<action>", "what to do", ["install", "uninstall"])],
    examples: ["tgp hooks install"],
  },
  {
    name: "doctor",
    group: "Project",
    summary: "Find what would make tgp or its hooks fail",
    fields: [],
    examples: ["tgp doctor"],
  },
  {
    name: "prune",
    group: "Project",
    summary: "Free the local snapshots and logs of finished runs",
    fields: [],
    examples: ["tgp prune"],
  },
  {
    name: "demo",
    group: "Project",
    summary: "Watch a scripted agent fix a bug in a scratch repository",
    fields: [flag("keep", "--keep", "keep the scratch repository")],
    examples: ["tgp demo"],
  },
];

const SERVERS: CommandSpec[] = [
  {
    name: "serve",
    group: "Servers",
    summary: "Serve the canvas and the HTTP API",
    fields: [
      { name: "port", kind: "number", cli: "--port <number>", help: "by default TGP_PORT, your settings, or 8787" },
      text("host", "--host <address>", "by default 127.0.0.1"),
      flag("detach", "--detach", "go on in the background"),
      flag("stop", "--stop", "stop this repository's server"),
    ],
    examples: ["tgp serve --detach"],
  },
  {
    name: "mcp",
    group: "Servers",
    summary: "Offer the agent commands as MCP tools, over stdio",
    fields: [],
    examples: ["tgp mcp"],
  },
  {
    name: "notify-test",
    group: "Servers",
    summary: "Send a sample desktop notification",
    fields: [],
    examples: ["tgp notify-test"],
  },
];

export const COMMANDS: readonly CommandSpec[] = [...FOR_AGENTS, ...FOR_PEOPLE, ...READING, ...PROJECT, ...SERVERS];
