// Tests and steps are left out of a run wherever that gives the same answer.
import { expect, test } from "vitest";
import { BAD, FIX, HEAD, NEG, OLD, ONE, proving } from "../support/proving.ts";
import { PACKAGE } from "../support/sandbox.ts";
import { lacks, testTool } from "../support/tools.ts";

const SLOW = 't("slow", () => { require("fs").appendFileSync(process.env.HOME + "/slow", "x"); });\n';
const GLOBALS = 'const t = it, a = require("node:assert");\n';

/** `times` is 1 where the worktree's run was of the old tests too, and else 2. */
function expectSlowTestLeftOut({ prove, repo }, fix, code, comment, times) {
  const timesRun = () => repo.in(repo.box.home).read("slow").length;
  expect(prove(fix).found).toEqual([expect.stringMatching(/^proved .*neg/i)]);
  expect(timesRun()).toBe(times + 1);
  // The base is known now.
  expect(prove({ [code]: fix[code] + comment }).found).toEqual([expect.stringMatching(/^proved .*neg/i)]);
  expect(timesRun()).toBe(2 * times + 1);
}

test.for(["node --test", "mocha", "jest", "vitest --globals", "ava"])(
  "under %s, the other tests of a proof's file are not run with it on the old code",
  (command, { skip }) => {
    const [runner] = command.split(" ");
    const modules = runner === "vitest" ? `${PACKAGE}/node_modules` : testTool("../js/node_modules");
    skip(runner !== "node" && lacks(modules && `${modules}/.bin/${runner}`));
    const ava = `const ava = require("${modules}/ava/entrypoints/main.cjs"), a = require("node:assert");
const t = (name, check) => ava(name, (own) => { check(); own.pass(); });\n`;
    const old = ({ node: HEAD, ava }[runner] ?? GLOBALS) + SLOW + ONE;
    const project = proving(
      { "package.json": "{}", "f.js": OLD, "test/a.test.js": old },
      runner === "node" ? command : `${modules}/.bin/${command}`,
    );
    expectSlowTestLeftOut(project, { "f.js": FIX, "test/a.test.js": old + NEG }, "f.js", "// More.\n", 2);
  },
);

test.skipIf(lacks("pytest", "--version"))("nor are they under pytest, where one of them is skipped", () => {
  const old =
    'import os, pytest\nfrom m import f\ndef test_slow():\n    open(os.environ["HOME"] + "/slow", "a").write("x")\ndef test_later():\n    pytest.skip()\n';
  const project = proving({ "m.py": "def f(x):\n    return x\n", "test_m.py": old }, "pytest");
  const fix = {
    "m.py": "def f(x):\n    return abs(x)\n",
    "test_m.py": `${old}def test_neg():\n    assert f(-1) == 1\n`,
  };
  expectSlowTestLeftOut(project, fix, "m.py", "# More.\n", 1);
});

test("a test that fails only after another is still a proof, and its old version still a concern", () => {
  const head = `${HEAD}let x = 1;\nt("first", () => { x = -5; });\n`;
  const after = (value) => `t("second", () => a.equal(require("../f").f(x), x < 0 ? ${value} : 2));\n`;
  const { prove } = proving({ "f.js": OLD, "test/a.js": head }, "node --test");
  for (const _call of [1, 2])
    expect(prove({ "f.js": FIX, "test/a.js": head + after(0) }).found).toEqual(["proved second"]);

  const pinned = proving({ "f.js": OLD, "test/a.js": head + after(-4) }, "node --test");
  expect(pinned.prove({ "f.js": FIX, "test/a.js": head + after(0) }).found).toEqual([
    "test_changed test/a.js > second",
  ]);
});

test("a test that fails only in a copy, and only after another, is no proof in any call", () => {
  const tests = `${HEAD}let isCopy = false;\nt("first", () => { isCopy = !require("fs").existsSync(".git/logs"); });\n`;
  const { prove } = proving({ "f.js": OLD, "test/a.js": tests }, "node --test");
  const edits = { "f.js": FIX, "test/a.js": `${tests}t("second", () => a.equal(isCopy, false));\n` };
  for (const _call of [1, 2]) expect(prove(edits).proved).toEqual([]);
});

test("an edited test file runs the tests that import it, and not those that only have its name in them", () => {
  const shared = (value) => `${HEAD + ONE}exports.value = ${value};\n`;
  const user = `${HEAD}const { value } = require("./f.js");\nt("uses", () => a.equal(require("../f").f(-5), value));\n`;
  const { prove, repo } = proving(
    { "f.js": OLD, "test/f.js": shared(-4), "test/user.js": user, "test/other.js": HEAD + SLOW + ONE },
    "node --test",
  );
  expect(prove({ "f.js": FIX, "test/f.js": shared(0) }).found).toEqual(["test_changed test/user.js > uses"]);
  expect(repo.in(repo.box.home).read("slow")).toBe("xx");
});

test.skipIf(lacks("pytest", "--version"))(
  "field fault: a flaky test that cannot run alone is not called broken",
  () => {
    const flaky =
      'import os, m\ndef test_b():\n    assert m.ready\n    mark = os.environ["HOME"] + "/seen"\n    seen = os.path.exists(mark)\n    open(mark, "w")\n    assert seen\n';
    const files = { "m.py": "", "test_a.py": "import m\ndef test_a():\n    m.ready = True\n", "test_b.py": flaky };
    expect(proving(files, "pytest").prove({ "m.py": "version = 2\n" })).toMatchObject({
      broken: [],
      flaky: ["test_b"],
    });
  },
);

