// A person's rulings on a task: approve, reject, override.

import { cancelJobs } from "../../evaluation/jobs.ts";
import { awaitOrError, TgpError } from "../../run/errors.ts";
import type { Actor, Mark } from "../../run/events.ts";
import { approverName, assertMayApprove } from "../../run/rules/approvals.ts";
import { excusedGates } from "../../run/rules/overrides.ts";
import { statement } from "../../run/rules/statement.ts";
import type { RunState, TaskState } from "../../run/state.ts";
import { awaitedTask, type PersonCommand } from "../../run/steps/decide-person.ts";
import { Decision } from "../../run/steps/decision.ts";
import { listed } from "../../run/text.ts";
import type { Envelope } from "../../run/views/envelope.ts";
import { assertWritable } from "../../store/local.ts";
import { loadRun, type StoredRun, type Update } from "../../store/runs.ts";
import { sha256 } from "../../system/hashes.ts";
import { recheckAtOnce } from "../agent/done.ts";
import { applyCommand, inputsFor } from "../call/apply.ts";
import type { Caller, Context } from "../call/context.ts";
import { withRun } from "../call/open-run.ts";
import { personCalling } from "../call/person.ts";
import { requiredText, storableText } from "../call/typed-text.ts";
import type { Input } from "../table/commands.ts";
import {
  approvalReview,
  editedAfterReport,
  editsAfterReport,
  markNow,
  overrideAsked,
  overrideReview,
  type Review,
} from "./review.ts";
import { type Signer, signerFor } from "./signing.ts";

/** What a person was shown, as its review names it. A ruling is refused if that has moved. */
type Asked = { asked?: string };

/** A front end that has shown the change by itself has no `ask`, and passes the review's `asked` in the input. */
export interface Reviewer {
  /** Shows a person what they are about to accept, and gives their answer. */
  ask?: (review: Review) => Promise<"accept" | "leave" | { reject: string }>;
  /** Is given the change as it now is, where a ruling is refused because that has moved. */
  moved: (review: Review) => void;
}

export function approve(caller: Caller, input: Input<"approve"> & Asked, reviewer?: Reviewer): Promise<Envelope> {
  return withRun(caller, input.run_id, (context, run) => rule(context, run, "approve", input, reviewer));
}

export function reject(caller: Caller, input: Input<"reject"> & Asked, reviewer?: Reviewer): Promise<Envelope> {
  return withRun(caller, input.run_id, (context, run) => rule(context, run, "reject", input, reviewer));
}

function rule(
  context: Context,
  run: StoredRun,
  intended: "approve" | "reject",
  input: Input<"approve"> & Asked,
  reviewer?: Reviewer,
): Promise<Update> {
  const actor = personCalling(context, intended);
  const waiting = (state: RunState, asked?: string): TaskState =>
    awaitedTask(openDecision(context, state), input.task_id ?? onlyWaitingTask(run.state), asked);
  const review = (of: StoredRun): Promise<Review> =>
    approvalReview(context, of, waiting(of.state), { person: actor.name });

  return showingIfMoved(context, run, reviewer, review, async () => {
    const typed = storableText(context, input.note);
    const shown = waiting(run.state, input.asked);
    const sign = await signerFor(context, actor);
    // Refuse before the person spends time on the change. With a signing key, their name is known only once they have signed.
    if (intended === "approve" && !sign) assertMayApprove(shown, approverName({ by: actor }));
    assertWritable(context.repo);
    const answer = await reviewer?.ask?.(await review(run));
    if (answer === "leave") {
      const hint = `To send it back: tgp reject ${run.state.id} ${shown.id} --note "<why>"`;
      throw new TgpError("INTERRUPTED", "Nothing was approved.", hint);
    }
    const isTurnedDown = typeof answer === "object";
    const type = isTurnedDown ? "reject" : intended;
    const note = isTurnedDown ? answer.reject : typed;
    const edited = type === "approve" ? editsAfterReport(context, run.state, shown) : [];

    const latest = answer ? await loadRun(context.repo, run.state.id) : run;
    const after = await applyRuling(context, latest, shown, { type, note, actor, sign });
    if (edited.length > 0) context.warnings.push(editedAfterReport(edited));
    return after;
  });
}

