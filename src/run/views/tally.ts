// What one run adds to the statistics. docs/record.md defines each figure.

import { concernKey, concernsOf, type DatedConcern } from "../concerns.ts";
import type { RunEvent } from "../events.ts";
import { writtenId } from "../rules/fan-out.ts";
import type { RunState } from "../state.ts";
import { shortened } from "../text.ts";
import { type Act, type AgentCount, actsOf, agentCounts } from "./credit.ts";
import { type Standing, standing } from "./summary.ts";
import { summed } from "./sums.ts";
import { between, type GateCount, isEvaluation, isOverride, type Step, stepsOf } from "./tally-steps.ts";

/** `tried` counts each task once, at the first report that a gate examined. */
export type TaskCount = {
  workflow: string;
  task: string;
  tried: number;
  first_try: number;
  failed_reports: number;
  reworks: number;
};

export interface Override {
  task: string;
  by: string;
  at: string;
  reason: string;
  /** The labels of the gates that it names. */
  gates: string[];
}

/** A task failed for good, so that the run needed a person. */
export interface Block {
  task: string;
  at: string;
  cause: "gates" | "rejected" | "verdict" | "malformed" | "gave_up";
  /** The gates that failed last, or else what the person or the agent said. */
  detail: string;
}

export interface RunTally {
  title: string;
  workflow: string;
  state: Standing;
  working_ms: number;
  waiting_ms: number;
  rechecks: number;
  gates: GateCount[];
  tasks: TaskCount[];
  acts: Act[];
  agents: AgentCount[];
  overrides: Override[];
  concerns: DatedConcern[];
  blocks: Block[];
}

const MOST_TEXT = 200;

export function tally(events: readonly RunEvent[], state: RunState): RunTally {
  const steps = stepsOf(events);
  const raised = new Map(
    events
      .filter(isEvaluation)
      .flatMap(({ results, at }) =>
        results.flatMap(({ concerns = [] }) => concerns.map((one) => [concernKey(one), at])),
      ),
  );
  const concerns = concernsOf(state).map((concern) => ({
    ...concern,
    note: shortened(concern.note, MOST_TEXT),
    at: raised.get(concernKey(concern)) ?? state.updated_at,
  }));
  return {
    title: shortened(state.title, MOST_TEXT),
    workflow: state.workflow.id,
    state: standing(state),
    working_ms: timeIn(steps, ["work"]),
    waiting_ms: timeIn(steps, ["awaiting_approval", "paused", "blocked"]),
    rechecks: events.filter(({ type }) => type === "recheck_opened").length,
    gates: summed(steps.flatMap(({ examined }) => examined)),
    tasks: taskCounts(steps, state.workflow.id),
    acts: actsOf(events, concerns),
    // A sign-off is a person's own work, which tgp reports for them.
    agents: state.workflow.id === "signoff" ? [] : agentCounts(steps),
    overrides: steps.flatMap(overrideIn),
    concerns,
    blocks: steps.flatMap((step, index) => blockIn(step, steps[index - 1])),
  };
}

function timeIn(steps: Step[], standings: Standing[]): number {
  return steps
    .filter((step) => standings.includes(step.standing))
    .reduce((sum, { since, event }) => sum + between(since, event.at), 0);
}

function taskCounts(steps: Step[], workflow: string): TaskCount[] {
  const tried = new Set<string>();
  const counts = steps.flatMap(({ event, examined }) => {
    const id =
      event.type === "rework" ? event.target : (isEvaluation(event) || event.type === "handed_back") && event.task;
    if (!id) return [];
    const isFirst = !tried.has(id) && examined.length > 0;
    if (isFirst) tried.add(id);
    else if (event.type === "gate_passed") return [];
    return {
      workflow,
      task: writtenId(id),
      tried: Number(isFirst),
      first_try: Number(isFirst && event.type === "gate_passed"),
      failed_reports: Number(event.type === "gate_failed"),
      reworks: Number(event.type === "rework" || event.type === "handed_back"),
    };
  });
  return summed(counts);
}

function overrideIn({ event, excused: gates }: Step): Override[] {
  if (!isOverride(event)) return [];
  return [{ task: event.task, by: event.by.name, at: event.at, reason: shortened(event.reason, MOST_TEXT), gates }];
}

/** What came just before the failure, in the same call, says why it failed. */
function blockIn({ event }: Step, before: Step | undefined): Block[] {
  if (event.type !== "task_failed") return [];
  const block = (cause: Block["cause"], detail = event.error): Block[] => [
    { task: event.task, at: event.at, cause, detail: shortened(detail, MOST_TEXT) },
  ];
  const last = before?.event.at === event.at ? before.event : undefined;
  switch (last?.type) {
    case "gate_failed":
      return block("gates", before?.examined.flatMap(({ failed, label }) => (failed ? label : [])).join(", "));
    case "rejected":
      return block("rejected", last.note);
    case "gate_passed":
      return block("verdict");
    case "report_invalid":
      return block("malformed", last.error);
    default:
      return block("gave_up");
  }
}
