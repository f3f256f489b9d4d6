// prove with no config: how it chooses its command, and how it serves as a pull request's check.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { AjvJsonSchemaValidator } from "@modelcontextprotocol/sdk/validation/ajv";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { proveJsonSchema } from "../support/prove-schema.ts";
import { PACKAGE, sandbox, WINDOWS } from "../support/sandbox.ts";
import { lacks, testTool } from "../support/tools.ts";

const ACTION = ".github/actions/prove/action.yml";
const read = (path) => readFileSync(join(PACKAGE, path), "utf8");
const HEAD = 'const test = require("node:test"), assert = require("node:assert"), { f } = require("../f.js");\n';
const check = (name, x, y) => `test("${name}", () => assert.equal(f(${x}), ${y}));\n`;
const OLD = { "f.js": "exports.f = (x) => x + 1;\n", "test/a.js": HEAD + check("one", 1, 2) };
const FIX = { "f.js": "exports.f = (x) => Math.abs(x) + 1;\n", "test/b.js": HEAD + check("negative", -1, 2) };
const WEAKENED = { "f.js": "exports.f = (x) => x + 2;\n", "test/a.js": HEAD + check("one", 1, 3) };
const BROKEN = { "f.js": WEAKENED["f.js"] };

const validate = new AjvJsonSchemaValidator().getValidator(proveJsonSchema({ isStrict: true }));

function project(scripts, manifest = {}) {
  const repo = sandbox().repo({ ...OLD, "package.json": JSON.stringify({ scripts, ...manifest }) });
  repo.git("switch", "-qc", "work");
  return repo;
}

/** Every report in this file is held against the schema, which here allows no key that it does not describe. */
function prove(repo, ...flags) {
  const reply = repo.tgp("prove", ...flags);
  expect(validate(reply.json).errorMessage).toBeUndefined();
  return reply;
}

test("the published schema is the one that the reports are held against", async () => {
  const text = `${JSON.stringify(proveJsonSchema(), null, 2)}\n`;
  await expect(text).toMatchFileSnapshot(join(PACKAGE, "docs/schemas/prove.schema.json"));
});

describe.skipIf(WINDOWS)("the command", () => {
  test.each([
    ["cannot run here", "absent-runner"],
    ["gives only an exit code", "true"],
    ["does not run test/b.js", "node --test test/a.js"],
  ])("is the next one where the first %s", (why, first) => {
    const repo = project({ test: first, "test:unit": "node --test" }).write(FIX);
    expect(prove(repo).json).toMatchObject({
      ok: true,
      proved: ["negative"],
      command: "npm run test:unit",
      command_from: 'the "test:unit" script of package.json',
      passed_over: [{ command: "npm test", why }],
    });
  });

  test("stays the first where that finds a fault, which the next would hide", () => {
    const repo = project({ test: "node --test test/a.js", "test:unit": "node --test test/b.js" });
    repo.write({ ...BROKEN, "test/b.js": HEAD + check("two", 2, 4) });
    expect(prove(repo).json).toMatchObject({ ok: false, broken: ["one"], command: "npm test", passed_over: [] });
  });

  test("stays the first where none runs the changed test, and the report says so", () => {
    const { code, stdout } = project({ test: "node --test test/a.js", unit: "true" })
      .write(FIX)
      .tgp("prove", "--pretty");
    expect(code).toBe(3);
    expect(stdout).toMatch(/^concern test\/b\.js/m);
    expect(stdout).toContain('Ran npm test (from the "test" script of package.json)');
  });

  test("is an error that names the install command where none can run", () => {
    const repo = project({ test: "absent-runner", unit: "absent-too" }, { devDependencies: { absent: "1" } });
    const { code, json } = prove(repo.write(FIX));
    expect(code).toBe(1);
    expect(json.error.message).toMatch(/absent-runner.*not found[\s\S]*Nor can these run: npm run unit/);
    expect(json.error.hint).toContain("npm install --no-package-lock");
  });
});

