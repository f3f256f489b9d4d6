// The `when` of a task or a gate.
import { editsSince, fromWorkdir, type Matcher } from "../change.ts";
import type { RunState } from "../state.ts";
import type { When } from "../workflow.ts";

export type OnChange = Extract<When, { changed: string[] }>;

/** Only such a condition can come true after its task has opened. */
export function isOnChange(when: When | undefined): when is OnChange {
  return when !== undefined && "changed" in when;
}

export function whenHolds(state: RunState, when: When, match: Matcher, marks = state.marks): boolean {
  if (!isOnChange(when)) return holdsOnRecord(state, when);
  const matches = match(when.changed);
  return editsSince(marks, 0).some(({ path }) => matches(when.from_root ? path : fromWorkdir(state.scope, path)));
}

export function holdsOnRecord(state: RunState, when: Exclude<When, OnChange>): boolean {
  if ("param" in when) return state.params[when.param] === when.equals;
  if ("output" in when) return outputOf(state, when.output) === when.equals;
  return state.settled.find(({ id }) => id === when.task)?.status === when.equals;
}

/** `name` is "<task>.<key>". */
export function outputOf(state: RunState, name: string): string | undefined {
  const dot = name.indexOf(".");
  const source = state.settled.find(({ id }) => id === name.slice(0, dot));
  return source?.status === "completed" ? source.report?.outputs[name.slice(dot + 1)] : undefined;
}

export function whyNot(when: When): string {
  if (isOnChange(when)) return `the run changed nothing in ${when.changed.join(", ")}`;
  if ("task" in when) return `${when.task} is not ${when.equals}`;
  return `${"param" in when ? when.param : when.output} is not ${when.equals}`;
}
