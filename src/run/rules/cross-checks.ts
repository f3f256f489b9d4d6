// What a run keeps of each cross-check of its tests, and when a later one takes its place.
import { concernKey } from "../concerns.ts";
import type { Concern, TestSummary } from "../events.ts";
import type { RunState, TaskState } from "../state.ts";

/** What one gate found on one tree. */
export interface CrossCheck {
  gate: string;
  /** The test command. Absent for a reproduction, which runs a few tests on the old code and so speaks for no other. */
  command?: string;
  tree: string | null;
  tests?: TestSummary;
  concerns: Concern[];
  log?: string;
  /** It failed with no test passing, as after a time-out, so it cannot show that a concern is gone. */
  blind?: true;
  /** Stored before format 3, when only a gate that passed raised concerns, and only that gate ended them. */
  legacy?: true;
}

export type CrossChecks = Pick<RunState, "cross_checks" | "concerns">;

export function afterPass(before: CrossChecks, checks: readonly CrossCheck[]): CrossChecks {
  return folded(before, checks, (check) => (check.legacy ? "own" : "all"));
}

/**
 * The failed attempts of a task count once its files are taken as they are, on `tree`. Until then they stay apart,
 * since the agent may go back to files that passed earlier.
 */
export function afterAttempts(before: CrossChecks, task: TaskState, tree: string | null): CrossChecks {
  return folded(before, task.cross_checks ?? [], (check) => {
    if (check.legacy) return undefined;
    return check.tree === tree && !check.blind ? "all" : "none";
  });
}

/** `ends` tells whose earlier concerns a check ends: those of all gates with its command, of its own gate, or none. */
function folded(
  before: CrossChecks,
  checks: readonly CrossCheck[],
  ends: (check: CrossCheck) => "all" | "own" | "none" | undefined,
): CrossChecks {
  if (checks.length === 0) return { cross_checks: before.cross_checks, concerns: before.concerns };
  const [cross_checks, concerns] = [{ ...before.cross_checks }, { ...before.concerns }];
  for (const check of checks) {
    const reach = ends(check);
    if (reach === "all" && check.command !== undefined) {
      for (const { gate, command, tree } of Object.values(cross_checks)) {
        if (command !== check.command || tree === check.tree) continue;
        // What one gate could not verify, such as its proof, another need not have tried.
        concerns[gate] = (concerns[gate] ?? []).filter(({ kind }) => kind === "unverified");
        delete cross_checks[gate];
        if (concerns[gate].length === 0) delete concerns[gate];
      }
    }
    const kept = reach === "none" ? (concerns[check.gate] ?? []) : [];
    if (reach) concerns[check.gate] = distinct([...kept, ...check.concerns]);
    cross_checks[check.gate] = check;
  }
  return { cross_checks, concerns };
}

function distinct(concerns: Concern[]): Concern[] {
  return [...new Map(concerns.map((concern) => [concernKey(concern), concern])).values()];
}
