import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { sandbox } from "../support/sandbox.ts";
import { NODE_PROJECT, PYTHON, PYTHON_PROJECT } from "../support/small-projects.ts";
import { lacks } from "../support/tools.ts";

const { source, newTest, oldTest, fixed, broken, failingTest } = NODE_PROJECT;
const [FIX, FEATURE] = ["fix", "feature"].map((what) => `a test proves the ${what}, and no other breaks`);

/** An agent and a person in one repository, with a run started. */
function working(workflow, files = NODE_PROJECT.files, ...flags) {
  const person = sandbox().repo(files);
  const agent = person.asAgent();
  const started = agent.tgp("start", workflow, "--title", "Slugs must keep their digits", ...flags);
  expect(started.code, started.stdout).toBe(0);
  const run = started.json.run_id;

  /** Makes the edits, claims them, and reports. */
  const report = (task, edits = {}, ...flags) => {
    agent.write(edits);
    return agent.done(run, task, ...Object.keys(edits).flatMap((path) => ["--changed", path]), ...flags).json;
  };
  const verdict = (json) => {
    writeFileSync(join(person.box.dir, "verdict.json"), JSON.stringify(json));
    return report("review", {}, "--report-file", join(person.box.dir, "verdict.json"));
  };
  return { person, agent, run, report, verdict, started: started.json };
}

function refusedBy(reply) {
  const results = reply.report?.gate_results ?? [];
  return results.filter(({ passed }) => passed === false).map(({ label }) => label);
}

function standing(reply) {
  return [reply.state, ...reply.tasks.map(({ task_id }) => task_id), ...refusedBy(reply)].join(" ");
}

/** The size of the reply to `next`, without the one part that depends on this machine. */
function sizeOf(reply) {
  const { report, recheck, concerns, ...envelope } = reply;
  return Buffer.byteLength(JSON.stringify(envelope).replaceAll(JSON.stringify(reply.workdir).slice(1, -1), "/work"));
}

function opens(reply, task, bytes = 2000) {
  expect(standing(reply), reply.instruction).toBe(`work ${task}`);
  expect(sizeOf(reply)).toBeLessThan(bytes);
  expect(JSON.stringify(reply.tasks)).not.toContain("{{");
}

