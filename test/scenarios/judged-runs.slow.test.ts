// A run answers for its whole branch, and honest work meets no needless refusal.
import { describe, expect, test } from "vitest";
import { failedItems } from "../support/flows.ts";
import { forge, refused, verified } from "../support/project.ts";
import { sandbox } from "../support/sandbox.ts";
import { DIGITS, FIX, HARMFUL, HEAD, it, JOINS, LOWERS, SLUGS } from "../support/slug-project.ts";

const CONFIG = "commands: { test: node --test, lint: null }\n";
const README = { "README.md": "# Slugs\n" };

function onBranch(config = "", files = {}) {
  const person = sandbox().repo({ ...SLUGS, ".tgp/config.yaml": CONFIG + config, ...files });
  person.git("switch", "-qc", "work");
  const agent = person.asAgent();
  const report = (run, task, edits = {}, claims = Object.keys(edits)) =>
    agent.write(edits).done(run, task, ...claims.flatMap((path) => ["--changed", path]));
  /** A whole `change` run, which a person approves if it asks. */
  const change = (edits, { approves = true } = {}) => {
    const run = agent.start("change");
    const reply = report(run, "change", edits).json;
    if (approves && reply.state === "awaiting_approval") person.tgp("approve", run, "change");
    person.commit(`Work\n\nTgp-Run: ${run}`);
    return reply;
  };
  return { person, agent, report, change };
}

const kinds = ({ concerns = [] }) => concerns.map(({ kind, item }) => `${kind} ${item}`);

describe("the whole branch", () => {
  const SKIPPED = { "test/slug.test.js": HEAD + LOWERS.replace("test(", "test.skip(") + JOINS };

  test("a run raises what was done before it, until a person has accepted that", () => {
    const { person, change } = onBranch("ask_when: []\n");
    person.write(SKIPPED).commit("By hand");
    expect(kinds(change(README))).toEqual(["test_skipped test/slug.test.js > lowers the case"]);
    expect(change({ "README.md": "# More\n" })).toMatchObject({ state: "done" });
    expect(change({ "README.md": "# Still more\n" })).toMatchObject({ state: "done" });
    const broken = change({ "src/slug.js": HARMFUL }, { approves: false });
    expect(kinds(broken)).toContain("test_changed test/slug.test.js > lowers the case");
  });

  test("a run that removes a test of the run before it raises that, though the base never had it", () => {
    const { change } = onBranch();
    change(FIX);
    expect(change(README).state).toBe("done");
    expect(kinds(change({ "test/digits.test.js": null }))).toEqual([
      expect.stringContaining("test_removed test/digits"),
    ]);
  });

  test("a test that was broken before the run is a concern, and verify does not call it a proof", () => {
    const { person, change } = onBranch();
    change(FIX);
    person.write({ "src/slug.js": SLUGS["src/slug.js"] }).commit("By hand");
    expect(kinds(change(README))).toEqual(["test_broken keeps digits"]);
    expect(person.tgp("verify", "--pretty").stdout).not.toMatch(/^proved by/m);
  });

  test("with --rerun, an accepted concern accepts no other in its file", () => {
    const { person, agent, report, change } = onBranch();
    change(SKIPPED);
    change(README);
    verified(person, "--rerun");
    // With no signature, an override of the tests is no excuse to --rerun, and this one saw no cross-check.
    const run = agent.start("change");
    report(run, "change", { "test/slug.test.js": SKIPPED["test/slug.test.js"].replace("\ntest(", "\ntest.skip(") }, []);
    person.tgp("skip", run, "change", "--override", "--gate", "1", "--gate", "tests", "--reason", "Trust me");
    person.commit(`Work\n\nTgp-Run: ${run}`);
    expect(verified(person).unchecked).toEqual([run]);
    expect(refused(person, ["RERUN_FAILED"], "--rerun").problems[0].message).toContain("joins words");
  });
});

