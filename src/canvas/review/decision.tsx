// A person's controls over one open task.
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { Review } from "../../app/people/review.ts";
import type { HumanTask } from "../../run/human-task.ts";
import { useAction } from "../data/loading.ts";
import type { Source } from "../data/source.ts";
import { noteWith } from "../diff/comments.tsx";
import { counted } from "../parts/appearance.ts";
import { onSingleClick, Refused, Snippet } from "../parts/controls.tsx";
import { Icon } from "../parts/icon.tsx";
import type { TaskProps } from "../run/task-parts.tsx";
import { type Drafting, draftOf } from "./draft.ts";
import { SkipDialog } from "./skip-dialog.tsx";

interface DecisionProps extends TaskProps {
  act: NonNullable<Source["act"]>;
  /** What is on the screen, where the task waits for a ruling. */
  review?: Review;
  /** Warnings that must stay in view. */
  children?: ComponentChildren;
}

export function Decision({ view, task, source, act, review, children }: DecisionProps): ComponentChildren {
  const { busy, problem, run } = useAction();
  const [skipping, setSkipping] = useState(false);
  const drafting = draftOf(view.run_id, task);
  const { draft, replaced, change } = drafting;
  const [note, showNote] = useState(draft.note);
  const awaiting = task.status === "awaiting_approval";

  const control = (name: string, body: object = {}) => act(`tasks/${encodeURIComponent(task.task_id)}/${name}`, body);
  const rule = (name: string) =>
    onSingleClick(() =>
      run(async () => {
        // A comment that was still being typed has been saved since this was drawn.
        const { comments } = draftOf(view.run_id, task).draft;
        await control(name, { note: noteWith(note, comments), asked: task.turn });
        change({ ruled: true, note: "", comments: [] });
        showNote("");
      }),
    );
  const barred = busy || Boolean(replaced) || (draft.ruled && !task.approval?.given);
  const comments = draft.comments.length;

  return (
    <div class="decision">
      <Refused problem={problem} />
      <Replaced drafting={drafting} />
      {children}
      {draft.ruled && task.approval?.given && (
        <p class="callout done">Your approval is recorded. The task needs more.</p>
      )}
      {awaiting && (
        <textarea
          rows={1}
          aria-label="Note"
          placeholder="Leave a note, or comment on a line."
          value={note}
          disabled={Boolean(replaced)}
          onInput={({ currentTarget: { value } }) => {
            showNote(value);
            change({ note: value });
          }}
        />
      )}
      <div class="buttons">
        <span class="muted">
          {comments > 0 && <strong>{counted(comments, "comment")}. </strong>}
          {consequence(task)}
        </span>
        <button type="button" class={task.status === "failed" ? undefined : "quiet"} onClick={() => setSkipping(true)}>
          Skip…
        </button>
        {task.status === "failed" && (
          <button
            type="button"
            class="solid"
            disabled={busy}
            onClick={onSingleClick(() => run(() => control("retry")))}
          >
            <Icon name="redo" />
            Retry
          </button>
        )}
        {awaiting && (
          <>
            <button type="button" class="danger" disabled={barred} onClick={rule("reject")}>
              <Icon name="cross" />
              Reject
            </button>
            <button type="button" class="solid done" disabled={barred || !review} onClick={rule("approve")}>
              <Icon name="check" />
              Approve
            </button>
          </>
        )}
      </div>
      {skipping && (
        <SkipDialog {...{ task, source }} onSkip={(body) => control("skip", body)} onClose={() => setSkipping(false)} />
      )}
    </div>
  );
}

function Replaced({ drafting: { replaced, change } }: { drafting: Drafting }): ComponentChildren {
  if (!replaced) return null;
  const unsent = noteWith(replaced.note, replaced.comments);
  return (
    <div class="callout awaiting" role="alert">
      <strong>This task was reported again since you looked.</strong> The page now shows the new report.{" "}
      {unsent && "What you typed for the old one was not sent. "}
      <button type="button" class="inline" onClick={() => change({})}>
        I have seen it
      </button>
      {unsent && <Snippet text={unsent} label="Copy what you typed" />}
    </div>
  );
}

function consequence({ status, rework, attempts, max_attempts }: HumanTask): string {
  if (status === "failed") {
    return `A retry gives the agent ${max_attempts === 1 ? "one more attempt" : `${max_attempts} new attempts`}.`;
  }
  if (status !== "awaiting_approval") return "Nothing here needs you.";
  if (rework ? rework.used >= rework.max : attempts + 1 >= max_attempts) return "Rejecting fails the task.";
  return rework ? `Rejecting reopens ${rework.target}.` : "Rejecting hands it back to the agent.";
}
