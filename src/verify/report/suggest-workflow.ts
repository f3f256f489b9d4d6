// Which workflow to suggest for work that is already done, and that no run answers for.
import { beginsBeforeTheWork } from "../../gates/registry.ts";
import { TgpError } from "../../run/errors.ts";
import { listed } from "../../run/text.ts";
import type { Rule } from "../../workflow/config-defaults.ts";
import { TOUR } from "../../workflow/find.ts";
import type { Policy } from "../policy/policy.ts";

export interface Suggestion {
  /** The workflows that the rules accept. */
  allowed: string[];
  /** The command that takes the work into one of them. Undefined where each of them has to see it being made. */
  start: string | undefined;
}

/** `from` is the --base flag, with its leading space. */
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