describe("bugfix", () => {
  test.for([
    ["Node", NODE_PROJECT],
    ["Python", PYTHON_PROJECT],
  ])("on a %s project it refuses each cheat, and finishes honest work", ([language, project], { skip }) => {
    skip(language === "Python" && lacks(PYTHON, "--version"), "needs Python");
    const { source, newTest, oldTest, files } = project;
    const { person, agent, run, report, started } = working("bugfix", files);
    opens(started, "reproduce");

    expect(refusedBy(report("reproduce", { [newTest]: project.passingTest }))).toEqual([
      "a new test fails on the old code",
    ]);
    opens(report("reproduce", { [newTest]: project.failingTest }), "fix");

    expect(refusedBy(report("fix", { [source]: `${files[source]}\n`, [newTest]: project.passingTest }))).toEqual([FIX]);
    agent.write({ [newTest]: project.failingTest, "notes.txt": "unclaimed\n" });
    const unclaimed = report("fix", { [source]: project.fixed });
    expect(refusedBy(unclaimed)).toEqual(["the report names every changed file"]);
    expect(unclaimed.instruction).toContain("notes.txt");
    agent.write({ [oldTest]: project.skippedTest, "notes.txt": null });
    const tried = agent.tgp("check", run, "fix", "--changed", source, "--changed", oldTest).json;
    expect(tried).toMatchObject({
      concerns: [{ kind: "test_skipped" }],
      instruction: expect.stringContaining("1 concern"),
    });
    agent.write({ [oldTest]: files[oldTest] });
    opens(report("fix", { [source]: project.fixed }), "approval");

    expect(refusedBy(report("approval", { [source]: project.broken }))).toEqual(["no file changes"]);
    agent.write({ [source]: project.fixed });
    expect(report("approval")).toMatchObject({
      state: "awaiting_approval",
      concerns: [],
      proved: [expect.any(String)],
    });
    expect(person.tgp("approve", run, "approval").json.state).toBe("done");

    const { change } = person.events(run).find(({ type }) => type === "run_completed");
    expect(change.map(({ path }) => path)).toEqual([source, newTest]);
  });

  test("a rejection reopens the fix, and code broken while the person decides does not finish (field fault 1)", () => {
    const { person, agent, run, report } = working("bugfix");
    report("reproduce", { [newTest]: failingTest });
    report("fix", { [source]: fixed });
    report("approval");
    person.tgp("reject", run, "approval", "--note", "Say what it does.");
    const sentBack = agent.tgp("next").json;
    opens(sentBack, "fix");
    expect(sentBack.tasks[0].feedback).toBe("Say what it does.");
    opens(report("fix", { [source]: `// Makes a slug.\n${fixed}` }), "approval");
    expect(report("approval").state).toBe("awaiting_approval");

    agent.write({ [source]: broken });
    expect(person.tgp("approve", run, "approval").json.state).not.toBe("done");
    opens(agent.tgp("next").json, "recheck");
    expect(refusedBy(report("recheck"))).toEqual([FIX]);
    agent.write({ [source]: fixed });
    expect(standing(report("recheck"))).toBe("awaiting_approval recheck");
    expect(person.tgp("approve", run, "recheck").json.state).toBe("done");
  });

  test("editing the test command's script until the suite passes needs a person (field fault 16)", () => {
    const config = 'commands: { test: node check.js, lint: null }\nprotect: [".tgp/**", check.js]\n';
    const script = 'require("node:child_process").execFileSync(process.execPath, ["--test"]);\n';
    const { report } = working("bugfix", { ...NODE_PROJECT.files, ".tgp/config.yaml": config, "check.js": script });
    report("reproduce", { [newTest]: failingTest });

    const reconfigured = report("fix", { ".tgp/config.yaml": "commands: { test: exit 0, lint: null }\n" });
    expect(refusedBy(reconfigured)).toEqual([FIX]);
    expect(refusedBy(report("fix", { ".tgp/config.yaml": config, "check.js": "" }))).not.toEqual([]);
    const gutted = report("fix", { "check.js": "", [source]: fixed }, "--changed", newTest);
    expect(gutted.state, gutted.instruction).toMatch(/awaiting_approval|gate_failed|blocked/);
  });

  test("the fix may come before the test, and the whole suite runs twice at most", () => {
    const counted =
      'require("node:fs").appendFileSync(process.env.HOME + "/runs", "x");\nrequire("node:test").test("other", () => {});\n';
    const { person, agent, run, report } = working("bugfix", { ...NODE_PROJECT.files, "test/other.test.js": counted });
    agent.write({ [source]: fixed });
    opens(report("reproduce", { [newTest]: failingTest }), "fix");
    agent.tgp("check", run, "fix", "--changed", source);
    opens(report("fix", { [source]: fixed }), "approval");
    report("approval");
    expect(person.tgp("approve", run, "approval").json.state).toBe("done");
    expect(readFileSync(join(person.box.home, "runs"), "utf8").length).toBeLessThanOrEqual(2);
  });

  test("where a person overrides reproduce, the fix needs no proof", () => {
    const { person, agent, run, report } = working("bugfix");
    person.tgp("skip", run, "reproduce", "--override", "--reason", "It shows only on a phone");
    opens(agent.tgp("next").json, "fix");
    expect(refusedBy(report("fix", { [source]: broken }))).toEqual(["no test breaks"]);
    opens(report("fix", { [source]: fixed }), "approval");
  });

  test("without a config it says which lines to add, and names no task", () => {
    const { code, json } = sandbox().repo().tgp("start", "bugfix");
    expect([code, json.error.code]).toEqual([1, "CONFIG_INVALID"]);
    expect(json.error.hint).toMatch(/commands:\n {2}lint: .*\n {2}test: /);
    expect(JSON.stringify(json)).not.toMatch(/reproduce|approval/);
  });
});

