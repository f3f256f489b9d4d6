import type { Row } from "./commands.ts";
import { flag, text } from "./fields.ts";

const format = text("format", "--format <name>", "how to report", ["json", "pretty", "markdown", "github"]);

export const PROJECT: Row[] = [
  {
    name: "init",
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
    name: "prove",
    summary: "Show which tests prove the worktree's change, and whether an old test is broken or weakened",
    fields: [
      text("base", "--base <rev>", "what the change goes into; by default the trunk, or in CI the request's base"),
      flag("require_proof", "--require-proof", "fail unless a test fails on the old code and passes on the new"),
      text("fail_on", "--fail-on <finding>", "with broken, a concern is shown but does not fail the call", [
        "concern",
        "broken",
      ]),
      text(
        "command",
        "--command <script>",
        "the test command; by default the config's, or the one that init would find",
      ),
      {
        name: "timeout",
        kind: "number",
        cli: "--timeout <seconds>",
        help: "for each run of the tests; by default 1800",
      },
      {
        name: "mutants",
        kind: "number",
        cli: "--mutants <seconds>",
        help: "for breaking changed lines; by default 30, or one run of the tests if that is longer. 0 turns it off",
      },
      text("fetch", "--fetch [remote]", "first fetch the history that is needed"),
      format,
    ],
    examples: ["tgp prove", "tgp prove --base HEAD~1 --require-proof"],
  },
  {
    name: "verify",
    summary: "Prove that a change is the one that passed its gates",
    fields: [
      text("base", "--base <rev>", "what the change goes into; by default the trunk, or in CI the request's base"),
      text("head", "--head <rev>", "the change; by default HEAD, or in CI the request's head"),
      { name: "runs", kind: "list", cli: "--run <id>", help: "a run to try first" },
      flag("rerun", "--rerun", "run the held commands again on the checkout"),
      {
        ...text("token", "--token-file <file>", "the GitHub job's token, to ask about its pull request (- is stdin)"),
        file: "only",
      },
      text("fetch", "--fetch [remote]", "first fetch the runs and the history that are needed"),
      flag("keep", "--keep", "make the fetched runs that cover the change this clone's own, for tgp sync to send on"),
      format,
    ],
    examples: ["tgp verify", "tgp verify --base origin/main --fetch --format markdown"],
  },
  {
    name: "sync",
    summary: "Exchange runs with a remote. It only ever fast-forwards",
    fields: [text("remote", "[remote]", "by default origin")],
    examples: ["tgp sync"],
  },
  {
    name: "validate",
    summary: "Check a workflow file",
    fields: [text("file", "<file>", "the workflow's YAML file")],
    examples: ["tgp validate .tgp/workflows/bugfix.yaml"],
    run: async (caller, input) => (await import("../project/templates.ts")).validate(caller, input),
  },
  {
    name: "hooks",
    summary: "Install or remove the git hooks. The hooks themselves call: tgp hooks run <name>",
    fields: [text("action", "<action>", "what to do", ["install", "uninstall"])],
    examples: ["tgp hooks install"],
  },
  {
    name: "doctor",
    summary: "Find what would make tgp or its hooks fail",
    fields: [],
    examples: ["tgp doctor"],
  },
  {
    name: "prune",
    summary: "Free the local snapshots and logs of finished runs, and archive old runs",
    fields: [
      text("older_than", "--older-than <age>", "archive the runs that ended before this age (90d) or date"),
      text("on_remote", "--remote [remote]", "for a person: sync, then archive them on the remote too"),
    ],
    examples: ["tgp prune", "tgp prune --older-than 90d --remote"],
  },
  {
    name: "demo",
    summary: "Watch a scripted agent fix a bug in a scratch repository",
    fields: [flag("keep", "--keep", "keep the scratch repository")],
    examples: ["tgp demo"],
  },
];
