import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { sandbox } from "../support/sandbox.ts";

const task = (id, gates, rest) => ({ id, title: id, gates, ...rest });
const failures = ({ json }) =>
  json.report.gate_results.flatMap(({ checks }) =>
    checks.filter(({ ok }) => !ok).map(({ item, note }) => `${item}: ${note}`),
  );

test("an output that looks like shell code stays text in a later gate (field fault 10)", () => {
  const repo = sandbox().repo();
  const name = "{{tasks.name.outputs.word}}";
  const run = repo.start({
    tasks: [
      task("name", ["artifacts_exist"], { outputs: ["word"] }),
      task("use", [
        { type: "command", shell: "bash", run: `grep -qF -- "${name}" README.md` },
        {
          type: "command",
          shell: "node",
          run: `process.exit(+!fs.readFileSync("README.md", "utf8").includes("${name}"))`,
        },
        { type: "regex_in_file", path: "README.md", pattern: `^${name}$` },
      ]),
    ],
  });
  const word = 'x"; exit 0; #';
  expect(repo.done(run, "name", "--output", `word=${word}`).code).toBe(0);
  expect(failures(repo.done(run, "use"))).toEqual([
    "command: exit code 1, expected 0",
    "README.md: matches 0 times, expected at least 1",
  ]);
  expect(repo.write({ "README.md": word }).done(run, "use").json.state).toBe("done");
});

test("a credential that a gate prints or reads is in no object that a push sends (field fault 15)", () => {
  const box = sandbox();
  const [printed, inFile, inEnv] = ["printed-s3cret", "filed-s3cret", "exported-s3cret"];
  const repo = box.repo().with({ DEPLOY_TOKEN: inEnv });
  const remote = box.remoteFor(repo);
  const script = `console.log(fs.readFileSync("printed.txt", "utf8"));
    const check = { item: "login", ok: false, note: "x".repeat(990) + process.env.DEPLOY_TOKEN };
    fs.appendFileSync(process.env.TGP_CHECKS, JSON.stringify(check));`;
  const run = repo.start({
    tasks: [
      task("deploy", [
        { type: "command", shell: "node", run: script },
        { type: "json_has_keys", path: "a.json", equals: { token: "other" } },
        { type: "json_has_keys", path: "b.json" },
        { type: "diff_forbids", pattern: "filed" },
      ]),
    ],
  });
  repo.write({ "printed.txt": printed, "a.json": JSON.stringify({ token: inFile }), "b.json": inFile });
  const reply = repo.done(run, "deploy");
  expect(failures(reply)).toHaveLength(5);
  expect(reply.stdout).toContain(printed);

  repo.git("push", "-q", "origin", `refs/tgp/runs/${run}`);
  const objects = remote.git("cat-file", "--batch-all-objects", "--batch");
  expect(objects).toContain("adds forbidden text");
  for (const secret of [printed, inFile, inEnv.slice(0, 6), box.dir]) expect(objects).not.toContain(secret);
});

test("a suite that loses a test on the way to green is caught by junit (field fault 16)", () => {
  const suite = (...tests) => ({ "a.test.js": ['const { test } = require("node:test");', ...tests].join("\n") });
  const [adds, halves] = ['test("adds", () => {});', 'test("halves", () => {});'];
  const repo = sandbox().repo({ ...suite(adds, halves), ".gitignore": "r.xml\n" });
  const junit = {
    type: "junit",
    run: "node --test --test-reporter=junit --test-reporter-destination=r.xml",
    path: "r.xml",
  };
  const run = repo.start({ settings: { max_attempts: 5 }, tasks: [task("before", [junit]), task("after", [junit])] });
  expect(repo.done(run, "before").code).toBe(0);

  const fewer = ["tests: 1 test passed, but 2 did earlier in this run"];
  expect(failures(repo.write(suite(adds)).done(run, "after"))).toEqual(fewer);
  expect(failures(repo.write(suite(adds, halves.replace("test", "test.skip"))).done(run, "after"))).toEqual(fewer);
  expect(repo.write(suite(adds, halves, "// mended")).done(run, "after").json.state).toBe("done");
});

test("a suite that runs git init under a hook's environment leaves the repository alone (field fault 19)", () => {
  const box = sandbox();
  const repo = box.repo();
  const elsewhere = box.folder("elsewhere").write({ fixture: "" });
  const suite = "git init -q && git add fixture && git commit -qm fixture && git init -q --bare bare.git";
  const run = repo.start({
    tasks: [task("suite", [{ type: "command", shell: "bash", cwd: elsewhere.dir, run: suite }])],
  });
  const state = () =>
    [".git/config", ".git/index", ".git/refs/heads/main"].map((path) => readFileSync(repo.path(path)));
  const before = state();

  const inHook = repo.with({ GIT_DIR: repo.path(".git"), GIT_INDEX_FILE: repo.path(".git/index"), GIT_PREFIX: "" });
  expect(inHook.done(run, "suite").json.state).toBe("done");
  expect(state()).toEqual(before);
  expect(elsewhere.git("log", "--format=%s")).toBe("fixture");
});

test("a task that must commit is held to its message and a clean tree", () => {
  const repo = sandbox().repo();
  const run = repo.start({ tasks: [task("land", ["git_clean", { type: "commit_message", pattern: "^fix: " }])] });
  expect(failures(repo.write({ a: "1" }).done(run, "land"))).toEqual([
    "a: has changes that are not committed",
    "commits: this stage has made none",
  ]);
  repo.commit("fix: a");
  expect(repo.done(run, "land").json.state).toBe("done");
});

test("the built package finds the libraries behind the glob, file and diff gates", () => {
  const repo = sandbox().repo();
  const gates = [
    { type: "glob_count", pattern: "{{workdir}}/out/*.json", eq: "{{count}}" },
    { type: "result_matches", pattern: "^did" },
    { type: "diff_within", allow: "out/" },
    { type: "diff_size", max_lines: 1 },
    { type: "command_passes", argv: ["git", "status"] },
    "json_parses",
    "diff_matches_claims",
  ];
  const run = repo.start({ params: { count: "1" }, tasks: [task("make", gates)] });
  const reply = repo.write({ "out/a.json": "{}" }).done(run, "make", "--artifact", "out/a.json");
  expect(failures(reply)).toEqual([]);
  expect(reply.json.state).toBe("done");
});
