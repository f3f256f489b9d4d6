// What a reviewer must see even of a change that is verified. Every format puts it first.
import { latestEntries, sameEntry } from "../../run/change.ts";
import type { StandingConcern } from "../../run/concerns.ts";
import type { Entry, GateResult, TestSummary } from "../../run/events.ts";
import { findingsAmong, findingsOf } from "../../run/findings.ts";
import { lastMark, passed } from "../../run/state.ts";
import type { RunRecord } from "../runs/records.ts";

export interface ReportFindings {
  /** `run_id` is null for one that the job itself found. */
  concerns: (StandingConcern & { run_id: string | null })[];
  /** Commands that failed on a run's final files, with the tests that they name. */
  failing: { run_id: string; label: string; tests: string[] }[];
  /** The runs whose tests did not run on their final files, since a person overrode that. */
  unchecked: string[];
  /** Tests that fail with and without the change, and those that prove it. A run stores only the first names. */
  already_failing: string[];
  proved: string[];
  counts: { already_failing: number; proved: number };
  /** Changed lines in which no test notices a mistake. `line` is left out where the file has changed since. */
  untested: { file: string; line?: number; note: string }[];
  statements?: TestSummary["statements"];
}

/** What gates found in the job itself. `acceptedBy` has accepted their concerns. */
export interface FoundHere {
  results: readonly Pick<GateResult, "tests" | "concerns">[];
  acceptedBy?: string;
}

/** `atHead` gives what the head holds at a path. Test results from the job take the place of those on record. */
export function reportFindings(
  records: readonly RunRecord[],
  atHead: (path: string) => Entry,
  here: FoundHere = { results: [] },
): ReportFindings {
  const runs = records
    .toSorted((a, b) => Date.parse(a.state.created_at) - Date.parse(b.state.created_at))
    .map(({ state, commands, rulings }) => {
      const left = latestEntries(state.marks);
      const placed = <Found extends { file?: string; line?: number }>(found: Found): Found => {
        const entry = found.file === undefined ? undefined : left.get(found.file);
        return entry && !sameEntry(entry.to, atHead(entry.path)) ? { ...found, line: undefined } : found;
      };
      const failed = [...commands.values()].filter(
        ({ result, tree }) => passed(result) === false && tree === lastMark(state).tree,
      );
      const found = findingsOf(state);
      const excused = rulings.flatMap((ruling) => ruling.excused);
      const isExcused = excused.some(({ type, config }) => type === "tests" && config.expect !== "fail");
      return {
        ...found,
        outdated: found.outdated ?? ((isExcused && !found.tests) || undefined),
        id: state.id,
        placed,
        failed,
      };
    });
  const fresh = findingsAmong(here.results);
  const summaries = fresh.tests ? [fresh.tests] : runs.flatMap((_, index) => stillTrue(runs.slice(index)));
  const names = (list: keyof ReportFindings["counts"]): string[] => [
    ...new Set(summaries.flatMap((tests) => tests[list])),
  ];
  const count = (list: keyof ReportFindings["counts"]): number =>
    Math.max(names(list).length, ...summaries.map(({ counts }) => counts[list]));
  return {
    concerns: [
      ...runs.flatMap(({ concerns, id, placed }) => concerns.map((concern) => ({ ...placed(concern), run_id: id }))),
      ...fresh.concerns.map((concern) => ({ ...concern, accepted_by: here.acceptedBy, run_id: null })),
    ],
    failing: runs.flatMap(({ failed, id }) =>
      failed.map(({ result: { label, tests } }) => ({ run_id: id, label, tests: tests?.broken ?? [] })),
    ),
    unchecked: fresh.tests ? [] : runs.flatMap(({ outdated, id }) => (outdated ? id : [])),
    already_failing: names("already_failing"),
    proved: names("proved"),
    counts: { already_failing: count("already_failing"), proved: count("proved") },
    untested: fresh.tests?.untested ?? runs.flatMap(({ tests, placed }) => tests?.untested?.map(placed) ?? []),
    statements: summed(summaries.flatMap(({ statements }) => statements ?? [])),
  };
}

/** The first run's results, less what the runs after it have undone. */
function stillTrue([first, ...later]: ReturnType<typeof findingsOf>[]): TestSummary[] {
  if (!first?.tests || later.at(-1)?.outdated) return [];
  const { tests } = first;
  const failing = later.flatMap((run) => [...(run.tests?.broken ?? []), ...(run.tests?.already_failing ?? [])]);
  const touched = later.flatMap(({ concerns }) => concerns.map(({ item }) => item));
  const proved = tests.proved.filter(
    (name) => !failing.includes(name) && !touched.some((item) => item.endsWith(`> ${name}`)),
  );
  const fixed = later.flatMap((run) => run.tests?.proved ?? []);
  const already_failing = tests.already_failing.filter((name) => !fixed.includes(name));
  const counts = {
    ...tests.counts,
    proved: tests.counts.proved - tests.proved.length + proved.length,
    already_failing: tests.counts.already_failing - tests.already_failing.length + already_failing.length,
  };
  return [{ ...tests, proved, already_failing, counts }];
}

function summed(all: NonNullable<TestSummary["statements"]>[]): TestSummary["statements"] {
  const sum = (key: "noticed" | "untested" | "not_tried"): number => all.reduce((total, one) => total + one[key], 0);
  return all.length > 0
    ? { noticed: sum("noticed"), untested: sum("untested"), not_tried: sum("not_tried") }
    : undefined;
}