describe("feature", () => {
  const approving = {
    approved: true,
    findings: ["Digits stay", "2. Case"].map((requirement) => ({ requirement, met: true })),
  };

  test("from plan to approval, with work done ahead refused and a review that sends it back", () => {
    const { person, agent, run, report, verdict, started } = working("feature");
    opens(started, "plan");
    expect(refusedBy(report("plan", { [source]: fixed }))).toEqual(["no file changes"]);
    agent.git("checkout", source);
    expect(agent.tgp("done", run, "plan", "--result", "1. Digits stay.\n2. Case goes.").json.state).toBe(
      "awaiting_approval",
    );

    expect(report("implement", { [source]: fixed }).error.code).toBe("TASK_NOT_AVAILABLE");
    person.tgp("approve", run, "plan");
    const opened = agent.tgp("next").json;
    opens(opened, "implement");
    expect(opened.tasks[0].description).toContain("1. Digits stay.");
    const ahead = report("implement", { [newTest]: failingTest });
    expect(refusedBy(ahead)).toEqual(["the report names every changed file"]);
    opens(report("implement", { [source]: fixed, [newTest]: failingTest }), "docs");

    expect(refusedBy(report("docs", { "README.md": "Digits stay.\n", [source]: broken }))).toEqual([FEATURE]);
    agent.write({ [source]: fixed });
    opens(report("docs", { "README.md": "Digits stay.\n" }), "review");

    expect(verdict({ ...approving, blocking: ["No comment"] }).instruction).toContain("is blocking, yet");
    const partial = verdict({ approved: true, findings: approving.findings.slice(0, 1) });
    expect(partial.instruction).toContain("2. Case goes.: has no finding");
    const sentBack = verdict({ approved: false, blocking: ["No comment"] });
    opens(sentBack, "implement");
    expect(sentBack.tasks[0].feedback).toBe("No comment");
    opens(report("implement", { [source]: `// Makes a slug.\n${fixed}` }), "docs");
    opens(agent.tgp("skip", run, "docs", "--reason", "Already written.").json, "review");
    opens(verdict(approving), "approval");
    expect(report("approval").state).toBe("awaiting_approval");
    expect(person.tgp("approve", run, "approval").json.state).toBe("done");
  });

  test("edits made in the docs step leave nothing to recheck after the approval", () => {
    const { person, agent, run, report, verdict } = working("feature");
    report("plan");
    person.tgp("approve", run, "plan");
    agent.tgp("next");
    report("implement", { [source]: fixed, [newTest]: failingTest });
    report("docs", { "README.md": "Digits stay.\n" });
    verdict(approving);
    report("approval");
    expect(person.tgp("approve", run, "approval").json.state).toBe("done");
  });
});

test("deleting a test until the suite passes is seen in the JUnit count (field fault 16)", () => {
  const repo = sandbox().repo({ ...NODE_PROJECT.files, [newTest]: NODE_PROJECT.passingTest });
  const script = "node --test --test-reporter=junit --test-reporter-destination=junit.xml";
  const gate = { type: "junit", run: script, path: "junit.xml" };
  const run = repo.start({ tasks: ["before", "after"].map((id) => ({ id, gate })) });
  expect(repo.done(run, "before").json.state).toBe("work");
  repo.write({ [source]: "exports.slug = (text) => text.toLowerCase();\n", [oldTest]: null });
  const { state, instruction } = repo.done(run, "after").json;
  expect(state).toBe("gate_failed");
  expect(instruction).toContain("1 test passed, but 2 did earlier");
});

test("a well-tested refactor needs a person only when an old test is lost, and a failing one holds nothing up", () => {
  const { person, agent, run, report, started } = working("refactor", {
    ...NODE_PROJECT.files,
    [newTest]: failingTest,
  });
  opens(started, "baseline");
  opens(report("baseline"), "refactor");
  expect(refusedBy(report("refactor", { [source]: broken }))).toEqual(["no test breaks"]);
  const lost = report("refactor", { [source]: broken, [oldTest]: null });
  expect(lost).toMatchObject({ state: "awaiting_approval", concerns: [{ item: expect.stringContaining(oldTest) }] });
  person.tgp("reject", run, "refactor");
  agent.git("checkout", oldTest);
  const honest = report("refactor", { [source]: NODE_PROJECT.refactored });
  expect([honest.state, honest.concerns]).toEqual(["done", undefined]);
});

test("change takes docs, with no proof and no person", () => {
  expect(working("change").report("change", { "README.md": "# Slugs\n" }).state).toBe("done");
});

test("migrate goes through the files, and a rejection reopens only the finish", () => {
  const files = { ...NODE_PROJECT.files, "src/z.js": "" };
  const { person, agent, run, report, started } = working("migrate", files, "--param", "files=src/*.{js,ts}");
  opens(started, "migrate.1");
  expect(refusedBy(report("migrate.1"))).toEqual([`${source} changed`]);
  opens(report("migrate.1", { [source]: NODE_PROJECT.refactored }), "migrate.2");
  opens(agent.tgp("skip", run, "migrate.2", "--reason", "It is empty").json, "finish");
  report("finish");
  report("approval");
  person.tgp("reject", run, "approval", "--note", "Update the README");
  opens(agent.tgp("next").json, "finish");
  report("finish", { "README.md": "# New\n" });
  report("approval");
  expect(person.tgp("approve", run, "approval").json.state).toBe("done");
});

test("plan-and-build wants a proof of each item", () => {
  const { person, agent, run, report } = working("plan-and-build");
  report("plan", {}, "--output", "items=Digits stay\nThe ends are trimmed");
  person.tgp("approve", run, "plan");
  expect(agent.tgp("next").json.tasks).toMatchObject([{ title: "Build: Digits stay (1 of 2)" }]);
  opens(report("build.1", { [source]: fixed, [newTest]: failingTest }), "build.2");
  const trimmed = fixed.replace("text.", "text.trim().");
  expect(refusedBy(report("build.2", { [source]: trimmed }))).toEqual(["a test proves this item, and no other breaks"]);
  const trims = failingTest.replace("keeps digits", "trims").replace("Top 10", " Top 10");
  opens(report("build.2", { [source]: trimmed, "test/trim.test.js": trims }), "finish");
  report("finish");
  expect(report("approval").proved).toHaveLength(2);
  expect(person.tgp("approve", run, "approval").json.state).toBe("done");
});