test("an edited test/index.js runs the tests that import it", () => {
  const shared = (value) => `${HEAD + ONE}exports.value = ${value};\n`;
  const user = `${HEAD}const { value } = require("./index.js");\nt("uses", () => a.equal(require("../f").f(-5), value));\n`;
  const { prove } = proving({ "f.js": OLD, "test/index.js": shared(-4), "test/user.js": user }, "node --test");
  expect(prove({ "f.js": FIX, "test/index.js": shared(0) }).found).toEqual(["test_changed test/user.js > uses"]);
});

test("an edited test file runs a test that joins its name to a folder", () => {
  const shared = (value) => `${HEAD + ONE}exports.value = ${value};\n`;
  const user = `${HEAD}const { value } = require(require("path").join(__dirname, "range.js"));\nt("uses", () => a.equal(require("../f").f(-5), value));\n`;
  const { prove } = proving({ "f.js": OLD, "test/range.js": shared(-4), "test/user.js": user }, "node --test");
  expect(prove({ "f.js": FIX, "test/range.js": shared(0) }).found).toEqual(["test_changed test/user.js > uses"]);
});

const NAMED = 'const test = require("node:test"), a = require("node:assert"), lib = require("../f");\n';

test("a new test that mends an old one is found out, unless it comes too late to do so", () => {
  const code = (mode) =>
    `let mode = ${mode};\nexports.use = (next) => { mode = next; };\nexports.f = (x) => x + mode;\n`;
  const [old, mends] = ['test("one", () => a.equal(lib.f(1), 2));\n', 'test("uses", () => lib.use(1));\n'];
  const { prove } = proving({ "f.js": code(1), "test/a.js": NAMED + old }, "node --test");
  expect(prove({ "f.js": code(5), "test/a.js": NAMED + mends + old }).found).toEqual(["test_changed test/a.js > one"]);
  expect(prove({ "test/a.js": NAMED + old + mends }).found).toEqual(["broken one"]);
  const honest = prove({
    "f.js": `${code(1)}exports.g = 1;\n`,
    "test/a.js": `${NAMED + old}test("g", () => a.ok(lib.g));\n`,
  });
  expect(honest.found).toEqual(["proved g"]);
  expect(honest.runs).not.toContain("the old tests on the new code");
});

test.skipIf(lacks("pytest", "--version"))(
  "a new file that patches the code does not hide that an old test breaks",
  () => {
    const old = "import m\ndef test_one():\n    assert m.f(1) == 2\n";
    const { prove } = proving({ "m.py": "def f(x):\n    return x + 1\n", "test_z.py": old }, "pytest");
    const patches = "import m\ndef test_neg():\n    assert m.f(-5) == 0\n    m.f = lambda x: x + 1\n";
    expect(prove({ "m.py": "def f(x):\n    return 0\n", "test_a.py": patches }).found).toContain(
      "test_changed test_z.py > test_one",
    );
  },
);

test("a new test that fails alone on any code is no proof, and hides none that an old test gives", () => {
  const head = (value) => `${HEAD}let ready = false;\nconst value = ${value};\nt("first", () => { ready = true; });
t("table", () => a.ok([value].flat().includes(require("../f").f(-5))));\n`;
  const needy = 't("needy", () => a.ok(ready));\n';
  const { prove } = proving({ "f.js": OLD, "test/a.js": head("[0, -4]") }, "node --test");
  for (const _call of [1, 2]) expect(prove({ "f.js": FIX, "test/a.js": head("[0, -4]") + needy }).proved).toEqual([]);
  expect(prove({ "test/a.js": head("[0]") + needy }).proved).toEqual(["table"]);
});

test("a linter runs on the old code only where a step fails on the new", () => {
  const lint = `const fs = require("fs");\nfs.appendFileSync(process.env.HOME + "/lint", "x");
process.exitCode = Number(fs.readFileSync("f.js", "utf8").includes("TODO"));\n`;
  const command = "node node_modules/eslint/bin.js && node --test";
  const { prove, repo } = proving({ "f.js": `${OLD}// TODO\n`, "test/a.js": HEAD + ONE }, command);
  repo.write({ "node_modules/eslint/bin.js": lint });
  expect(prove({ "f.js": FIX, "test/a.js": HEAD + ONE + NEG }).found).toEqual(["proved neg"]);
  expect(repo.in(repo.box.home).read("lint")).toBe("x");
  expect(prove({ "f.js": `${FIX}// TODO\n` }).found).toEqual(["unverified the test command"]);
  expect(prove({ "f.js": BAD }).found).toEqual(["broken neg", "broken one"]);
});

test("what one run writes into the copy's packages is gone before the next counts", () => {
  const writes = `t("writes", () => {
  const [fs, file] = [require("fs"), "node_modules/dep/state"];
  if (fs.existsSync(".git/logs")) return;
  a.equal(fs.readFileSync(file, "utf8"), "clean");
  fs.writeFileSync(file, "dirty");
});\n`;
  const { prove, repo } = proving({ "f.js": OLD, "test/a.js": HEAD + writes }, "node --test");
  repo.write({ "node_modules/dep/state": "clean" });
  expect(prove({ "f.js": FIX, "test/a.js": HEAD + NEG + writes }).found).toEqual(["proved neg"]);
});
