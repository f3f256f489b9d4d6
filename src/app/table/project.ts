import { flag, list, number, type Row, text } from "./fields.ts";

const target = text("--base <rev>", "what the change goes into; by default the trunk, or in CI the request's base");
const format = text("--format <name>", "how to report", { choices: ["json", "pretty", "markdown", "github"] });

export const PROJECT = {
  init: {
    summary: "Set tgp up in this repository: config, workflows, hooks and agents",
    fields: {
      agents: list("--agent <name>", "claude, codex, cursor, gemini or vscode; by default those whose files are here"),
      ci: text("--ci <service>", "also write the CI job", { choices: ["github", "gitlab"] }),
      dry_run: flag("--dry-run", "say what would change, and change nothing"),
      undo: flag("--undo", "take the hooks and the agents' set-up out again"),
    },
    examples: ["tgp init --agent claude --ci github"],
  },
  prove: {
    summary: "Show which tests prove the worktree's change, and whether an old test is broken or weakened",
    fields: {
      base: target,
      require_proof: flag("--require-proof", "fail unless a test fails on the old code and passes on the new"),
      fail_on: text("--fail-on <finding>", "with broken, a concern is shown but does not fail the call", {
        choices: ["concern", "broken"],
      }),
      command: text("--command <script>", "the test command; by default the config's, or the one that init would find"),
      timeout: number("--timeout <seconds>", "for each run of the tests; by default 1800"),
      mutants: number(
        "--mutants <seconds>",
        "for breaking changed lines; by default 30, or one run of the tests if that is longer. 0 turns it off",
      ),
      fetch: text("--fetch [remote]", "first fetch the history that is needed"),
      format,
    },
    examples: ["tgp prove", "tgp prove --base HEAD~1 --require-proof"],
  },
  verify: {
    summary: "Prove that a change is the one that passed its gates",
    fields: {
      base: target,
      head: text("--head <rev>", "the change; by default HEAD, or in CI the request's head"),
      runs: list("--run <id>", "a run to try first"),
      rerun: flag("--rerun", "run the held commands again on the checkout"),
      token: text("--token-file <file>", "the GitHub job's token, to ask about its pull request (- is stdin)", {
        file: "only",
      }),
      fetch: text("--fetch [remote]", "first fetch the runs and the history that are needed"),
      keep: flag("--keep", "make the fetched runs that cover the change this clone's own, for tgp sync to send on"),
      format,
    },
    examples: ["tgp verify", "tgp verify --base origin/main --fetch --format markdown"],
  },
  sync: {
    summary: "Exchange runs with a remote. It only ever fast-forwards",
    fields: { remote: text("[remote]", "by default origin") },
    examples: ["tgp sync"],
  },
  validate: {
    summary: "Check a workflow file",
    fields: { file: text("<file>", "the workflow's YAML file") },
    examples: ["tgp validate .tgp/workflows/bugfix.yaml"],
  },
  hooks: {
    summary: "Install or remove the git hooks. The hooks themselves call: tgp hooks run <name>",
    fields: { action: text("<action>", "what to do", { choices: ["install", "uninstall"] }) },
    examples: ["tgp hooks install"],
  },
  doctor: {
    summary: "Find what would make tgp or its hooks fail",
    fields: {},
    examples: ["tgp doctor"],
  },
  prune: {
    summary: "Free the local snapshots and logs of finished runs, and archive old runs",
    fields: {
      older_than: text("--older-than <age>", "archive the runs that ended before this age (90d) or date"),
      on_remote: text("--remote [remote]", "for a person: sync, then archive them on the remote too"),
    },
    examples: ["tgp prune", "tgp prune --older-than 90d --remote"],
  },
  demo: {
    summary: "Watch a scripted agent fix a bug in a scratch repository",
    fields: { keep: flag("--keep", "keep the scratch repository") },
    examples: ["tgp demo"],
  },
} satisfies Record<string, Row>;
