// A failure is confirmed, and controlled, without the tests beside it wherever that gives the same answer.
import { expect, test } from "vitest";
import { FIX, HEAD, NEG, OLD, ONE, proving } from "../support/proving.ts";
import { PACKAGE } from "../support/sandbox.ts";
import { lacks, testTool } from "../support/tools.ts";

const SLOW = 't("slow", () => { require("fs").appendFileSync(process.env.HOME + "/slow", "x"); });\n';
const GLOBALS = 'const t = it, a = require("node:assert");\n';

function expectSlowTestLeftOut({ prove, repo }, fix, code, comment) {
  const timesRun = () => repo.in(repo.box.home).read("slow").length;
  expect(prove(fix).found).toEqual([expect.stringMatching(/^proved .*neg/i)]);
  // Once with each of the four versions.
  expect(timesRun()).toBe(4);
  expect(prove({ [code]: fix[code] + comment }).found).toEqual([expect.stringMatching(/^proved .*neg/i)]);
  // Only the new code has changed since.
  expect(timesRun()).toBe(6);
}

test.for(["node --test", "mocha", "jest", "vitest --globals"])(
  "under %s, the other tests of a proof's file are not run again",
  (command, { skip }) => {
    const [runner] = command.split(" ");
    const modules = runner === "vitest" ? `${PACKAGE}/node_modules` : testTool("../js/node_modules");
    skip(runner !== "node" && lacks(modules && `${modules}/.bin/${runner}`));
    const old = (runner === "node" ? HEAD : GLOBALS) + SLOW + ONE;
    const project = proving(
      { "package.json": "{}", "f.js": OLD, "test/a.test.js": old },
      runner === "node" ? command : `${modules}/.bin/${command}`,
    );
    expectSlowTestLeftOut(project, { "f.js": FIX, "test/a.test.js": old + NEG }, "f.js", "// More.\n");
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
  expectSlowTestLeftOut(project, fix, "m.py", "# More.\n");
});

test("a test that fails only after another is still a proof, and its old form still a concern", () => {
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
