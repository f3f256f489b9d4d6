// What a person is shown before they rule.

import { objectSizes } from "../../git/objects.ts";
import { fetchRefs, listRemoteRefs } from "../../git/remote.ts";
import { editsSince, type Span } from "../../run/change.ts";
import { orError, TgpError } from "../../run/errors.ts";
import type { Mark } from "../../run/events.ts";
import { cannotRunLater, excusedGates } from "../../run/rules/overrides.ts";
import { marksRuledOn, statement } from "../../run/rules/statement.ts";
import { gatesOf } from "../../run/rules/task-gates.ts";
import { closesStage, findTask, type PastRuling, passed, type RunState, type TaskState } from "../../run/state.ts";
import { listed } from "../../run/text.ts";
import { NAMESPACES, remoteHolding } from "../../store/remote-runs.ts";
import type { StoredRun } from "../../store/runs.ts";
import { sha256 } from "../../system/hashes.ts";
import { type FileDiff, fileDiffs, onLatestBase, wholeChange } from "../../worktree/patches.ts";
import { snapshotStore } from "../../worktree/snapshot-store.ts";
import { wrongWorkflowWarning } from "../agent/required-workflow.ts";
import { inputsFor } from "../call/apply.ts";
import type { Context } from "../call/context.ts";
import { viewerOf } from "../call/open-run.ts";
import { type Evidence, evidenceOf, type Skip } from "./evidence.ts";

export interface Review extends Evidence {
  /** The run's whole change, which is what the ruling accepts. */
  files: FileDiff[];
  /** Edits in the worktree that no report holds. An approval leaves them out, and an override takes them. */
  unreported: FileDiff[];
  /** Why verify will refuse the change even so. */
  uncovered?: string;
  /** For an approval: what is new since an earlier ruling. */
  since?: { files: FileDiff[]; ruling: PastRuling; is_own_approval: boolean };
  /** For an override: the task's gates. One that is `fixed` cannot run later, so it is always excused. */
  gates?: { label: string; excused: boolean; fixed: boolean }[];
}

export interface ReviewOptions {
  /** Who is looking. */
  person?: string;
  /** The run has moved on, so the worktree says nothing of it. */
  isPast?: boolean;
  /** The run began in this call, and its files have just been captured. */
  isNew?: boolean;
}

export async function approvalReview(
  context: Context,
  run: StoredRun,
  task: TaskState,
  options: ReviewOptions = {},
): Promise<Review> {
  const { state } = run;
  const marks = marksRuledOn(state, task, "approved");
  // First, since its capture also brings back the content that a deleted local folder took with it.
  const unreported =
    options.isPast || options.isNew ? [] : editDiffs(context, state, editsAfterReport(context, state, task));
  const evidence = evidenceOf(state, task, viewerOf(context, state));
  return {
    ...evidence,
    skips: [...reopenedOverrides(state), ...evidence.skips],
    files: await filesOf(context, state.id, marks),
    unreported,
    uncovered: options.isPast ? undefined : await wrongWorkflowWarning(context, state, marks),
    since: newSince(context, state, marks, options),
  };
}

export async function overrideReview(
  context: Context,
  state: RunState,
  task: TaskState,
  named: string[] | undefined,
): Promise<Review> {
  const viewer = viewerOf(context, state);
  const mark = markNow(context, state);
  const marks = marksRuledOn(state, task, "override", mark);
  const excused = excusedGates(state, task, named);
  const gates = gatesOf(state, task).map(({ ref, gate }, index) => {
    const result = task.evaluated?.results[index];
    return {
      label: viewer.fill(gate.label, gate),
      excused: excused.some((other) => other.task === ref.task && other.index === ref.index),
      fixed: cannotRunLater(gate, result ? passed(result) : null),
    };
  });
  return {
    ...evidenceOf(state, task, viewer, marks.at(-1)?.tree),
    asked: overrideAsked(state, task, mark),
    files: await filesOf(context, state.id, marks),
    unreported: editDiffs(context, state, editsSince(marks, state.marks.length - 1)),
    gates,
  };
}

