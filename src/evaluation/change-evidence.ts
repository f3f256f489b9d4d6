// What the diff gates are shown: a capture, cut to one task's share of one stage.

import type { ChangedPath, ChangeEvidence } from "../gates/gate.ts";
import { carryEntry } from "../git/merge.ts";
import { editsSince, fromRoot, fromWorkdir, namesNow, type Span } from "../run/change.ts";
import type { Mark } from "../run/events.ts";
import { gatesOf } from "../run/rules/task-gates.ts";
import { closesStage, findTask, markAt, openingOf, RECHECK, type TaskState } from "../run/state.ts";
import { claimedPaths, pathsOf } from "../run/steps/reports.ts";
import type { Gate } from "../run/workflow.ts";
import { fillGate } from "../workflow/fill/substitute.ts";
import { Rewrites } from "../worktree/rewrites.ts";
import { snapshotStore } from "../worktree/snapshot-store.ts";
import type { EvaluationRequest } from "./evaluate.ts";
import { valuesOf } from "./placeholder-values.ts";

/** `owner` is the task that the gate was written for. */
export function changeEvidence(request: EvaluationRequest, mark: Mark, gate: Gate, owner: TaskState): ChangeEvidence {
  const { place, state, task } = request;
  const objects = snapshotStore(place.repo, state.id);
  const marks = [...state.marks, mark];
  const firstOpening = state.openings[owner.stage - 1] ?? 0;
  const rewrites = new Rewrites(place.repo, state);
  const carried = (spans: Span[]): ChangedPath[] =>
    spans.map(({ path, from, from_base, to, base }) => ({
      path,
      from: carryEntry(objects, from, from_base, base).entry,
      to,
      base,
    }));
  const byAgent = (spans: Span[]): ChangedPath[] => carried(spans).filter((edit) => !rewrites.explain(edit));
  const shown = (edits: ChangedPath[]): ChangedPath[] =>
    edits.map((edit) => ({
      ...edit,
      path: fromWorkdir(state.scope, edit.path),
      ...(rewrites.has(edit.path) && { typed: rewrites.undone(edit) }),
    }));
  const stagePeers = owner.stage === state.stage ? state.tasks : state.settled;
  const lanes = (owner.item ? [] : stagePeers).filter((lane) => lane.stage === owner.stage && lane.id !== owner.id);
  // Most gates read none of these, so each is worked out when it is asked for.
  return {
    repo: objects,
    scope: state.scope ?? "",
    tree: mark.tree,
    head: mark.head,
    base: mark.base,
    openingHead: markAt(marks, openingOf(state, owner)).head,
    get own() {
      const whole = gate.hold !== false || task.id === RECHECK;
      const spans = editsSince(marks, whole ? firstOpening : owner.opened);
      return shown(byAgent(task.id === RECHECK ? spans : spans.filter(answersFor(request, marks, lanes, whole))));
    },
    get stage() {
      return shown(byAgent(editsSince(marks, openingOf(state, owner))));
    },
    get run() {
      return shown(carried(editsSince(marks, 0)));
    },
    wasRewritten: (path) => rewrites.has(fromRoot(state.scope, path)),
    get pooled() {
      // Otherwise skipping a lane would be a way to do its work without its gates.
      const worked = lanes.filter((lane) => lane.skipped?.how !== "agent");
      const gates = worked.flatMap((lane) => gatesOf(state, lane)).filter((other) => other.gate.type === "diff_within");
      const globs = (value: unknown): string[] | undefined =>
        value === undefined ? undefined : [value].flat().map(String);
      return gates
        .map((other) => fillGate(other.gate, valuesOf(place, state, state), place.env).filled)
        .map(({ allow, deny }) => ({ allow: globs(allow), deny: globs(deny) }));
    },
    changedBy(taskId) {
      const earlier = findTask(state, taskId);
      const isAccepted = earlier?.status === "completed" || earlier?.skipped?.how === "override";
      if (!earlier || !isAccepted || earlier.mark === undefined) return undefined;
      const since = new Set(byAgent(editsSince(marks, earlier.mark)).map(({ path }) => path));
      const then = byAgent(editsSince(marks.slice(0, earlier.mark + 1), openingOf(state, earlier)));
      const edited = new Set(then.map(({ path }) => path));
      const settled = pathsOf(state, earlier).filter((path) => edited.has(path));
      return [...namesNow(marks, earlier.mark, settled)].map((path) => ({
        path: fromWorkdir(state.scope, path),
        changedSince: since.has(path),
      }));
    },
  };
}

/** A lane answers for what it claims, and the one that closes the stage for whatever no other lane has answered for. */
function answersFor(
  { state, task, report }: EvaluationRequest,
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
    if (lane.mark === undefined || !(overridden || lane.evaluated?.passed)) continue;
    const editedSince = new Set(editsSince(marks, lane.mark).map(({ path }) => path));
    // An override's mark holds every lane's edits, so only its claims tell which are its own.
    const paths = overridden ? claimedPaths(state, lane.report) : pathsOf(state, lane);
    for (const path of namesNow(marks, lane.mark, paths)) if (!editedSince.has(path)) answered.add(path);
  }
  return ({ path }) => own.has(path) || !answered.has(path);
}
