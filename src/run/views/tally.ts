// What one run adds to the statistics. docs/record.md defines each figure.

import { sameEntry } from "../change.ts";
import { concernKey, concernsOf, type StandingConcern } from "../concerns.ts";
import type { EventOf, PathState, RunEvent } from "../events.ts";
import { grouped } from "../maps.ts";
import { writtenId } from "../rules/fan-out.ts";
import { gateAt, gatesOf } from "../rules/task-gates.ts";
import { findTask, passed, RECHECK, type RunState } from "../state.ts";
import { evolve } from "../steps/evolve.ts";
import { shortened } from "../text.ts";
import { type Standing, standing } from "./summary.ts";
import { summed } from "./sums.ts";

export type GateCount = { label: string; type: string; evaluated: number; failed: number };

/** `tried` counts each task once, at the first report that a gate examined. */
export type TaskCount = {
  workflow: string;
  task: string;
  tried: number;
  first_try: number;
  failed_reports: number;
  reworks: number;
};

export type PersonCount = { name: string; approvals: number; rejections: number; overrides: number; concerns: number };

export type AgentCount = {
  agent: string;
  tasks: number;
  passed: number;
  first_try: number;
  ms: number;
  tokens_in?: number;
  tokens_out?: number;
  cost_usd?: number;
};

export interface Override {
  task: string;
  by: string;
  at: string;
  reason: string;
  /** The labels of the gates that it names. */
  gates: string[];
}

/** What a person did, and when. */
export interface Act {
  at: string;
  count: PersonCount;
}

/** A task failed for good, so that the run needed a person. */
export interface Block {
  task: string;
  at: string;
  cause: "gates" | "rejected" | "verdict" | "malformed" | "gave_up";
  /** The gates that failed last, or else what the person or the agent said. */
  detail: string;
}

/** `at` is when a gate last raised it. */
export type DatedConcern = StandingConcern & { at: string };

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

/** An event, with what is needed of the run before it. To keep each state would take memory by the square. */
interface Step {
  event: RunEvent;
  standing: Standing;
  /** The time of the event before. */
  since: string;
  /** The gates that it examined, or that it excuses. */
  examined: GateCount[];
  excused: string[];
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

/** What the run last finished with that its base did not have yet. */
export function lastChange(
  events: readonly RunEvent[],
): { base: string | null; at: string; change: PathState[] } | undefined {
  const isNew = ({ to, base }: PathState): boolean => !sameEntry(to, base);
  const end = events.filter((event) => "change" in event).findLast(({ change }) => change.some(isNew));
  return end && { base: end.base, at: end.at, change: end.change.filter(isNew) };
}

function stepsOf(events: readonly RunEvent[]): Step[] {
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

function timeIn(steps: Step[], standings: Standing[]): number {
  return steps
    .filter((step) => standings.includes(step.standing))
    .reduce((sum, { since, event }) => sum + between(since, event.at), 0);
}

/** Two machines' clocks may disagree. */
function between(earlier: string, later: string): number {
  return Math.max(0, Date.parse(later) - Date.parse(earlier));
}

function isEvaluation(event: RunEvent): event is EventOf<"gate_passed" | "gate_failed"> {
  return event.type === "gate_passed" || event.type === "gate_failed";
}

function isOverride(event: RunEvent): event is EventOf<"task_skipped"> {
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

function actsOf(events: readonly RunEvent[], concerns: DatedConcern[]): Act[] {
  const none = { approvals: 0, rejections: 0, overrides: 0, concerns: 0 };
  const byPeople = events.filter(({ by }) => by.kind === "person");
  const acts = byPeople.map((event) => ({
    at: event.at,
    count: {
      name: event.by.name,
      ...none,
      approvals: Number(event.type === "approved" || event.type === "approval_given"),
      rejections: Number(event.type === "rejected"),
      overrides: Number(isOverride(event)),
    },
  }));
  const accepted = concerns.flatMap(({ accepted_by: name, at }) => {
    if (name === undefined) return [];
    const decision = byPeople.findLast(
      (event) => event.by.name === name && (event.type === "approved" || isOverride(event)),
    );
    return { at: decision?.at ?? at, count: { name, ...none, concerns: 1 } };
  });
  // One call makes several events.
  return [...grouped([...acts, ...accepted], ({ at }) => at)].flatMap(([at, group]) =>
    summed(group.map(({ count }) => count)).map((count) => ({ at, count })),
  );
}

/** An agent that `tgp run` drove tells its own time. For any other it is the time from the task's last turn. */
function agentCounts(steps: Step[]): AgentCount[] {
  const turns = new Map<string, string>();
  const [taken, passedBy] = [new Set<string>(), new Set<string>()];
  const counts = steps.flatMap((step, index) => {
    const { event } = step;
    if (!("task" in event) || event.type === "lease_renewed") return [];
    const since = turns.get(event.task) ?? step.since;
    turns.set(event.task, event.at);
    const spend = "spend" in event ? event.spend : undefined;
    // A task that ran out of attempts fails in the same moment as its last report.
    const givesUp = event.type === "task_failed" && since !== event.at;
    if (!spend && (event.by.kind !== "agent" || !(givesUp || event.type === "task_reported"))) return [];
    // `tgp recheck` reports in the default worker's name, whoever calls it.
    if (!spend && event.task === RECHECK && event.by.name === "agent") return [];
    const { agent, ...usage } = spend ?? { agent: event.by.name, ms: between(since, event.at) };
    const next = steps[index + 1];
    const isExamined = event.type === "task_reported" && next !== undefined && next.examined.length > 0;
    const key = `${agent}\0${event.task}`;
    const isNew = (isExamined || givesUp) && !taken.has(key);
    const passes = isExamined && next.event.type === "gate_passed" && !passedBy.has(key);
    if (isNew) taken.add(key);
    if (passes) passedBy.add(key);
    return { agent, tasks: Number(isNew), passed: Number(passes), first_try: Number(isNew && passes), ...usage };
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
