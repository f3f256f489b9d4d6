// A person's controls over one open task.
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import type { HumanTask } from "../../run/views/human-task.ts";
import type { FileDiff } from "../../worktree/patches.ts";
import { askedAbout, forget, noteAsked, readDraft, saveNote, textOf, typedFor, useDraft } from "../data/draft.ts";
import { useAction } from "../data/loading.ts";
import type { Source } from "../data/source.ts";
import { waitsForPerson } from "../parts/appearance.ts";
import { onSingleClick, Refused } from "../parts/controls.tsx";
import { Icon } from "../parts/icon.tsx";
import type { TaskProps } from "../run/task-parts.tsx";
import { SkipDialog } from "./skip-dialog.tsx";
import { CommentList } from "./typed.tsx";

interface DecisionProps extends TaskProps {
  act: NonNullable<Source["act"]>;
  /** The change that is on the screen. Nothing can be approved until it has loaded. */
  files?: FileDiff[];
  /** Warnings that must stay in view. */
  children?: ComponentChildren;
}

export function Decision({ view, task, source, act, files, children }: DecisionProps): ComponentChildren {
  const { run_id: runId } = view;
  const { task_id: id, status } = task;
  const { busy, problem, run } = useAction(task.turn);
  const [skipping, setSkipping] = useState(false);
  const { note, comments } = useDraft(runId, (draft) => typedFor(draft, id));
  const asked = useDraft(runId, (draft) => askedAbout(draft, task));
  const waits = waitsForPerson(task);
  // The Skip dialog asks too: a report that closes it must not put Approve under the pointer.
  useLayoutEffect(
    () => void ((waits || skipping) && asked === "new" && noteAsked(view, task)),
    [task.turn, asked, skipping],
  );

  /** Every decision takes along all that was typed for the task, in any tab. */
  async function decide(name: string, body: object = { asked: task.turn }): Promise<void> {
    const typed = typedFor(readDraft(runId), id);
    await act(`tasks/${encodeURIComponent(id)}/${name}`, { ...body, note: textOf(typed, files) });
    forget(runId, id, typed);
    noteAsked(view, task, true);
  }
  const pressed = (name: string) => onSingleClick(() => run(() => decide(name)));
  const isOneOfSeveral = Boolean(task.approval?.given);
  const barred = busy || asked === "replaced" || (asked === "decided" && !isOneOfSeveral);

  return (
    <div class="decision">
      <Refused problem={problem} />
      {asked === "replaced" && (
        <p class="callout awaiting" role="alert">
          <strong>This task {status === "failed" ? "has failed" : "was reported again"} since you looked.</strong> The
          page now shows it as it stands.{" "}
          {(note || comments.length > 0) && "What you typed is still below, and was not sent. "}
          <button type="button" class="inline" onClick={() => noteAsked(view, task)}>
            I have seen it
          </button>
        </p>
      )}
      {children}
      {asked === "decided" && isOneOfSeveral && (
        <p class="callout done">Your approval is recorded. The task needs more.</p>
      )}
      <CommentList {...{ runId, comments, files }} />
      {(waits || note) && (
        <textarea
          rows={1}
          aria-label="Note"
          placeholder={
            status === "failed" ? "Tell the agent what to do differently." : "Leave a note, or comment on a line."
          }
          value={note}
          onInput={({ currentTarget }) => saveNote(runId, id, currentTarget.value)}
        />
      )}
      {/* Skip has a place of its own, so that Approve never appears where a person was about to click it. */}
      <div class="buttons">
        <button type="button" class="skip" onClick={() => setSkipping(true)}>
          Skip…
        </button>
        <span class="muted">{consequence(task)}</span>
        {status === "failed" && (
          <button type="button" class="solid" disabled={barred} onClick={pressed("retry")}>
            <Icon name="redo" />
            Retry
          </button>
        )}
        {status === "awaiting_approval" && (
          <>
            <button type="button" class="danger" disabled={barred} onClick={pressed("reject")}>
              <Icon name="cross" />
              Reject
            </button>
            <button type="button" class="solid done" disabled={barred || !files} onClick={pressed("approve")}>
              <Icon name="check" />
              Approve
            </button>
          </>
        )}
      </div>
      {skipping && (
        <SkipDialog
          {...{ view, task, source }}
          onSkip={(body) => decide("skip", body)}
          onClose={() => setSkipping(false)}
        />
      )}
    </div>
  );
}

function consequence({ status, rework, attempts, max_attempts }: HumanTask): string {
  if (status === "failed") {
    if (rework?.on_retry) return `A retry sends the work back to ${rework.target}.`;
    return `A retry gives the agent ${max_attempts === 1 ? "one more attempt" : `${max_attempts} new attempts`}.`;
  }
  if (status !== "awaiting_approval") return "Nothing here needs you.";
  if (rework ? rework.used >= rework.max : attempts + 1 >= max_attempts) return "Rejecting fails the task.";
  return rework ? `Rejecting sends the work back to ${rework.target}.` : "Rejecting hands it back to the agent.";
}
