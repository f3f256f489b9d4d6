import { expect, test } from "vitest";
import { replay } from "../../src/run/steps/replay.ts";
import { matchGlobs } from "../../src/system/globs.ts";
import { flow, SAID } from "../support/flows.ts";
import { started } from "../support/history.ts";

const [A, B, C] = ["a", "b", "c"].map((name) => `${name} <${name}@example.com>`);
const TWO = { type: "manual", by: ["A@example.com", "b@example.com"], count: 2 };
const OWNED = { protect: ["auth/**"], owners: [{ paths: ["auth/**"], owners: ["*@security.example.com"] }] };
const to = { mode: "100644", blob: "2".repeat(40) };
const mark = {
  tree: to.blob,
  base: null,
  head: null,
  carried: [],
  diff: [{ path: "auth/login.ts", from: null, to, base: null }],
};

const waiting = () => started(flow({ work: [SAID, TWO] })).report("work");
const approve = (run, name: string, task = "work") => run.person("approve", { task }, name);
const replayed = (events) => () =>
  replay(
    undefined,
    events.map((event, index) => ({ ...event, seq: index + 1 })),
    matchGlobs,
  );

test("a count takes that many different people from the list", () => {
  const run = approve(waiting(), A);
  expect(run.events[0].format).toBe(3);
  expect(run.view().tasks[0].awaiting.at(-1)).toBe(
    "1 of 2 approvals from A@example.com, b@example.com: a@example.com (on record only)",
  );
  expect(run.refusal(() => approve(run, "other name <A@example.com>")).message).toContain("has approved already");
  expect(run.refusal(() => approve(run, C)).message).toContain("c@example.com is not among");
  expect(approve(run, B).last).toEqual(["approved work", "task_completed work", "run_completed"]);
});

test("anyone may reject, and the approvals so far go with it", () => {
  const run = approve(waiting(), A).person("reject", { task: "work" }, C).report("work");
  expect(approve(run, B).last).toEqual(["approval_given work"]);
});

test.each([true, false])("an override leaves the approval to the recheck (hold: %s)", (hold) => {
  const run = started(flow({ work: [SAID, { ...TWO, hold }] })).person("override", { task: "work" }, A);
  expect(run.person("override", { task: "recheck" }, A).state.status).toBe("open");
  run.agent("next").report("recheck");
  expect(approve(approve(run, A, "recheck"), B, "recheck").state.status).toBe("done");
});

test("owners approve a change to their paths, and no override stands in for them", () => {
  const run = started(flow({ work: [SAID] }), { config: OWNED }).report("work", { mark });
  expect(run.refusal(() => approve(run, A)).message).toContain(
    "0 of 1 approval from *@security.example.com, for auth/login.ts",
  );
  run.person("override", { task: "work" }, A).person("override", { task: "recheck" }, A);
  run.agent("next").report("recheck", { mark: { ...mark, diff: [] } });
  expect(run.state.status).toBe("open");
  const elsewhere = started(flow({ work: [SAID, "manual"] }), { config: OWNED }).report("work");
  expect(approve(elsewhere, A).state.status).toBe("done");
  expect(approve(run, "s <s@security.example.com>", "recheck").last).toContain("task_completed recheck");
});

test("replay refuses a record that lacks an approval, repeats one, or drops the demand for them", () => {
  const { events } = approve(approve(waiting(), A), B);
  const without = events.filter(({ type }) => type !== "approval_given");
  const twice = events.map((event) =>
    event.type === "approved" ? { ...event, by: { kind: "person", name: A } } : event,
  );
  const wholesale = started(flow({ work: [TWO] })).person("override", { task: "work" }).events;
  for (const forged of [
    without,
    twice,
    without.map(({ quorums, ...rest }) => rest),
    wholesale.map((it) => (it.how ? { ...it, gates: undefined } : it)),
  ]) {
    expect(replayed(forged)).toThrow("not a legal step");
  }
});

test("a count that the list cannot reach, and a name that is no address, are refused", () => {
  expect(() => started(flow({ work: [{ ...TWO, count: 3 }] }))).toThrow(
    '"count" is more than the people who are named',
  );
  expect(() => started(flow({ work: [{ type: "manual", by: ["security"] }] }))).toThrow("must be an email address");
});