describe.skipIf(WINDOWS)("as a pull request's check", () => {
  test("--fail-on broken fails on a broken test or a missing proof, and not on a concern", () => {
    const repo = project({ test: "node --test" }).write(WEAKENED);
    expect(prove(repo, "--fail-on", "broken")).toMatchObject({
      code: 0,
      json: { concerns: [{ kind: "test_changed" }] },
    });
    expect(prove(repo, "--fail-on", "broken", "--require-proof").code).toBe(3);
    expect(prove(repo.write({ ...OLD, ...BROKEN }), "--fail-on", "broken").code).toBe(3);
    expect(repo.tgp("prove", "--fail-on", "never").code).toBe(2);
  });

  test("the action, in a shallow checkout, puts each finding on its line", () => {
    const repo = project({ test: "node --test" });
    const [remote, base] = [repo.box.remoteFor(repo), repo.git("rev-parse", "HEAD")];
    const head = repo.write({ ...WEAKENED, "test/b.js": `${HEAD}\n${check("two", 2, 4)}` }).commit("Change");
    repo.git("push", "-q", "origin", "work");
    const event = JSON.stringify({ pull_request: { base: { sha: base }, head: { sha: head } } });
    const runner = repo.box.folder("runner").write({ "event.json": event });
    const job = repo.box.clone(remote, "job", "--depth=1", "--branch=work").with({
      ...{ GITHUB_ACTIONS: "true", GITHUB_SHA: head, GITHUB_EVENT_PATH: runner.path("event.json") },
      ...{ GITHUB_OUTPUT: runner.path("output"), GITHUB_ACTION_PATH: join(PACKAGE, ACTION, "..") },
    });
    const { run } = parse(read(ACTION)).runs.steps.at(-1);
    const step = (failOn) => job.with({ TGP_FAIL_ON: failOn, TGP_COMMAND: "" }).exec("bash", ["-ec", run]);

    const lenient = step("broken");
    expect(lenient.code).toBe(0);
    expect(lenient.stdout).toContain("\n::warning file=test/a.js,line=2,title=tgp concern::");
    expect(lenient.stdout).toContain("\n::notice file=test/b.js,line=3,title=tgp proved by::");
    expect(lenient.stdout).not.toContain("::error");
    expect(runner.read("output")).toBe("ok=true\nproved=1\n");
    expect(step("concern")).toMatchObject({
      code: 3,
      stdout: expect.stringContaining("\n::error file=test/a.js,line=2,"),
    });
  });

  test.skipIf(lacks(testTool("actionlint")))("actionlint accepts the documented job", () => {
    const [, job] = /^```yaml\n(.*?)^```/ms.exec(read("docs/pull-requests.md"));
    const repo = sandbox().repo({
      [ACTION]: read(ACTION),
      ".github/workflows/prove.yml": job.replace(/uses: <.*/, "uses: ./.github/actions/prove"),
    });
    expect(repo.exec(testTool("actionlint"), [])).toMatchObject({ code: 0, stdout: "" });
  });
});

test.skipIf(lacks("pytest"))("a long crash is shown with its end, where Python names the error", () => {
  const conftest = (name) => `import app\n\ndef pytest_collection_modifyitems():\n    app.${name}\n`;
  const repo = sandbox().repo({
    ".gitignore": "__pycache__\n",
    "app.py": "old = 1\n",
    "conftest.py": conftest("old"),
    "test_app.py": "def test_one():\n    assert True\n",
  });
  repo.git("switch", "-qc", "work");
  repo.write({ "app.py": "new = 1\n", "conftest.py": conftest("new") });
  const { stdout } = repo.tgp("prove", "--command", "pytest -q", "--mutants", "0", "--pretty");
  expect(stdout).toMatch(/│ \[…\]\n[\s\S]*AttributeError: module 'app' has no attribute 'old'/);
});
