// What the gates found that is no failure, but that a person must have seen before the run ends.
import { editsSince } from "./change.ts";
import type { AcceptedConcern, Concern, Mark } from "./events.ts";
import { lastMark, type RunState } from "./state.ts";

export interface StandingConcern extends Concern {
  /** The person whose ruling on the change, as it now is, was shown this concern. */
  accepted_by?: string;
  /** It was found on other files, and no cross-check has shown since that it is gone. */
  outdated?: true;
}

/** The concerns that the engine holds a run to, identical ones once. To show them, use `findingsOf`. */
export function concernsOf(state: RunState, marks: readonly Mark[] = state.marks): StandingConcern[] {
  const raised = Object.values(state.concerns).flat();
  if (raised.length === 0) return [];
  // Like an approval, an acceptance is for one change: the same words could otherwise stand for a worse edit.
  const rulings = state.acceptances.filter(({ mark }) => editsSince(marks, mark).length === 0);
  const accepted = new Map(rulings.flatMap(({ concerns, by }) => concerns.map((one) => [concernKey(one), by])));
  const distinct = new Map(raised.map((concern) => [concernKey(concern), concern]));
  return [...distinct].map(([key, concern]) => ({ ...concern, accepted_by: accepted.get(key) }));
}

export function unacceptedConcerns(state: RunState, marks: readonly Mark[] = state.marks): Concern[] {
  return concernsOf(state, marks)
    .filter(({ accepted_by }) => accepted_by === undefined)
    .map(bareConcern);
}

export function bareConcern({ kind, item, note, file, line }: Concern): Concern {
  return { kind, item, note, ...(file === undefined ? {} : { file, line }) };
}

export function concernKey({ kind, item, note }: Concern): string {
  return JSON.stringify([kind, item, note]);
}

/** What people accepted in this run, and in the runs before it on its branch. */
export function acceptedSoFar(state: RunState): AcceptedConcern[] {
  const own = concernsOf(state).filter(({ accepted_by }) => accepted_by !== undefined);
  // An earlier release worded its notes otherwise.
  const entries = own.map(({ kind, item, note }) => ({ kind, item, ...(state.format > 2 && { note }) }));
  // A finished run can have left a test broken only by an override.
  const onFinalFiles = Object.values(state.cross_checks).filter(({ tree }) => tree === lastMark(state).tree);
  const broken = onFinalFiles.flatMap(({ tests }) => tests?.broken ?? []).map(brokenConcern);
  return [...state.accepted_before, ...entries, ...broken];
}

/** For a test that earlier work on the branch broke. It is not this run's fault, so it fails no gate. */
export function brokenConcern(name: string): Concern {
  return { kind: "test_broken", item: name, note: "fails since an earlier edit on this branch, and not on the trunk" };
}

export function isAmong(accepted: readonly AcceptedConcern[], { kind, item, note }: Concern): boolean {
  return accepted.some((one) => one.kind === kind && one.item === item && (one.note ?? note) === note);
}

/** `at` is when a gate last raised it. */
export type DatedConcern = StandingConcern & { at: string };
