// Runs with their whole past, kept in memory so that a change costs only its own commits.
import { portableFill } from "../../evaluation/placeholder-values.ts";
import type { Repository } from "../../git/repository.ts";
import { orError, TgpError } from "../../run/errors.ts";
import type { RunEvent, Spend } from "../../run/events.ts";
import { corrupt, type RunState } from "../../run/state.ts";
import { evolve } from "../../run/steps/evolve.ts";
import type { RunHistory } from "../../run/views/human-view.ts";
import { spendsOf } from "../../run/views/spend.ts";
import { timelineEntry } from "../../run/views/timeline.ts";
import { readHistory, replayHistory } from "../../store/history.ts";
import { isRunId, readTip } from "../../store/refs.ts";
import { findRun } from "../../store/runs.ts";

export type TaskSpend = Spend & { task: string };

/** A run as of one commit, with all that led there. */
export interface History extends RunHistory {
  spends: TaskSpend[];
}

/** One commit of a run, with its own events. */
interface Step extends Omit<History, "state"> {
  stored: RunEvent[];
  state?: RunState;
}

const KEPT_RUNS = 32;
// A state grows with the run, so keeping one for every commit would take quadratic memory.
const STEPS_PER_STATE = 32;

export class Histories {
  private readonly known = new Map<string, Step[]>();

  constructor(private readonly repo: Repository) {}

  /** The run with this id or unique prefix; with `at`, as of that commit, or of its commit with that number. */
  async read(name: string, at?: string | number): Promise<History> {
    const found = await this.find(name);
    const steps = this.stepsTo(found.id, found.tip);
    if (at === undefined) return historyOf(steps);
    const isMeant = ({ commit }: Step, index: number): boolean =>
      typeof at === "number" ? index + 1 === at : at.length >= 4 && commit.startsWith(at);
    if (steps.filter(isMeant).length === 1) return historyOf(steps.slice(0, steps.findIndex(isMeant) + 1));
    throw new TgpError("NOT_FOUND", `Run ${found.id} has no such commit.`, `List them: tgp log ${found.id} --json`);
  }

  private async find(name: string): Promise<{ id: string; tip: string }> {
    const tip = isRunId(name) ? readTip(this.repo, name) : undefined;
    if (tip) return { id: name, tip };
    const run = await findRun(this.repo, name);
    return { id: run.state.id, tip: run.tip };
  }

  private stepsTo(id: string, tip: string): Step[] {
    const known = this.known.get(id);
    // After a sync that found the run diverged, the new tip does not follow the old one.
    const caughtUp = known && orError(() => readSteps(this.repo, id, tip, known));
    const steps = caughtUp && !(caughtUp instanceof TgpError) ? caughtUp : readSteps(this.repo, id, tip);
    this.known.delete(id);
    this.known.set(id, steps);
    for (const old of [...this.known.keys()].slice(0, -KEPT_RUNS)) this.known.delete(old);
    return steps;
  }
}

export function readSteps(repo: Repository, id: string, tip: string, known: Step[] = []): Step[] {
  if (known.at(-1)?.commit === tip) return known;
  const steps = [...known];
  let state = known.length > 0 ? stateAfter(known) : undefined;
  for (const commit of readHistory(repo, tip, known.at(-1)?.commit)) {
    const after = replayHistory(id, [commit], state);
    state = after;
    steps.push({
      commit: commit.id,
      stored: commit.events,
      state: steps.length % STEPS_PER_STATE === 0 ? after : undefined,
      events: commit.events.map((event) => timelineEntry(event, after, commit.id, portableFill(after))),
      spends: spendsOf(commit.events),
    });
  }
  return steps;
}

export function historyOf(steps: Step[]): History {
  return {
    commit: steps.at(-1)?.commit ?? corrupt("it has no events"),
    state: stateAfter(steps),
    events: steps.flatMap(({ events }) => events),
    spends: steps.flatMap(({ spends }) => spends),
  };
}

function stateAfter(steps: Step[]): RunState {
  const [first, ...later] = steps.slice(steps.findLastIndex(({ state }) => state));
  return later.flatMap(({ stored }) => stored).reduce(evolve, first?.state ?? corrupt("it has no events"));
}
