import { portableFill } from "../../evaluation/placeholder-values.ts";
import type { Spend } from "../../run/events.ts";
import type { RunState } from "../../run/state.ts";
import { evolve } from "../../run/steps/evolve.ts";
import { resultView } from "../../run/views/agent-view.ts";
import type { GateResultView } from "../../run/views/envelope.ts";
import { type RunSummary, summarize } from "../../run/views/summary.ts";
import { type TimelineEntry, timelineEntry } from "../../run/views/timeline.ts";
import { readHistory } from "../../store/history.ts";
import type { Caller } from "../call/context.ts";
import { openRun, viewerOf } from "../call/open-run.ts";
import type { Input } from "../table/commands.ts";

export interface LogEntry extends TimelineEntry {
  /** For an evaluation: each gate's result, as in an envelope. */
  gates?: GateResultView[];
  spend?: Spend;
}

export interface RunLog extends RunSummary {
  events: LogEntry[];
}

/** The timeline with its evidence. An agent may read it, so it holds nothing of a locked stage. */
export async function log(caller: Caller, input: Input<"log">): Promise<RunLog> {
  const { context, run } = await openRun(caller, input.run_id);
  const viewer = viewerOf(context, run.state);
  let state: RunState | undefined;
  const events = readHistory(context.repo, run.tip).flatMap((commit) =>
    commit.events.map((event) => {
      state = evolve(state, event);
      return {
        ...timelineEntry(event, state, commit.id, portableFill(state)),
        gates: "results" in event ? event.results.map((result) => resultView(result, viewer)) : undefined,
        spend: "spend" in event ? event.spend : undefined,
      };
    }),
  );
  return { ...summarize(run.state), events };
}
