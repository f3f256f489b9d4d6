// A reviewer's comments on lines.
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { type CommentedLine, isOnLine, saveComment, typedFor, useDraft } from "../data/draft.ts";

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
  return (
    comment && (
      <div class="comment">
        <p class="prose">{comment.text}</p>
        <div class="buttons">
          <span class="muted">Goes with your decision</span>
          <button type="button" class="quiet" onClick={() => onEdit(line)}>
            Edit
          </button>
          <button type="button" class="quiet" onClick={() => save("")}>
            Delete
          </button>
        </div>
      </div>
    )
  );
}

interface EditorProps {
  text: string;
  onSave: (text: string) => void;
  onClose: () => void;
}

/** It saves at every key, since a reload or a new report can take it away at any moment. */
function Editor({ text, onSave, onClose }: EditorProps): ComponentChildren {
  const field = useRef<HTMLTextAreaElement>(null);
  const before = useRef(text).current;
  useLayoutEffect(() => field.current?.focus(), []);
  const close = (): void => {
    field.current?.closest(".comment")?.previousElementSibling?.querySelector("button")?.focus();
    onClose();
  };
  return (
    <div class="comment">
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
        <button
          type="button"
          onClick={() => {
            onSave(before);
            close();
          }}
        >
          Cancel
        </button>
        <button type="button" class="solid" onClick={close}>
          Save comment
        </button>
      </div>
    </div>
  );
}
