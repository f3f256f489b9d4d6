// A workflow may mark points at which what has passed so far can merge, while the run goes on.

import { isSettled, RECHECK, type RunState } from "../state.ts";
import { hasNextItem } from "./fan-out.ts";

/** Whether the work must be whole once the open stage is settled: at the end, and at a merge point. */
export function closesPart(state: RunState): boolean {
  if (hasNextItem(state)) return false;
  const { stage, workflow, merged } = state;
  return stage >= workflow.stages.length || (merged?.stage !== stage && isMergePoint(state, stage));
}

function isMergePoint({ workflow }: RunState, stage: number): boolean {
  return workflow.stages[stage - 1]?.tasks.some(({ merge }) => merge) ?? false;
}

/** The stage of the merge point that a recheck, or the end of this part, would be for. Undefined at the run's end. */
export function pointAtStake(state: RunState): number | undefined {
  if (state.tasks[0]?.id === RECHECK) return state.recheck_for;
  if (!state.tasks.every(isSettled)) return state.merged?.stage;
  return state.stage < state.workflow.stages.length ? state.stage : undefined;
}

/** Until its first task after a merge point is settled, a run can be rechecked as a finished one can. */
export function waitsForMerge({ status, merged, stage, tasks }: RunState): boolean {
  const isUntouched = tasks.every((task) => !isSettled(task) && (task.item?.number ?? 1) === 1);
  return status === "open" && merged?.stage === stage - 1 && isUntouched;
}
