// A finished run means that the final files passed.
import { expect, test } from "vitest";
import { failedItems, failedNotes, flow, node, openTasks, SAID, suite } from "../support/flows.ts";
import { sandbox } from "../support/sandbox.ts";

const tests = suite("code", "good");
const suiteRuns = (repo) => repo.in(repo.box.home).read("suite-runs").length;
const begin = (definition, files = {}) => {
  const repo = sandbox().repo({ code: "good", doc: "old", ...files });
  return { repo, run: repo.start(definition) };
};

test("a later stage that breaks the tests keeps the run from finishing", () => {
  const { repo, run } = begin(flow({ build: [tests] }, { polish: [SAID] }));
  repo.done(run, "build");
  const broken = repo.write({ code: "bad" }).done(run, "polish");
  expect([broken.code, broken.json.state, broken.json.report.task_id]).toEqual([3, "gate_failed", "recheck"]);
  expect(broken.json).toMatchObject({
    tasks: [{ task_id: "recheck", attempts: 1 }],
    progress: { completed: 2, total: 2 },
  });
  expect(repo.write({ code: "good again" }).done(run, "recheck").json.state).toBe("done");
});

test("stale gates that still pass are rechecked at once, identical ones once", () => {
  const { repo, run } = begin(flow({ one: [tests] }, { two: [tests] }, { three: [SAID] }));
  repo.done(run, "one");
  repo.write({ code: "good 2" }).done(run, "two");
  const { json } = repo.write({ code: "good 3" }).done(run, "three");
  expect(json).toMatchObject({ state: "done", report: { task_id: "three" }, recheck: { accepted: true } });
  expect(suiteRuns(repo)).toBe(3);
});

test.each([
  ["nothing changed", {}, {}],
  ["hold is false", { hold: false }, { code: "bad" }],
  ["only paths outside its globs changed", { hold: ["code"] }, { doc: "new" }],
])("there is no recheck when %s", (_, keys, edits) => {
  const { repo, run } = begin(flow({ one: [suite("code", "good", keys)] }, { two: [SAID] }));
  repo.done(run, "one");
  expect(repo.write(edits).done(run, "two").json.state).toBe("done");
  expect(suiteRuns(repo)).toBe(1);
});

test("a held line gate looks from its own stage's start", () => {
  const { repo, run } = begin(
    flow({ one: [SAID] }, { two: [{ type: "diff_forbids", pattern: "TODO" }] }, { three: [SAID] }),
  );
  repo.write({ doc: "TODO early\n" }).done(run, "one");
  repo.done(run, "two");
  expect(failedNotes(repo.write({ doc: "TODO early\nTODO late\n" }).done(run, "three"))).toEqual([
    expect.stringMatching(/^doc: .*line 2\b/),
  ]);
});

test("an edit made while a person decides needs the tests and the person again", () => {
  const { repo, run } = begin(flow({ build: [tests] }, { ask: ["manual"] }));
  repo.write({ code: "good 1" }).done(run, "build");
  repo.done(run, "ask");
  expect(openTasks(repo.write({ code: "good 2" }).tgp("approve", run, "ask"))).toEqual(["recheck"]);
  repo.tgp("next");
  expect(repo.done(run, "recheck").json.state).toBe("awaiting_approval");
  expect(repo.tgp("approve", run, "recheck").json.state).toBe("done");
  expect(repo.events(run).at(-1).change[0].to.blob).toBe(repo.git("hash-object", "code"));
});

test("a stale verdict is asked of the agent again", () => {
  const { repo, run } = begin(flow({ review: ["verdict_consistent"] }));
  const verdict = repo.box.folder("out").write({ v: '{"result": "fine", "approved": true}' }).path("v");
  repo.write({ code: "1" }).tgp("done", run, "review", "--report-file", verdict);
  expect(repo.write({ code: "2" }).tgp("recheck").json).toMatchObject({
    state: "work",
    tasks: [{ task_id: "recheck", attempts: 0 }],
  });
  expect(repo.tgp("done", run, "recheck", "--report-file", verdict).json.state).toBe("done");
});

test("a condition that has become true brings its task's gates into the recheck", () => {
  const { repo, run } = begin(
    flow(
      {
        migrate: {
          title: "Write the migration",
          when: { changed: ["db/**"] },
          gates: [{ type: "file_exists", path: "db/migration" }],
        },
      },
      { edit: [SAID] },
    ),
  );
  const reply = repo.write({ "db/schema": "x" }).done(run, "edit");
  expect(failedItems(reply)).toEqual(["db/migration"]);
  expect(reply.json.tasks[0].description).toContain("Write the migration");
});

test("a protected path needs a person, for each new content", () => {
  const { repo, run } = begin(flow({ one: [SAID] }, { two: [SAID] }, { three: [SAID] }), {
    ".tgp/config.yaml": "protect: [Makefile]\n",
  });
  const asked = repo.write({ Makefile: "test: true" }).done(run, "one").json;
  expect(asked).toMatchObject({
    state: "awaiting_approval",
    tasks: [{ awaiting: ["Protected paths changed: Makefile"] }],
  });
  repo.tgp("approve", run, "one");
  repo.tgp("next");
  expect(repo.done(run, "two").json.state).toBe("work");
  expect(repo.write({ Makefile: "test: :" }).done(run, "three").json.state).toBe("awaiting_approval");
});

