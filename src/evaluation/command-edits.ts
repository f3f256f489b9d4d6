// Who edited the files while a gate's command ran: the command itself, as a formatter does, or someone else.

import type { GateRef, GateResult } from "../run/events.ts";
import { keyAt } from "../run/rules/staleness.ts";
import { gateAt } from "../run/rules/task-gates.ts";
import type { Gate } from "../run/workflow.ts";
import type { Capture } from "../worktree/capture.ts";
import { type CommandEdits, watchEdits } from "../worktree/edits-during-command.ts";
import { noteRewrites } from "../worktree/rewrites.ts";
import type { EvaluationRequest } from "./evaluate.ts";
import type { Role } from "./written-in-copy.ts";

/** By gate key, the paths that a command has been shown to write during this evaluation. */
export type Writers = Map<string, ReadonlySet<string>>;

/** Watches the commands that run on one capture. */
export class CommandWatch {
  /** The paths whose bytes the commands cannot be said to have judged. */
  readonly moved = new Set<string>();
  appeared: string[] = [];
  /** A command has changed the files and nobody else has, so the gates can start again on what it left. */
  isRewritten = false;
  private since: (() => CommandEdits) | undefined;

  constructor(
    private readonly request: EvaluationRequest,
    private readonly captured: Capture,
    private readonly claims: ReadonlySet<string>,
    private readonly writers: Writers,
  ) {}

  async around(ref: GateRef, run: () => Promise<GateResult>): Promise<GateResult> {
    const { place, state } = this.request;
    this.since ??= watchEdits(place, state, this.captured, this.claims);
    const { since } = this;
    // Also after an interruption, or what the command left behind would be blamed on the agent.
    const result = await run().catch((error: unknown) => {
      since();
      throw error;
    });
    const edits = since();
    this.appeared = edits.appeared;
    if (edits.changed.length + edits.touched.length > 0) await this.attribute(ref, edits);
    return result;
  }

  private async attribute(ref: GateRef, edits: CommandEdits): Promise<void> {
    const { place, state } = this.request;
    const key = keyAt(state, ref);
    const isFirst = !this.writers.has(key);
    const role = isFirst ? roleOf(gateAt(state, ref), edits) : undefined;
    if (role) {
      const { writtenInCopy } = await import("./written-in-copy.ts");
      this.writers.set(key, await writtenInCopy(this.request, ref, this.captured, edits, role));
    }
    const own = this.writers.get(key) ?? new Set();
    // Only its first rewrite counts as its own. A command that changes files each time would make the gates loop.
    const rewritten = edits.changed.filter(({ path }) => isFirst && own.has(path));
    noteRewrites(place.repo, state, rewritten);
    const touched = edits.touched.filter((path) => !own.has(path));
    const isAlone = this.moved.size + touched.length === 0 && rewritten.length === edits.changed.length;
    this.isRewritten = isAlone && rewritten.length > 0;
    for (const path of [...edits.changed.map(({ path }) => path), ...touched]) this.moved.add(path);
  }
}

/** Which kind of writer to test the command for, by running it again in a copy. Only a held one is safe to run twice. */
function roleOf({ type, hold, commands = [] }: Gate, { changed }: CommandEdits): Role | undefined {
  if (hold === false) return undefined;
  // The tests are the agent's code, so what they change is the agent's doing.
  const isTests = !["command", "command_passes"].includes(type) || commands.includes("test");
  if (changed.length > 0) return isTests ? undefined : "formatter";
  // A file with the same bytes as before may have held others while the tests ran. So the tests, and an unnamed
  // command that may be the tests, must show that they generate it.
  return isTests || commands.length === 0 ? "generator" : "formatter";
}
