// What a person has typed and not yet sent, shown apart from the diff so that none of it can be out of sight.
import type { ComponentChildren } from "preact";
import type { PageView } from "../../server/views/page-view.ts";
import type { FileDiff } from "../../worktree/patches.ts";
import { type Comment, forget, lineName, saveComment, textOf, useDraft } from "../data/draft.ts";
import { counted, currentTasks, hasEnded, isOpen, takesNotes, tasksOf } from "../parts/appearance.ts";
import { Button, Snippet } from "../parts/controls.tsx";
import { Icon } from "../parts/icon.tsx";

export function CommentList(props: { runId: string; comments: Comment[]; files?: FileDiff[] }): ComponentChildren {
  const { runId, comments, files } = props;
  if (comments.length === 0) return null;
  return (
    <details class="comment-list">
      <summary class="across">
        <Icon name="chevron" />
        <strong>{counted(comments.length, "comment")}</strong>
        <span class="muted">will go with your decision</span>
      </summary>
      <ul>
        {comments.map((comment, index) => (
          <li key={index} class="across">
            <p class="prose">
              <code>{lineName(comment, files)}</code> {comment.text}
            </p>
            <Button class="quiet" text="Delete" onClick={() => saveComment(runId, { ...comment, text: "" })} />
          </li>
        ))}
      </ul>
    </details>
  );
}

/** Text for tasks that take no decision now, because someone else decided first or the run has ended. */
export function Unsent({ view }: { view: PageView }): ComponentChildren {
  const { notes, comments } = useDraft(view.run_id, (draft) => draft);
  const open = currentTasks(view).filter(isOpen);
  const isStranded = (id: string | undefined): boolean =>
    id ? hasEnded(view) || !open.some(({ task_id }) => task_id === id) : hasEnded(view) && !takesNotes(view);
  return [...new Set([...notes, ...comments].map(({ task }) => task))].filter(isStranded).map((id) => {
    const task = tasksOf(view).find(({ task_id }) => task_id === id);
    const typed = {
      note: notes.find((note) => note.task === id)?.text ?? "",
      comments: comments.filter((comment) => comment.task === id),
    };
    return (
      <div class="callout tinted awaiting unsent stack" key={id}>
        <p>
          <strong>What you typed{id && ` for “${task?.title ?? id}”`} was not sent.</strong>{" "}
          {task && isOpen(task) && !hasEnded(view) && "It will be there when that task next waits for you. "}
          <Button class="inline" text="Discard it" onClick={() => forget(view.run_id, id, typed)} />
        </p>
        <Snippet text={textOf(typed)} label="Copy what you typed" />
      </div>
    );
  });
}
