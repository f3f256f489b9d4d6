// A person's controls over one open task.

import type { ComponentChildren } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import { waitsForPerson } from "../../run/state.ts";
import { listed } from "../../run/text.ts";
import type { HumanTask } from "../../run/views/human-task.ts";
import type { FileDiff } from "../../worktree/patches.ts";
import { problemOf } from "../data/api.ts";
import { askedAbout, forget, noteAsked, readDraft, saveNote, textOf, typedFor, useDraft } from "../data/draft.ts";
import { useAction, useLoaded } from "../data/loading.ts";
import type { RunSource, TaskProps } from "../data/source.ts";
import { Changes } from "../diff/changes.tsx";
import { type Flag, flagsOf, Jumps } from "../diff/flags.tsx";
import { counted } from "../parts/appearance.ts";
import { Callout, Refused, Scrolling } from "../parts/blocks.tsx";
import { Button, Dialog, onSingleClick } from "../parts/controls.tsx";
import { Findings, Skips } from "./findings.tsx";
import { CommentList } from "./typed.tsx";

interface DecisionProps extends TaskProps {
  act: NonNullable<RunSource["act"]>;
  /** The change that is on the screen. Nothing can be approved until it has loaded. */
  files?: FileDiff[];
  /** Warnings that must stay in view. */
  children?: ComponentChildren;
}

export function Decision({ act, files, children, ...props }: DecisionProps): ComponentChildren {
  const { view, task } = props;
  const { run_id: runId } = view;
  const { task_id: id, status } = task;
  const { busy, problem, run } = useAction(task.turn);
  const [skipping, setSkipping] = useState(false);
  const { note, comments } = useDraft(runId, (draft) => typedFor(draft, id));
  const asked = useDraft(runId, (draft) => askedAbout(draft, task));
  const waits = waitsForPerson(task);
  // An open Skip dialog counts as asking too. If a new report closes it, Approve must not be live under the pointer.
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
    <div class="decision stack">
      <Refused problem={problem} />
      {asked === "replaced" && (
        <Callout
          lead={`This task ${status === "failed" ? "has failed" : "was reported again"} since you looked.`}
          alert
        >
          The page now shows it as it stands.{" "}
          {(note || comments.length > 0) && "What you typed is still below, and was not sent. "}
          <Button class="inline" text="I have seen it" onClick={() => noteAsked(view, task)} />
        </Callout>
      )}
      {children}
      {asked === "decided" && isOneOfSeveral && (
        <Callout tone="done">Your approval is recorded. The task needs more.</Callout>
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
        <Button class="skip" text="Skip…" onClick={() => setSkipping(true)} />
        <span class="muted">{consequence(task)}</span>
        {status === "failed" && (
          <Button class="solid" disabled={barred} icon="redo" text="Retry" onClick={pressed("retry")} />
        )}
        {status === "awaiting_approval" && (
          <>
            <Button class="danger" disabled={barred} icon="cross" text="Reject" onClick={pressed("reject")} />
            <Button
              class="solid done"
              disabled={barred || !files}
              icon="check"
              text="Approve"
              onClick={pressed("approve")}
            />
          </>
        )}
      </div>
      {skipping && <SkipDialog {...props} onSkip={(body) => decide("skip", body)} onClose={() => setSkipping(false)} />}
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

interface SkipProps extends TaskProps {
  onSkip: (body: object) => Promise<unknown>;
  onClose: () => void;
}

/** An override takes the files as they are, so it is given on a diff of the worktree. */
function SkipDialog({ view, task, source, onSkip, onClose }: SkipProps): ComponentChildren {
  const [refusals, setRefusals] = useState(0);
  const [target, jumpTo] = useState<Flag>();
  const { note, comments } = useDraft(view.run_id, (draft) => typedFor(draft, task.task_id));
  const loaded = useLoaded(String(refusals), () => source.review(task.task_id, { ruling: "skip" }));
  const review = loaded.fresh ? loaded.data : undefined;
  const unchecked = review?.unreported.map(({ path }) => path) ?? [];
  const [toggled, setToggled] = useState<Record<number, boolean>>({});
  const gates = (review?.gates ?? []).map((gate, index) => ({ ...gate, excused: toggled[index] ?? gate.excused }));
  const numbers = gates.flatMap(({ excused }, index) => (excused ? String(index + 1) : []));
  const lacks = (): string | undefined => {
    if (!review) return "The change has not loaded yet.";
    // The server takes an empty list to mean all the gates that failed, which is not what unticking them all says.
    if (numbers.length === 0 && review.gates?.some(({ excused }) => excused))
      return "Tick at least one gate to override.";
    return note.trim() ? undefined : "Give a reason, for whoever reads this run later.";
  };
  const skip = (): Promise<unknown> =>
    onSkip({ gates: numbers, asked: review?.asked }).catch((error) => {
      if (problemOf(error).code === "STALE_REPORT") setRefusals(refusals + 1);
      throw error;
    });
  return (
    <Dialog title="Skip this task?" confirm="Skip task" danger wide lacks={lacks()} onConfirm={skip} onClose={onClose}>
      <p class="muted">
        The run goes past “{task.title}”, and takes the change below as it is. The record shows it as your override,
        never as a pass.
      </p>
      <label>
        Reason
        <textarea
          rows={1}
          value={note}
          onInput={(event) => saveNote(view.run_id, task.task_id, event.currentTarget.value)}
        />
        {comments.length > 0 && (
          <small class="muted">It is recorded with your {counted(comments.length, "comment")}.</small>
        )}
      </label>
      {gates.length > 0 && (
        <fieldset class="excused">
          <legend>
            Gates to override <span class="muted">The others must still pass.</span>
          </legend>
          {gates.map(({ label, excused, fixed }, index) => (
            <label key={index} class="tick">
              <input
                type="checkbox"
                checked={excused}
                disabled={fixed}
                onChange={() => setToggled({ ...toggled, [index]: !excused })}
              />
              {label}
            </label>
          ))}
        </fieldset>
      )}
      {unchecked.length > 0 && (
        <Callout lead={`No gate has passed the edits to ${counted(unchecked.length, "file")}:`}>
          {listed(unchecked)}
        </Callout>
      )}
      <Scrolling class="dialog-body stack">
        <Jumps.Provider value={{ target, jumpTo }}>
          {review && <Findings findings={review} />}
          {review && <Skips skips={review.skips} />}
          <Changes
            diff={{ data: review, problem: loaded.problem }}
            none="The run has changed no file."
            source={source}
            flags={review && flagsOf(review)}
          />
        </Jumps.Provider>
      </Scrolling>
    </Dialog>
  );
}
