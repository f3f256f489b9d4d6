import { currentRun, flag, number, type Row, text, worker } from "./fields.ts";

const cliOnly = true;
const since = text("--since <age>", "only runs started since this age (30d) or date", { cliOnly });
const template = text("--workflow <name>", "only runs of this workflow", { cliOnly });
const STATES = ["open", "work", "awaiting_approval", "paused", "blocked", "done", "aborted"] as const;

export const READING = {
  status: {
    summary: "Show a run's open tasks and its history so far",
    fields: { run_id: currentRun, worker },
    examples: ["tgp status"],
    tool: "reads",
  },
  runs: {
    summary: "List the newest 50 runs",
    fields: {
      all: flag("--all", "list every run, the archived ones too"),
      state: text("--state <state>", "only runs in this state", { choices: STATES, cliOnly }),
      template,
      since,
      by: text("--by <name>", "only runs in which this person or agent acted; part of a name or address will do", {
        cliOnly,
      }),
      overridden: flag("--overridden", "only runs with an override; with --by, that person's"),
    },
    examples: ["tgp runs --state awaiting_approval", "tgp runs --all --overridden"],
    tool: "reads",
  },
  log: {
    summary: "Show a run's timeline, with the evidence of each gate",
    fields: { run_id: currentRun },
    examples: ["tgp log bugfix-k3x"],
  },
  stats: {
    summary: "Show which gates fail, what is redone, where the time goes, and who let what through",
    fields: { since, template },
    examples: ["tgp stats --since 30d"],
  },
  why: {
    summary: "Find the run behind a line, a file or a commit",
    fields: { target: text("<target>", "a path, path:line, or a commit") },
    examples: ["tgp why src/total.js:42", "tgp why HEAD~3"],
  },
  open: {
    summary: "Open the canvas in a browser, starting its server if need be",
    fields: { run_id: currentRun },
    examples: ["tgp open"],
  },
  export: {
    summary: "Write a run as one HTML file that opens offline",
    fields: {
      run_id: currentRun,
      out: text("-o, --out <file>", "the file to write, or - for stdout"),
      force: flag("--force", "replace a file that is there"),
    },
    examples: ["tgp export bugfix-k3x -o run.html"],
  },
} satisfies Record<string, Row>;

export const SERVERS = {
  serve: {
    summary: "Serve the canvas and the HTTP API",
    fields: {
      port: number("--port <number>", "by default TGP_PORT, your settings, or 8787"),
      host: text("--host <address>", "by default 127.0.0.1"),
      detach: flag("--detach", "go on in the background"),
      stop: flag("--stop", "stop this repository's server"),
    },
    examples: ["tgp serve --detach"],
  },
  mcp: {
    summary: "Offer the agent commands as MCP tools, over stdio",
    fields: {},
    examples: ["tgp mcp"],
  },
  "notify-test": {
    summary: "Send a sample desktop notification",
    fields: {},
    examples: ["tgp notify-test"],
  },
} satisfies Record<string, Row>;
