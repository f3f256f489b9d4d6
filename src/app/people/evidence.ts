// What a run's record says to someone who must rule on a task. It reads no file of the change.

import type { GateResult, Report } from "../../run/events.ts";
import { type Findings, findingsOf } from "../../run/findings.ts";
import { tallyLines } from "../../run/rules/approvals.ts";
import { MOST_SHOWN, tasksToShow } from "../../run/rules/fan-out.ts";
import { definitionOf, gateAt } from "../../run/rules/task-gates.ts";
import { passed, type RunState, type TaskState, unlockedTasks } from "../../run/state.ts";
import { resultView } from "../../run/views/agent-view.ts";
import type { GateResultView } from "../../run/views/envelope.ts";
import type { Wording } from "../../run/views/human-task.ts";

export interface TaskEvidence {
  id: string;
  title: string;
  report?: Report;
  gates: GateResultView[];
  approved_by?: string;
}

export interface Skip {
  id: string;
  title: string;
  how: "agent" | "when" | "override";
  reason: string;
  by: string;
  /** The labels of the gates that an override excuses. */
  gates?: string[];
}

/** What the cross-checks of the tests found. */
export interface TestFindings extends Omit<Findings, "logs"> {
  /** How the old tests failed, where the gate ran in this clone. */
  output?: string;
}

export interface Evidence extends TestFindings {
  /** The run's. */
  title: string;
  /** Sent back with a ruling, it ties that to what was shown. */
  asked: string;
  /** The mark of the task's report. */
  mark?: number;
  task: TaskEvidence;
  /** Why a person is needed. */
  asks: string[];
  /** Every override and every skip by the agent, however long ago, and then the last tasks that a condition skipped. */
  skips: Skip[];
  /** The tasks that were completed, as far as there is room. */
  earlier: TaskEvidence[];
  /** How many more tasks were completed, or skipped by a condition. */
  unlisted: number;
}

/** Replaces the details of a command that passed on earlier files, since they say nothing of the files under review. */
const PAST = { detail: "checked before later edits", checks: [], more_checks: undefined, tests: undefined };

/** An override gives the `tree` that it would take. */
export function evidenceOf(state: RunState, task: TaskState, wording: Wording, tree?: string | null): Evidence {
  const titleOf = (of: TaskState): string => {
    const definition = definitionOf(state, of);
    return wording.fill(definition.title, definition);
  };
  const files = tree ?? task.evaluated?.tree;
  const isPast = ({ evaluated }: TaskState, result: GateResult): boolean =>
    result.log !== undefined && passed(result) === true && evaluated?.tree !== files;
  const evidence = (of: TaskState): TaskEvidence => ({
    id: of.id,
    title: titleOf(of),
    report: of.report,
    gates: (of.evaluated?.results ?? [])
      .filter(({ type }) => type !== "manual")
      .map((result) => ({ ...resultView(result, wording), ...(isPast(of, result) && PAST) })),
    approved_by: of.approval?.by?.name,
  });
  const others = unlockedTasks(state).filter(({ id }) => id !== task.id);
  const completed = others.filter(({ status }) => status === "completed");
  const earlier = tasksToShow(completed);
  const skipped = others.flatMap((of): Skip[] => {
    if (!of.skipped) return [];
    const gates = of.skipped.gates?.map((ref) => gateAt(state, ref)).map((gate) => wording.fill(gate.label, gate));
    return [{ id: of.id, title: titleOf(of), ...of.skipped, by: of.skipped.by.name, gates }];
  });
  const skippedBy = (wanted: Skip["how"]): Skip[] => skipped.filter(({ how }) => how === wanted);
  const skips = [...skippedBy("override"), ...skippedBy("agent"), ...skippedBy("when").slice(-MOST_SHOWN)];
  return {
    ...testFindings(state, wording, task, tree),
    title: state.title,
    asked: task.turn,
    mark: task.mark,
    task: evidence(task),
    asks: [
      ...(task.approval?.reasons ?? []).map(({ text }) => wording.fill(text, definitionOf(state, task))),
      ...tallyLines(task),
    ],
    skips,
    earlier: earlier.map(evidence),
    unlisted: completed.length - earlier.length + skipped.length - skips.length,
  };
}

export function testFindings(
  state: RunState,
  { outputOf }: Wording,
  task?: TaskState,
  tree?: string | null,
): TestFindings {
  const { logs, ...findings } = findingsOf(state, task, tree);
  const outputs = logs.flatMap((log) => outputOf({ log }) ?? []);
  return { ...findings, output: [...new Set(outputs)].join("\n") || undefined };
}
