// Evidence belongs to the files that it was found on, and who is asked depends on the change.
import { describe, expect, test } from "vitest";
import { findingsOf, statementsText } from "../../src/run/findings.ts";
import { replay } from "../../src/run/steps/replay.ts";
import { matchGlobs } from "../../src/system/globs.ts";
import { flow, SAID } from "../support/flows.ts";
import { started } from "../support/history.ts";

const TESTS = { type: "command", run: "suite" };
const GONE = { kind: "test_removed", item: "a.test.js > adds", note: "is gone", file: "a.test.js", line: 3 };

const entry = (digit: number) => ({ mode: "100644", blob: String(digit).repeat(40) });
/** The files after an edit of `path` from one version to another. */
const files = (from: number, to: number, path = "a.js") => ({
  ...{ tree: String(to).repeat(40), base: null, head: null, carried: [] },
  diff: from === to ? [] : [{ path, from: entry(from), to: entry(to), base: entry(1) }],
});
const found = ({ proved = [], broken = [], passed = 3, ...rest } = {}) => ({
  ...{ runner: "node:test", proved, broken, already_failing: [], flaky: [], ...rest },
  counts: { passed, proved: proved.length, broken: broken.length, already_failing: 0, flaky: 0 },
});

describe("findings", () => {
  const twoTasks = () =>
    started(flow({ fix: [TESTS] }, { more: { gates: [TESTS], skippable: true } }, { ask: ["manual"] }));
  const proved = () => twoTasks().report("fix", { mark: files(1, 2), tests: found({ proved: ["adds"] }) });
  const failure = { ok: false, mark: files(2, 3), tests: found({ broken: ["adds"] }), concerns: [GONE] };

  test("are those of the failed attempt, before and after its override, which accepts its concerns", () => {
    const run = proved().report("more", failure);
    expect(findingsOf(run.state)).toMatchObject({ tests: { proved: [], broken: ["adds"] }, concerns: [GONE] });
    run.person("override", { task: "more", mark: files(2, 3) });
    const concerns = [{ ...GONE, accepted_by: "person" }];
    expect(findingsOf(run.state)).toMatchObject({ tests: { proved: [], broken: ["adds"] }, concerns });
  });

  test("claim nothing of files that the tests did not run on, and lose no concern", () => {
    const run = proved()
      .report("more", failure)
      .person("override", { task: "more", mark: files(2, 4) });
    const { line, ...concern } = GONE;
    const concerns = [{ ...concern, accepted_by: "person", outdated: true }];
    expect(findingsOf(run.state)).toEqual({ outdated: true, concerns, logs: [] });
  });

  test("go back with the files: a failed attempt ends no concern of the pass before it", () => {
    const run = twoTasks().report("fix", { mark: files(1, 2), tests: found(), concerns: [GONE] });
    run.report("more", { ...failure, concerns: undefined }).agent("skip", { task: "more", reason: "undone" });
    expect(findingsOf(run.state)).toMatchObject({ tests: { broken: [] }, concerns: [GONE] });
  });

  test("keep a concern past an attempt in which no test ran", () => {
    const run = twoTasks().report("fix", { mark: files(1, 2), tests: found(), concerns: [GONE] });
    run.report("more", { ok: false, mark: files(2, 3), tests: found({ broken: ["the command"], passed: 0 }) });
    run.person("override", { task: "more", mark: files(2, 3) });
    expect(findingsOf(run.state).concerns).toMatchObject([{ item: GONE.item, outdated: true }]);
  });

  test("end a concern of a gate that does not hold, once the same tests no longer raise it", () => {
    const run = started(flow({ first: [{ ...TESTS, hold: false, timeout_s: 9 }] }, { last: [TESTS] }));
    run.report("first", { mark: files(1, 2), concerns: [GONE] }).report("last", { mark: files(2, 3) });
    expect(run.view()).toMatchObject({ state: "done", concerns: undefined });
  });
});

