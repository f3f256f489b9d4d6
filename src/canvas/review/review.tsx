// A task that waits for a person: the evidence, the change, and the decision.
import type { ComponentChildren } from "preact";
import { useContext, useEffect, useState } from "preact/hooks";
import type { FileDiff } from "../../worktree/patches.ts";
import { useLoaded } from "../data/loading.ts";
import { Jumps } from "../diff/flags.tsx";
import { counted, listed } from "../parts/appearance.ts";
import { Refused } from "../parts/controls.tsx";
import { Gates } from "../run/gates.tsx";
import { Brief, PanelBody, TaskHead, type TaskProps, TaskReport, TaskTimeline } from "../run/task-parts.tsx";
import { Decision } from "./decision.tsx";
import { Earlier, Findings, Skips } from "./findings.tsx";
import { ReviewChanges, type Scope } from "./review-changes.tsx";

const WORKTREE_POLL_MS = 2000;
// A capture holds up the server, so in a large worktree it may take at most a tenth of the time.
const WORKTREE_REST = 9;

/** It is made anew for each report. */
export function ReviewPanel(props: TaskProps): ComponentChildren {
  const { view, task, source } = props;
  const loaded = useLoaded(view.commit, () => source.review(task.task_id, source.act ? {} : { at: view.commit }));
  // The run may have moved on between the page's snapshot and this answer.
  const review = loaded.data?.asked === task.turn ? loaded.data : undefined;
  const { jumpTo } = useContext(Jumps);
  const unreported = useUnreported(props) ?? review?.unreported ?? [];
  const [scope, setScope] = useState<Scope>("run");
  const show = (wanted: Scope): void => {
    jumpTo(undefined);
    setScope(wanted);
    document.getElementById("review-changes")?.scrollIntoView();
  };

  return (
    <>
      <PanelBody>
        <TaskHead {...{ view, task }} />
        <Refused problem={loaded.problem} />
        {review?.uncovered && (
          <section>
            <p class="callout failed">{review.uncovered}</p>
          </section>
        )}
        <div class="lead">
          {review && (
            <>
              <Findings findings={review} />
              <Skips skips={review.skips} />
              <Earlier evidence={review} />
            </>
          )}
          <TaskReport task={task} />
        </div>
        {view.changed_paths !== null && !loaded.problem && (
          <ReviewChanges {...{ ...props, review, unreported, scope }} onScope={setScope} />
        )}
        <Gates {...props} />
        <Brief task={task} />
        <TaskTimeline {...props} />
      </PanelBody>
      {source.act && (
        <Decision {...props} act={source.act} files={review?.files}>
          {unreported.length > 0 && (
            <p class="callout awaiting" role="alert">
              <strong>{counted(unreported.length, "file")} changed after this report:</strong>{" "}
              {listed(unreported.map(({ path }) => path))}. No gate has seen that, and approving does not cover it.{" "}
              <button type="button" class="inline" onClick={() => show("unreported")}>
                Show the edits
              </button>
            </p>
          )}
        </Decision>
      )}
    </>
  );
}

/** Nothing tells the server when a file is saved, so the page asks while it is looked at. */
function useUnreported({ task, source }: TaskProps): FileDiff[] | undefined {
  const read = source.act && source.unreported;
  const [files, setFiles] = useState<FileDiff[]>();
  useEffect(() => {
    let wanted = true;
    const look = async (): Promise<void> => {
      if (!wanted || !read) return;
      const began = Date.now();
      const now = document.hidden ? undefined : await read(task.task_id).catch(() => undefined);
      if (now) setFiles((before) => (JSON.stringify(before) === JSON.stringify(now.files) ? before : now.files));
      setTimeout(look, Math.max(WORKTREE_POLL_MS, WORKTREE_REST * (Date.now() - began)));
    };
    setTimeout(look, WORKTREE_POLL_MS);
    return () => {
      wanted = false;
    };
  }, [Boolean(read)]);
  return read && files;
}
