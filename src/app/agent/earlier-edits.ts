// An agent that edits first and starts its run afterwards has a run that covers none of that work.

import { beginsBeforeTheWork } from "../../gates/registry.ts";
import { entriesAt } from "../../git/objects.ts";
import { sameEntry } from "../../run/change.ts";
import { TgpError } from "../../run/errors.ts";
import type { GateResult } from "../../run/events.ts";
import { markAt, passed, type RunState, type TaskState } from "../../run/state.ts";
import { whyNoDrop } from "../../run/steps/leases.ts";
import { listed } from "../../run/text.ts";
import type { Context } from "../call/context.ts";

/** What to do about them. Undefined where there are none. */
export function adviceOnEarlierEdits(
  { repo }: Context,
  state: RunState,
  template = state.workflow.id,
): string | undefined {
  const { base, head, carried } = markAt(state.marks, 0);
  if (state.uncovered.length === 0 || base === null) return undefined;
  const uncovered = new Set(state.uncovered);
  const committed = entriesAt(repo, head, state.uncovered);
  const areUncommitted = carried.every(
    (edit) => !uncovered.has(edit.path) || sameEntry(committed.get(edit.path) ?? null, edit.base),
  );
  const from = areUncommitted ? "HEAD" : (state.trunk?.replace(/^refs\/\w+\//, "") ?? base.slice(0, 12));
  const again = `tgp start ${template} --base ${from}`;
  const facts = `Changed before this run, and covered by no finished one: ${listed(state.uncovered)}.`;
  const otherwise = "If they are not, this run will not cover them, and whoever made them should know.";
  if (!beginsBeforeTheWork(state.workflow))
    return `${facts} If they are your work for this task, start again with \`${again}\`, which takes them in and replaces this run. ${otherwise}`;
  const way = areUncommitted
    ? `put them aside until a task asks for edits (git stash -u, later git stash pop), and start again with \`${again}\``
    : `take them into a workflow that can judge finished work, such as change or signoff, with --base ${from}`;
  return `${facts} This workflow's first step must come before any edit. If they are your work for this task, ${way}. ${otherwise}`;
}

/** Whether a new run that is given a base takes this one's place: nothing has passed in it, and it left edits out. */
export function isFalseStart(state: RunState): boolean {
  return state.status === "open" && state.uncovered.length > 0 && state.marks.length === 1 && !whyNoDrop(state);
}

/** The first report that fails for want of those edits is refused instead, so that it costs no attempt. */
export function falseStartRefusal(
  context: Context,
  state: RunState,
  task: TaskState,
  results: GateResult[],
): TgpError | undefined {
  const isFirst = task.attempts === 0 && !task.report_errors;
  if (!isFirst || state.config.ask_when === undefined || !isFalseStart(state)) return undefined;
  const missesThem = ({ type, tests, checks }: GateResult): boolean =>
    type === "tests" ? !tests?.counts.broken : checks.some(({ ok, item }) => !ok && state.uncovered.includes(item));
  const failed = results.find((result) => passed(result) === false && missesThem(result));
  const advice = failed && adviceOnEarlierEdits(context, state);
  if (!advice) return undefined;
  const message = `Not met: ${failed.label}. The run takes edits from before its start for old code. This cost no attempt.`;
  return new TgpError("REPORT_INVALID", message, advice);
}
