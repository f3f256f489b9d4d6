// What a person has typed about a run. It is saved at every key, all their tabs share it, and it stays until they send or delete it.

import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { waitsForPerson } from "../../run/state.ts";
import type { HumanTask } from "../../run/views/human-task.ts";
import type { PageView } from "../../server/views/page-view.ts";
import type { FileDiff } from "../../worktree/patches.ts";
import { recall, remember } from "./storage.ts";

export interface CommentedLine {
  path: string;
  /** Its number on the new side, or for a removed line on the old. */
  line: number;
  removed: boolean;
  /** The version of the file that the number refers to. */
  blob?: string;
}

export interface Comment extends CommentedLine {
  text: string;
  /** Without one, it goes with the next decision on any task. */
  task?: string;
}

export interface Draft {
  notes: { task: string; text: string }[];
  comments: Comment[];
  /** For each task, the turn at which the page last asked this person for a decision, and whether they gave one. */
  asked: { task: string; turn?: string; step: number; decided?: boolean }[];
}

export interface Typed {
  note: string;
  comments: Comment[];
}

const listeners = new Set<() => void>();
const announce = (): void => {
  for (const listener of listeners) listener();
};
addEventListener("storage", announce);

export function readDraft(runId: string): Draft {
  return { notes: [], comments: [], asked: [], ...JSON.parse(recall(`tgp.draft.${runId}`) ?? "{}") };
}

/** It starts from what is stored, since another tab may have written since this one was drawn. */
function change(runId: string, changes: (draft: Draft) => Partial<Draft>): void {
  const draft = readDraft(runId);
  remember(`tgp.draft.${runId}`, JSON.stringify({ ...draft, ...changes(draft) }));
  announce();
}

/** Renders the caller again only when the part that it picks has changed, so that typing does not redraw a long diff. */
export function useDraft<Part>(runId: string, pick: (draft: Draft) => Part): Part {
  const [, redraw] = useState(0);
  const part = pick(readDraft(runId));
  const drawn = useRef({ part, pick });
  drawn.current = { part, pick };
  useLayoutEffect(() => {
    const listener = (): void => {
      const { part, pick } = drawn.current;
      if (JSON.stringify(pick(readDraft(runId))) !== JSON.stringify(part)) redraw((count) => count + 1);
    };
    listeners.add(listener);
    return () => void listeners.delete(listener);
  }, [runId]);
  return part;
}

export function typedFor({ notes, comments }: Draft, task: string | undefined): Typed {
  return {
    note: notes.find((note) => note.task === task)?.text ?? "",
    comments: comments.filter((comment) => comment.task === undefined || comment.task === task),
  };
}

export function isOnLine(a: CommentedLine | undefined, b: CommentedLine): boolean {
  return a?.path === b.path && a.line === b.line && a.removed === b.removed && a.blob === b.blob;
}

export function saveNote(runId: string, task: string, text: string): void {
  change(runId, ({ notes }) => ({
    notes: [...notes.filter((note) => note.task !== task), ...(text ? [{ task, text }] : [])],
  }));
}

/** An empty text deletes the comment. */
export function saveComment(runId: string, comment: Comment): void {
  change(runId, ({ comments }) => ({
    comments: [
      ...comments.filter((other) => !isOnLine(other, comment) || other.task !== comment.task),
      ...(comment.text.trim() ? [comment] : []),
    ],
  }));
}

/** Takes away exactly this, so that whatever was typed while it was being sent stays. */
export function forget(runId: string, task: string | undefined, typed: Typed): void {
  const gone = new Set(typed.comments.map((comment) => JSON.stringify(comment)));
  change(runId, ({ notes, comments }) => ({
    notes: notes.filter((note) => note.task !== task || note.text !== typed.note),
    comments: comments.filter((comment) => !gone.has(JSON.stringify(comment))),
  }));
}

/** A tab that has fallen behind the run does not undo what a newer one has noted. */
export function noteAsked({ run_id, step }: PageView, { task_id: task, turn }: HumanTask, decided?: true): void {
  if (readDraft(run_id).asked.some((one) => one.task === task && one.turn !== turn && one.step > step)) return;
  change(run_id, ({ asked }) => ({
    asked: [...asked.filter((one) => one.task !== task), { task, turn, step, decided }],
  }));
}

/** "replaced": the page asked about an earlier turn, and the task moved on without this person's decision. */
export function askedAbout({ asked }: Draft, task: HumanTask): "new" | "replaced" | "asked" | "decided" {
  const last = asked.find((one) => one.task === task.task_id);
  if (last && last.turn === task.turn) return last.decided ? "decided" : "asked";
  return last && !last.decided && waitsForPerson(task) ? "replaced" : "new";
}

/** Where a comment points, in words. `files` is the change as it is now. */
export function lineName({ path, line, removed, blob }: CommentedLine, files: FileDiff[] | undefined): string {
  const isCurrent = files?.some((file) => file.path === path && file.blobs[removed ? "from" : "to"] === blob) ?? true;
  const remarks = [removed && "removed line", !isCurrent && "of an earlier version"].filter(Boolean).join(" ");
  return `${path}:${line}${remarks && ` (${remarks})`}`;
}

/** The text that goes with a decision. It holds what the person typed and where, and none of the code. */
export function textOf({ note, comments }: Typed, files?: FileDiff[]): string {
  const lines = comments
    .toSorted((a, b) => a.path.localeCompare(b.path) || a.line - b.line)
    .map((comment) => `${lineName(comment, files)}: ${comment.text.trim().replaceAll("\n", "\n  ")}`);
  return [note.trim(), ...lines].filter(Boolean).join("\n");
}
