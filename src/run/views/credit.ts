// Who did what in a run: each person's decisions, and each agent's work.

import type { DatedConcern } from "../concerns.ts";
import type { RunEvent } from "../events.ts";
import { grouped } from "../maps.ts";
import { isByNobodyKnown } from "../state.ts";
import { summed } from "./sums.ts";
import { between, isOverride, type Step } from "./tally-steps.ts";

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

/** What a person did, and when. */
export interface Act {
  at: string;
  count: PersonCount;
}

export function actsOf(events: readonly RunEvent[], concerns: DatedConcern[]): Act[] {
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
export function agentCounts(steps: Step[]): AgentCount[] {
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
    if (!spend && isByNobodyKnown(event)) return [];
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
