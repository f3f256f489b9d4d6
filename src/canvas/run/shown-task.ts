// Which task and tab the panel shows. It follows the run, but never by itself leaves a task that it asked a person to decide.

import { useEffect, useRef, useState } from "preact/hooks";
import { waitsForPerson } from "../../run/state.ts";
import type { PageTask, PageView } from "../../server/views/page-view.ts";
import { currentTask, currentTasks, hasEnded, runningFor, tasksOf } from "../parts/appearance.ts";
import { NARROW } from "../parts/controls.tsx";

export type Tab = "overview" | "task" | "changes" | "timeline";

export interface Shown {
  task: PageTask | undefined;
  tab: Tab;
  /** The task that it should show, which the page may not have been sent. */
  wanted: string | undefined;
  /** Set where it stays on a task that waits no longer: who decided that, and what needs a person now. */
  stayed?: { byOther: boolean; next?: PageTask };
  showTab: (tab: Tab) => void;
  /** Without an id, it follows the run again. */
  showTask: (taskId?: string) => void;
  /** This person has decided the task. */
  decided: () => void;
}

export function useShownTask(view: PageView, canAct: boolean): Shown {
  const [choice, choose] = useState<{ tab?: Tab; taskId?: string }>({});
  // Were the panel to move on, a click that was meant for this task would decide the next.
  const held = useRef<{ id: string; isOwnDecision?: boolean }>(undefined);
  const open = hasEnded(view) ? [] : currentTasks(view);
  const next = open.find(({ status }) => status === "failed") ?? open.find(waitsForPerson);
  if (!canAct || (held.current?.isOwnDecision && !next)) held.current = undefined;

  const wanted = choice.taskId ?? held.current?.id;
  const pressing = tasksOf(view).find(({ task_id }) => task_id === wanted) ?? next ?? busyTask(view, open);
  const task = pressing ?? currentTask(view);
  if (canAct && task && waitsForPerson(task)) held.current ??= { id: task.task_id };
  const hasStayed = task && task.task_id === held.current?.id && !waitsForPerson(task);
  return {
    task,
    tab: choice.tab ?? (pressing ? "task" : "overview"),
    wanted,
    stayed: hasStayed ? { byOther: !held.current?.isOwnDecision, next } : undefined,
    showTab: (tab) => choose({ ...choice, tab }),
    showTask(taskId) {
      held.current = undefined;
      choose(taskId === undefined ? {} : { tab: "task", taskId });
    },
    decided() {
      held.current = task && { id: task.task_id, isOwnDecision: true };
      choose({});
    },
  };
}

function busyTask(view: PageView, open: PageTask[]): PageTask | undefined {
  return (
    open.find((task) => runningFor(view, task)) ??
    open.find(({ status, gates }) => status === "in_progress" && gates.some(({ standing }) => standing === "failed"))
  );
}

/** On a narrow screen the panel is a sheet over the board, and the browser's Back closes it. */
export function useSheet(): [isOpen: boolean, setOpen: (open: boolean) => void] {
  const isInHistory = (): boolean => history.state?.sheet === true;
  const [isOpen, setOpen] = useState(isInHistory);
  useEffect(() => addEventListener("popstate", () => setOpen(isInHistory())), []);
  return [
    isOpen,
    (open) => {
      if (open && !isInHistory() && matchMedia(NARROW).matches) history.pushState({ sheet: true }, "");
      if (!open && isInHistory()) history.back();
      setOpen(open);
    },
  ];
}
