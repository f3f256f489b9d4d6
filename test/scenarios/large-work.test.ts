// The workflows that a real project wants, each driven to its end and verified.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { failedItems, flow, node, openTasks, SAID } from "../support/flows.ts";
import { gated, onTrunk, project, refused, verified } from "../support/project.ts";

const TESTS = { type: "command", run: "{{commands.test}}" };
const saved = (workflow) => ({ ".tgp/workflows/flow.yaml": stringify(workflow) });
const logs = (word) => node(`require("fs").appendFileSync(process.env.HOME + "/log", ${word} + "\\n")`);
const logOf = (repo) => readFileSync(join(repo.box.home, "log"), "utf8").trim().split("\n");

test("a migration goes file by file, and an item stays text", () => {
  const odd = "src/{{run_id}} $(x) [a].js";
  const gates = [
    { type: "diff_within", allow: "{{item}}" },
    { type: "command", label: "{{item}} is new", run: 'grep -q new "{{item}}"' },
  ];
  const convert = { for_each: { files: "src/**/*.js" }, description: "Convert {{item}}", gates };
  const { repo } = project({}, { ...saved(flow({ convert }, { end: [SAID] })), "src/a.js": "old", [odd]: "old" });
  const run = repo.start("flow");
  repo.write({ "src/a.js": "new", [odd]: "new" });
  expect(failedItems(repo.done(run, "convert.1"))).toEqual([odd]);
  expect(repo.write({ [odd]: "old" }).done(run, "convert.1").json.tasks).toMatchObject([
    { title: "convert (2 of 2)", description: `Convert ${odd}`, gates: [expect.any(String), `${odd} is new`] },
  ]);
  repo.write({ [odd]: "new" }).done(run, "convert.2");
  // Each item's held gate must be true of the finished work.
  const undone = repo.write({ "src/a.js": "older" }).done(run, "end").json.report;
  expect(undone.gate_results[0]).toMatchObject({ label: "src/a.js is new", passed: false });
  expect(repo.write({ "src/a.js": "newer" }).done(run, "recheck").json.state).toBe("done");
  repo.commit("Migrate");
  expect(verified(repo, "--rerun").rerun.map(({ label }) => label)).toEqual(["src/a.js is new", `${odd} is new`]);
});

test("one recheck shows every item that broke, and not all that did not", () => {
  const names = Array.from({ length: 24 }, (_, n) => `src/${10 + n}`);
  const gates = [{ type: "command", label: "{{item}}", run: 'grep -q good "{{item}}"' }];
  const each = { for_each: { files: "src/*" }, auto: true, gates };
  const files = Object.fromEntries(names.map((name) => [name, "good"]));
  const { repo } = project({}, { ...saved(flow({ first: [SAID] }, { each }, { end: [SAID] })), ...files });
  const run = repo.start("flow");
  repo.done(run, "first");
  const { report, tasks } = repo.write({ "src/11": "bad", "src/33": "bad" }).done(run, "end").json;
  const failed = report.gate_results.filter(({ passed }) => passed === false).map(({ label }) => label);
  expect([failed, report.gate_results.length, report.more_gates]).toEqual([["src/11", "src/33"], 20, 4]);
  expect(tasks).toMatchObject([{ gates: [...names.slice(0, 19), "src/33"], more_gates: 4 }]);
  expect(repo.write({ "src/11": "good.", "src/33": "good." }).done(run, "recheck").json.state).toBe("done");
});

test("a list that a task reported works as a list of globs", () => {
  const plan = { outputs: ["files"], gates: [SAID] };
  const { repo } = project(
    {},
    saved(flow({ plan }, { build: [{ type: "diff_within", allow: ["{{tasks.plan.outputs.files}}"] }] })),
  );
  for (const flags of [["files=a.txt,b.txt"], ["files=a.txt", "--output", "files=b.txt"], ["files=a.txt\nb.txt"]]) {
    const run = repo.start("flow");
    repo.done(run, "plan", "--output", ...flags);
    expect(failedItems(repo.write({ "a.txt": run, "b.txt": run, [run]: "" }).done(run, "build"))).toEqual([run]);
  }
});

test("in a monorepo each changed package is tested, with nothing for the agent to report", () => {
  const changed = 'require("fs").readFileSync(process.env.TGP_CHANGED_FILES, "utf8") + process.env.TGP_BASE';
  const packages = ["api", "web"].map((name) => ({ ...logs(`"${name}"`), when: { changed: [`${name}/**`] } }));
  const { repo } = project(
    {},
    saved(flow({ work: [SAID] }, { test: { auto: true, gates: [...packages, logs(changed)] } })),
  );
  const run = repo.start("flow");
  expect(repo.write({ "api/a": "1" }).done(run, "work").json).toMatchObject({
    state: "done",
    report: { task_id: "work" },
  });
  expect(logOf(repo)).toEqual(["api", "api/a", repo.git("rev-parse", "main")]);
  repo.write({ "web/b": "1" }).tgp("recheck");
  expect(logOf(repo)).toContain("web");
});

