import fc from "fast-check";
import { expect, test } from "vitest";
import { median, summed } from "../../src/run/views/sums.ts";
import { tally } from "../../src/run/views/tally.ts";
import { started } from "../support/history.ts";

const SAID = { type: "result_matches", pattern: ".", label: "says so" };
const REVIEWED = {
  id: "flow",
  tasks: [
    { id: "build", gates: [SAID] },
    { id: "review", gates: ["manual"], rework: "build" },
  ],
};

test("counts failures, rework and rulings, and parts work from waiting", () => {
  const run = started(REVIEWED)
    .after(10)
    .report("build", { ok: false })
    .after(20)
    .report("build")
    .after(5)
    .report("review");
  run.after(100).person("reject", { task: "review", note: "again" }).agent("next").after(7).report("build");
  run.after(1).person("pause").after(1000).person("resume").after(2).report("review");
  run.after(300).person("approve", { task: "review" });

  expect(tally(run.events, run.state)).toMatchObject({
    state: "done",
    working_ms: 45_000,
    waiting_ms: 1_400_000,
    gates: [{ label: "says so", evaluated: 3, failed: 1 }],
    tasks: [{ workflow: "flow", task: "build", tried: 1, first_try: 0, failed_reports: 1, reworks: 1 }],
    acts: [{ name: "person", rejections: 1 }, {}, {}, { approvals: 1 }].map((count) => ({ count })),
    agents: [{ agent: "agent", tasks: 1, passed: 1, first_try: 0 }],
  });
});

test("gives each driven agent its own tasks, time and cost", () => {
  const run = started(REVIEWED).report("build", { ok: false }).report("build");
  const spends = [
    { agent: "small", ms: 4000, cost_usd: 0.25 },
    { agent: "large", ms: 9000, tokens_in: 70 },
  ];
  const events = run.events.map((event) =>
    event.type === "task_reported" ? { ...event, spend: spends.shift() } : event,
  );
  expect(tally(events, run.state).agents).toEqual([
    { agent: "small", tasks: 1, passed: 0, first_try: 0, ms: 4000, cost_usd: 0.25 },
    { agent: "large", tasks: 1, passed: 1, first_try: 1, ms: 9000, tokens_in: 70 },
  ]);
});

test("a row that counts several times sums as its copies do", () => {
  const row = fc.record({
    name: fc.constantFrom("a", "b", ""),
    count: fc.nat(9),
    cost: fc.option(fc.nat(9), { nil: undefined }),
  });
  fc.assert(
    fc.property(fc.array(fc.tuple(row, fc.nat(3))), (pairs) => {
      const copies = pairs.flatMap(([one, times]) => Array.from({ length: times }, () => one));
      const totals = summed(
        pairs.map(([one]) => one),
        (index) => pairs[index][1],
      );
      expect(totals).toEqual(summed(copies));
      const count = (rows) => rows.reduce((sum, one) => sum + one.count, 0);
      expect(count(totals)).toBe(count(copies));
    }),
    { seed: 14 },
  );
  expect([[], [5], [10, 1, 2], [1, 10, 3, 5]].map(median)).toEqual([0, 5, 2, 4]);
});

test("the items of a list count as the one task that was written", () => {
  const each = {
    id: "flow",
    params: { list: {} },
    tasks: [{ id: "convert", for_each: { param: "list" }, gates: [SAID] }],
  };
  const run = started(each, { params: { list: "a,b,c" } })
    .report("convert.1")
    .report("convert.2", { ok: false });
  run.report("convert.2").report("convert.3");
  expect(tally(run.events, run.state).tasks).toMatchObject([
    { task: "convert", tried: 3, first_try: 2, failed_reports: 1 },
  ]);
});
