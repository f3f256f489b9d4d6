// What the gates found that is no failure, but that a person must have seen before the run ends.
import { editsSince } from "./change.ts";
import type { Concern, GateResult, Mark } from "./events.ts";
import type { RunState } from "./state.ts";

/** What the last pass of a gate had to say beyond its checks. */
export type GateFindings = Pick<GateResult, "concerns" | "tests" | "log">;

export interface StandingConcern extends Concern {
  /** The person whose ruling on the change, as it now is, was shown this concern. */
  accepted_by?: string;
}

/** Each gate's concerns as of its last pass, identical ones once. */
export function concernsOf(state: RunState, marks: readonly Mark[] = state.marks): StandingConcern[] {
  const raised = Object.values(state.findings).flatMap(({ concerns = [] }) => concerns);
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

/** The tests that fail without the change and pass with it, as far as the run stores their names. */
export function provingTests(state: RunState): string[] {
  return testsNamed(state, "proved");
}

export function testsNamed(state: RunState, list: "proved" | "already_failing" | "flaky"): string[] {
  return [...new Set(Object.values(state.findings).flatMap(({ tests }) => tests?.[list] ?? []))];
}

/** The logs of the gates that raised a concern. Their excerpts hold the old tests' failures. */
export function concernLogs(state: RunState): string[] {
  return Object.values(state.findings).flatMap(({ concerns, log }) => (concerns && log ? log : []));
}
