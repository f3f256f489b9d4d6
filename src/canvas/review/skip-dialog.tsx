// An override takes the files as they are, so it is given on a diff of the worktree.
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { problemOf } from "../data/api.ts";
import { saveNote, typedFor, useDraft } from "../data/draft.ts";
import { useLoaded } from "../data/loading.ts";
import { Changes } from "../diff/changes.tsx";
import { type Flag, flagsOf, Jumps } from "../diff/flags.tsx";
import { counted, listed } from "../parts/appearance.ts";
import { Dialog } from "../parts/controls.tsx";
import type { TaskProps } from "../run/task-parts.tsx";
import { Findings, Skips } from "./findings.tsx";

interface SkipProps extends TaskProps {
  onSkip: (body: object) => Promise<unknown>;
  onClose: () => void;
}

export function SkipDialog({ view, task, source, onSkip, onClose }: SkipProps): ComponentChildren {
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
    // To name no gate is to excuse those that failed.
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
        <p class="callout awaiting">
          <strong>No gate has passed the edits to {counted(unchecked.length, "file")}:</strong> {listed(unchecked)}
        </p>
      )}
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it */}
      <div class="dialog-body" tabIndex={0}>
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
      </div>
    </Dialog>
  );
}
