import { describe, expect, test } from "vitest";
import { concernsOf } from "../../src/run/concerns.ts";
import { replay } from "../../src/run/steps/replay.ts";
import { matchGlobs } from "../../src/system/globs.ts";
import { flow, SAID } from "../support/flows.ts";
import { started } from "../support/history.ts";

const TESTS = { type: "command", run: "suite" };
const GONE = { kind: "gone", item: "a.test.js", note: "1 test is gone" };
const WEAKER = { kind: "changed", item: "b.test.js", note: "fails as it stood" };

describe("a concern", () => {
  test("joins the last approval, and holds nothing up before it", () => {
    const run = started(flow({ fix: [TESTS] }, { ask: ["manual"] })).report("fix", { concerns: [GONE] });
    expect(run.view()).toMatchObject({ state: "work", concerns: [GONE] });
    expect(run.report("ask").view()).toMatchObject({ state: "awaiting_approval", concerns: [GONE] });
    expect(run.person("approve", { task: "ask" }).view()).toMatchObject({
      state: "done",
      concerns: [{ accepted_by: "person" }],
    });
  });

  test("adds an approval where the workflow has none", () => {
    expect(
      started(flow({ fix: [TESTS] }))
        .report("fix")
        .view(),
    ).toMatchObject({ state: "done", concerns: undefined });
    const run = started(flow({ fix: [TESTS] })).report("fix", { concerns: [GONE] });
    expect(run.view().tasks).toMatchObject([{ status: "awaiting_approval", awaiting: ["The tests raise 1 concern"] }]);
  });

  test("is not lost when the last task is skipped", () => {
    const run = started(flow({ fix: [TESTS] }, { docs: { gates: [SAID], skippable: true } }));
    run
      .report("fix", { concerns: [GONE] })
      .agent("skip", { task: "docs", reason: "none" })
      .report("recheck");
    expect(run.view()).toMatchObject({ state: "awaiting_approval", concerns: [GONE] });
  });

  test("goes when its gate passes without it", () => {
    const run = started(flow({ fix: [TESTS] }, { more: [TESTS] })).report("fix", { concerns: [GONE] });
    expect(run.report("more").view()).toMatchObject({ state: "done", concerns: undefined });
  });

  test("is accepted only by an approval that was shown it", () => {
    const run = started(flow({ a: [TESTS, "manual"], b: [{ ...TESTS, run: "other" }] }));
    run
      .report("a", { concerns: [GONE] })
      .report("b", { concerns: [WEAKER] })
      .person("approve", { task: "a" });
    expect(concernsOf(run.state).map(({ accepted_by }) => accepted_by)).toEqual(["person", undefined]);
    expect(run.view().state).toBe("awaiting_approval");
  });

  test("cannot be passed over by a record that leaves the approval out", () => {
    const { events } = started(flow({ fix: [TESTS] })).report("fix");
    const forged = events.map((event) =>
      event.type === "gate_passed" ? { ...event, results: [{ ...event.results[0], concerns: [GONE] }] } : event,
    );
    expect(() => replay(undefined, forged, matchGlobs)).toThrow(/task_completed\) is not a legal step/);
  });
});

test("a run names the newest format at its start, and where an older reader would misjudge an event", () => {
  const { events } = started(flow({ fix: [TESTS] })).report("fix", { concerns: [GONE] });
  expect(events.flatMap(({ type, format }) => (format ? `${type} ${format}` : []))).toEqual([
    "run_started 3",
    "gate_passed 3",
  ]);
});
