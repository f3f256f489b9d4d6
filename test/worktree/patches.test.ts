import { chmodSync } from "node:fs";
import { expect, test } from "vitest";
import { discover } from "../../src/git/repository.ts";
import { diffOf as servedDiff } from "../../src/server/views/diff.ts";
import { loadRun } from "../../src/store/runs.ts";
import { sandbox, WINDOWS } from "../support/sandbox.ts";

const step = (id) => ({ id, title: id, gates: [{ type: "result_matches", pattern: "." }] });

async function diffOf(folder, run, task?: string) {
  const { repo } = discover(folder.dir, folder.env);
  const { files } = servedDiff({ repo }, await loadRun(repo, run), { task, renames: true });
  return Object.fromEntries(files.map(({ path, blobs: _blobs, ...file }) => [path, file]));
}

test("a task's diff is its own step, and the run's is against the base", async () => {
  const repo = sandbox().repo({ "a.txt": "one\n", "gone.txt": "-- x\n" });
  const run = repo.start({ stages: [step("first"), step("second"), step("third")] });
  repo.write({ "a.txt": "two\n", "gone.txt": null }).done(run, "first");
  repo.write({ "a.txt": "three\n", "new.txt": "++ y\nz\n" }).done(run, "second");

  expect(await diffOf(repo, run, "second")).toEqual({
    "a.txt": { status: "modified", added: 1, removed: 1, hunks: "@@ -1 +1 @@\n-two\n+three" },
    "new.txt": { status: "added", added: 2, removed: 0, hunks: "@@ -0,0 +1,2 @@\n+++ y\n+z" },
  });
  expect(await diffOf(repo, run)).toMatchObject({
    "a.txt": { hunks: "@@ -1 +1 @@\n-one\n+three" },
    "gone.txt": { status: "deleted", added: 0, removed: 1 },
  });
  expect(await diffOf(repo, run, "third")).toEqual({});
});

test("a lane's diff holds only what it answered for", async () => {
  const repo = sandbox().repo();
  const run = repo.start({ stages: [[step("left"), step("right")]] });
  repo.write({ "left.txt": "l\n", "right.txt": "r\n" }).done(run, "left", "--changed", "left.txt");
  repo.done(run, "right");
  expect(Object.keys(await diffOf(repo, run, "left"))).toEqual(["left.txt"]);
  expect(Object.keys(await diffOf(repo, run, "right"))).toEqual(["right.txt"]);
});

test("what is not shown is named: binary, large, past the bound, or not in this clone", async () => {
  const repo = sandbox().repo();
  const run = repo.start({ stages: [step("work")] });
  const lines = (word, count) => `${word.repeat(999)}\n`.repeat(count);
  repo.write({
    binary: "a\0b",
    large: lines("x", 1100),
    m1: lines("a", 900),
    m2: lines("b", 900),
    m3: lines("c", 900),
    small: "s\n",
  });
  repo.done(run, "work");

  const unread = async () => Object.values(await diffOf(repo, run)).map((file) => file.unread);
  expect(await unread()).toEqual(["binary", "large", undefined, undefined, "omitted", undefined]);
  repo.write({ ".git/tgp": null });
  expect(await unread()).toEqual(Array(6).fill("missing"));
});

test.skipIf(WINDOWS)("a changed mode and a submodule's commit are shown", async () => {
  const box = sandbox();
  const repo = box.repo({ "run.sh": "true\n" });
  const run = repo.start({ stages: [step("work")] });
  chmodSync(repo.path("run.sh"), 0o755);
  const commit = box.repo({ file: "" }, "repo/inner").git("rev-parse", "HEAD");
  repo.git("add", "inner");
  repo.done(run, "work");

  expect(await diffOf(repo, run)).toMatchObject({
    "run.sh": { mode: { from: "100644", to: "100755" }, hunks: "" },
    inner: { mode: { from: null, to: "160000" }, hunks: `@@ -0,0 +1 @@\n+Subproject commit ${commit}` },
  });
});
