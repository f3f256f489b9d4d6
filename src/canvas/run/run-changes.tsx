// The Changes tab: the run's whole diff, open to comments.
import type { ComponentChildren } from "preact";
import type { PageTask, PageView } from "../../server/views/page-view.ts";
import { typedFor, useDraft } from "../data/draft.ts";
import { useLoaded } from "../data/loading.ts";
import { noteSeen } from "../data/seen.ts";
import type { Source } from "../data/source.ts";
import { Changes } from "../diff/changes.tsx";
import { flagsOf } from "../diff/flags.tsx";
import { counted, failedAttempt, takesNotes, waitsForPerson } from "../parts/appearance.ts";
import { PanelBody } from "./task-parts.tsx";

interface RunChangesProps {
  view: PageView;
  task: PageTask | undefined;
  source: Source;
  onSelect: (taskId: string) => void;
}

export function RunChanges({ view, task, source, onSelect }: RunChangesProps): ComponentChildren {
  const { run_id: runId } = view;
  const diff = useLoaded(view.commit, () => source.diff(view.commit));
  const waiting = task && waitsForPerson(task) ? task : undefined;
  const comments = useDraft(runId, (draft) => typedFor(draft, waiting?.task_id).comments.length);
  if (view.changed_paths === null) {
    return <p class="empty">This run works outside the repository, so it records no change.</p>;
  }
  const takesComments = Boolean(source.act) || (Boolean(view.activity) && takesNotes(view));
  const mark = source.act && diff.data?.mark;
  return (
    <>
      <PanelBody>
        <Changes
          {...{ diff, source }}
          none="No accepted report has changed a file."
          commenting={takesComments ? { runId, task: waiting?.task_id } : undefined}
          flags={failedAttempt(view) ? [] : flagsOf(view.totals)}
          onSeen={mark ? (file) => noteSeen(runId, mark, file) : undefined}
        />
      </PanelBody>
      {takesComments && (
        <p class="decision muted">
          <span>
            {comments > 0 ? <strong>{counted(comments, "comment")}.</strong> : "Click a line's number to comment."}{" "}
            Comments go with your{" "}
            {waiting ? "decision on " : `next ${source.act ? "decision on this run" : "request for a change"}`}
            {waiting && (
              <button type="button" class="inline" onClick={() => onSelect(waiting.task_id)}>
                {waiting.title}
              </button>
            )}
            .
          </span>
        </p>
      )}
    </>
  );
}