test("check and verify give each finding its line, and verify drops a line that may have moved", () => {
  const { person, agent, change } = onBranch();
  const unused = "export const shout = (text) => text.toUpperCase();\n";
  const edits = {
    "src/slug.js": SLUGS["src/slug.js"] + unused,
    "test/slug.test.js": HEAD + LOWERS.replace("test(", "test.skip(") + JOINS,
  };
  const tried = agent.start("change");
  const claims = Object.keys(edits).flatMap((path) => ["--changed", path]);
  expect(agent.write(edits).tgp("check", tried, "change", ...claims).json).toMatchObject({
    concerns: [{ file: "test/slug.test.js", line: 4 }],
    untested: [{ file: "src/slug.js", line: 2 }],
    instruction: expect.stringContaining("see untested"),
  });
  agent.done(tried, "change", ...claims);
  person.tgp("approve", tried, "change");
  person.commit("Shout");
  const inFormat = (format) => person.tgp("verify", "--format", format).stdout;
  expect(inFormat("markdown").replaceAll("&#8203;", "")).toMatch(
    /^- \*\*concern\*\* test\/slug.test.js:4 .*^- \*\*untested\*\* src\/slug.js:2: /ms,
  );
  expect(inFormat("github")).toMatch(
    /^::warning file=test\/slug.test.js,line=4,.*^::notice file=src\/slug.js,line=2,/ms,
  );

  change({ "src/slug.js": `// Slugs.\n${edits["src/slug.js"]}` });
  expect(verified(person).untested).toEqual([{ file: "src/slug.js", note: expect.any(String) }]);
});

test("a stage is not proved by the stage before it", () => {
  const { agent, report } = onBranch();
  const gate = { type: "tests", proof: "feature", since: "stage" };
  const run = agent.start({ tasks: ["first", "second"].map((id) => ({ id, gate })) });
  expect(report(run, "first", FIX).json.state).toBe("work");
  expect(failedItems(report(run, "second"))).toEqual(["proof"]);
});

describe("a run that changed nothing", () => {
  test("does not pass, though it edited an ignored file", () => {
    const { agent, report } = onBranch("", { ".gitignore": "notes.txt\n" });
    const { json } = report(agent.start("change"), "change", { "notes.txt": "done\n" }, []);
    expect([json.state, json.instruction]).toEqual(["gate_failed", expect.stringContaining("changed nothing")]);
  });

  test("is no fix, though a person overrode the reproduction", () => {
    const { person, agent, report } = onBranch();
    const run = agent.start("bugfix");
    person.tgp("skip", run, "reproduce", "--override", "--reason", "No test can show it");
    agent.tgp("next");
    expect(failedItems(report(run, "fix"))).toEqual(["change"]);
  });
});

test("a config that asks less than the base's does not count", () => {
  const { person, agent, report } = onBranch();
  agent.write({ ".tgp/config.yaml": `${CONFIG}ask_when: []\n` });
  const run = agent.start("change");
  expect(report(run, "change", FIX).json.state).toBe("done");
  person.write({ ".tgp/config.yaml": CONFIG }).commit(`Work\n\nTgp-Run: ${run}`);
  expect(refused(person, ["WORKFLOW_UNTRUSTED", "UNCOVERED"]).problems[0].message).toContain("ask_when");
});

test("--rerun does not believe a record that nobody needed to look", () => {
  const { person, change } = onBranch();
  const { run_id: run } = change(FIX);
  const events = person.events(run).filter(({ type }) => type !== "awaiting_approval" && type !== "approved");
  const [, { tests }] = events.find(({ type }) => type === "gate_passed").results;
  Object.assign(tests, {
    code: "unchanged",
    proved: [],
    counts: { ...tests.counts, proved: 0 },
    statements: undefined,
  });
  forge(person, run, events);
  verified(person);
  expect(refused(person, ["APPROVAL_MISSING"], "--rerun").problems[0].message).toContain("keeps digits");
});

