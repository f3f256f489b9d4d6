// Honest work is not held up, and no way round a gate comes of that.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { flow, node, openTasks, SAID, suite } from "../support/flows.ts";
import { configText, project, verified } from "../support/project.ts";
import { sandbox, WINDOWS } from "../support/sandbox.ts";

const tests = suite("code", "good", { label: "tests pass" });
const lint = node('process.exit(require("fs").readFileSync("code", "utf8").includes("ugly") ? 1 : 0)', {
  label: "lint passes",
});

function begin(workflow) {
  const repo = sandbox().repo({ code: "good" });
  const count = join(repo.box.home, "suite-runs");
  const runs = () => (existsSync(count) ? readFileSync(count, "utf8").length : 0);
  const run = repo.start(workflow);
  const override = (task, ...flags) => repo.tgp("skip", run, task, "--override", "--reason", "why", ...flags).json;
  return { repo, run, runs, override };
}

describe("a held command's pass", () => {
  test("serves check, done and a later task, until a file changes", () => {
    const { repo, run, runs } = begin(flow({ a: [tests] }, { b: [{ ...tests, label: "again" }] }, { c: [tests] }));
    repo.write({ code: "good 1" }).tgp("check", run, "a");
    expect(repo.done(run, "a").json.report.gate_results).toMatchObject([{ passed: true, reused: true }]);
    expect(repo.done(run, "b").json.report.gate_results).toMatchObject([{ label: "again", reused: true }]);
    expect(runs()).toBe(1);
    expect(repo.write({ code: "bad" }).done(run, "c").json.state).toBe("gate_failed");
  });

  test("is not kept for a gate that does not hold, or that reads its task", () => {
    const step = { ...tests, hold: false };
    const { repo, run, runs } = begin(flow({ a: [step] }, { b: [step] }));
    repo.done(run, "a");
    repo.done(run, "b");
    expect(runs()).toBe(2);

    const named = { type: "command", run: "{{commands.test}}" };
    const other = sandbox().repo({
      ".tgp/config.yaml": configText({ commands: { test: 'test -f "$TGP_TASK_ID.txt"' } }),
    });
    const id = other.start(flow({ one: [named] }, { two: [named] }, { three: [SAID] }));
    other.write({ "one.txt": "" }).done(id, "one");
    expect(other.done(id, "two").json.state).toBe("gate_failed");
    other.write({ "two.txt": "" }).done(id, "two");
    expect(other.write({ "two.txt": null }).done(id, "three").json.report).toMatchObject({
      task_id: "recheck",
      gate_failed: true,
    });
  });
});

describe("an override", () => {
  test("of a false alarm leaves the tests to run and hold", () => {
    const { repo, run, override } = begin(flow({ fix: [lint, tests] }));
    repo.write({ code: "ugly and bad" }).done(run, "fix");
    expect(override("fix")).toMatchObject({
      state: "gate_failed",
      report: { gate_results: [{ label: "tests pass" }] },
    });
    expect(repo.git("log", `tgp/runs/${run}`)).toContain("excuses: lint passes\n");
    expect(repo.write({ code: "ugly but good" }).done(run, "recheck").json.state).toBe("done");
  });

  test("is needed once, though an earlier task has the same gate", () => {
    const { repo, run, override } = begin(flow({ baseline: [tests] }, { refactor: [lint, tests] }));
    repo.done(run, "baseline");
    repo.write({ code: "bad" }).done(run, "refactor");
    expect(override("refactor", "--gate", "nope").error).toMatchObject({
      code: "USAGE",
      hint: expect.stringContaining("2. tests pass"),
    });
    expect(override("refactor").state).toBe("done");
  });

  test("of the recheck leaves its other gates to run", () => {
    const { repo, run, override } = begin(flow({ fix: [lint, tests] }, { polish: [SAID] }));
    repo.done(run, "fix");
    repo.write({ code: "ugly and bad" }).done(run, "polish");
    expect(override("recheck").report.gate_results).toMatchObject([{ label: "tests pass", passed: false }]);
  });

  test("ends when its gate passes after all", () => {
    const { repo, run, override } = begin(flow({ a: [tests] }, { b: [tests] }, { c: [SAID] }));
    repo.write({ code: "bad" }).done(run, "a");
    override("a");
    repo.tgp("next");
    repo.write({ code: "good 2" }).done(run, "b");
    expect(repo.write({ code: "bad" }).done(run, "c").json.state).toBe("gate_failed");
  });

  test("of a task leaves possible one that must keep its files", () => {
    const { repo, run, override } = begin(flow({ a: [SAID] }, { b: [{ type: "unchanged_since", task: "a" }] }));
    override("a");
    repo.tgp("next");
    expect(repo.write({ code: "new" }).done(run, "b").json.state).toBe("done");
  });
});

