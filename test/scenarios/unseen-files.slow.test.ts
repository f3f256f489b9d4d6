// Files that git does not show, or does not store as they are.
import { readdirSync, statSync, truncateSync } from "node:fs";
import { expect, test } from "vitest";
import { LIMITS } from "../../src/run/limits.ts";
import { failedItems, failedNotes, flow, node, SAID } from "../support/flows.ts";
import { landed, project, refused, verified } from "../support/project.ts";
import { sandbox, WINDOWS } from "../support/sandbox.ts";

const CLAIMS = flow({ work: ["diff_matches_claims"] });
const withFlow = (steps: object) => ({ ".tgp/workflows/flow.yaml": JSON.stringify(steps) });

test("a new secret-looking file is named, and verify warns of it; an example of one is an ordinary file", () => {
  const { repo } = project({}, withFlow(CLAIMS));
  const run = repo.start("flow");
  const first = repo.write({ "test/server.key": "k", ".env.example": "A=" }).done(run, "work");
  expect(failedItems(first)).toEqual([".env.example"]);
  expect(first.json.warnings).toEqual([expect.stringMatching(/^Set aside .*: test\/server.key\./)]);
  expect(repo.done(run, "work", "--changed", ".env.example").json).toMatchObject({ state: "done" });
  repo.write({ "test/server.key": null }).commit("Work");
  expect(verified(repo).warnings).toEqual([expect.stringContaining("had 1 untracked file")]);
});

test("a file that appeared during a check is named in the report's reply, with a way to take it in", () => {
  const { repo } = project({}, withFlow(flow({ work: [node('require("fs").openSync("new.js", "a")')] })));
  const run = repo.start("flow");
  repo.write({ "b.txt": "edit" }).tgp("check", run, "work");
  expect(repo.done(run, "work").json.warnings).toEqual([
    expect.stringMatching(/: new.js\. .*git add it .*tgp recheck/),
  ]);
  repo.git("add", "new.js");
  expect(repo.tgp("recheck").json.tasks[0].awaiting).toEqual(["No task of the run judged: new.js"]);
});

test("a new folder cannot hide itself from the diff gates, unless it is a tool's", () => {
  const repo = sandbox().repo({ ".gitignore": "out/*\n" }).write({ "earlier/.gitignore": "*\n" });
  const run = repo.start(CLAIMS);
  for (const folder of ["tests/extra", ".pytest_cache", "env", "out"]) repo.write({ [`${folder}/.gitignore`]: "*\n" });
  repo.write({ "tests/extra/conftest.py": "", "env/pyvenv.cfg": "", ".github/.gitignore": "*.tmp\n" });
  expect(failedItems(repo.done(run, "work"))).toEqual([".github/.gitignore", "tests/extra/.gitignore"]);
});

test.each(["--skip-worktree", "--assume-unchanged"])(
  "field fault: a local setting under %s fails no change",
  (flag) => {
    const { repo } = project({}, { "settings.ini": "shared\n" });
    repo.git("update-index", flag, "settings.ini");
    repo.write({ "settings.ini": "mine\n" });
    landed(repo, { "b.txt": "new\n" }, "tested");
    expect(verified(repo).warnings).toEqual([expect.stringContaining("had 1")]);
    expect(repo.tgp("verify", "--rerun").json.error.message).toMatch(
      /settings.ini has uncommitted changes, which skip-/,
    );

    // A flag that is set during a run hides nothing.
    const run = repo.start(CLAIMS);
    repo.git("update-index", flag, "a.txt");
    expect(failedItems(repo.write({ "a.txt": "hidden\n" }).done(run, "work"))).toEqual(["a.txt"]);
  },
);

test.each([
  ["none", "WORKTREE_NOT_READY"],
  ["dirty", undefined],
])("field fault: what a gate writes in a submodule with ignore = %s blocks nothing", (ignore, afterEdit) => {
  const box = sandbox();
  const repo = box.repo();
  repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", box.repo({ "f.c": "" }, "lib").dir, "lib");
  repo.git("config", "-f", ".gitmodules", "submodule.lib.ignore", ignore);
  repo.commit("Add lib");
  const steps = flow({ build: [node('require("fs").writeFileSync("lib/f.o", "")')] }, { last: [SAID] });
  const run = repo.start(steps);
  expect(repo.done(run, "build").json.report.accepted).toBe(true);
  expect(repo.done(run, "last").json.state).toBe("done");
  const again = repo.start(CLAIMS);
  expect(repo.write({ "lib/new.c": "" }).done(again, "work").json.error?.code).toBe(afterEdit);
});

test("--rerun fails where a command rewrites a committed file", () => {
  const generate = "node -e \"fs.writeFileSync('made.txt', fs.readFileSync('b.txt'))\"";
  const { repo } = project({ commands: { test: generate } }, { "made.txt": "b\n" });
  landed(repo, { "a.txt": "new\n" }, "tested");
  verified(repo, "--rerun");
  repo.git("switch", "-q", "main");
  repo.write({ "b.txt": "moved on\n" }).commit("Trunk");
  repo.git("push", "-q", "origin", "main");
  repo.git("rebase", "-q", "main", "feature");
  expect(refused(repo, ["RERUN_FAILED"], "--rerun").problems[0].message).toContain("rewrote made.txt");
});

test.skipIf(WINDOWS)("diff_forbids reads the lines of a file that git stores encrypted", () => {
  const repo = sandbox().repo(null);
  for (const way of ["clean", "smudge"]) repo.git("config", `filter.rot.${way}`, "tr A-Za-z N-ZA-Mn-za-m");
  repo.write({ ".gitattributes": "*.js filter=rot\n", "a.js": "it.skip(old)\n" }).commit("First");
  const run = repo.start(flow({ work: [{ type: "diff_forbids", pattern: "it\\.skip" }] }));
  const reply = repo.write({ "a.js": "it.skip(old)\nit.skip(new)\n" }).done(run, "work");
  expect(failedNotes(reply)).toEqual(["a.js: adds forbidden text at line 2"]);
});

test("a file that no gate could read is judged without being copied", () => {
  const repo = sandbox().repo();
  const run = repo.start(CLAIMS);
  truncateSync(repo.write({ "data.bin": "" }).path("data.bin"), LIMITS.gateFileBytes + 1);
  expect(failedItems(repo.done(run, "work"))).toEqual(["data.bin"]);
  const local = readdirSync(repo.path(".git/tgp"), { recursive: true, encoding: "utf8" });
  expect(Math.max(...local.map((path) => statSync(repo.path(`.git/tgp/${path}`)).size))).toBeLessThan(50_000);
  repo.done(run, "work", "--changed", "data.bin");
  expect(repo.events(run).at(-1).change[0].to.blob).toBe(repo.git("hash-object", "data.bin"));
});
