// What the diff gates are shown: a look at the worktree, cut to one task's share of one stage.
import type { ChangedPath, ChangeEvidence } from "../gates/gate.ts";
import { carryEntry } from "../git/merge.ts";
import type { Repository } from "../git/repository.ts";
import { editsSince, fromWorkdir, namesNow, type Span } from "../run/change.ts";
import type { Mark, Report } from "../run/events.ts";
import { claimedPaths } from "../run/reports.ts";
import {
  closesStage,
  findTask,
  gatesOf,
  markAt,
  RECHECK,
  type RunState,
  type TaskState,
  unlockedTasks,
} from "../run/state.ts";
import type { Gate } from "../run/workflow.ts";

export interface Hearing {
  state: RunState;
  /** The task being reported: the gate's own, or the recheck. */
  task: TaskState;
  report: Report;
  mark: Mark;
  objects: Repository;
  /** A gate's keys with its placeholders filled in. */
  fill: (gate: Gate) => Record<string, unknown>;
}

/** `owner` is the task that the gate was written for. */
export function changeEvidence(hearing: Hearing, gate: Gate, owner: TaskState): ChangeEvidence {
  const { state, task, mark, objects } = hearing;
  const marks = [...state.marks, mark];
  const firstOpening = state.openings[owner.stage - 1] ?? 0;
  const shown = (spans: Span[]): ChangedPath[] =>
    spans.map(({ path, from, from_base, to, base }) => ({
      path: fromWorkdir(state.scope, path),
      from: carryEntry(objects, from, from_base, base).entry,
      to,
      base,
    }));
  const lanes = unlockedTasks(state).filter((lane) => lane.stage === owner.stage && lane.id !== owner.id);
  // Most gates read none of these, so each is worked out when it is asked for.
  return {
    repo: objects,
    scope: state.scope ?? "",
    head: mark.head,
    base: mark.base,
    openingHead: markAt(marks, firstOpening).head,
    get own() {
      const whole = gate.hold !== false || task.id === RECHECK;
      const spans = editsSince(marks, whole ? firstOpening : owner.opened);
      return shown(task.id === RECHECK ? spans : spans.filter(answersFor(hearing, marks, lanes, whole)));
    },
    get stage() {
      return shown(editsSince(marks, firstOpening));
    },
    get run() {
      return shown(editsSince(marks, 0));
    },
    get pooled() {
      // Otherwise skipping a lane would be a way to do its work without its gates.
      const worked = lanes.filter((lane) => lane.skipped?.how !== "agent");
      const gates = worked.flatMap((lane) => gatesOf(state, lane)).filter((other) => other.gate.type === "diff_within");
      const globs = (value: unknown): string[] | undefined =>
        value === undefined ? undefined : [value].flat().map(String);
      return gates
        .map((other) => hearing.fill(other.gate))
        .map(({ allow, deny }) => ({ allow: globs(allow), deny: globs(deny) }));
    },
    changedBy(taskId) {
      const earlier = findTask(state, taskId);
      if (earlier?.status !== "completed" || earlier.mark === undefined) return undefined;
      const since = new Set(editsSince(marks, earlier.mark).map(({ path }) => path));
      return [...namesNow(marks, earlier.mark, pathsOf(state, earlier))].map((path) => ({
        path: fromWorkdir(state.scope, path),
        changedSince: since.has(path),
      }));
    },
  };
}

/** A lane answers for what it claims, and the one that closes the stage for whatever no other lane has answered for. */
function answersFor(
  { state, task, report }: Hearing,
  marks: Mark[],
  lanes: TaskState[],
  held: boolean,
): (span: Span) => boolean {
  const own = claimedPaths(state, report);
  if (!closesStage(state, task.id)) return ({ path }) => own.has(path);
  if (held) return () => true;
  const answered = new Set<string>();
  for (const lane of lanes) {
    const overridden = lane.skipped?.how === "override";
    if (lane.mark === undefined || !(overridden || lane.judged?.passed)) continue;
    const editedSince = new Set(editsSince(marks, lane.mark).map(({ path }) => path));
    // An override's mark holds every lane's edits, so only its claims tell which are its own.
    const paths = overridden ? claimedPaths(state, lane.report) : pathsOf(state, lane);
    for (const path of namesNow(marks, lane.mark, paths)) if (!editedSince.has(path)) answered.add(path);
  }
  return ({ path }) => own.has(path) || !answered.has(path);
}

/** The paths that a task's accepted report answered for. */
export function pathsOf(state: RunState, task: TaskState): string[] {
  const upToReport = state.marks.slice(0, (task.mark ?? 0) + 1);
  const paths = editsSince(upToReport, state.openings[task.stage - 1] ?? 0).map(({ path }) => path);
  if (state.workflow.stages[task.stage - 1]?.tasks.length === 1) return paths;
  const own = new Set([
    ...claimedPaths(state, task.report),
    ...(upToReport.at(-1)?.diff.map(({ path }) => path) ?? []),
  ]);
  return paths.filter((path) => own.has(path));
}