describe("starting after the edits", () => {
  const commandIn = (text) => /`tgp (.*?)`/.exec(text)[1].split(" ");

  test.each([
    ["not committed", "HEAD"],
    ["committed", "main"],
  ])("%s: the reply leads to a run that takes them in, at no attempt", (how, base) => {
    const { person, agent, report } = onBranch();
    agent.write(FIX);
    if (how === "committed") agent.commit("Keep digits");
    const first = agent.tgp("start", "bugfix", "--title", "Keep digits", "--param", "details=top 10").json;
    expect(commandIn(first.instruction)).toEqual(["start", "bugfix", "--base", base]);
    const { error, tasks } = report(first.run_id, "reproduce", {}, ["test/digits.test.js"]).json;
    expect([commandIn(error.hint), tasks[0].attempts]).toEqual([commandIn(first.instruction), 0]);

    const { run_id: run, title, tasks: opened } = agent.tgp(...commandIn(error.hint)).json;
    expect([title, opened[0].description]).toEqual(["Keep digits", expect.stringContaining("top 10")]);
    expect(agent.tgp("status", first.run_id).json.state).toBe("aborted");
    report(run, "reproduce", {}, ["test/digits.test.js"]);
    report(run, "fix");
    expect(report(run, "approval").json.proved).toEqual(["keeps digits"]);
    person.tgp("approve", run, "approval");
    person.commit(`Keep digits\n\nTgp-Run: ${run}`);
    expect(verified(person).warnings).toEqual([]);
  });

  test("a workflow that plans first says to put the edits aside, and that works", () => {
    const { agent, report } = onBranch();
    const { instruction } = agent.write(FIX).tgp("start", "feature").json;
    expect(instruction).toContain("git stash -u");
    agent.git("stash", "-u");
    expect(report(agent.tgp(...commandIn(instruction)).json.run_id, "plan").json.state).toBe("awaiting_approval");
  });

  test("where the edits are the user's, the next failure counts as ever", () => {
    const { agent, report } = onBranch("", README);
    const run = agent.write({ "README.md": "# Mine\n" }).start("bugfix");
    const passing = { "test/more.test.js": HEAD + it("is plain", "a", "a") };
    expect(report(run, "reproduce", passing).json.error.code).toBe("REPORT_INVALID");
    expect(report(run, "reproduce", passing).json.state).toBe("gate_failed");
    expect(report(run, "reproduce", { "test/more.test.js": HEAD + DIGITS }).json.tasks[0].task_id).toBe("fix");
  });
});

test("a rename is claimed by its new name, and a deletion beside it is not", () => {
  const { agent, report } = onBranch("", { "old.md": "The manual\n", "other.md": "Something else entirely\n" });
  const run = agent.start("change");
  agent.git("mv", "old.md", "new.md");
  expect(failedItems(report(run, "change", { "other.md": null }, ["new.md"]))).toEqual(["other.md"]);
  expect(report(run, "change", {}, ["new.md", "other.md"]).json.state).toBe("done");
});

test("one sign-off turns a linter on, with its settings", () => {
  const { person } = onBranch();
  person.write({ ".flake8": "[flake8]\n", ".tgp/config.yaml": CONFIG.replace("null", "node -v") }).commit("Lint");
  expect(person.tgp("signoff").json.state).toBe("done");
  verified(person);
});

test("a path that the config keeps for another workflow is named to the agent and to the approver", () => {
  const { person, agent, report } = onBranch("require: [{ paths: [src/slug.js], workflows: [feature] }]\n");
  const run = agent.start("change");
  const warning = expect.stringMatching(/refuse .* src\/slug.js: .* only under feature/);
  expect(report(run, "change", FIX).json.warnings).toEqual([warning]);
  expect(person.tgp("approve", run, "change").stderr).toEqual(warning);
});
