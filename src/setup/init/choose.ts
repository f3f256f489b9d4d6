// Of the commands that were found, keeps those that a gate can use.
import type { ProjectCommands } from "../../detect/commands.ts";
import type { Attempt } from "./trial.ts";
import { type Kind, type Tried, trialNote } from "./tried.ts";

export interface Chosen {
  /** Undefined where no part is left. */
  command: string | undefined;
  /** The trial of the first part that did not simply pass. */
  tried: Tried;
  leftOut: { command: string; why: string }[];
  notes: string[];
}

/**
 * A command that lacks its program says nothing of the project, and the config serves every clone. So with `keepsMissing`
 * it stays: leaving it out would weaken the gates for good.
 */
export async function choose(
  kind: Kind,
  found: ProjectCommands,
  attempt: Attempt,
  keepsMissing: boolean,
): Promise<Chosen> {
  const usable = ["passed", "red", "untried", ...(keepsMissing ? ["missing"] : [])];
  const kept = new Map<string, Tried>();
  const refused = new Map<string, Tried>();
  for (const forms of found.parts[kind]) {
    for (const command of forms) {
      const tried = await attempt(kind, command);
      (usable.includes(tried.outcome) ? kept : refused).set(command, tried);
      if (kept.has(command)) break;
    }
  }
  const doubtful = [...kept].filter(([, { outcome }]) => outcome !== "passed");
  return {
    command: [...kept.keys()].join(" && ") || undefined,
    tried: [...doubtful, ...kept][0]?.[1] ?? { outcome: "passed", why: "passed" },
    leftOut: [...refused].map(([command, { why }]) => ({ command, why })),
    notes: [
      ...[...refused].map(([command, tried]) => trialNote(command, tried, ` It was left out of commands.${kind}.`)),
      ...doubtful.map(([command, tried]) => trialNote(command, tried)),
    ],
  };
}
