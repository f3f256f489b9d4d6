// What a stage's diff holds, and that looking does no harm.
import { chmodSync, mkdirSync, readFileSync, statSync, symlinkSync, utimesSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { failedItems, flow, node, SAID } from "../support/flows.ts";
import { sandbox, WINDOWS } from "../support/sandbox.ts";

const claims = flow({ edit: ["diff_matches_claims"] }, { end: ["diff_matches_claims"] });
/** The stage's diff, as the paths that an empty claim is blamed for. */
const diff = (repo, run, task = "edit") => failedItems(repo.tgp("check", run, task));

test("the index, HEAD, stash and object store are untouched, even while the user commits (field fault 5)", () => {
  const repo = sandbox().repo({ a: "1", b: "1" });
  repo.git("config", "core.splitIndex", "true");
  repo
    .write({ ".git/hooks/post-index-change": "#!/bin/sh\ntouch .git/hook-ran\n" }, 0o755)
    .write({ a: "2" })
    .git("add", "a");
  repo.write({ ".git/hook-ran": null, ".git/index.lock": "" });
  utimesSync(repo.path("b"), 1, 1);
  const state = () => [
    readFileSync(repo.path(".git/index")),
    statSync(repo.path(".git/index")).mtimeMs,
    repo.git("for-each-ref", "refs/heads", "refs/stash"),
  ];
  const before = state();
  const run = repo.start(flow({ edit: ["diff_matches_claims", node("0")] }));
  expect(repo.write({ a: "3", c: "new" }).done(run, "edit", "--changed", "a", "--changed", "c").json.state).toBe(
    "done",
  );
  expect(state()).toEqual(before);
  expect(repo.has(".git/hook-ran")).toBe(false);
  expect(repo.exec("git", ["cat-file", "-e", repo.git("hash-object", "c")]).code).not.toBe(0);
});

test.skipIf(WINDOWS)("it sees every kind of edit", () => {
  const files = ["same-size", "gone", "mode", "to-folder", "to-file/x", "to-link", "assumed", "skipped", "ignored.log"];
  const repo = sandbox().repo(Object.fromEntries(files.map((name) => [name, "1"])));
  repo.write({ ".gitignore": "*.log\n" }).commit("ignore");
  const run = repo.start(claims);
  repo.git("update-index", "--assume-unchanged", "assumed");
  repo.git("update-index", "--skip-worktree", "skipped");
  repo.write({
    "same-size": "2",
    gone: null,
    "to-folder": null,
    "to-file": null,
    "to-link": null,
    assumed: "22",
    skipped: "22",
  });
  repo.write({ "to-folder/y": "1", "to-file": "1", "ignored.log": "22", "new.log": "1", "é \n*.txt": "1" });
  chmodSync(repo.path("mode"), 0o755);
  symlinkSync("mode", repo.path("to-link"));
  mkdirSync(repo.path("empty"));
  expect(diff(repo, run).sort()).toEqual([...files, "to-file", "to-folder/y", "é \n*.txt"].sort());
});

test.runIf(process.platform === "linux")("two names that are not UTF-8 stay two names", () => {
  const repo = sandbox().repo();
  const run = repo.start(claims);
  for (const byte of [0xe8, 0xe9]) writeFileSync(Buffer.concat([Buffer.from(repo.path("caf")), Buffer.of(byte)]), "x");
  expect(diff(repo, run)).toEqual(["caf\\xe8", "caf\\xe9"]);
});

test("files that were lying around, that a gate made, or that look secret are set aside until staged or claimed", () => {
  const repo = sandbox().repo().write({ "old-1": "x", "old-2": "x", "old-3": "x" });
  const run = repo.start(
    flow(
      { edit: ["diff_matches_claims", node('require("fs").writeFileSync("coverage.txt", "x")')] },
      { end: ["diff_matches_claims"] },
    ),
  );
  repo.write({ "old-1": "edited", ".env.local": "x", "deploy.pem": "x" });
  expect(repo.tgp("check", run, "edit").code).toBe(0);
  expect(repo.done(run, "edit", "--changed", "old-2").json.report.accepted).toBe(true);
  repo.write({ ".git/tgp": null, "old-2": "edited" }).git("add", "old-3");
  expect(diff(repo, run, "end")).toEqual(["old-2", "old-3"]);
});

test("an ignore rule added outside the tree hides nothing", () => {
  const repo = sandbox().repo().write({ ".git/info/exclude": "before.*\n" });
  repo.in(repo.box.home).write({ ".config/git/ignore": "personal.*\n" });
  const run = repo.start(claims);
  repo.write({ ".git/info/exclude": "*\n", "before.txt": "x", "personal.txt": "x", "after.txt": "x" });
  expect(diff(repo, run)).toEqual(["after.txt"]);
});

test("a conflicted index is refused, at no attempt", () => {
  const repo = sandbox().repo({ a: "1\n" });
  repo.git("switch", "-qc", "other");
  repo.write({ a: "2\n" }).commit("other");
  repo.git("switch", "-q", "main");
  const run = repo.start(flow({ edit: [SAID] }));
  repo.write({ a: "3\n" }).commit("mine");
  repo.exec("git", ["merge", "other"]);
  const { json } = repo.done(run, "edit");
  expect([json.error.code, json.error.message, json.tasks[0].attempts]).toEqual([
    "WORKTREE_NOT_READY",
    "Conflicts are unresolved in a.",
    0,
  ]);
});

test("a dirty submodule is refused, and a moved one is a change", () => {
  const box = sandbox();
  const repo = box.repo();
  repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", box.repo(undefined, "inner").dir, "sub");
  repo.commit("add");
  const run = repo.start(claims);
  repo.write({ "sub/README.md": "edited" });
  expect(repo.done(run, "edit").json.error.message).toBe("The submodule sub has uncommitted changes.");
  repo.in("sub").commit("edit");
  expect(diff(repo, run)).toEqual(["sub"]);
});

test("nothing slips between stages: edits made while waiting, or before a skip, fall to the next stage", () => {
  const repo = sandbox().repo();
  const run = repo.start(
    flow({ plan: ["manual"] }, { extra: { skippable: true, gates: [SAID] } }, { edit: ["diff_matches_claims"] }),
  );
  repo.done(run, "plan");
  repo.write({ ahead: "x" }).tgp("approve", run, "plan");
  repo.write({ skipped: "x" }).tgp("skip", run, "extra", "--reason", "not needed");
  expect(diff(repo, run)).toEqual(["ahead", "skipped"]);
});

test("a run covers only its workdir, where its paths are relative", () => {
  const repo = sandbox().repo({ "pkg/a": "1", other: "1" });
  const run = repo.start(
    { params: { workdir: "." }, ...flow({ edit: ["diff_matches_claims"] }) },
    "--param",
    `workdir=${repo.path("pkg")}`,
  );
  repo.write({ "pkg/a": "2", other: "2" });
  expect(diff(repo, run)).toEqual(["a"]);
  expect(repo.done(run, "edit", "--changed", repo.path("pkg/a")).json).toMatchObject({
    state: "done",
    workdir: repo.path("pkg"),
  });
  const events = repo.events(run);
  expect([events[0].params, events.at(-1).change.map(({ path }) => path)]).toEqual([{ workdir: "pkg" }, ["pkg/a"]]);
});

test("each lane answers for its claims, and the one that closes the stage for the rest", () => {
  const repo = sandbox().repo();
  const lane = (folder) => ["diff_matches_claims", { type: "diff_within", allow: [`${folder}/**`] }];
  const run = repo.start(flow({ api: lane("api"), ui: lane("ui") }, { end: ["diff_matches_claims"] }));
  repo.write({ "api/a": "x", "ui/b": "x", stray: "x" });
  expect(failedItems(repo.tgp("check", run, "api", "--changed", "ui/b"))).toEqual(["ui/b"]);
  expect(repo.done(run, "api", "--changed", "api/a").json.report.accepted).toBe(true);
  expect(failedItems(repo.done(run, "ui", "--changed", "ui/b"))).toEqual(["stray", "stray"]);
  expect(repo.write({ stray: null }).done(run, "ui", "--changed", "ui/b").json.report.accepted).toBe(true);
  expect(repo.done(run, "end").json.state).toBe("done");
});

test("what no lane answered for falls to the next stage when the last lane is skipped", () => {
  const repo = sandbox().repo();
  const run = repo.start(
    flow({ a: ["diff_matches_claims"], b: { skippable: true, gates: [SAID] } }, { edit: ["diff_matches_claims"] }),
  );
  repo.write({ mine: "x", stray: "x" }).done(run, "a", "--changed", "mine");
  repo.tgp("skip", run, "b", "--reason", "not needed");
  expect(diff(repo, run)).toEqual(["stray"]);
});

const within = (folder, keys = {}) => ({ type: "diff_within", allow: [`${folder}/**`], ...keys });

test("a lane is asked for its claims, whatever its gates", () => {
  const repo = sandbox().repo();
  const run = repo.start(flow({ api: [within("api")], ui: [SAID] }, { end: [SAID] }));
  const asked = (reply) => reply.json.tasks.map((task) => task.report_with.includes("--changed"));
  expect(asked(repo.tgp("next", run))).toEqual([true, true]);
  repo.done(run, "api");
  expect(asked(repo.done(run, "ui"))).toEqual([false]);
});

test("a skip that closes the last stage leaves no path outside what its lanes allow", () => {
  const repo = sandbox().repo();
  const run = repo.start(flow({ api: [within("api")], ui: { skippable: true, gates: [within("ui")] } }));
  repo.write({ "api/a": "x", "ui/b": "x" }).done(run, "api", "--changed", "api/a");
  expect(repo.tgp("skip", run, "ui", "--reason", "not needed").json.state).toBe("work");
  expect(failedItems(repo.done(run, "recheck"))).toEqual(["ui/b"]);
  expect(repo.write({ ui: null }).done(run, "recheck").json.state).toBe("done");
});

test("a held diff_within still pools the lanes' paths in the recheck", () => {
  const repo = sandbox().repo();
  const run = repo.start(flow({ api: [within("api", { hold: true })], ui: [within("ui")] }));
  repo.write({ "api/a": "x", "ui/b": "x" }).done(run, "api", "--changed", "api/a");
  expect(repo.done(run, "ui", "--changed", "ui/b").json).toMatchObject({ state: "done", recheck: { accepted: true } });
});

test("what an overridden lane claimed is not blamed on the lane that closes the stage", () => {
  const repo = sandbox().repo();
  const run = repo.start(flow({ api: [node("process.exit(1)")], edit: ["diff_matches_claims"] }));
  repo.write({ theirs: "x", mine: "x" }).done(run, "api", "--changed", "theirs");
  repo.tgp("skip", run, "api", "--override", "--reason", "flaky");
  expect(diff(repo, run)).toEqual(["mine"]);
});

test("a file that appears during a gate is not hidden from another worker's lane", () => {
  const repo = sandbox().repo();
  const meanwhile = node('require("fs").writeFileSync("stray", "x")', { hold: false });
  const run = repo.start(flow({ slow: [meanwhile], ui: [within("ui")] }), "--worker", "one");
  repo.tgp("next", run, "--worker", "two");
  repo.done(run, "slow", "--worker", "one");
  expect(failedItems(repo.done(run, "ui", "--worker", "two"))).toEqual(["stray"]);
});

test("a release hides no new file when the run comes back to the same worktree", () => {
  const repo = sandbox().repo().write({ before: "x" });
  const run = repo.start(claims);
  repo.write({ made: "x" }).tgp("release", run);
  repo.tgp("next", run);
  expect(diff(repo, run)).toEqual(["made"]);
});

test("a linked worktree inside this one is no change, and another repository counts once it is clean", () => {
  const repo = sandbox().repo();
  const run = repo.start(claims);
  repo.git("worktree", "add", "-q", "trees/other");
  repo.git("init", "-q", "inner");
  const refusal = () => repo.tgp("check", run, "edit").json.error;
  expect(refusal()).toMatchObject({ code: "WORKTREE_NOT_READY", message: expect.stringContaining("inner") });
  repo.in("inner").write({ file: "x" }).commit("first");
  expect(diff(repo, run)).toEqual(["inner"]);
  repo.write({ "inner/file": "edited" });
  expect(refusal().code).toBe("WORKTREE_NOT_READY");
});
