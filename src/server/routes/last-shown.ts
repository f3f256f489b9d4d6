// A script need not say which report it rules on. It is then held to the one that the API last gave out.
import type { RunState } from "../../run/state.ts";

const KEPT_RUNS = 1000;

export class LastShown {
  /** By run, the turn of each task that waited for a person. */
  private readonly turns = new Map<string, Map<string, string>>();

  note({ id, tasks }: RunState): void {
    const waiting = tasks.filter(({ status }) => status === "awaiting_approval");
    this.turns.delete(id);
    this.turns.set(id, new Map(waiting.map((task) => [task.id, task.turn])));
    for (const old of [...this.turns.keys()].slice(0, -KEPT_RUNS)) this.turns.delete(old);
  }

  turnOf(runId: string, taskId: string): string | undefined {
    return this.turns.get(runId)?.get(taskId);
  }

  /** Whoever has ruled on a report expects another. */
  forget(runId: string, taskId: string): void {
    this.turns.get(runId)?.delete(taskId);
  }
}
