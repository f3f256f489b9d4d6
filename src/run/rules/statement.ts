import { runChange } from "../change.ts";
import { concernKey, concernsOf } from "../concerns.ts";
import type { GateRef, Mark } from "../events.ts";
import type { RunState, TaskState } from "../state.ts";
import { afterAttempts } from "./cross-checks.ts";

export type Ruling = "approved" | "rejected" | "override";

/** The marks whose change a person rules on: up to the task's report, or for an override, all of them and what it saw. */
export function marksRuledOn(state: RunState, task: TaskState, ruling: Ruling, mark?: Mark): Mark[] {
  if (ruling !== "override") return state.marks.slice(0, (task.mark ?? 0) + 1);
  return mark ? [...state.marks, mark] : state.marks;
}

/** The text that a person's signature covers. `state` is the run just before the ruling. It is part of the format. */
export function statement(
  state: RunState,
  task: TaskState,
  ruling: Ruling,
  sha256: (text: string) => string,
  mark?: Mark,
  excused?: GateRef[],
): string {
  const marks = marksRuledOn(state, task, ruling, mark);
  const change = runChange(marks).map(({ path, to, base }) =>
    JSON.stringify([path, to?.mode ?? null, to?.blob ?? null, base?.mode ?? null, base?.blob ?? null]),
  );
  const shown =
    ruling === "override"
      ? concernsOf({ ...state, ...afterAttempts(state, task, marks.at(-1)?.tree ?? null) })
      : task.approval?.concerns;
  const concerns = (shown ?? []).map(concernKey);
  return [
    "tgp ruling 1",
    `run ${state.id}`,
    `task ${task.id}`,
    `decision ${ruling}`,
    `asked ${task.turn}`,
    `change ${sha256(change.join("\n"))}`,
    ...(concerns.length > 0 ? [`concerns ${sha256(concerns.join("\n"))}`] : []),
    ...(excused ? [`excuses ${excused.map((ref) => `${ref.task}/${ref.index}`).join(" ")}`] : []),
    "",
  ].join("\n");
}
