// One task that waits for no approval: what was asked, what was reported, the evidence, and its controls.
import type { ComponentChildren } from "preact";
import { useLoaded } from "../data/loading.ts";
import { Changes } from "../diff/changes.tsx";
import { flagsOf } from "../diff/flags.tsx";
import { isOpen, TASK_APPEARANCES, taskAppearance } from "../parts/appearance.ts";
import { Decision } from "../review/decision.tsx";
import { Findings } from "../review/findings.tsx";
import { Gates } from "./gates.tsx";
import { Brief, PanelBody, TaskHead, type TaskProps, TaskReport, TaskTimeline } from "./task-parts.tsx";

export function TaskDetail(props: TaskProps): ComponentChildren {
  const { view, task, source } = props;
  const attempt =
    isOpen(task) && (task.status === "failed" || task.gates.some(({ standing }) => standing === "failed"));
  const hasChange =
    view.changed_paths !== null && (attempt || task.status === "completed" || task.skipped?.how === "override");
  const loaded = useLoaded(`${hasChange} ${task.turn}`, async () =>
    hasChange ? source.diff(view.commit, { task: task.task_id, attempt }) : undefined,
  );
  const diff = loaded.fresh ? loaded : { data: undefined };
  return (
    <>
      <PanelBody>
        <TaskHead {...{ view, task }} />
        {task.attempt && <Findings findings={task.attempt} />}
        {task.report ? <TaskReport task={task} /> : <Brief task={task} />}
        <Gates {...props} />
        {hasChange && (
          <section>
            <h3 class="label">
              {attempt
                ? diff.data?.is_worktree
                  ? "Unreported edits in the worktree"
                  : "Changes in the failed attempt"
                : "Changes"}
            </h3>
            <Changes
              {...{ diff, source }}
              none={`This ${attempt ? "attempt" : "task"} changed no file.`}
              flags={task.attempt && !diff.data?.is_worktree ? flagsOf(task.attempt) : []}
              commenting={
                source.act && attempt ? { runId: view.run_id, task: task.task_id, newSideOnly: true } : undefined
              }
            />
          </section>
        )}
        {task.report && <Brief task={task} />}
        <TaskTimeline {...props} />
      </PanelBody>
      {source.act && isOpen(task) && taskAppearance(view, task) !== TASK_APPEARANCES.locked && (
        <Decision {...props} act={source.act} files={diff.data?.files} />
      )}
    </>
  );
}