describe("who is asked", () => {
  const ALL = ["new_behaviour", "untested", "unreadable"];
  const judged = (ask_when = ALL, workflow = flow({ work: [TESTS] })) => started(workflow, { config: { ask_when } });
  const statements = { noticed: 2, untested: 0, not_tried: 0, by_old_tests: 2 };
  const changed = (more = {}, counts = {}) =>
    found({ code: "changed", statements: { ...statements, ...counts }, ...more });

  test.each([
    ["tests or prose alone", found({ code: "unchanged" }), undefined, undefined],
    ["code that the old tests cover", changed(), undefined, undefined],
    ["new behaviour", changed({ proved: ["adds"] }), "new_behaviour", "in a new way, as these tests show: adds"],
    ["an untested line", changed({}, { untested: 1 }), "untested", "a mistake in 1 of 3 changed statements"],
    ["a line that was not tried", changed({}, { not_tried: 1 }), "untested", "could not try"],
    ["a line that only new tests cover", changed({}, { by_old_tests: 1 }), "untested", "only a new one"],
    ["a file that cannot be read", changed({ unjudged: [{ file: "a.c", note: "is C" }] }), "unreadable", "a.c (is C)"],
    ["code with nothing to break", found({ code: "changed" }), "unreadable", "no statement"],
    ["a cross-check that does not say", found(), "unreadable", "a.js"],
  ])("%s", (_, tests, reason, words) => {
    const after = (ask_when) => judged(ask_when).report("work", { mark: files(1, 2), tests });
    expect(after(ALL.filter((when) => when !== reason)).view().state).toBe("done");
    if (!reason) return;
    const run = after([reason]);
    expect(run.view().tasks).toMatchObject([{ awaiting: [expect.stringContaining(words)] }]);
    expect(run.worktreeHolds(files(2, 2)).person("approve", { task: "work" }).view().state).toBe("done");
  });

  test("it is one approval, also where the workflow has its own or ends in a skip", () => {
    const report = { mark: files(1, 2), tests: changed({ proved: ["adds"] }) };
    const own = judged(ALL, flow({ work: [TESTS] }, { ask: ["manual"] })).report("work", report);
    own.report("ask", { mark: files(2, 2) });
    expect(own.view().tasks[0].awaiting).toHaveLength(1);

    const skipped = judged(ALL, flow({ work: [TESTS] }, { docs: { gates: [SAID], skippable: true } }));
    skipped.worktreeHolds(files(2, 2)).report("work", report).agent("skip", { task: "docs", reason: "none" });
    expect(skipped.report("recheck", { mark: files(2, 2) }).view().state).toBe("awaiting_approval");
    expect(skipped.person("approve", { task: "recheck" }).view().state).toBe("done");
  });

  test("a record that leaves the approval out is refused", () => {
    const { events } = judged().report("work", { mark: files(1, 2), tests: changed() });
    const forged = JSON.parse(JSON.stringify(events).replace('"untested":0', '"untested":1'));
    expect(() => replay(undefined, forged, matchGlobs)).toThrow(/task_completed\) is not a legal step/);
  });

  test("a run that changed nothing does not end as done, even by an override", () => {
    const run = judged().report("work", { ok: false }).person("override", { task: "work" });
    expect(run.view()).toMatchObject({ state: "aborted", instruction: expect.stringContaining("changed nothing") });
  });
});

test.each([
  [{ noticed: 2, untested: 1, not_tried: 0 }, "the tests notice 2 of 3 changed statements"],
  [{ noticed: 0, untested: 1, not_tried: 2 }, "the tests notice 0 of 3 changed statements; 2 could not be tried"],
  [{ noticed: 0, untested: 0, not_tried: 2 }, "2 changed statements could not be tried"],
])("nothing is said of the tests unless a statement was tried: %o", (statements, text) => {
  expect(statementsText(statements)).toBe(text);
});
