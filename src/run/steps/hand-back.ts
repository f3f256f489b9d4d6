// Giving work back to its agent without a ruling: with a person's note or answer, or because its branch needs repair.

import { TgpError } from "../errors.ts";
import { waitsForMerge } from "../rules/merge-points.ts";
import { gatesOf } from "../rules/task-gates.ts";
import { isSettled, type RunState, type TaskState, unlockedTasks } from "../state.ts";
import { skipUnwanted } from "./advance.ts";
import type { Decision } from "./decision.ts";

export interface HandBack {
  feedback: string;
  causes?: string[];
  /** Which of several lanes is meant. */
  task?: string;
}

/** It spends no attempt and no rework, since nobody has turned the work down. A finished run gets a recheck. */
export function handBack(decision: Decision, { feedback, causes, task: id }: HandBack): void {
  if (decision.state.status === "done" || waitsForMerge(decision.state)) {
    // The gates are chosen again on the edited files. These say in advance that a reviewer will be needed.
    const verdicts = unlockedTasks(decision.state)
      .filter(({ status }) => status === "completed")
      .flatMap((task) => gatesOf(decision.state, task))
      .filter(({ gate }) => gate.type === "verdict_consistent" && gate.hold);
    decision.emit({ type: "recheck_opened", gates: verdicts.map(({ ref }) => ref) });
  }
  decision.assertOpen();
  const open = decision.state.tasks.filter(mayHandBack);
  const task = open.find((one) => one.id === id) ?? open[0];
  if (!task) {
    const failed = `${decision.state.id} ${decision.state.tasks.find(({ status }) => status === "failed")?.id}`;
    throw new TgpError("TASK_FAILED", "The run's task has failed.", `tgp retry ${failed} --note "<text>"`);
  }
  const { stage } = decision.state;
  decision.emit({ type: "handed_back", task: task.id, feedback, causes });
  if (decision.state.stage !== stage) skipUnwanted(decision);
}

export function mayHandBack(task: TaskState): boolean {
  return !isSettled(task) && task.status !== "failed";
}

/** Whether the run has nothing left but this approval. */
export function isLastApproval({ stage, workflow, recheck_for, tasks }: RunState, task: TaskState): boolean {
  const isLastStage = stage >= workflow.stages.length && (stage === workflow.stages.length || !recheck_for);
  return (
    isLastStage && tasks.every((other) => other === task || isSettled(other)) && task.item?.number === task.item?.of
  );
}
