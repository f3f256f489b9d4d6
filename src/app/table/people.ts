import type { Row } from "./commands.ts";
import { base, currentRun, flag, note, reason, run, task, title, yes } from "./fields.ts";

export const FOR_PEOPLE: Row[] = [
  {
    name: "approve",
    summary: "Approve a task that waits for a person",
    fields: [run, task, note, yes, flag("all", "--all", "also show what you have approved before")],
    examples: ["tgp approve bugfix-k3x approval"],
    humanOnly: true,
    run: async (caller, input) => (await import("../people/rulings.ts")).approve(caller, input),
  },
  {
    name: "reject",
    summary: "Turn down a task that waits for a person. It counts as a failed attempt",
    fields: [run, task, note],
    examples: ['tgp reject bugfix-k3x approval --note "Handle the empty list too"'],
    humanOnly: true,
    run: async (caller, input) => (await import("../people/rulings.ts")).reject(caller, input),
  },
  {
    name: "retry",
    summary: "Give a failed task its attempts back",
    fields: [run, task, { ...note, help: "an answer or advice for the agent" }],
    examples: ["tgp retry bugfix-k3x fix", 'tgp retry bugfix-k3x fix --note "Round half up"'],
    humanOnly: true,
    run: async (caller, input) => (await import("../people/controls.ts")).retry(caller, input),
  },
  {
    name: "pause",
    summary: "Hold a run: it takes no report until it is resumed",
    fields: [currentRun],
    examples: ["tgp pause"],
    humanOnly: true,
    run: async (caller, input) => (await import("../people/controls.ts")).pause(caller, input),
  },
  {
    name: "resume",
    summary: "Let a paused run go on",
    fields: [currentRun],
    examples: ["tgp resume"],
    humanOnly: true,
    run: async (caller, input) => (await import("../people/controls.ts")).resume(caller, input),
  },
  {
    name: "abort",
    summary: "End a run for good. It then covers nothing",
    fields: [currentRun, reason],
    examples: ['tgp abort --reason "Not a bug"'],
    humanOnly: true,
    run: async (caller, input) => (await import("../people/controls.ts")).abort(caller, input),
  },
  {
    name: "release",
    summary: "Give up this worktree's claims on a run, and its tie to it",
    fields: [currentRun],
    examples: ["tgp release"],
    humanOnly: true,
    run: async (caller, input) => (await import("../people/controls.ts")).release(caller, input),
  },
  {
    name: "signoff",
    summary: "Put work done by hand through the signoff workflow, and approve it",
    fields: [title, { ...base, help: "where the work began; by default the trunk" }, note, yes],
    examples: ["tgp signoff"],
    humanOnly: true,
    run: async (caller, input) => (await import("../people/signoff.ts")).signoff(caller, input),
  },
];
