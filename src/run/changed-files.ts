import { editsSince, fromWorkdir } from "./change.ts";
import type { Mark } from "./events.ts";
import { gatesOf } from "./rules/task-gates.ts";
import type { RunState, TaskState } from "./state.ts";

/** The files that a report made at `mark` should claim, where a stage's lanes are worked one after another. */
export function changedFiles(state: RunState, task: TaskState, mark: Mark): string[] {
  const marks = [...state.marks, mark];
  const inWorkdir = ({ path }: { path: string }): string => fromWorkdir(state.scope, path);
  // Only a held gate asks again for what the task changed before it was sent back.
  const isHeld = gatesOf(state, task).some(({ gate }) => gate.type === "diff_matches_claims" && gate.hold !== false);
  const ofStage = new Set(
    editsSince(marks, isHeld ? (state.openings[task.stage - 1] ?? 0) : task.opened).map(inWorkdir),
  );
  if (state.tasks.length === 1) return [...ofStage];
  const ofLane = new Set([...(task.report?.changed_files ?? []), ...mark.diff.map(inWorkdir)]);
  return [...ofLane].filter((path) => ofStage.has(path));
}
