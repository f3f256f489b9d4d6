// The next steps that verify suggests.
import { beginsBeforeTheWork } from "../../gates/registry.ts";
import { TgpError } from "../../run/errors.ts";
import { type RunState, waitsForPerson } from "../../run/state.ts";
import { listed } from "../../run/text.ts";
import { standing } from "../../run/views/summary.ts";
import { type Rule, SIGNERS_PATH } from "../../workflow/config-defaults.ts";
import { TOUR } from "../../workflow/find.ts";
import type { Requirements } from "../cover/candidate.ts";
import type { Policy } from "../policy/policy.ts";
import type { ProblemCode } from "./report.ts";

/** A push sends its runs by itself, so the pre-push hook does not ask for `tgp sync`. */
export function thenSync(step: string, { pushedBy }: Requirements): string {
  return pushedBy ? step : `${step}. Once it is done, send the run to the remote: tgp sync`;
}

/** An agent is not shown a command that only a person may use. */
function forPerson(step: string, command: string, { pushedBy }: Requirements): string {
  return pushedBy === "agent" ? `${step}, so tell the user` : `${step}: tgp ${command}`;
}

/** The next step for work that no run answers for. `beforeRun` is what a new run needs first, and a sign-off does not. */
export function uncoveredHint(path: string, requirements: Requirements, beforeRun = ""): string {
  const { policy, rules, range, trunkView } = requirements;
  const from = range.mergeBase ? ` --base ${range.mergeBase.slice(0, 12)}` : "";
  const { allowed, start } = suggestWorkflow(policy, rules(path), from);
  if (allowed.length === 0) return "The base allows no workflow for this path. Correct its require rules.";
  if (!allowed.includes("signoff")) {
    const step = start
      ? `${beforeRun}take the branch's change through a run: ${start}`
      : `make the change again on a fresh branch, inside a run: tgp start <workflow> (one of ${listed(allowed)})`;
    return step.replace(/^./, (first) => first.toUpperCase());
  }
  const command = `signoff${trunkView.leavesTrunk() ? "" : from}`;
  const signoff = forPerson("A person can vouch for the branch's change", command, requirements);
  return start ? `${signoff}. Or ${beforeRun}take the change through a run: ${start}` : signoff;
}

/** How a run that is not done stands, to follow "Run <id>", and how it gets done. An aborted one has no hint. */
export function unfinished(state: RunState, requirements: Requirements): { words: string; hint: string } {
  const { id } = state;
  const task = state.tasks.find(waitsForPerson)?.id;
  const ask = (step: string, command: string): string => thenSync(forPerson(step, command, requirements), requirements);
  switch (standing(state)) {
    case "work":
      return { words: "is still open", hint: thenSync(`Finish it: tgp next ${id}`, requirements) };
    case "awaiting_approval":
      return { words: "waits for a person", hint: ask("A person decides", `approve ${id} ${task}`) };
    case "paused":
      return { words: "is paused", hint: ask("A person resumes it", `resume ${id}`) };
    case "blocked":
      return { words: "is blocked by a failed task", hint: ask("A person resets it", `retry ${id} ${task}`) };
    default:
      return { words: "was aborted", hint: "" };
  }
}

/** The next step where a run was refused for this reason. It says what to put right, or a new run would fail in the same way. */
export function refusedRunHint(code: ProblemCode, path: string, requirements: Requirements): string {
  const { changes, mergeBase } = requirements.range;
  const next = uncoveredHint(path, requirements);
  if (code === "SIGNATURE_INVALID")
    return `It takes a key (git's user.signingkey) that the base's ${SIGNERS_PATH} lists. ${next}`;
  if (code !== "WORKFLOW_UNTRUSTED") return next;
  const rule = "A run counts only if it follows the base's workflow and config";
  if (!mergeBase || ![...changes.keys()].some((changed) => changed.startsWith(".tgp/")))
    return `${rule}, so rebase if this branch has older ones. ${next}`;
  const undo = `undo the edits in .tgp/ (git restore --source ${mergeBase.slice(0, 12)} :/.tgp), commit, and `;
  return `${rule}, and this branch edits those. They count once they are merged, so give them a branch of their own. ${uncoveredHint(path, requirements, undo)}`;
}

export interface Suggestion {
  /** The workflows that the rules accept. */
  allowed: string[];
  /** The command that takes the work into one of them. Undefined where each of them has to see it being made. */
  start: string | undefined;
}

/** The workflow for work that was done outside any run. `from` is the --base flag, with its leading space. */
export function suggestWorkflow({ workflows, bundled }: Policy, rules: readonly Rule[], from: string): Suggestion {
  const accepted = workflows.flatMap(({ name, read }) => {
    const workflow = read();
    if (workflow instanceof TgpError || (bundled && name === TOUR)) return [];
    const counts = rules.every((rule) => rule.workflows?.some((id) => id === name || id === workflow.id) ?? true);
    return counts ? { name, workflow } : [];
  });
  const possible = accepted.filter(({ workflow }) => !beginsBeforeTheWork(workflow));
  const ready = possible.filter(({ workflow }) => !Object.values(workflow.params).some(({ required }) => required));
  const fitting = (ready.length > 0 ? ready : possible).map(({ name }) => name);
  const names = fitting.length > 1 ? fitting.filter((name) => name !== "signoff") : fitting;
  const words = names.length > 1 ? `<workflow>${from} (one of ${listed(names)})` : `${names[0]}${from}`;
  return { allowed: accepted.map(({ name }) => name), start: names.length > 0 ? `tgp start ${words}` : undefined };
}
