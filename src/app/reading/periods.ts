// How runs ended, over all of them and by day, week or month.

import type { TalliedRun } from "../../store/tally-index.ts";

export interface Outcomes {
  runs: number;
  done: number;
  aborted: number;
  open: number;
  /** The tasks that a gate examined, and those of them whose first report passed. */
  tried: number;
  first_try: number;
}

export interface Periods {
  unit: "day" | "week" | "month";
  /** Oldest first and without a gap, by the date in UTC on which each begins. A run counts where it started. */
  list: ({ start: string } & Outcomes)[];
}

const DAY_MS = 86_400_000;
const MOST_PERIODS = 60;
// The first of January 1970 was a Thursday, and a week begins on Monday.
const UNITS = {
  day: { numberOf: (time: number) => Math.floor(time / DAY_MS), startOf: (day: number) => day * DAY_MS },
  week: {
    numberOf: (time: number) => Math.floor((time / DAY_MS + 3) / 7),
    startOf: (week: number) => (week * 7 - 3) * DAY_MS,
  },
  month: {
    numberOf: (time: number) => (new Date(time).getUTCFullYear() - 1970) * 12 + new Date(time).getUTCMonth(),
    startOf: (month: number) => Date.UTC(1970, month),
  },
};

export function outcomesOf(runs: readonly TalliedRun[]): Outcomes {
  const outcomes = { runs: runs.length, done: 0, aborted: 0, open: 0, tried: 0, first_try: 0 };
  for (const { state, tried, first_try } of runs) {
    outcomes[state === "done" || state === "aborted" ? state : "open"]++;
    outcomes.tried += tried;
    outcomes.first_try += first_try;
  }
  return outcomes;
}

/** `runs` are newest first. */
export function periodsOf(runs: readonly TalliedRun[]): Periods {
  const [newest, oldest] = [runs[0]?.created, runs.at(-1)?.created];
  if (newest === undefined || oldest === undefined) return { unit: "day", list: [] };
  const days = (newest - oldest) / DAY_MS;
  const unit = days <= 45 ? "day" : days <= 366 ? "week" : "month";
  const { numberOf, startOf } = UNITS[unit];
  const first = Math.max(numberOf(oldest), numberOf(newest) - MOST_PERIODS + 1);
  const groups = Array.from({ length: numberOf(newest) - first + 1 }, (): TalliedRun[] => []);
  for (const run of runs) groups[numberOf(run.created) - first]?.push(run);
  const dateOf = (index: number): string => new Date(startOf(first + index)).toISOString().slice(0, 10);
  return { unit, list: groups.map((group, index) => ({ start: dateOf(index), ...outcomesOf(group) })) };
}
