// What the mutants showed, as a run stores it and `prove` reports it.
import type { TestSummary } from "../run/events.ts";
import { ofKind, type Report } from "./report.ts";

export function statementsIn(report: Report): Required<Pick<TestSummary, "untested" | "unjudged" | "statements">> {
  const count = (kind: string): number => ofKind(report, kind).length;
  const untested = ofKind(report, "untested").map(({ file = "", line = 1, note }) => ({ file, line, note }));
  return {
    untested: [...new Map(untested.toReversed().map((one) => [`${one.file}:${one.line}`, one])).values()].reverse(),
    unjudged: ofKind(report, "unjudged").map(({ file = "", note }) => ({ file, note })),
    statements: {
      noticed: count("noticed") + count("noticed_before"),
      untested: untested.length,
      not_tried: count("not_tried"),
      by_old_tests: count("noticed_before"),
    },
  };
}
