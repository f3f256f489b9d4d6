import { base, currentRun, flag, note, type Row, reason, run_id, task_id, text, title, yes } from "./fields.ts";

export const FOR_PEOPLE = {
  approve: {
    summary: "Approve a task that waits for a person, or go through all that wait",
    fields: {
      run_id: text("[run]", "the run; by default each that waits, in turn"),
      task_id: text("[task]", "the task; by default the one that waits"),
      note,
      yes,
      all: flag("--all", "also show what you have approved before"),
    },
    examples: ["tgp approve", "tgp approve bugfix-k3x approval"],
    humanOnly: true,
  },
  reject: {
    summary: "Turn down a task that waits for a person. It counts as a failed attempt",
    fields: { run_id, task_id, note },
    examples: ['tgp reject bugfix-k3x approval --note "Handle the empty list too"'],
    humanOnly: true,
  },
  retry: {
    summary: "Give a failed task its attempts back",
    fields: { run_id, task_id, note: { ...note, help: "an answer or advice for the agent" } },
    examples: ["tgp retry bugfix-k3x fix", 'tgp retry bugfix-k3x fix --note "Round half up"'],
    humanOnly: true,
  },
  pause: {
    summary: "Hold a run: it takes no report until it is resumed",
    fields: { run_id: currentRun },
    examples: ["tgp pause"],
    humanOnly: true,
  },
  resume: {
    summary: "Let a paused run go on",
    fields: { run_id: currentRun },
    examples: ["tgp resume"],
    humanOnly: true,
  },
  abort: {
    summary: "End a run for good. Its work then no longer counts as checked",
    fields: { run_id: currentRun, reason },
    examples: ['tgp abort --reason "Not a bug"'],
    humanOnly: true,
  },
  release: {
    summary: "Give up this worktree's claims on a run, and its tie to it",
    fields: { run_id: currentRun },
    examples: ["tgp release"],
    humanOnly: true,
  },
  signoff: {
    summary: "Put work done by hand through the signoff workflow, and approve it",
    fields: { title, base: { ...base, help: "where the work began; by default the trunk" }, note, yes },
    examples: ["tgp signoff"],
    humanOnly: true,
  },
} satisfies Record<string, Row>;
