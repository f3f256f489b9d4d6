import { base, flag, note, number, params, type Row, text, title, worker } from "./fields.ts";

const agent = text("--agent <name>", "claude, codex, gemini or one of the config's; name:model also picks its model");
const pr = flag("--pr", "push each branch, and open a pull request for it on GitHub");
const SHARED = {
  jobs: number("--jobs <number>", "how many branches to work on at once; by default 1"),
  keep_waiting: flag("--wait", "wait for a person's decision instead of exiting"),
  max_minutes: number("--max-minutes <number>", "the most work for each run; by default 60"),
  max_silence: number("--max-silence <minutes>", "how long an agent may print nothing; by default 20"),
  max_cost: number("--max-cost <dollars>", "the most that this call may spend"),
  token: text("--token-file <file>", "in a CI job, the token for GitHub (- is stdin)", { file: "only" }),
  worker,
};

export const DRIVING = {
  run: {
    summary: "Have an agent do each task of a run, until a person is needed",
    fields: {
      template: text("[workflow-or-run]", "a workflow to start, or a run to go on with; by default the current run"),
      agent,
      title,
      params,
      base,
      note: { ...note, help: "give the run back to its agent with this, even if it has finished" },
      worktree: flag("--worktree", "work on a new branch, in a worktree of its own, and commit the change"),
      each: text(
        "--each <list>",
        "do that for each issue: lines, Markdown, the JSON of gh issue list, or a folder (- is stdin)",
      ),
      pr,
      ...SHARED,
    },
    examples: [
      'tgp run bugfix --agent claude --title "Totals are off by one"',
      "tgp run bugfix --each bugs.md --jobs 4 --pr --max-cost 20",
      'tgp run bugfix-k3x --note "Round half up"',
    ],
  },
  tend: {
    summary:
      "Go on with every open driven branch, and have its agent mend conflicts, failed checks and review comments",
    fields: { agent, pr, ...SHARED },
    examples: ["tgp tend --jobs 4"],
  },
} satisfies Record<string, Row>;