/** An override takes the worktree and the standing concerns, so these identify it, with the task's turn. */
export function overrideAsked(state: RunState, task: TaskState, mark: Mark | undefined): string {
  return sha256(statement(state, task, "override", sha256, mark));
}

/** Undefined where the run's worktree is not in this clone, or cannot be captured. */
export function markNow(context: Context, state: RunState): Mark | undefined {
  const captured = orError(() => inputsFor(context).capture(state));
  return captured instanceof TgpError ? undefined : captured;
}

/** While other lanes are at work, only the files under review count. */
export function editsAfterReport(context: Context, state: RunState, task: TaskState): Span[] {
  const mark = markNow(context, state);
  if (!mark) return [];
  const reviewed = editsSince(marksRuledOn(state, task, "approved"), 0);
  const paths = new Set([...reviewed, ...(closesStage(state, task.id) ? mark.diff : [])].map(({ path }) => path));
  return editsSince([...state.marks, mark], task.mark ?? 0).filter(({ path }) => paths.has(path));
}

export function editedAfterReport(edits: { path: string }[]): string {
  return `Changed after the report, and so not covered by this approval: ${listed(edits.map(({ path }) => path))}.`;
}

export function editDiffs({ repo }: Context, { id }: RunState, edits: Span[]): FileDiff[] {
  const objects = snapshotStore(repo, id);
  return fileDiffs(objects, onLatestBase(objects, edits));
}

/** The files that these took may still be in the change. */
function reopenedOverrides(state: RunState): Skip[] {
  return state.overrides
    .filter(({ task, turn }) => findTask(state, task)?.turn !== turn)
    .map(({ task, reason, by }) => ({ id: task, title: `An earlier round of ${task}`, how: "override", reason, by }));
}

function newSince(context: Context, state: RunState, marks: Mark[], { person }: ReviewOptions): Review["since"] {
  const rulings = state.rulings.filter(({ mark }) => mark < marks.length);
  const own = rulings.findLast(({ type, by }) => type === "approved" && by === person);
  const ruling = own ?? rulings.at(-1);
  return (
    ruling && {
      files: editDiffs(context, state, editsSince(marks, ruling.mark)),
      ruling,
      is_own_approval: ruling === own,
    }
  );
}

async function filesOf(context: Context, runId: string, marks: Mark[]): Promise<FileDiff[]> {
  const read = (): FileDiff[] => fileDiffs(snapshotStore(context.repo, runId), wholeChange(marks));
  const missing = (files: FileDiff[]): string[] =>
    files.filter(({ unread }) => unread === "missing").map(({ path }) => path);
  let files = read();
  if (missing(files).length > 0 && (await fetchBranches(context, runId))) files = read();
  if (missing(files).length > 0) {
    context.warnings.push(
      `This clone could not show the content of ${listed(missing(files))}: no pushed branch holds it.`,
    );
  }
  return files;
}

/** A run holds no file content and does not know its branch, so this takes the objects of all. It moves no ref. */
async function fetchBranches({ repo, interactive, signal, warnings }: Context, runId: string): Promise<boolean> {
  const remote = remoteHolding(repo, runId);
  if (remote === undefined) return false;
  try {
    const refs = await listRemoteRefs(repo, remote, ["refs/heads/*"], { interactive, signal });
    const tips = [...refs].filter(([ref]) => !ref.startsWith(NAMESPACES.branches)).map(([, tip]) => tip);
    const here = objectSizes(repo, tips);
    const wanted = [...new Set(tips)].filter((tip) => !here.has(tip));
    await fetchRefs(repo, remote, wanted, { interactive, signal });
    return wanted.length > 0;
  } catch (error) {
    if (!(error instanceof TgpError)) throw error;
    warnings.push(error.message);
    return false;
  }
}
