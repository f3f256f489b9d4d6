// `tgp prove`, and the cross-check in `verify --rerun`, on the built CLI.
import { readdirSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { sandbox, WINDOWS } from "../support/sandbox.ts";
import { FIX, HARMFUL, HEAD, it, JOINS, SLUGS } from "../support/slug-project.ts";

const WEAKENED = { "src/slug.js": HARMFUL, "test/slug.test.js": HEAD + it("lowers the case", "ab", "ab") + JOINS };
const config = (run: string) => ({ ".tgp/config.yaml": `commands:\n  test: ${run}\n` });

test("prove needs no config, and exits 3 on a concern, in each format", () => {
  const repo = sandbox().repo({
    ...SLUGS,
    "package.json": '{ "type": "module", "scripts": { "test": "node --test" } }',
  });
  const proved = repo.write(FIX).tgp("prove", "--require-proof");
  expect([proved.code, proved.json]).toMatchObject([
    0,
    { ok: true, proved: ["keeps digits"], broken: [], already_failing: [], concerns: [], command: "npm test" },
  ]);

  repo.commit("Fix");
  repo.write(WEAKENED);
  const job = { GITHUB_STEP_SUMMARY: `${repo.box.dir}/summary`, GITHUB_OUTPUT: `${repo.box.dir}/output` };
  const { code, stdout } = repo.with(job).tgp("prove", "--format", "github", "--command", "node --test");
  expect(code).toBe(3);
  expect(stdout).toContain("concern test/slug.test.js:4 > lowers the case: passed before");
  expect(stdout).toMatch(/^::error file=test\/slug.test.js,line=4,title=tgp concern::.*'AB' == 'ab'/m);
  expect(repo.in("..").read("summary")).toContain("## ❌ tgp: 1 concern for a person");
  expect(repo.in("..").read("output")).toContain("ok=false");
});

test("a sparse checkout cannot hide a test, even one whose content is lost", () => {
  const repo = sandbox().repo({ ...SLUGS, "other/far.test.js": HEAD + it("is far away", "a", "a") });
  repo.git("sparse-checkout", "set", "src", "test");
  const prove = () => repo.write(FIX).tgp("prove", "--command", "node --test", "--mutants=0").json;
  expect(prove()).toMatchObject({ proved: ["keeps digits"], concerns: [{ file: "other/far.test.js" }] });

  const blob = repo.git("rev-parse", "HEAD:other/far.test.js");
  repo.write({ [`.git/objects/${blob.slice(0, 2)}/${blob.slice(2)}`]: null });
  expect(prove().error).toMatchObject({ code: "GIT_FAILED", message: expect.stringContaining("other/far.test.js") });
});

test("prove says what it lacks", () => {
  const repo = sandbox().repo();
  expect(repo.tgp("prove").json.error).toMatchObject({
    code: "CONFIG_INVALID",
    hint: expect.stringContaining("--command"),
  });
  expect(repo.tgp("prove", "--command", "true", "--base", "nowhere").json.error.code).toBe("NOT_FOUND");
  const missing = repo.tgp("prove", "--command", "no-such-runner");
  expect([missing.code, missing.json.error]).toMatchObject([
    1,
    {
      code: "TESTS_CANNOT_RUN",
      message: expect.stringContaining("command not found"),
      hint: expect.stringContaining("--command"),
    },
  ]);
  expect(repo.tgp("prove", "--command", "true", "--timeout", "0").json.error.code).toBe("USAGE");
  const unproved = repo.write({ "README.md": "more\n" }).tgp("prove", "--command", "true", "--require-proof");
  expect([unproved.code, unproved.json.ok, unproved.json.unproved]).toEqual([
    3,
    false,
    expect.stringContaining("no test"),
  ]);
});

test("in a pull request's shallow checkout, prove fetches the base, and sees a change to its own settings", () => {
  const box = sandbox();
  const repo = box.repo({ "value.txt": "1", ...config("grep -q 1 value.txt") });
  const [remote, base] = [box.remoteFor(repo), repo.git("rev-parse", "HEAD")];
  repo.git("switch", "-qc", "work");
  const head = repo.write({ "value.txt": "2", ...config('"true"') }).commit("Change");
  repo.git("push", "-q", "origin", "work");
  box
    .folder(".")
    .write({ "event.json": JSON.stringify({ pull_request: { base: { sha: base }, head: { sha: head } } }) });
  const job = { GITHUB_ACTIONS: "true", GITHUB_EVENT_PATH: `${box.dir}/event.json`, GITHUB_SHA: head };
  const { json } = box.clone(remote, "job", "--depth=1", "--branch=work").with(job).tgp("prove");
  expect(json).toMatchObject({ ok: false, base, concerns: [{ kind: "unverified", item: ".tgp/config.yaml" }] });
});

test.skipIf(WINDOWS)("a kill leaves no copy behind", async () => {
  const repo = sandbox().repo({ "old.txt": "" });
  const copies = () => readdirSync(`${repo.box.dir}/tmp`).filter((name) => name.startsWith("tgp-copy-"));
  const { child, ended } = repo
    .write({ "old.txt": null })
    .spawn("prove", "--command", 'test ! -f old.txt || { touch "$HOME/began"; sleep 60; }');
  await vi.waitFor(() => expect(repo.in(repo.box.home).has("began")).toBe(true), { timeout: 60_000 });
  expect(copies()).toHaveLength(1);
  child.kill("SIGKILL");
  await ended;
  await vi.waitFor(() => expect(copies()).toEqual([]), { timeout: 60_000 });
});

test("--rerun fails on a concern that the agent's machine kept quiet about, and passes one that a person accepted", () => {
  const flow = { ".tgp/workflows/work.yaml": "tasks:\n  - id: work\n    gates: [tests]\n" };
  const repo = sandbox().repo({
    ...SLUGS,
    ...flow,
    ...config('test -n "$QUIET" && node --check test/slug.test.js || node --test'),
  });
  const worked = (branch: string, env: object) => {
    repo.git("switch", "-qc", branch, "main");
    const run = repo.start("work");
    return { run, reply: repo.write(WEAKENED).with(env).done(run, "work").json };
  };
  const quiet = worked("quiet", { QUIET: "1" });
  // The text shows that an assertion changed. Only a run shows that its old version fails.
  expect(quiet.reply.concerns.map(({ kind }) => kind)).not.toContain("test_changed");
  repo.tgp("approve", quiet.run, "work", "--yes");
  repo.commit(`Work\n\nTgp-Run: ${quiet.run}`);
  expect(repo.tgp("verify").code).toBe(0);
  expect(repo.tgp("verify", "--rerun").json.problems).toMatchObject([
    {
      code: "RERUN_FAILED",
      message: expect.stringContaining("lowers the case"),
      output: expect.stringContaining("'AB'"),
    },
  ]);

  repo.write({ ".git/tgp/test-results": null });
  const open = worked("open", {});
  expect(open.reply.concerns).toMatchObject([{ kind: "test_changed" }]);
  expect(repo.tgp("approve", open.run, "work", "--yes").code).toBe(0);
  repo.commit(`Work\n\nTgp-Run: ${open.run}`);
  expect(repo.tgp("verify", "--rerun").json).toMatchObject({ ok: true, rerun: [{ passed: true }] });
});
