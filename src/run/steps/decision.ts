import type { Matcher } from "../change.ts";
import { TgpError } from "../errors.ts";
import type { Actor, EventBody, Mark, RunEvent, Spend } from "../events.ts";
import { formatOf } from "../format.ts";
import { findTask, isSettled, type RunState, type TaskState } from "../state.ts";
import { evolve } from "./evolve.ts";

/** Everything from the outside world that a decision may depend on. */
export interface Inputs {
  now: number;
  newId: () => string;
  actor: Actor;
  worktree: string;
  /** Goes on the first event that tells what came of that task. */
  spent?: { task: string; spend: Spend };
  match: Matcher;
  /**
   * Captures the run's worktree. It is called only where the run may end without a report,
   * and gives undefined where the run's files are not there to be seen.
   */
  capture: (state: RunState) => Mark | undefined;
  /** The files in the run's workdir, on the same terms. */
  files: (state: RunState) => string[] | undefined;
}

/** The events of one decision, and the state that they lead to. */
export class Decision {
  readonly events: RunEvent[] = [];
  readonly at: string;

  constructor(
    public state: RunState,
    readonly inputs: Inputs,
  ) {
    // A clock that was set back does not reorder the record.
    this.at = new Date(Math.max(inputs.now, Date.parse(state.updated_at))).toISOString();
  }

  emit(body: EventBody): void {
    const event = stamp(this.withSpend(body), this.state.seq + 1, this.at, this.inputs);
    this.events.push(event);
    this.state = evolve(this.state, event);
  }

  private withSpend(body: EventBody): EventBody {
    const { spent } = this.inputs;
    if (!spent || this.events.some((event) => "spend" in event)) return body;
    switch (body.type) {
      case "task_reported":
      case "report_invalid":
      case "task_failed":
      case "task_skipped":
        return body.task === spent.task ? { ...body, spend: spent.spend } : body;
      default:
        return body;
    }
  }

  /** A task of the open stage that is not settled. A locked id and an unknown one get the same answer. */
  task(id: string): TaskState {
    const task = findTask(this.state, id);
    if (!task) {
      const message = "This run has no open task by that id. A task opens only once those before it are done.";
      throw new TgpError("TASK_NOT_AVAILABLE", message, "See what is open: tgp next");
    }
    if (isSettled(task)) {
      throw new TgpError("TASK_ALREADY_DONE", `Task ${id} is already ${task.status}.`, "See what is open: tgp next");
    }
    return task;
  }

  assertOpen(): void {
    const { id, status, branch } = this.state;
    if (status === "done") {
      const hint = branch
        ? `To give it back to its agent: tgp run ${id} --note "<what to change>"`
        : `If its files changed since: tgp recheck ${id}`;
      throw new TgpError("RUN_DONE", `Run ${id} is finished.`, hint);
    }
    if (status === "aborted") throw new TgpError("RUN_ABORTED", `Run ${id} was aborted.`, "Do no more work on it.");
  }
}

export function stamp(body: EventBody, seq: number, at: string, inputs: Inputs): RunEvent {
  return Object.assign({ seq, type: body.type, id: inputs.newId(), at, by: inputs.actor }, formatOf(body), body);
}