test("an agent drops the wrong workflow, and the right one takes its edits", () => {
  const { repo } = project();
  const agent = repo.asAgent();
  const wrong = agent.start("tested");
  agent.write({ "a.txt": "BROKEN" }).done(wrong, "work");
  expect(agent.tgp("abort").json.error.hint).toContain("tgp drop");
  const { state, instruction } = agent.tgp("drop", "--reason", "wrong one").json;
  expect(state).toBe("aborted");
  repo.commit("Work");
  expect(repo.tgp("verify").code).toBe(3);
  const right = agent.start("quick", ...(/--base \w+/.exec(instruction)?.[0].split(" ") ?? []));
  agent.done(right, "work");
  expect(verified(repo).paths).toMatchObject([{ path: "a.txt", run_id: right }]);
});

test("dropping is no way round a person, or round attempts that ran out", () => {
  const { repo, run } = begin(flow({ a: ["manual"] }));
  const drop = () => repo.asAgent().tgp("drop", "--reason", "x").json.error;
  const because = (why) => ({ code: "HUMAN_ONLY", message: `Only a person may end this run, because ${why}.` });
  repo.done(run, "a");
  expect(drop()).toMatchObject(because("task a waits for an approval"));
  repo.tgp("reject", run, "a");
  expect(drop()).toMatchObject(because("a person has already acted on it"));
  repo.tgp("fail", repo.start(flow({ a: [SAID] })), "a", "--error", "no");
  expect(drop()).toMatchObject(because("task a has failed"));
});

test("a gate that fails after its workflow was corrected says that the run keeps the old one", () => {
  const noting = (pattern) => ({
    ".tgp/workflows/note.yaml": `id: note\ntitle: Note\ntasks:\n  - id: a\n    title: Write\n    gates: [{ type: regex_in_file, path: a.txt, pattern: ${pattern} }]\n`,
  });
  const repo = project().repo.write(noting("Ntoe"));
  const run = repo.start("note");
  const check = () => repo.tgp("check", run, "a").json;
  expect(check().warnings).toBeUndefined();

  repo.write({ ...noting("Note"), "a.txt": "Note\n" });
  expect(check().report.gate_failed).toBe(true);
  expect(check().warnings).toContain(
    "This run keeps the workflow that it started with. What .tgp/workflows/note.yaml says now counts only for a new run.",
  );
});

test("a workflow's name means its open run, and done needs no new claim after a retry", () => {
  const { repo, run } = begin(flow({ a: [SAID] }));
  repo.done(run, "a");
  const second = repo.start(flow({ a: [SAID] }));
  repo.tgp("fail", "flow", "a", "--error", "no");
  repo.tgp("retry", "flow", "a");
  expect(repo.done("flow", "a").json).toMatchObject({ run_id: second, state: "done" });
  expect(repo.tgp("status", "flow").json.error.code).toBe("RUN_NOT_FOUND");
});