function onlyWaitingTask({ id, tasks }: RunState): string {
  const [first, second] = tasks.filter(({ status }) => status === "awaiting_approval");
  if (!first)
    throw new TgpError(
      "NOT_AWAITING_APPROVAL",
      `No task of run ${id} waits for approval.`,
      `See the run: tgp status ${id}`,
    );
  if (second)
    throw new TgpError("USAGE", `Several tasks of run ${id} wait.`, `Name one: tgp approve ${id} ${first.id}`);
  return first.id;
}

/** Records a ruling on the task as it was shown. */
export function applyRuling(
  context: Context,
  run: StoredRun,
  shown: TaskState,
  { type, note: typed, actor, sign }: { type: "approve" | "reject"; note?: string; actor: Actor; sign?: Signer },
): Promise<Update> {
  const note = storableText(context, typed);
  const command = async (state: RunState): Promise<PersonCommand> => {
    const task = awaitedTask(openDecision(context, state), shown.id, shown.turn);
    const signature = await sign?.(statement(state, task, type === "approve" ? "approved" : "rejected", sha256));
    return { type, task: task.id, note, asked: shown.turn, signature };
  };
  return applyCommand(context, run, command, { actor });
}

/** Skips a task whatever its workflow says, excuses some of its gates, and takes the files as they were shown. It is never shown as a pass. */
export function override(caller: Caller, input: Input<"skip"> & Asked, reviewer?: Reviewer): Promise<Envelope> {
  const { task_id: id, gates } = input;
  return withRun(caller, input.run_id, async (context, run) => {
    const actor = personCalling(context, "override a task");
    const reason = requiredText(context, "reason", input.reason);
    const sign = await signerFor(context, actor);
    const review = ({ state }: StoredRun): Promise<Review> =>
      overrideReview(context, state, openDecision(context, state).task(id), gates);
    let { asked } = input;
    if (reviewer?.ask) {
      const shown = await review(run);
      if ((await reviewer.ask(shown)) !== "accept") {
        throw new TgpError("INTERRUPTED", "Nothing was overridden.", "See where the run stands: tgp status");
      }
      asked = shown.asked;
    }

    const command = async (state: RunState): Promise<PersonCommand> => {
      const task = openDecision(context, state).task(id);
      const mark = markNow(context, state);
      if (asked === undefined) assertNothingUnreported(task, mark);
      else if (asked !== overrideAsked(state, task, mark)) {
        const message = `Task ${id} or its files have changed since you looked, so nothing was overridden.`;
        throw new TgpError("STALE_REPORT", message, "Look at the new change, then decide.");
      }
      const signature = await sign?.(
        statement(state, task, "override", sha256, mark, excusedGates(state, task, gates)),
      );
      return { type: "override", task: id, reason, gates, mark, signature };
    };
    const after = await showingIfMoved(context, run, reviewer, review, async () =>
      applyCommand(context, reviewer?.ask ? await loadRun(context.repo, run.state.id) : run, command, { actor }),
    );
    cancelJobs(context.repo, after.state.id, id);
    return recheckAtOnce(context, after);
  });
}

/** A caller who names no change can only have seen those that the run has on record. */
function assertNothingUnreported({ evaluated }: TaskState, mark: Mark | undefined): void {
  if (!mark || mark.diff.length === 0 || (evaluated?.passed === false && mark.tree === evaluated.tree)) return;
  throw new TgpError(
    "STALE_REPORT",
    `An override would take edits that no report holds: ${listed(mark.diff.map(({ path }) => path))}.`,
    "Look at the review that comes with this refusal, and send its asked with the override.",
  );
}

async function showingIfMoved(
  { repo }: Context,
  { state }: StoredRun,
  reviewer: Reviewer | undefined,
  review: (run: StoredRun) => Promise<Review>,
  ruling: () => Promise<Update>,
): Promise<Update> {
  const outcome = await awaitOrError(ruling());
  if (!(outcome instanceof TgpError)) return outcome;
  if (outcome.code === "STALE_REPORT" && reviewer) reviewer.moved(await review(await loadRun(repo, state.id)));
  throw outcome;
}

/** For asking the engine's own questions before anything is shown or signed. */
function openDecision(context: Context, state: RunState): Decision {
  const decision = new Decision(state, inputsFor(context));
  decision.assertOpen();
  return decision;
}
