// The tables of `tgp stats`, for the terminal and the canvas alike.
import { dollars, duration, percent, shortName } from "../text.ts";
import type { AgentCount, PersonCount } from "./credit.ts";
import type { Block, TaskCount } from "./tally.ts";
import type { GateCount } from "./tally-steps.ts";

type WorkflowFigure = "runs" | "done" | "tried" | "first_try" | "median_working_ms" | "median_waiting_ms";

interface Counts {
  gates: GateCount[];
  tasks: TaskCount[];
  workflows: ({ workflow: string } & Record<WorkflowFigure, number>)[];
  blocks: { causes: { cause: Block["cause"]; count: number }[] };
  agents: AgentCount[];
  people: PersonCount[];
}

type BarPart = "failed" | "running" | "working" | "awaiting";

export interface StatsTable {
  title: string;
  /** The columns' headings. The first column names the row. */
  head: string[];
  /** The canvas draws `bar` under the row's name, and explains its colours with `legend`. */
  rows: { cells: (string | number)[]; bar?: Partial<Record<BarPart, number>> }[];
  legend?: Partial<Record<BarPart, string>>;
}

export const BLOCK_CAUSES: Record<Block["cause"], string> = {
  gates: "gates failed at every attempt",
  rejected: "a person rejected it too often",
  verdict: "a review by an agent was against it",
  malformed: "the agent's reports were malformed",
  gave_up: "the agent gave up",
};

/** Only those that have rows. */
export function statsTables({ gates, tasks, workflows, blocks, agents, people }: Counts): StatsTable[] {
  const tables: StatsTable[] = [
    {
      title: "Gates that fail most",
      head: ["gate", "failed", "of", "rate"],
      rows: gates.flatMap(({ label, failed, evaluated }) =>
        failed > 0 ? { cells: [label, failed, evaluated, percent(failed, evaluated)], bar: { failed } } : [],
      ),
    },
    {
      title: "Tasks redone most",
      head: ["task", "tried", "first try", "failed", "sent back"],
      rows: tasks
        .filter(({ failed_reports, reworks }) => failed_reports + reworks > 0)
        .map(({ workflow, task, tried, first_try, failed_reports, reworks }) => ({
          cells: [`${workflow}/${task}`, tried, percent(first_try, tried), failed_reports, reworks],
          bar: { failed: failed_reports, running: reworks },
        })),
      legend: { failed: "failed", running: "sent back" },
    },
    {
      title: "Workflows, with median times",
      head: ["workflow", "runs", "done", "first try", "working", "waiting"],
      rows: workflows.map(({ workflow, runs, done, tried, first_try, ...times }) => {
        const bar = { working: times.median_working_ms, awaiting: times.median_waiting_ms };
        const medians = Object.values(bar).map((ms) => (done > 0 ? duration(ms) : "-"));
        return { cells: [workflow, runs, done, percent(first_try, tried), ...medians], bar };
      }),
      legend: { working: "working", awaiting: "waiting for a person" },
    },
    {
      title: "Agents",
      head: ["agent", "tasks", "passed", "first try", "time", "cost"],
      rows: agents.map(({ agent, tasks, passed, first_try, ms, cost_usd }) => ({
        cells: [agent, tasks, percent(passed, tasks), percent(first_try, tasks), duration(ms), dollars(cost_usd)],
      })),
    },
    {
      title: "People",
      head: ["person", "approved", "rejected", "overrode", "concerns accepted"],
      rows: people.map(({ name, approvals, rejections, overrides, concerns }) => ({
        cells: [shortName(name), approvals, rejections, overrides, concerns],
      })),
    },
    {
      title: "Why runs were blocked",
      head: ["cause", "times"],
      rows: blocks.causes.map(({ cause, count }) => ({ cells: [BLOCK_CAUSES[cause], count], bar: { failed: count } })),
    },
  ];
  return tables.filter(({ rows }) => rows.length > 0);
}