test("files that moved under the last task open a recheck, and the run stays readable", () => {
  const touch = node('require("fs").appendFileSync("code", "")||require("fs").utimesSync("code", 1, 1)', {
    hold: false,
  });
  const { repo, run } = begin(flow({ one: [tests] }, { two: [touch, "manual"] }));
  repo.write({ code: "good 2" }).done(run, "one");
  repo.done(run, "two");
  if (repo.tgp("approve", run, "two").json.state !== "done") {
    expect(openTasks(repo.tgp("next"))).toEqual(["recheck"]);
    repo.done(run, "recheck");
  }
  expect(repo.write({ ".git/tgp": null }).tgp("status", run).json.state).toBe("done");
});

test.skipIf(WINDOWS)(
  "a command that was quick runs in the call itself, and is a job to others all the same",
  async () => {
    const script = 'echo $PPID >> "$HOME/parents"; while [ -f "$HOME/hold" ]; do sleep 0.05; done';
    const gates = [{ type: "command", run: script }];
    const { repo, run } = begin(flow({ a: gates }, { b: gates }));
    const home = repo.in(repo.box.home);
    // A busy machine may make even this slow.
    for (let tries = 0; tries < 20 && !repo.has(".git/tgp/quick-commands.json"); tries++)
      repo.write({ code: `${tries}` }).tgp("check", run, "a");
    home.write({ hold: "", parents: "" });
    const first = repo.write({ code: "other" }).spawn("done", run, "a", "--result", "did it");
    await expect.poll(() => home.read("parents"), { timeout: 30_000 }).toBe(`${first.child.pid}\n`);
    expect(repo.done(run, "a", "--wait", "0").json.state).toBe("checking");
    home.write({ hold: null });
    expect(openTasks(await first.ended)).toEqual(["b"]);
    expect(home.read("parents")).toBe(`${first.child.pid}\n`);
  },
);

describe("while a gate runs", () => {
  const WAIT = 'const fs = require("fs"), go = process.env.HOME + "/go", code = fs.readFileSync("code", "utf8");';
  const slow = node(
    `${WAIT} fs.writeFileSync(go + "-began", ""); setInterval(() => fs.existsSync(go) && process.exit(code === "bad" ? 1 : 0), 20)`,
  );
  async function running(verb = "done") {
    const { repo, run } = begin(flow({ a: [slow] }));
    const home = repo.in(repo.box.home);
    const again = async (result) => {
      home.write({ "go-began": null });
      repo.tgp(verb, run, "a", "--result", result, "--wait", "0");
      await expect.poll(() => home.has("go-began"), { timeout: 30_000 }).toBe(true);
    };
    await again("first");
    return { repo, run, again, go: () => home.write({ go: "" }) };
  }

  test("a corrected report takes the place of the first", async () => {
    const { repo, run, again, go } = await running();
    await again("second");
    go();
    expect(repo.tgp("next").json.state).toBe("done");
    expect(repo.events(run).flatMap(({ report }) => report?.result ?? [])).toEqual(["second"]);
  });

  test.each(["done", "check"])("a second %s after an edit is evaluated on the new files", async (verb) => {
    const { repo, again, go } = await running(verb);
    repo.write({ code: "bad" });
    await again("first");
    go();
    expect(repo.tgp("next").json.state).toBe("gate_failed");
  });

  test("a pause that has ended does not stop the agent", async () => {
    const { repo, go } = await running();
    repo.tgp("pause");
    go();
    await expect.poll(() => repo.tgp("status").json.state, { timeout: 30_000 }).toBe("paused");
    repo.tgp("resume");
    expect(repo.tgp("next").json).toMatchObject({
      state: "work",
      warnings: [expect.stringContaining("Report it again")],
    });
  });

  test("an abort does not ask for another report", async () => {
    const { repo, run } = begin(flow({ a: [slow] }));
    const call = repo.spawn("done", run, "a", "--result", "x");
    await expect.poll(() => repo.in(repo.box.home).has("go-began"), { timeout: 30_000 }).toBe(true);
    repo.tgp("abort");
    expect((await call.ended).json.error).toMatchObject({ code: "RUN_ABORTED", hint: "Do no more work on it." });
  });
});
