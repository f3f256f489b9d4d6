// A reviewer's comments on lines.
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { type CommentedLine, isOnLine, saveComment, typedFor, useDraft } from "../data/draft.ts";
import { Button } from "../parts/controls.tsx";

export interface Commenting {
  runId: string;
  /** The task whose decision the comments go with. Without one, they go with the next decision. */
  task?: string;
  /** The old side is not the base, so its numbers would mean nothing to the agent. */
  newSideOnly?: boolean;
}

interface LineCommentProps {
  line: CommentedLine;
  commenting: Commenting;
  editing: boolean;
  onEdit: (line: CommentedLine | undefined) => void;
}

export function LineComment({ line, commenting, editing, onEdit }: LineCommentProps): ComponentChildren {
  const { runId, task } = commenting;
  const comment = useDraft(runId, (draft) => typedFor(draft, task).comments.find((one) => isOnLine(one, line)));
  const save = (text: string): void => saveComment(runId, { ...(comment ?? { ...line, task }), text });
  if (editing) return <Editor text={comment?.text ?? ""} onSave={save} onClose={() => onEdit(undefined)} />;
  if (!comment) return null;
  return (
    <div class="comment stack">
      <p class="prose">{comment.text}</p>
      <div class="buttons">
        <span class="note">Goes with your decision</span>
        <Button class="quiet" text="Edit" onClick={() => onEdit(line)} />
        <Button class="quiet" text="Delete" onClick={() => save("")} />
      </div>
    </div>
  );
}

/** It saves at every key, since a reload or a new report can take it away at any moment. */
function Editor(props: { text: string; onSave: (text: string) => void; onClose: () => void }): ComponentChildren {
  const { text, onSave, onClose } = props;
  const field = useRef<HTMLTextAreaElement>(null);
  const before = useRef(text).current;
  useLayoutEffect(() => field.current?.focus(), []);
  const close = (restored?: string): void => {
    if (restored !== undefined) onSave(restored);
    field.current?.closest(".comment")?.previousElementSibling?.querySelector("button")?.focus();
    onClose();
  };
  return (
    <div class="comment stack">
      <textarea
        ref={field}
        rows={2}
        aria-label="Comment"
        placeholder="Say what must change here."
        defaultValue={before}
        onInput={({ currentTarget }) => onSave(currentTarget.value)}
        onKeyDown={({ key, ctrlKey, metaKey }) => key === "Enter" && (ctrlKey || metaKey) && close()}
      />
      <div class="buttons">
        <Button text="Cancel" onClick={() => close(before)} />
        <Button class="solid" text="Save comment" onClick={() => close()} />
      </div>
    </div>
  );
}
