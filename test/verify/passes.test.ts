import { readdirSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { stringify } from "yaml";
import {
  configText,
  edited,
  gated,
  LINES,
  landed,
  onTrunk,
  project,
  projectFiles,
  refused,
  verified,
  WORKFLOWS,
} from "../support/project.ts";
import { sandbox } from "../support/sandbox.ts";

const WORK = { "a.txt": edited({ 10: "run" }), "new é.txt": "new\n", "b.txt": null };
const hows = (report) => Object.fromEntries(report.paths.map(({ path, how }) => [path, how]));

describe("a change keeps its cover", () => {
  test("after amend, split, squash and cherry-pick, named or not", () => {
    const { repo } = project();
    const run = landed(repo, WORK);
    const exact = ["a.txt", "b.txt", "new é.txt"].map((path) => ({ path, run_id: run, how: "exact" }));
    expect(verified(repo)).toMatchObject({ paths: exact, runs: [{ run_id: run, used: true }], warnings: [] });

    repo.git("commit", "-q", "--amend", "-m", "No trailer");
    expect(verified(repo).paths).toEqual(exact);

    repo.git("reset", "-q", "main");
    repo.git("commit", "-q", "-m", `One\n\nTgp-Run: ${run}`, "a.txt");
    repo.commit("Two");
    expect(verified(repo).paths).toEqual(exact);

    repo.git("switch", "-q", "-c", "squashed", "main");
    repo.git("merge", "-q", "--squash", "feature");
    repo.git("commit", "-q", "--no-edit");
    expect(verified(repo).paths).toEqual(exact);

    onTrunk(repo, { "other.txt": "trunk\n" });
    repo.git("switch", "-q", "-c", "picked", "main");
    repo.git("cherry-pick", "squashed");
    expect(verified(repo).paths).toEqual(exact);
  });

  test("after a rebase with the trunk's edit two lines away, in a clone that never had the run's blob", () => {
    const { box, repo, remote } = project();
    landed(repo, WORK);
    const blob = repo.git("rev-parse", "HEAD:a.txt");
    onTrunk(repo, { "a.txt": edited({ 12: "trunk" }) });
    repo.git("rebase", "-q", "main");
    repo.git("push", "-q", "origin", "feature", "refs/tgp/runs/*:refs/tgp/runs/*");

    const ci = box.clone(remote, "ci", "-b", "feature");
    expect(hows(verified(ci, "--fetch"))).toEqual({ "a.txt": "rebased", "b.txt": "exact", "new é.txt": "exact" });
    expect(ci.exec("git", ["cat-file", "-e", blob]).code).not.toBe(0);
    expect(ci.has(".git/tgp")).toBe(false);
    expect(readdirSync(`${box.dir}/tmp`)).toEqual([]);
  });

  test("after a merge from the trunk", () => {
    const { repo } = project();
    landed(repo, WORK);
    onTrunk(repo, { "a.txt": edited({ 20: "trunk" }), "other.txt": "trunk\n" });
    expect(hows(verified(repo))["a.txt"]).toBe("exact");
    repo.git("merge", "-q", "--no-edit", "main");
    expect(hows(verified(repo))).toEqual({ "a.txt": "rebased", "b.txt": "exact", "new é.txt": "exact" });
  });

  test("after a rename on the trunk, even where no commit names the run", () => {
    const { repo } = project();
    const run = gated(repo, { "a.txt": edited({ 10: "run" }) });
    repo.commit("Work");
    onTrunk(repo, { "a.txt": null, "moved/a.txt": edited({ 25: "trunk" }) });
    repo.git("rebase", "-q", "main");
    expect(verified(repo).paths).toEqual([{ path: "moved/a.txt", run_id: run, how: "rebased" }]);
  });

  test("where the run renamed a file that the trunk then edited", () => {
    const { repo } = project();
    landed(repo, { "a.txt": null, "c.txt": edited({ 10: "run" }) });
    onTrunk(repo, { "a.txt": edited({ 25: "trunk" }) });
    repo.git("rebase", "-q", "main");
    expect(hows(verified(repo))).toEqual({ "a.txt": "rebased", "c.txt": "rebased" });
    repo.write({ "c.txt": edited({ 10: "run" }) }).commit("Drop the trunk's edit");
    refused(repo, ["UNCOVERED"]);
  });

  test("with two runs on one file, also when the second takes an edit back, and across a rebase", () => {
    const { repo } = project();
    const first = landed(repo, { "a.txt": edited({ 5: "one" }), "b.txt": "one\n", "c.txt": "one\n" });
    const second = landed(repo, { "a.txt": edited({ 5: "two" }), "b.txt": "b\n" });
    expect(verified(repo).paths).toMatchObject([{ run_id: second }, { path: "c.txt", run_id: first }]);
    onTrunk(repo, { "a.txt": edited({ 20: "trunk" }) });
    repo.git("rebase", "-q", "main");
    expect(hows(verified(repo))).toEqual({ "a.txt": "rebased", "c.txt": "exact" });
    repo.git("update-ref", "-d", `refs/tgp/runs/${first}`);
    expect(refused(repo, ["RUN_MISSING", "UNCOVERED"]).paths.map(({ how }) => how)).toEqual(["uncovered", "uncovered"]);
  });

  test("with two runs and no commit between them, on a new file", () => {
    const { repo } = project();
    gated(repo, { "b.txt": "one\n", "c.txt": "one\n" });
    const second = repo.start("quick");
    repo.write({ "c.txt": "two\n" }).done(second, "work", "--changed", "c.txt");
    repo.commit("Both");
    expect(verified(repo).runs).toHaveLength(2);
  });

  test("on a branch stacked on another, before and after that one is squashed into the trunk", () => {
    const { repo } = project();
    const lower = { "a.txt": edited({ 5: "one" }), "b.txt": "one\n" };
    landed(repo, lower);
    repo.git("switch", "-q", "-c", "upper");
    const run = landed(repo, { "a.txt": edited({ 5: "two" }) });
    const only = [{ path: "a.txt", run_id: run, how: "exact" }];
    expect(verified(repo, "--base", "feature").paths).toEqual(only);
    onTrunk(repo, lower);
    repo.git("rebase", "-q", "--onto", "main", "feature");
    expect(verified(repo).paths).toEqual(only);
  });

  test("for two runs on one file with a rebase between them, squashed, unless the file was edited between them", () => {
    const { box, repo, remote } = project();
    const first = landed(repo, { "a.txt": edited({ 5: "one" }) });
    onTrunk(repo, { "a.txt": edited({ 15: "trunk" }) });
    repo.git("rebase", "-q", "main");
    repo.git("branch", "rebased");
    const squashedInCi = (branch: string, between: object) => {
      repo.git("switch", "-q", "-c", branch, "rebased");
      repo.write({ "a.txt": edited({ 5: "one", 15: "trunk", ...between }) });
      landed(repo, { "a.txt": edited({ 5: "one", 15: "trunk", ...between, 25: "two" }) });
      repo.git("reset", "-q", "--soft", "main");
      repo.commit("Squashed");
      repo.git("push", "-q", "origin", branch, "refs/tgp/runs/*:refs/tgp/runs/*");
      return box.clone(remote, branch, "-b", branch);
    };
    expect(verified(squashedInCi("honest", {}), "--fetch").runs).toContainEqual(
      expect.objectContaining({ run_id: first, used: true }),
    );
    refused(squashedInCi("edited", { 20: "by hand" }), ["UNCOVERED"], "--fetch");
  });

  test("for two runs on a trunk with no remote, in SHA-256", () => {
    const repo = sandbox().repo(projectFiles(), "repo", ["--object-format=sha256"]);
    landed(repo, { "a.txt": edited({ 5: "one" }), "b.txt": "one\n" });
    landed(repo, { "a.txt": edited({ 5: "two" }) });
    expect(verified(repo, "--base", "HEAD~2").runs).toHaveLength(2);
    expect(verified(repo).warnings).toEqual([expect.stringContaining("Nothing was checked")]);
    expect(verified(repo.write({ "b.txt": "two\n" })).warnings.at(-1)).toContain("edits to b.txt were not checked");
  });

  test("once the version that passed is committed, which is all that the hint asks for", () => {
    const { repo } = project();
    const passed = { "a.txt": edited({ 10: "run" }) };
    const run = gated(repo, passed);
    repo.write({ "a.txt": edited({ 10: "draft" }) }).commit(`Draft\n\nTgp-Run: ${run}`);
    expect(refused(repo, ["UNCOVERED"]).problems[0].hint).toContain(`tgp recheck ${run}`);

    const empty = repo.box.clone(repo, "empty", "--no-checkout");
    empty.git("fetch", "-q", "origin", "refs/tgp/*:refs/tgp/*");
    expect(refused(empty, ["UNCOVERED"], "--base", "origin/main")).toMatchObject({
      problems: [{ hint: expect.stringContaining(`tgp recheck ${run}`) }],
      warnings: [],
    });

    expect(refused(repo.write(passed), ["UNCOVERED"]).problems[0].hint).toBe(
      "The file has edits that are not committed. Commit them, then: tgp verify",
    );
    repo.commit("Work");
    expect(verified(repo).paths).toEqual([{ path: "a.txt", run_id: run, how: "exact" }]);
  });

  test("when it is picked onto a release branch", () => {
    const { repo } = project();
    repo.git("branch", "release");
    onTrunk(repo, { "a.txt": edited({ 20: "trunk" }), "other.txt": "trunk\n" });
    repo.git("merge", "-q", "main");
    landed(repo, { "a.txt": edited({ 5: "run", 20: "trunk" }) });
    repo.git("switch", "-q", "-c", "backport", "release");
    repo.git("cherry-pick", "feature");
    expect(hows(verified(repo, "--base", "release"))).toEqual({ "a.txt": "rebased" });
  });

  test("when only the workflow's prose differs, and with a warning when the base's gates have changed since", () => {
    const { repo } = project();
    const [task] = WORKFLOWS.tested.tasks;
    const gates = [{ ...task.gates[0], label: "other", hint: "try" }];
    landed(repo, WORK, { id: "tested", title: "Mine", tasks: [{ ...task, title: "T", description: "D", gates }] });
    expect(verified(repo).warnings).toEqual([]);
    onTrunk(repo, { ".tgp/workflows/tested.yaml": stringify({ tasks: [{ ...task, gates: [...gates, "manual"] }] }) });
    expect(verified(repo).warnings).toEqual([expect.stringContaining("workflow and config of its time")]);
    repo.git("rebase", "-q", "main");
    expect(verified(repo).warnings).toEqual([expect.stringContaining("workflow and config of its time")]);
    onTrunk(repo, { ".tgp/config.yaml": configText({ policy_version: 2 }) });
    refused(repo, ["WORKFLOW_UNTRUSTED", "UNCOVERED"]);
  });
});

describe("what needs cover", () => {
  test("the adoption change passes with a notice, and no other change does without a config", () => {
    const box = sandbox();
    const repo = box.repo();
    box.remoteFor(repo);
    repo.git("switch", "-q", "-c", "adopt");
    repo.write({ "a.txt": LINES }).commit("By hand");
    refused(repo, ["UNCOVERED"]);
    repo.write(projectFiles()).commit("Adopt tgp");
    expect(verified(repo).warnings).toEqual([expect.stringContaining("adopts tgp")]);
    repo.write({ ".tgp/config.yaml": "requre: []\n" }).commit("A config that would lock the repository");
    expect(repo.tgp("verify").json.error.code).toBe("CONFIG_INVALID");
  });

  test("the bundled workflows are trusted where the base has none", () => {
    const box = sandbox();
    const repo = box.repo({ ".tgp/config.yaml": configText({ commands: { test: "exit 0", lint: null } }) });
    box.remoteFor(repo);
    repo.git("switch", "-q", "-c", "feature");
    repo.write({ "a.txt": LINES }).commit("By hand");
    expect(repo.tgp("signoff").code).toBe(0);
    const [{ tasks, approvals }] = verified(repo).runs;
    expect(tasks[0].gates_left_out).toEqual(["lint passes"]);
    expect(approvals).toMatchObject([{ kind: "approved", by: "Test Person <person@example.com>" }]);
  });

  test("a path under no rule needs none, unless a commit that names a run changed it", () => {
    const { repo } = project({ require: [{ paths: ["*.txt"] }] });
    const run = landed(repo, { "b.txt": "run\n", "notes.md": "run\n" });
    repo.write({ "README.md": "free\n" }).commit("Docs");
    expect(verified(repo)).toMatchObject({ exempt: 1, paths: [{ path: "b.txt" }, { path: "notes.md" }] });
    repo.write({ "more.md": "claimed\n" }).commit(`Squashed\r\n\r\n* One\r\n\r\n  Tgp-Run: ${run}\r\n\r\n* Two`);
    expect(refused(repo, ["UNCOVERED"]).problems).toMatchObject([{ path: "more.md" }]);
  });

  test("a rule holds only on its branches, and on all where the branch is not known", () => {
    const { repo } = project({ require: [{ branches: ["agent/**"] }] });
    repo.write(WORK).commit("By hand");
    verified(repo);
    repo.git("branch", "agent/x");
    refused(repo, ["UNCOVERED"], "--head", "agent/x");
    repo.git("switch", "-q", "--detach");
    refused(repo, ["UNCOVERED"]);
  });

  test("a run that is named but not needed is only a warning, and one named in the base is not even that", () => {
    const { repo } = project();
    repo.git("switch", "-q", "main");
    repo.commit("Old\n\nTgp-Run: old-run");
    repo.git("push", "-q", "origin", "main");
    repo.git("switch", "-q", "-C", "feature");
    const run = gated(repo, WORK);
    repo.commit("Work\n\nTgp-Run: lost-run");
    expect(verified(repo, "--run", run.slice(0, -2)).warnings).toEqual([expect.stringContaining("lost-run")]);
  });

  test("bad arguments are refused by name", () => {
    const { repo } = project();
    expect(repo.tgp("verify", "--base", "nowhere").json.error).toMatchObject({ code: "NOT_FOUND" });
    expect(repo.tgp("verify", "--head=--all").json.error).toMatchObject({ code: "NOT_FOUND" });
    expect(repo.tgp("verify", "--run", "../x").code).toBe(2);
  });
});