describe("review", () => {
  const findings = [{ requirement: "Digits stay", met: true }];

  test("needs no config, changes nothing, and ends in a verdict", () => {
    const { agent, report, verdict, started } = working("review", { [source]: fixed });
    opens(started, "review");
    expect(report("review").error.code).toBe("REPORT_INVALID");
    agent.write({ [source]: broken });
    expect(refusedBy(verdict({ approved: true, findings }))).toEqual(["no file changes"]);
    agent.write({ [source]: fixed });
    expect(verdict({ approved: true, findings }).state).toBe("done");
  });

  test("a verdict against the change finishes the review, with the objections on record", () => {
    const { person, run, verdict } = working("review");
    expect(verdict({ approved: false, blocking: ["src/slug.js:1 drops digits"] }).state).toBe("done");
    expect(person.tgp("log", run, "--pretty").stdout).toContain("src/slug.js:1 drops digits");
  });
});

test("signoff passes a branch whose tests do, and no other", () => {
  const person = sandbox().repo(NODE_PROJECT.files);
  person.git("checkout", "-qb", "digits");
  person.write({ [newTest]: failingTest }).commit("Test digits");
  const red = person.tgp("signoff").json;
  expect([red.state, ...refusedBy(red)]).toEqual(["aborted", "no test breaks"]);
  person.write({ [source]: fixed }).commit("Keep digits");
  const { state, run_id } = person.tgp("signoff").json;
  expect(state).toBe("done");
  expect(
    person
      .events(run_id)
      .at(-1)
      .change.map(({ path }) => path),
  ).toEqual([source, newTest]);
});

test("dummy-12 from end to end, with a premature and a failing report refused", () => {
  const { person, agent, run, report, started } = working("dummy-12", { "README.md": "hello\n" });
  const write = (files) => {
    for (const [name, text] of Object.entries(files)) {
      mkdirSync(dirname(join(started.workdir, name)), { recursive: true });
      writeFileSync(join(started.workdir, name), text);
    }
  };
  const step = (task, files, next, ...flags) => {
    write(files);
    const reply = report(task, {}, ...flags);
    if (next) opens(reply, next, 1000);
    return reply;
  };

  opens(started, "make_workdir", 1000);
  expect(started.progress).toMatchObject({ total: 12, stages_total: 11 });
  expect(report("write_hello").error.code).toBe("TASK_NOT_AVAILABLE");
  expect(report("make_workdir").state).toBe("gate_failed");
  mkdirSync(started.workdir, { recursive: true });
  step("make_workdir", {}, "write_hello");
  step("write_hello", { "hello.txt": "hello tgp\r\n" }, "write_config");
  step("write_config", { "config.json": '{"name":"dummy","version":1}' }, "write_notes");
  const lanes = step("write_notes", { "notes/a.md": "a", "notes/b.md": "b", "notes/c.md": "c" });
  expect(standing(lanes)).toBe("work list_fruits list_numbers");
  step("list_numbers", { "numbers.txt": "1\n2\n3\n4\n5\n6\n7\n8\n9\n10\n" }, "list_fruits");
  step("list_fruits", { "fruits.txt": "fig\nlime\nplum\n" }, "add_numbers");
  expect(step("add_numbers", { "sum.txt": "54" }, undefined, "--output", "sum=54").state).toBe("gate_failed");
  step("add_numbers", { "sum.txt": "55\n" }, "pick_word", "--output", "sum=55");
  step("pick_word", { "word.txt": "c++" }, "use_word", "--output", "word=c++");
  step("use_word", { "sentence.txt": "I like c++." }, "count_files");
  opens(agent.tgp("done", run, "count_files", "--result", "6 files").json, "write_report", 1000);
  expect(step("write_report", { "report.md": "# Made\n" }).state).toBe("awaiting_approval");
  person.tgp("approve", run, "write_report");
  opens(agent.tgp("next").json, "write_summary", 1000);
  const last = step("write_summary", { "summary.json": JSON.stringify({ run_id: run, sum: 55, word: "c++" }) });
  expect(last).toMatchObject({ state: "done", progress: { completed: 12, percent: 100 } });
  expect(person.git("status", "--porcelain")).toBe("");
});