test("a task that runs by itself does so at the start and after an approval, and a failure reaches the agent", () => {
  const auto = { auto: true, gates: [{ ...TESTS, hold: false }] };
  const { repo } = project({}, saved(flow({ before: auto }, { work: ["manual"] }, { after: auto })));
  const { run_id: run, tasks } = repo.tgp("start", "flow").json;
  expect(tasks).toMatchObject([{ task_id: "work" }]);
  repo.write({ "a.txt": "BROKEN" }).done(run, "work");
  repo.tgp("approve", run, "work");
  expect(repo.tgp("next").json).toMatchObject({ state: "gate_failed", report: { task_id: "after" } });
  expect(repo.write({ "a.txt": "fine" }).done(run, "after").json.state).toBe("done");
});

test("a set of gates is shared, and a run that did without it does not verify", () => {
  const gates = { hygiene: [{ type: "diff_forbids", pattern: "TODO" }, TESTS] };
  const { repo } = project({ gates }, saved(flow({ work: [{ use: "hygiene" }] })));
  const run = repo.start("flow");
  expect(repo.write({ "b.txt": "TODO" }).done(run, "work").json.state).toBe("gate_failed");
  repo.write({ "b.txt": "done" }).done(run, "work");
  repo.commit("Work");
  verified(repo);

  const config = repo.read(".tgp/config.yaml");
  const weak = repo.write({ ".tgp/config.yaml": config.replace("TODO", "NEVER") }).start("flow");
  repo.write({ ".tgp/config.yaml": config, "a.txt": "TODO" }).done(weak, "work");
  repo.tgp("approve", weak, "work");
  repo.write({ "bad.yaml": stringify(flow({ work: [{ use: "hygeine" }] })) });
  expect(repo.tgp("validate", "bad.yaml").json.errors).toEqual([expect.stringContaining('Did you mean "hygiene"')]);
  repo.write({ "bad.yaml": null }).commit(`More\n\nTgp-Run: ${weak}`);
  expect(repo.tgp("verify").json.problems[0].code).toBe("WORKFLOW_UNTRUSTED");
});

test("a rule adds a security review to whatever run touches its paths", () => {
  const gates = { security: [{ type: "manual", prompt: "Is it safe?" }] };
  const { repo } = project({ gates, require: [{}, { paths: ["auth/**"], gates: ["security"] }] });
  expect(repo.tgp("status", gated(repo, { "b.txt": "new" })).json.state).toBe("done");
  repo.commit("Other");
  const run = gated(repo, { "auth/login": "new" });
  expect(repo.tgp("status").json.tasks).toMatchObject([{ task_id: "required-security", awaiting: ["Is it safe?"] }]);
  repo.commit(`Auth\n\nTgp-Run: ${run}`);
  refused(repo, ["RUN_NOT_DONE", "UNCOVERED"]);
  repo.tgp("approve", run, "required-security");
  verified(repo);
});

test("a release merges at its merge point, takes a review fix, and is then tagged in the same run", () => {
  const tagged = { type: "command", run: "git describe --exact-match origin/main", hold: false };
  const { box, repo, remote } = project(
    {},
    saved(flow({ bump: { merge: true, gates: [TESTS, "manual"] } }, { tag: [tagged] })),
  );
  repo.tgp("hooks", "install");
  const agent = repo.asAgent();
  const run = agent.start("flow");
  agent.write({ "b.txt": "1.1.0" }).done(run, "bump");
  repo.tgp("approve", run, "bump");
  expect(agent.tgp("next").json).toMatchObject({
    tasks: [{ task_id: "tag" }],
    instruction: expect.stringContaining("can now be committed"),
  });
  agent.commit("Release");
  agent.git("push", "-q", "-u", "origin", "feature");
  const ci = box.clone(remote, "ci", "--branch", "feature");
  expect(verified(ci, "--fetch", "--rerun").warnings).toEqual([]);

  agent.write({ "b.txt": "1.1.1" }).commit("Review fix");
  expect(repo.tgp("verify").json.problems[0].hint).toContain(`tgp recheck ${run}`);
  expect(agent.tgp("recheck").json.state).toBe("awaiting_approval");
  repo.tgp("approve", run, "recheck");
  verified(repo);

  repo.tgp("hooks", "uninstall");
  onTrunk(repo, { "b.txt": "1.1.1", "a.txt": "BROKEN by someone else" });
  repo.git("switch", "-q", "main");
  expect(openTasks(agent.tgp("next"))).toEqual(["tag"]);
  repo.git("tag", "-a", "-m", "v1", "v1.1.1");
  expect(agent.done(run, "tag").json.state).toBe("done");
  expect(repo.write({ ".git/tgp": null }).tgp("status", run).json.state).toBe("done");
});

test("an edit after a merge point must pass the gates before it", () => {
  const { repo } = project({}, saved(flow({ bump: { merge: true, gates: [TESTS] } }, { tag: [SAID] })));
  const run = repo.start("flow");
  repo.write({ "b.txt": "1.1.0" }).done(run, "bump");
  expect(repo.write({ "a.txt": "BROKEN" }).done(run, "tag").json.report).toMatchObject({
    task_id: "recheck",
    gate_failed: true,
  });
});
