// Judges how a run of the command ended, from what its runners recorded. Nothing here takes silence for a result.
import { ABSENT, type Failed, type How, PASSED, type Results, type Unknown } from "../results.ts";
import { runnerNamed } from "../runners/registry.ts";
import type { Recording } from "./events.ts";
import type { Ran } from "./execute.ts";
import { type Naming, Reading, type State, type Stop, UNREACHED } from "./reading.ts";

export interface Interpreted {
  results: Results;
  stops: Stop[];
  /** The files that each recording reported, by their tracked path, each with the path that the runner gave. */
  reported: Map<string, string>[];
  /** The changed files of which the tests imported an installed copy. */
  stale: string[];
}

export interface Circumstances extends Naming {
  /** Runners exited 0 whatever they found. */
  goesOn: boolean;
  /** Whether nothing of the command was left to run after these runners. */
  isLast: (recordings: Recording[]) => boolean;
}

export function interpret(ran: Ran, recordings: Recording[], circumstances: Circumstances): Interpreted {
  const reading = new Reading(ran, circumstances);
  const states = recordings.map((recording) => reading.take(recording));
  const { results } = reading;
  const runners = new Set(recordings.map(({ runner }) => runner));
  const faults = [
    ...reading.faults,
    ...[...runners].flatMap((runner) => runnerNamed(runner)?.faults?.exec(ran.output)?.[0] ?? []),
  ];
  const failed = (message: string, how: How = "error"): Failed => ({ outcome: "failed", how, message });
  const unreached: Unknown = {
    outcome: "unknown",
    why: `${UNREACHED}, since the command stopped early`,
    message: ran.output,
  };

  // A runner that was told to go on, and did, cannot be why the command failed.
  const explains = ({ hasFailures, hasExited }: State): boolean => hasFailures && !(circumstances.goesOn && hasExited);
  const isStoppedByTests = ran.ending !== "passed" && states.some(explains);
  const ranToEnd =
    ran.ending === "passed" || (isStoppedByTests && ran.ending === "failed" && circumstances.isLast(recordings));
  const failsUnexplained = states.some(({ hasFailures, code }) => code !== 0 && !hasFailures);
  const isIgnored = ran.ending === "passed" && !circumstances.goesOn;

  if (ran.ending === "stopped" && !isStoppedByTests)
    results.command = failed(`${ran.note}\n${ran.output}`, "timed_out");
  else if (faults.length > 0 && states.some(({ code }) => code !== 0) && !isIgnored)
    results.command = failed(faults.join("\n"));
  else if (ranToEnd) results.command = failsUnexplained && !isIgnored ? failed(ran.output) : PASSED;
  else
    results.command = isStoppedByTests
      ? { ...unreached, why: "stops at a test that fails" }
      : failed(ran.output || ran.note);

  const isWhole = (ranToEnd || circumstances.isLast(recordings)) && states.every(({ isFinished }) => isFinished);
  results.rest = isWhole ? ABSENT : unreached;
  results.runner = [...runners].join(", ") || null;
  return { results, stops: reading.stops, reported: states.map(({ files }) => files), stale: reading.stale };
}
