// A run's events as the statistics read them, each with what it needs of the run before it.

import type { EventOf, RunEvent } from "../events.ts";
import { gateAt, gatesOf } from "../rules/task-gates.ts";
import { findTask, passed, type RunState } from "../state.ts";
import { evolve } from "../steps/evolve.ts";
import { type Standing, standing } from "./summary.ts";

export type GateCount = { label: string; type: string; evaluated: number; failed: number };

/** An event, with what is needed of the run before it. To keep each state would take memory by the square. */
export interface Step {
  event: RunEvent;
  standing: Standing;
  /** The time of the event before. */
  since: string;
  /** The gates that it examined, or that it excuses. */
  examined: GateCount[];
  excused: string[];
}

export function stepsOf(events: readonly RunEvent[]): Step[] {
  let state: RunState | undefined;
  return events.flatMap((event) => {
    const before = state;
    state = evolve(before, event);
    if (!before) return [];
    const excused = isOverride(event) ? (event.gates ?? []).map((ref) => plainLabel(gateAt(before, ref).label)) : [];
    return {
      event,
      standing: standing(before),
      since: before.updated_at,
      examined: gateCounts(before, event),
      excused,
    };
  });
}

/** Two machines' clocks may disagree. */
export function between(earlier: string, later: string): number {
  return Math.max(0, Date.parse(later) - Date.parse(earlier));
}

export function isEvaluation(event: RunEvent): event is EventOf<"gate_passed" | "gate_failed"> {
  return event.type === "gate_passed" || event.type === "gate_failed";
}

export function isOverride(event: RunEvent): event is EventOf<"task_skipped"> {
  return event.type === "task_skipped" && event.how === "override";
}

function gateCounts(before: RunState, event: RunEvent): GateCount[] {
  const task = isEvaluation(event) && findTask(before, event.task);
  if (!task) return [];
  const gates = gatesOf({ ...before, recheck: event.gates ?? before.recheck }, task);
  return event.results.flatMap((result, index) => {
    const outcome = passed(result);
    if (outcome === null || result.type === "manual") return [];
    return {
      label: plainLabel((gates[index]?.gate ?? result).label),
      type: result.type,
      evaluated: 1,
      failed: Number(!outcome),
    };
  });
}

/** A gate is counted under one name for all runs and items, so "{{item}} changed" becomes "<item> changed". */
function plainLabel(label: string): string {
  return label.replace(/\{\{\s*([^{}]*?)\s*\}\}/g, "<$1>");
}
