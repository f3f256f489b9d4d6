// Who is asked depends on what the change holds, and not on which workflow the agent chose.
// Replay asks here, so what it answers for a stored run must never change.
import { editsSince, type Matcher, runChange } from "../change.ts";
import type { ApprovalReason, Mark, TestSummary } from "../events.ts";
import { findingsOf } from "../findings.ts";
import { markAt, type RunState, type TaskState } from "../state.ts";
import { counted, listed } from "../text.ts";
import type { AskWhen } from "../workflow.ts";

/** What is surely no code, for a change that no cross-check has sorted. */
const PROSE = ["**/*.{md,markdown,rst,adoc}"];

/** Why a person must look at the change, unless one has ruled on it as it now is. */
export function reasonsToLook(state: RunState, marks: readonly Mark[], match: Matcher): ApprovalReason[] {
  const { ask_when = [] } = state.config;
  if (ask_when.length === 0) return [];
  const ruled = Math.max(state.approved_mark, state.overridden_mark);
  if (editsSince(marks, ruled).length === 0) return [];
  const { tests } = findingsOf(state, undefined, markAt(marks, marks.length - 1).tree);
  const reasons = [...(tests ? reasonsIn(tests) : []), ...(tests?.code ? [] : unsorted(state, marks, tests, match))];
  if (state.replaces && tests?.code === "changed")
    reasons.push(["new_behaviour", `The work began as run ${state.replaces}, which would have needed an approval`]);
  return reasons.flatMap(([when, text]) => (ask_when.includes(when) ? { kind: "change", text } : []));
}

/** Where no cross-check of these files has said which of them are code. */
function unsorted(
  { config }: RunState,
  marks: readonly Mark[],
  tests: TestSummary | undefined,
  match: Matcher,
): [AskWhen, string][] {
  const [isProse, isTest] = [match(PROSE), match(config.test_files)];
  const paths = runChange(marks).flatMap(({ path }) => (isProse(path) || (tests && isTest(path)) ? [] : path));
  return paths.length > 0 ? [["unreadable", `tgp cannot tell whether the tests cover ${listed(paths)}`]] : [];
}

/** What a cross-check shows that the old tests do not vouch for. */
export function reasonsIn({ code, proved, counts, unjudged = [], statements }: TestSummary): [AskWhen, string][] {
  const { noticed = 0, untested = 0, not_tried = 0, by_old_tests = 0 } = statements ?? {};
  const all = noticed + untested + not_tried;
  const ofAll = `of ${counted(all, "changed statement")}`;
  const files = listed(unjudged.map(({ file, note }) => `${file} (${note})`));
  const byNewTests = noticed - by_old_tests;
  const hasNothingToBreak = code === "changed" && all + unjudged.length === 0;
  const rules: [applies: unknown, AskWhen, string][] = [
    [counts.proved, "new_behaviour", `The code behaves in a new way, as these tests show: ${listed(proved, 3)}`],
    [untested, "untested", `No test notices a mistake in ${untested} ${ofAll}`],
    [not_tried, "untested", `tgp could not try whether a test notices a mistake in ${not_tried} ${ofAll}`],
    [byNewTests > 0, "untested", `No old test, only a new one, notices a mistake in ${byNewTests} ${ofAll}`],
    [unjudged.length, "unreadable", `tgp cannot tell whether the tests cover ${files}`],
    [hasNothingToBreak, "unreadable", "Code changed, but in no statement that tgp could put to the tests"],
  ];
  return rules.flatMap(([applies, when, text]) => (applies ? [[when, text] as [AskWhen, string]] : []));
}

/** Whether the run is meant to change something, and has not. */
export function lacksChange(state: RunState, marks: readonly Mark[] = state.marks): boolean {
  const isMeantTo = state.config.ask_when !== undefined && state.scope !== null && state.finished_mark === undefined;
  return isMeantTo && runChange(marks).length === 0;
}

/** Whether no later stage tests the change, so that it must be there by now. */
export function isLastToTest({ workflow }: RunState, { stage }: TaskState): boolean {
  const later = workflow.stages.slice(stage).flatMap(({ tasks }) => tasks);
  return !later.some(({ when, gates }) => !when && gates.some(({ type }) => type === "tests"));
}
