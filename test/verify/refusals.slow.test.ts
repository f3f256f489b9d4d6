import { chmodSync, symlinkSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { stringify } from "yaml";
import {
  configText,
  edited,
  forge,
  forgeContent,
  gated,
  landed,
  mend,
  onTrunk,
  project,
  refused,
  verified,
  WORKFLOWS,
} from "../support/project.ts";
import { WINDOWS } from "../support/sandbox.ts";

const WORK = { "a.txt": edited({ 10: "run" }), "b.txt": "run\n" };
const UNTRUSTED = ["WORKFLOW_UNTRUSTED", "UNCOVERED"];

describe("verify fails, and its hint mends it", () => {
  test("no run: signoff", () => {
    const { repo } = project();
    repo.write(WORK).commit("By hand");
    const report = refused(repo, ["UNCOVERED"]);
    expect(report.paths).toEqual(Object.keys(WORK).map((path) => ({ path, run_id: null, how: "uncovered" })));
    expect(mend(repo, report, "signoff").runs).toMatchObject([{ workflow: "signoff" }]);
  });

  test("no run, or one of a workflow that the rule does not allow: start --base", () => {
    const { repo } = project({
      require: [{ workflows: ["quick", "tested"] }, { paths: ["a.*"], workflows: ["tested"] }],
    });
    landed(repo, WORK, "quick");
    const { problems, paths } = refused(repo, UNTRUSTED);
    expect(paths.map(({ how }) => how)).toEqual(["uncovered", "exact"]);
    const words = /tgp (start tested --base \w+)$/.exec(problems[0].hint)[1];
    repo.done(repo.tgp(...words.split(" ")).json.run_id, "work");
    verified(repo);
  });

  test("a commit with --no-verify over failing gates (field fault 17)", () => {
    const { repo } = project();
    const run = repo.start("tested");
    expect(repo.write({ "a.txt": "BROKEN\n" }).done(run, "work").code).toBe(3);
    repo.git("commit", "-qam", `Work\n\nTgp-Run: ${run}`, "--no-verify");
    const { problems } = refused(repo, ["RUN_NOT_DONE", "UNCOVERED"]);
    expect(problems[0]).toMatchObject({ run_id: run, hint: expect.stringContaining(`tgp next ${run}`) });
    repo.write({ "a.txt": "mended\n" }).done(run, "work");
    refused(repo, ["UNCOVERED"]);
    repo.commit("Mend");
    verified(repo);
  });

  test("a run that waits for a person: approve", () => {
    const { repo } = project();
    landed(repo, WORK, "approved");
    mend(repo, refused(repo, ["RUN_NOT_DONE", "UNCOVERED"]), "approve");
  });

  test("an open run that no commit names: the paths that it changed point to it", () => {
    const { repo } = project();
    const run = gated(repo, WORK, "approved");
    repo.write({ "b.txt": "later\n", "c.txt": "by hand\n" }).commit("Work");
    const report = refused(repo, ["UNCOVERED"]);
    expect(report.runs).toMatchObject([{ run_id: run, used: false }]);
    expect(report.problems).toMatchObject([
      { message: `a.txt was changed by run ${run}, which waits for a person.`, run_id: run },
      { path: "b.txt", run_id: run, hint: expect.stringMatching(/tgp approve .* other work, .*tgp signoff/) },
      { message: "c.txt was changed outside any run." },
    ]);
    expect(report.problems[0].hint).not.toContain("signoff");
    repo.write({ ...WORK, "c.txt": null }).commit("As the run left it");
    mend(repo, refused(repo, ["UNCOVERED"]), "approve");
  });

  test("an open run is named, and not another branch's run that left the same file", () => {
    const { repo } = project();
    landed(repo, { "a.txt": "same\n", "b.txt": "only there\n" });
    repo.git("switch", "-qc", "other", "main");
    const run = gated(repo, { "a.txt": "same\n" }, "approved");
    repo.commit("Work");
    const report = refused(repo, ["UNCOVERED"]);
    expect(report.problems).toMatchObject([{ message: `a.txt was changed by run ${run}, which waits for a person.` }]);
    mend(repo, report, "approve");
  });

  test("an aborted run: signoff", () => {
    const { repo } = project();
    expect(repo.tgp("abort", landed(repo, WORK, "approved"), "--reason", "no").code).toBe(0);
    mend(repo, refused(repo, ["RUN_NOT_DONE", "UNCOVERED"]), "signoff");
  });

  test("one byte changed later, and then a file added later: recheck", () => {
    const { repo } = project();
    const run = landed(repo, WORK, "tested");
    repo.write({ "b.txt": "rum\n" }).commit("Later");
    const report = refused(repo, ["UNCOVERED"]);
    expect(report.problems).toMatchObject([{ path: "b.txt", run_id: run }]);
    mend(repo, report, "recheck");
    repo.write({ "c.txt": "later\n" }).commit("Later");
    mend(repo, refused(repo, ["UNCOVERED"]), "recheck");
  });

  test.skipIf(WINDOWS)("a mode changed later, with no commit naming the run: recheck", () => {
    const { repo } = project();
    gated(repo, { "b.txt": "run\n" });
    chmodSync(repo.path("b.txt"), 0o755);
    repo.commit("Work");
    mend(repo, refused(repo, ["UNCOVERED"]), "recheck");
  });

  test("an edit made before the run, in a file that it changed and in one that it did not: signoff", () => {
    const { repo } = project();
    repo.write({ "a.txt": edited({ 1: "before" }), "b.txt": "before\n" });
    landed(repo, { "a.txt": edited({ 1: "before", 10: "run" }) });
    const report = refused(repo, ["UNCOVERED"]);
    expect(report.problems.map(({ message }) => message)).toEqual([
      expect.stringMatching(/^a.txt was changed before run/),
      expect.stringMatching(/^b.txt was changed before run/),
    ]);
    mend(repo, report, "signoff");
  });

  test("a file left out: commit it, or undo it and recheck", () => {
    const { repo } = project();
    const run = gated(repo, { ...WORK, "c.txt": "new\n" }, "tested");
    repo.git("commit", "-qm", `Part\n\nTgp-Run: ${run}`, "a.txt");
    expect(refused(repo, ["LEFT_OUT"]).problems).toMatchObject([{ path: "b.txt" }, { path: "c.txt" }]);
    repo.git("commit", "-qm", "More", "b.txt");
    const report = refused(repo, ["LEFT_OUT"]);
    mend(repo.write({ "c.txt": null }), report, "recheck");
  });

  test("a tracked edit that made the gates pass and was never committed", () => {
    const { repo } = project();
    repo.write({ "check.cjs": "" });
    const run = gated(repo, { "a.txt": "BROKEN\n" }, "tested");
    repo.git("commit", "-qm", `Work\n\nTgp-Run: ${run}`, "a.txt");
    expect(refused(repo, ["LEFT_OUT"]).problems).toMatchObject([{ path: "check.cjs" }]);
    repo.git("restore", "check.cjs");
    expect(repo.tgp("recheck", run).code).toBe(3);
  });

  test("a later run's taking back is left out", () => {
    const { repo } = project();
    landed(repo, { "b.txt": "one\n" });
    const run = gated(repo, { "b.txt": "b\n", "a.txt": "two\n" });
    repo.git("commit", "-qm", `Part\n\nTgp-Run: ${run}`, "a.txt");
    expect(refused(repo, ["LEFT_OUT"]).problems).toMatchObject([{ path: "b.txt", run_id: run }]);
  });

  test("a recheck's taking back is left out, though the run still covers what it first finished with", () => {
    const { repo } = project();
    const run = landed(repo, WORK, "tested");
    expect(repo.write({ "a.txt": "mended\n", "b.txt": "b\n" }).tgp("recheck", run).json.state).toBe("done");
    verified(repo);
    repo.git("commit", "-qm", "Part", "a.txt");
    expect(refused(repo, ["LEFT_OUT"]).problems).toContainEqual(expect.objectContaining({ path: "b.txt" }));
    repo.commit("Rest");
    verified(repo);
  });

  test("a merge that drops the trunk's edit: recheck", () => {
    const { repo } = project();
    landed(repo, WORK);
    onTrunk(repo, { "a.txt": edited({ 20: "trunk" }) });
    repo.git("merge", "-q", "--no-edit", "-s", "ours", "main");
    const report = refused(repo, ["UNCOVERED"]);
    expect(report.problems[0].message).toContain("base's later edit");
    mend(repo, report, "recheck");
  });

  test("a hand revert to an old run's content: signoff", () => {
    const { repo } = project();
    const run = landed(repo, { "a.txt": edited({ 10: "run" }) });
    onTrunk(repo, { "a.txt": edited({ 10: "run" }) });
    onTrunk(repo, { "a.txt": edited({ 10: "run", 20: "fix" }) });
    repo.git("switch", "-q", "-c", "revert", "main");
    repo.write({ "a.txt": edited({ 10: "run" }) }).commit("Back");
    refused(repo, ["UNCOVERED"], "--run", run);
    mend(repo, refused(repo, ["UNCOVERED"]), "signoff");
  });

  test("a weakened workflow, and one that the base lacks: signoff", () => {
    const { repo } = project();
    landed(repo, { "a.txt": "one\n" }, { ...WORKFLOWS.quick, id: "approved" });
    landed(repo, { "b.txt": "two\n" }, { ...WORKFLOWS.quick, id: "mine" });
    const report = refused(repo, UNTRUSTED);
    expect(report.problems[0].message).toContain("differs");
    expect(report.problems[1].message).toContain("not among");
    mend(repo, report, "signoff");
  });

  test.each([{ commands: { test: "exit 0" } }, { commands: { test: null } }, { protect: [] }, { test_files: ["x"] }])(
    "a config weakened for the start of the run: %j",
    (weaker) => {
      const { repo } = project();
      const run = repo.write({ ".tgp/config.yaml": configText(weaker) }).start("approved");
      repo.git("restore", ".tgp");
      repo.write(WORK).done(run, "work");
      repo.tgp("approve", run, "work");
      repo.commit(`Work\n\nTgp-Run: ${run}`);
      refused(repo, UNTRUSTED);
    },
  );

  test("the change's own config has no say, and a protected path needs a person even under no rule: signoff", () => {
    const { repo } = project({ require: [{ paths: ["*.txt"] }] });
    repo
      .write({ ".tgp/config.yaml": configText({ require: [], protect: [], trunk: "feature" }), ...WORK })
      .commit("Off");
    refused(repo, ["APPROVAL_MISSING", "UNCOVERED"]);
    repo.git("reset", "-q", "--hard", "main");
    repo.write({ ".github/workflows/x.yml": "on: push\n" }).commit("Job");
    mend(repo, refused(repo, ["APPROVAL_MISSING"]), "signoff");
  });

  test.each([{}, { test: "exit 1" }])("an edit to the commands, where the base has %j: signoff", (commands) => {
    const { repo } = project({ commands });
    repo.write({ ".tgp/config.yaml": configText() }).commit("Mend the test command");
    const { warnings } = mend(repo, refused(repo, ["APPROVAL_MISSING", "UNCOVERED"]), "signoff");
    expect(warnings).toEqual([expect.stringContaining("own config")]);

    repo.write({ "a.txt": "rides along\n" }).commit("By hand");
    // Other files are signed off with the base's commands, so the refusal comes before anyone is asked.
    const { code, stdout, stderr } = repo.tgp("signoff");
    expect([code > 0, stdout, stderr]).toEqual([true, expect.stringContaining("on a branch of its own"), ""]);
  });

  test("a weakened config that was committed with the work: take it out, then signoff", () => {
    const { repo } = project();
    repo.write({ ".tgp/config.yaml": configText({ commands: { test: "exit 0" } }) }).commit("Weaker");
    landed(repo, WORK, "tested");
    const report = refused(repo, UNTRUSTED);
    repo.git(.../\(git (.*?)\)/.exec(report.problems[0].hint)[1].split(" "));
    repo.commit("Back");
    mend(repo, report, "signoff");
  });

  test("a config that its own run took in, and that no person approved", () => {
    const { repo } = project();
    repo.write({ ".tgp/config.yaml": configText({ protect: [] }) }).commit("Off");
    expect(repo.done(repo.start("quick", "--base", "main"), "work").json.state).toBe("done");
    refused(repo, ["APPROVAL_MISSING"]);
  });

  test("an edit to the signoff workflow itself: signoff, under the base's", () => {
    const { repo } = project();
    repo.write({ ".tgp/workflows/signoff.yaml": "tasks: [{ id: signoff, gate: manual }]\n" }).commit("Less");
    const { runs } = mend(repo, refused(repo, ["APPROVAL_MISSING", "UNCOVERED"]), "signoff");
    expect(JSON.stringify(runs)).toContain("tests pass");
  });

  test("a signoff that the base has no workflow for says so at once", () => {
    const { repo } = project({ commands: { test: "exit 0", lint: null } });
    onTrunk(repo, { ".tgp/workflows/signoff.yaml": null });
    repo.git("merge", "-q", "main");
    repo.write(WORK).commit("By hand");
    expect(repo.tgp("signoff").json.warnings).toEqual([expect.stringContaining("will not count")]);
    refused(repo, UNTRUSTED);
  });

  test("work by hand that is on the trunk already: signoff from the base", () => {
    const { repo } = project();
    onTrunk(repo, WORK);
    repo.git("switch", "-q", "main");
    const [{ hint }] = refused(repo, ["UNCOVERED"], "--base", "HEAD~").problems;
    expect(repo.tgp(.../tgp (signoff.*?)\./.exec(hint)[1].split(" ")).code).toBe(0);
    verified(repo, "--base", "HEAD~");
  });

  test("a path that the base has protected since the branch began: signoff", () => {
    const { repo } = project();
    landed(repo, WORK);
    onTrunk(repo, { ".tgp/config.yaml": configText({ protect: ["b.txt"] }) });
    const report = refused(repo, ["APPROVAL_MISSING"]);
    expect(report.problems).toMatchObject([{ path: "b.txt" }]);
    mend(repo, report, "signoff");
  });

  test("a run that is not on the remote: sync", () => {
    const { box, repo, remote } = project();
    landed(repo, WORK);
    repo.git("push", "-q", "origin", "feature");
    const ci = box.clone(remote, "ci", "-b", "feature");
    expect(refused(ci, ["RUN_MISSING", "UNCOVERED"], "--fetch").problems[0].hint).toContain("tgp sync");
    expect(repo.tgp("sync").code).toBe(0);
    verified(ci, "--fetch");
  });
});

describe("a record that was tampered with", () => {
  test("an event edited, removed or out of order, or another workflow.yaml: signoff", () => {
    const { repo } = project();
    const run = gated(repo, WORK, "approved");
    repo.tgp("approve", run, "work");
    repo.commit(`Work\n\nTgp-Run: ${run}`);
    const events = repo.events(run);
    const at = (type) => events.findIndex((event) => event.type === type);
    const definition = repo.read(".tgp/workflows/approved.yaml");
    const changed = (type, change) => events.with(at(type), { ...events[at(type)], ...change });
    const { results, mark } = events[at("gate_passed")];
    const again = events.slice(at("task_reported"), at("gate_passed") + 1);
    const forgeries = [
      events.filter(({ type }) => type !== "approved"),
      events.filter(({ type }) => type !== "approved" && type !== "awaiting_approval"),
      events
        .with(at("approved"), events[at("awaiting_approval")])
        .with(at("awaiting_approval"), events[at("approved")]),
      events.toSpliced(at("task_reported"), 0, ...again),
      changed("approved", { by: { kind: "agent", name: "agent" } }),
      changed("approved", { tree: "0".repeat(40) }),
      changed("gate_passed", { results: results.slice(1) }),
      changed("gate_passed", { results: results.with(0, { ...results[0], checks: [] }) }),
      changed("gate_passed", { mark: { ...mark, carried: [{ ...mark.diff[0], path: "../a\0" }] } }),
      changed("run_started", { scope: null }),
      changed("run_completed", { change: [] }),
    ];
    forge(repo, run, events);
    verified(repo);
    for (const forgery of forgeries) {
      forge(repo, run, forgery);
      refused(repo, ["RUN_CORRUPT", "UNCOVERED"]);
    }
    forge(repo, run, events, definition.replace("manual", "git_clean"));
    mend(repo, refused(repo, ["RUN_CORRUPT", "UNCOVERED"]), "signoff");
  });

  test("a later commit that edits an event, though the cache is warm and no commit names the run", () => {
    const { repo } = project();
    const run = gated(repo, WORK);
    repo.commit("Work");
    repo.tgp("runs");
    const path = "events/000/000001-run_started.json";
    const text = repo.git("show", `tgp/runs/${run}:${path}`).replace('"title": "quick"', '"title": "other"');
    const commit = `commit refs/tgp/runs/${run}\ncommitter x <x@example.com> 0 +0000\ndata 0\nfrom refs/tgp/runs/${run}^0\n`;
    repo.exec(
      "git",
      ["fast-import", "--quiet"],
      `${commit}M 100644 inline ${path}\ndata ${Buffer.byteLength(text)}\n${text}`,
    );
    expect(refused(repo, ["RUN_CORRUPT", "UNCOVERED"]).problems[0].message).toContain(`changes ${path}`);
  });

  test("one damaged ref hides no run that covers", () => {
    const { repo } = project();
    gated(repo, WORK);
    repo.commit("Work");
    repo.git("update-ref", "refs/tgp/runs/a-blob", "HEAD:a.txt");
    repo.git("update-ref", "refs/tgp/runs/a-branch", "HEAD");
    repo.write({ ".git/tgp/catalog": '{"runs": []}' });
    verified(repo);
    expect(verified(repo, "--run", "a-blob", "--run", "a-branch").warnings).toHaveLength(2);
  });
});

describe("what the author of a run chooses does not weaken the base's policy", () => {
  test("a trunk of their own, with an edit that makes the gates pass", () => {
    const { box, repo, remote } = project();
    repo.write({ "check.cjs": "" }).commit("Weaken");
    repo.git("update-ref", "refs/remotes/origin/main", "HEAD");
    landed(repo, { "a.txt": "BROKEN\n" }, "tested");
    repo.git("rebase", "-q", "--onto", "main", "HEAD~1");
    repo.git("fetch", "-q");
    expect(refused(repo, ["LEFT_OUT"]).problems).toMatchObject([{ path: "check.cjs" }]);
    repo.git("push", "-q", "origin", "feature", "refs/tgp/runs/*:refs/tgp/runs/*");
    const { problems } = refused(box.clone(remote, "ci", "-b", "feature"), ["UNCOVERED"], "--fetch");
    expect(problems[0].message).toContain("which this clone lacks");
  });

  test("a base that already holds an edit to the same file", () => {
    const { repo } = project();
    repo.write({ "a.txt": edited({ 1: "before" }) }).commit("Before");
    repo.git("update-ref", "refs/remotes/origin/main", "HEAD");
    landed(repo, { "a.txt": edited({ 1: "before", 10: "run" }) });
    refused(repo, ["UNCOVERED"], "--base", "main");
  });

  test("a workdir or a param that the workflow does not offer", () => {
    const flow = { params: { mode: { choices: ["full"], default: "full" } }, ...WORKFLOWS.quick };
    const { repo } = project({}, { ".tgp/workflows/moded.yaml": stringify(flow) });
    const run = landed(repo, { "sub/a.txt": "run\n" }, "moded");
    const [start, ...rest] = repo.events(run);
    for (const change of [{ scope: "sub" }, { params: { mode: "none" } }, { params: { mode: "full", workdir: "." } }]) {
      forge(repo, run, [{ ...start, ...change }, ...rest]);
      refused(repo, UNTRUSTED);
    }
  });

  test("a run covers only its workdir", () => {
    const flow = { params: { workdir: { choices: ["./sub"] } }, ...WORKFLOWS.quick };
    const { repo } = project({}, { ".tgp/workflows/part.yaml": stringify(flow), "sub/a.txt": "a\n" });
    const run = repo.start("part", "--param", "workdir=./sub");
    repo.write({ "sub/a.txt": "run\n", "b.txt": "outside\n" }).done(run, "work");
    repo.commit(`Work\n\nTgp-Run: ${run}`);
    expect(refused(repo, ["UNCOVERED"]).paths).toMatchObject([{ how: "uncovered" }, { how: "exact" }]);
  });

  test("a branch from before the project had workflows of its own", () => {
    const { repo } = project();
    const own = Object.fromEntries(Object.keys(WORKFLOWS).map((id) => [`.tgp/workflows/${id}.yaml`, null]));
    onTrunk(repo, { ...own, ".tgp/config.yaml": configText({ commands: { test: null, lint: null } }) });
    repo.git("merge", "-q", "main");
    repo.write(WORK).commit("By hand");
    repo.tgp("signoff");
    verified(repo);
    onTrunk(repo, { ".tgp/workflows/signoff.yaml": stringify(WORKFLOWS.signoff), ".tgp/config.yaml": configText() });
    refused(repo, UNTRUSTED);
  });

  test("a criss-cross merge that hides a revert from one of its merge bases", () => {
    const { repo } = project();
    const tips = ["a.txt", "b.txt"].map((path) => {
      repo.git("switch", "-q", "--detach", "main");
      return repo.write({ [path]: "merged\n" }).commit(path);
    });
    repo.git("merge", "-q", "--no-edit", tips[0]);
    repo.git("push", "-q", "origin", "HEAD:main");
    for (const kept of tips) {
      const head = repo.git("commit-tree", "-m", "Hide", "-p", tips[0], "-p", tips[1], `${kept}^{tree}`);
      expect(refused(repo, ["UNCOVERED"], "--head", head).paths).toHaveLength(1);
    }
  });

  test.skipIf(WINDOWS)("a link in place of the workflows is refused, not taken for none", () => {
    const { repo } = project();
    repo.git("mv", ".tgp/workflows", "flows");
    symlinkSync("../flows", repo.path(".tgp/workflows"));
    repo.commit("Link");
    expect(repo.tgp("verify", "--base", "HEAD").json.error.message).toContain(".tgp/workflows is a link");
  });
});

describe("--rerun", () => {
  test("catches a forged pass: recheck once it is mended", () => {
    const { repo } = project();
    const run = landed(repo, WORK, "tested");
    expect(verified(repo, "--rerun").rerun).toEqual([{ run_id: run, label: "tests pass", passed: true }]);
    repo.write({ "a.txt": "BROKEN\n" }).commit("Break it");
    forgeContent(repo, run, "a.txt");
    verified(repo);
    const report = refused(repo, ["RERUN_FAILED"], "--rerun");
    expect(report.problems[0].output).toContain("a.txt is not right");
    repo.write({ "a.txt": "mended\n" }).commit("Mend");
    mend(repo, report, "recheck");
    verified(repo, "--rerun");
  });

  test("does not take an unsigned override for an excuse", () => {
    const { repo } = project();
    const run = repo.start("tested");
    repo
      .write({ "a.txt": "BROKEN\n" })
      .tgp("skip", run, "work", "--override", "--gate", "command", "--reason", "urgent");
    repo.commit("Work");
    expect(verified(repo).runs[0].tasks).toMatchObject([{ status: "skipped", skipped: { how: "override" } }]);
    refused(repo, ["RERUN_FAILED"], "--rerun");
  });

  test("finds that the work needs a file that was set aside", () => {
    const { repo } = project();
    gated(repo.write({ "helper.txt": "there before\n" }), { "a.txt": "NEEDS\n" }, "tested");
    repo.git("commit", "-qam", "Work");
    expect(verified(repo).warnings).toEqual([expect.stringContaining("had 1 untracked file")]);
    expect(verified(repo, "--rerun").warnings).toEqual([expect.stringContaining("1 untracked path")]);
    refused(repo.write({ "helper.txt": null }), ["RERUN_FAILED"], "--rerun");
  });

  test("refuses a checkout that is not the head", () => {
    const { repo } = project();
    landed(repo, WORK, "tested");
    expect(repo.write({ "b.txt": "dirty\n" }).tgp("verify", "--rerun").json.error.message).toContain("b.txt");
    repo.git("switch", "-qf", "main");
    expect(repo.tgp("verify", "--rerun", "--head", "feature").json.error.code).toBe("WORKTREE_NOT_READY");
  });
});
