import fc from "fast-check";
import { expect, test } from "vitest";
import { listOf } from "../../src/run/lists.ts";
import { replay } from "../../src/run/steps/replay.ts";
import { matchGlobs } from "../../src/system/globs.ts";
import { flow, SAID } from "../support/flows.ts";
import { started } from "../support/history.ts";

const each = (for_each, keys = {}) => ({ for_each, gates: [SAID], ...keys });
const planned = () =>
  started(flow({ plan: { outputs: ["items"], gates: [SAID] } }, { build: each({ output: "plan.items" }) }));

test.each([
  ["a,b", ["a", "b"]],
  ["a, b, a", ["a", "b"]],
  ["- x\r\n\r\ny z\n", ["- x", "y z"]],
  ['["one, two", "3", 4]', ["one, two", "3", "4"]],
  ["Add tax, with rounding", ["Add tax, with rounding"]],
  ["src/*.{js,ts}", ["src/*.{js,ts}"]],
  ["[id].js", ["[id].js"]],
  ["[]", []],
  [" ", []],
])("the list in %j", (text, items) => expect(listOf(text)).toEqual(items));

test("any text is some list, and a JSON list of distinct words is itself", () => {
  const words = fc.uniqueArray(fc.string({ unit: "binary" }).map((text) => `a${text}z`));
  fc.assert(
    fc.property(fc.string({ unit: "binary" }), words, (text, items) => {
      expect(listOf(text).every((item) => item !== "" && item === item.trim())).toBe(true);
      expect(listOf(JSON.stringify(items))).toEqual(items);
    }),
    { seed: 14 },
  );
});

test("items open one at a time, each with its place and its own attempts", () => {
  const run = started(flow({ fix: each({ files: "*.js" }, { max_attempts: 2 }) }, { end: [SAID] }));
  expect(run.view()).toMatchObject({
    tasks: [{ task_id: "fix.1", title: "fix (1 of 2)", item: { value: "a.js", number: 1, of: 2 } }],
    progress: { total: 3 },
  });
  expect(run.refusal(() => run.report("fix.2")).code).toBe("TASK_NOT_AVAILABLE");
  run.report("fix.1", { ok: false }).report("fix.1").report("fix.2", { ok: false });
  expect(run.view().tasks).toMatchObject([{ task_id: "fix.2", attempts: 1, status: "in_progress" }]);
  expect(run.report("fix.2").report("end").view()).toMatchObject({
    state: "done",
    progress: { completed: 3, percent: 100 },
  });
});

test("status tells the latest items of a long list, and those that were overridden", () => {
  const run = planned().report("plan", { outputs: { items: Array.from({ length: 30 }, (_, n) => n).join(",") } });
  for (let number = 1; number < 30; number++) {
    if (number === 2) run.person("override", { task: "build.2" }).agent("next");
    else run.report(`build.${number}`);
  }
  const { history, more_history } = run.view(undefined, { overview: true });
  const latest = Array.from({ length: 20 }, (_, n) => `build.${n + 11}`);
  expect([history.map(({ task_id }) => task_id), more_history]).toEqual([["plan", "build.2", ...latest], 9]);
});

test("a protected path that an overridden item changed waits for a person at the next", () => {
  const to = { mode: "100644", blob: "2".repeat(40) };
  const diff = [{ path: "ci.yml", from: null, to, base: null }];
  const mark = { tree: to.blob, base: null, head: null, carried: [], diff };
  const run = started(flow({ fix: each({ files: "*" }) }, { end: [SAID] }), { config: { protect: ["ci.yml"] } });
  run.report("fix.1").person("override", { task: "fix.2", mark }).agent("next");
  const { tasks } = run.report("fix.3", { mark: { ...mark, diff: [] } }).view();
  expect(tasks).toMatchObject([{ awaiting: ["Protected paths changed: ci.yml"] }]);
});

test("an empty list skips the task, on record", () => {
  expect(
    planned()
      .report("plan", { outputs: { items: "[]" } })
      .view(),
  ).toMatchObject({ state: "done", progress: { skipped: 1 } });
});

test("a list past the limit is refused", () => {
  const run = planned();
  const items = Array.from({ length: 10_001 }, (_, index) => index).join(",");
  expect(run.refusal(() => run.report("plan", { outputs: { items } })).code).toBe("LIMIT_EXCEEDED");
});

test("a record that leaves an item out does not replay", () => {
  const { events } = planned()
    .report("plan", { outputs: { items: "a,b" } })
    .report("build.1")
    .report("build.2");
  const shorter = events.map((event) => (event.type === "items_listed" ? { ...event, items: ["a"] } : event));
  expect(() => replay(undefined, shorter, matchGlobs)).toThrow(/items_listed/);
  const cut = events.findIndex(({ type }) => type === "item_opened");
  const early = [...events.slice(0, cut), { ...events.at(-1), seq: cut + 1 }];
  expect(() => replay(undefined, early, matchGlobs)).toThrow(/run_completed/);
});

test("work that is sent back to it goes through the list again", () => {
  const run = started(flow({ fix: each({ files: "*.js" }) }, { ask: { gates: ["manual"], rework: "fix" } }));
  run.report("fix.1").report("fix.2").report("ask").person("reject", { task: "ask", note: "again" }).agent("next");
  expect(run.view().tasks).toMatchObject([{ task_id: "fix.1", feedback: "again" }]);
  expect(run.report("fix.1").view().tasks).toMatchObject([{ task_id: "fix.2", feedback: "again" }]);
});
