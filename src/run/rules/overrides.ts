// Which of a task's gates an override excuses. The others still run, in the recheck.

import { TgpError } from "../errors.ts";
import type { GateRef } from "../events.ts";
import { passed, type RunState, type TaskState } from "../state.ts";
import type { Gate } from "../workflow.ts";
import { hasQuorum } from "./approvers.ts";
import { isApprovalOrVerdict, readsOwnReport } from "./staleness.ts";
import { gatesOf } from "./task-gates.ts";

/**
 * The gates that a person names, by label, type or number; by default those that failed last.
 * With them go the gates that cannot be run later: those that do not hold, and those that need a report or a person.
 * An approval by certain people, or by several, is never excused: the recheck asks for it.
 */
export function excusedGates(state: RunState, task: TaskState, names: readonly string[] = []): GateRef[] {
  const gates = gatesOf(state, task).map(({ ref, gate }, index) => {
    const result = task.evaluated?.results[index];
    const aliases = [String(index + 1), gate.type, gate.label, result?.label ?? gate.label];
    return { ref, gate, outcome: result ? passed(result) : null, aliases: aliases.map(normal) };
  });
  const unknown = names.find((name) => !gates.some(({ aliases }) => aliases.includes(normal(name))));
  if (unknown !== undefined) {
    const known = gates.map(({ gate }, index) => `${index + 1}. ${gate.label}`).join("\n");
    throw new TgpError("USAGE", `Task ${task.id} has no gate "${unknown}".`, `Give a number or a label:\n${known}`);
  }
  if (state.scope === null && gates.some(({ gate }) => hasQuorum(gate))) {
    const message = `Task ${task.id} needs certain people's approval, and a run outside the worktree has no recheck to ask for it.`;
    throw new TgpError("FORBIDDEN", message, "Have its gates pass and those people approve, or end the run: tgp abort");
  }
  return gates
    .filter(({ gate, outcome, aliases }) => {
      if (hasQuorum(gate)) return false;
      if (cannotRunLater(gate, outcome)) return true;
      return names.length > 0 ? names.some((name) => aliases.includes(normal(name))) : outcome === false;
    })
    .map(({ ref }) => ref);
}

export function cannotRunLater(gate: Gate, outcome: boolean | null): boolean {
  return isApprovalOrVerdict(gate) || readsOwnReport(gate) || (!gate.hold && outcome !== true);
}

function normal(name: string): string {
  return name.trim().toLowerCase();
}
