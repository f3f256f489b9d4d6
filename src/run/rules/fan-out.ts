// A task with `for_each` opens once for each item of its list, one after the other.

import type { Matcher } from "../change.ts";
import { assertWithin } from "../limits.ts";
import { listOf } from "../lists.ts";
import { isSettled, type RunState, type TaskState } from "../state.ts";
import type { ForEach } from "../workflow.ts";
import { outputOf } from "./conditions.ts";
import { definitionOf } from "./task-gates.ts";

/** The `for_each` of the open task, as long as its list has not been drawn up. */
export function unlisted(state: RunState): ForEach | undefined {
  const [task] = state.tasks;
  return task && !task.item && !isSettled(task) ? definitionOf(state, task).for_each : undefined;
}

/** `files` gives the workdir's files. The list is undefined where it needs those, and they are not here to be seen. */
export function itemsOf(
  state: RunState,
  source: ForEach,
  match: Matcher,
  files: () => string[] | undefined,
): string[] | undefined {
  if ("param" in source) return listOf(state.params[source.param] ?? "");
  if ("output" in source) return listOf(outputOf(state, source.output) ?? "");
  const matches = match(source.files.flatMap((glob) => globsIn(state, glob)));
  return files()?.filter((path) => matches(path));
}

/** The param that an entry of `for_each.files` stands for, if it is a placeholder. */
export function paramIn(entry: string): string | undefined {
  return /^\{\{\s*(?:params\.)?([\w-]+)\s*\}\}$/.exec(entry)?.[1];
}

function globsIn({ params }: RunState, entry: string): string[] {
  const param = paramIn(entry);
  return param === undefined ? [entry] : listOf(params[param] ?? "");
}

export function assertListFits(items: readonly string[], taskId: string): void {
  assertWithin("items", items.length, `Items for task ${taskId}`, "Narrow the list, and do the rest in another run.");
}

export function hasNextItem({ tasks: [task] }: RunState): boolean {
  return task?.item !== undefined && task.item.number < task.item.of;
}

/** The id of the task as the workflow has it. No written id holds a dot. */
export function writtenId(taskId: string): string {
  return taskId.replace(/\.\d+$/, "");
}

export function asItem(task: TaskState, items: readonly string[], number: number): TaskState {
  const item = { value: items[number - 1] ?? "", number, of: items.length };
  return { ...task, id: `${writtenId(task.id)}.${number}`, item };
}

/** How many items of a list, or earlier tasks, are shown where all of them would be too long to read. */
export const MOST_SHOWN = 20;

/** Of each list, its latest items; of the other tasks, the first and the latest `most`; and every override. */
export function tasksToShow(tasks: readonly TaskState[], most = MOST_SHOWN): TaskState[] {
  const others = tasks.filter(({ item }) => !item);
  // The first is where a plan stands.
  const shown = new Set([others[0], ...others.slice(-most)]);
  return tasks.filter((task, index) => {
    if (task.skipped?.how === "override") return true;
    return task.item ? tasks[index + MOST_SHOWN]?.stage !== task.stage : shown.has(task);
  });
}