test("recheck reopens a finished run; a path that it never judged, or a settled one, needs a person", () => {
  const { repo, run } = begin(flow({ spec: [SAID] }, { build: [{ type: "unchanged_since", task: "spec" }, tests] }));
  repo.write({ doc: "spec" }).done(run, "spec");
  repo.write({ code: "good 1" }).done(run, "build");
  const count = () => repo.events(run).length;
  const before = count();
  expect([repo.tgp("recheck").json.state, count()]).toEqual(["done", before]);
  expect(repo.write({ code: "good 2" }).tgp("recheck").json.state).toBe("done");

  const asks = (reply) => reply.json.tasks[0].awaiting;
  const expected = ["No task of the run judged: extra", "Changed after the task that settled them: doc"];
  expect(asks(repo.write({ extra: "x", doc: "eased" }).tgp("recheck"))).toEqual(expected);
  repo.tgp("reject", run, "recheck");
  expect(asks(repo.done(run, "recheck"))).toEqual(expected);
});

test("a gate that formats the files is run once more; one that keeps writing fails and names them", () => {
  const settles = node(
    'const fs = require("fs"); if (fs.readFileSync("code", "utf8") !== "tidy") fs.writeFileSync("code", "tidy")',
  );
  const first = begin(flow({ one: [settles] }));
  expect(first.repo.write({ code: "messy" }).done(first.run, "one").json.state).toBe("done");
  expect(first.repo.events(first.run).at(-1).change[0].to.blob).toBe(first.repo.git("hash-object", "code"));

  const { repo, run } = begin(flow({ one: [node('require("fs").appendFileSync("code", "x")')] }));
  expect(failedItems(repo.done(run, "one"))).toEqual(["code"]);
});

test("an edit that was undone while the gate ran still voids its pass", () => {
  const swap =
    'const fs = require("fs"); const was = fs.readFileSync("code"); fs.writeFileSync("code", "other"); fs.writeFileSync("code", was)';
  const { repo, run } = begin(flow({ one: [node(swap)] }));
  expect(failedItems(repo.write({ code: "edited" }).done(run, "one"))).toEqual(["code"]);
});

test("an override ends the run, and is never shown as a pass", () => {
  const { repo, run } = begin(flow({ build: [tests] }, { polish: [SAID] }));
  repo.done(run, "build");
  repo.write({ code: "bad" }).done(run, "polish");
  expect(repo.tgp("skip", run, "recheck", "--override", "--reason", "flaky").json.state).toBe("done");
  expect(repo.git("log", "-1", "--format=%s", `tgp/runs/${run}`)).toBe(
    "recheck: OVERRIDDEN by Test Person; run complete",
  );
  const outcomes = repo.tgp("log", run).json.events.filter(({ task_id, outcome }) => task_id === "recheck" && outcome);
  expect(outcomes.map(({ outcome }) => outcome)).toEqual(["failed", "overridden"]);
  expect(repo.tgp("status").json.history.at(-1)).toMatchObject({ status: "skipped", skipped: { how: "override" } });
});

test("an override covers no edit that is made after the run has ended", () => {
  const { repo, run } = begin(flow({ build: [tests] }, { docs: [SAID] }, { ask: ["manual"] }));
  const override = (task, ...flags) => repo.tgp("skip", run, task, "--override", "--reason", "trust me", ...flags);
  repo.write({ code: "bad" });
  override("build", "--gate", "command");
  repo.tgp("next");
  repo.write({ doc: "new" }).done(run, "docs");
  expect(override("ask").json.state).toBe("done");

  expect(repo.write({ code: "worse" }).tgp("recheck").json.state).toBe("gate_failed");
  expect(repo.write({ code: "good now" }).done(run, "recheck").json.state).toBe("awaiting_approval");
});

test("an approval given in the main checkout sees what changed in the run's linked worktree", () => {
  const main = sandbox().repo({ code: "good" });
  main.git("worktree", "add", "-q", "../linked");
  const linked = main.in("../linked");
  const run = linked.start(flow({ build: [suite("code", "good")] }, { ask: ["manual"] }));
  linked.done(run, "build");
  linked.done(run, "ask");
  linked.write({ code: "broken" });
  expect(main.tgp("approve", run, "ask").json).toMatchObject({ state: "work", tasks: [{ task_id: "recheck" }] });
});

test("a recheck on a branch without the run's change is refused, and the run stays finished", () => {
  const { repo, run } = begin(flow({ build: [tests] }));
  repo.git("switch", "-qc", "work");
  repo.write({ code: "good 1" }).done(run, "build");
  repo.commit("work");
  repo.git("switch", "-q", "main");
  expect(repo.tgp("recheck").json.error.code).toBe("WRONG_WORKTREE");
  expect(repo.events(run).at(-1).type).toBe("run_completed");
});
