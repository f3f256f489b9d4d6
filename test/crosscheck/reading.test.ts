// The parts that read what others wrote: runners' output, and files that mix code with tests.
import fc from "fast-check";
import { expect, test } from "vitest";
import { crossFor, withPackagesOf } from "../../src/crosscheck/change/mixed-files.ts";
import { sourceFinder } from "../../src/crosscheck/change/sources.ts";
import { bounded, concernsAbout } from "../../src/crosscheck/checks/findings.ts";
import { failsByUnusedImport } from "../../src/crosscheck/checks/unused-imports.ts";
import { RUNNERS } from "../../src/crosscheck/runners/registry.ts";
import { readEvents } from "../../src/crosscheck/running/events.ts";
import { parseJunit } from "../../src/system/junit-xml.ts";
import { sandbox } from "../support/sandbox.ts";

const soup = (...words: string[]) =>
  fc.array(fc.oneof(fc.constantFrom(...words), fc.string({ maxLength: 3 })), { maxLength: 40 });

test.each([
  [
    "pyproject.toml",
    (code, tests) => `[tool.pytest.ini_options]\naddopts = "${tests}"\n\n[project]\nname = "${code}"\n`,
  ],
  ["Makefile", (code, tests) => `test: all\n\t./run ${tests}\nall:\n\tcc ${code}.c\n`],
  [
    "package.json",
    (code, tests) => `${JSON.stringify({ main: code, scripts: { build: code, test: tests } }, null, 2)}\n`,
  ],
])("%s is crossed part by part", (path, version) => {
  expect(crossFor(path)(version("one", "x"), version("two", "y"))).toBe(version("one", "y"));
  expect(crossFor(path)(version("one", "x"), version("two", "x"))).toBe(version("one", "x"));
});

test("no text makes a reader throw, and a file crossed with itself is itself", () => {
  const settings = soup(
    "[tool.pytest]",
    "[a]",
    "test:",
    "\t",
    "\n",
    '{"scripts":{"test":"a"}}',
    '{"dependencies":{}}',
    "{",
  );
  fc.assert(
    fc.property(settings, settings, (one, other) => {
      const [a, b] = [one.join(""), other.join("")];
      expect(withPackagesOf(a, a)).toBe(a);
      for (const path of ["package.json", "Makefile", "setup.cfg"]) {
        expect([crossFor(path)(a, a), typeof crossFor(path)(a, b)]).toEqual([a, "string"]);
      }
    }),
    { seed: 1 },
  );
  const { dir } = sandbox();
  const lines = soup(
    "test a ... ok",
    "test b ... ",
    "FAILED",
    "---- a stdout ----",
    "   Doc-tests x",
    '{"reason":1}',
    '{"Action":"fail","Package":"../x","Test":"T/"}',
    "{",
  );
  fc.assert(
    fc.property(lines, (given) => {
      for (const { read } of RUNNERS) expect(read?.(given, dir) ?? []).toEqual(expect.any(Array));
    }),
    { seed: 1 },
  );
});

test("a record that is malformed or cut short is absent", () => {
  const result = (title, outcome) => JSON.stringify({ type: "result", file: "/a.js", titles: [title], outcome });
  const lines = [
    '{"type":"start","runner":"jest"}',
    result("t", "passed"),
    result("u", "fine"),
    "{}",
    "[",
    result("v", "passed").slice(0, -2),
  ];
  const folder = sandbox()
    .folder("results")
    .write({ "jest-1.1.jsonl": lines.join("\n") });
  expect(readEvents(folder.dir).recordings).toMatchObject([
    { runner: "jest", events: [{ type: "start" }, { titles: ["t"] }] },
  ]);
});

test("field fault: in node's JUnit report, a failing test that is marked as to do is skipped", () => {
  const xml =
    '<testsuites><testcase name="later"><skipped type="todo"/><failure message="no"/></testcase></testsuites>';
  expect(parseJunit("report.xml", xml)).toMatchObject([{ name: "later", outcome: "skipped" }]);
});

test.each([
  ['import { old, fresh } from "./a.js";\nold();', "does not provide an export named 'fresh'", true],
  ['import {\n  old,\n  fresh as f,\n} from "./a.js";\nf();', "does not provide an export named 'fresh'", false],
  ['const { f } = require("../new-one");\nf();', "Cannot find module '../new-one'", false],
  ['import * as all from "./new.js";\n// all\n', "Cannot find module '/a/new.js' imported from", true],
  ["import pkg.fresh\ndef test_a(): assert 1", "No module named 'pkg.fresh'", true],
  ["from pkg.fresh import (\n  f,\n)\ndef test_a(): assert f()", "No module named 'pkg.fresh'", false],
  ["from fresh import *\ndef test_a(): assert f()", "No module named 'fresh'", false],
  ["use crate::{old, fresh};\nfn t() { old() }", "unresolved import `crate::fresh`", true],
  ['import { f } from "./a.js";', "Cannot find module './inner.js'", false],
])("an import that is never used is told from one that is: %j", (text, message, isUnused) => {
  expect(failsByUnusedImport(text, message)).toBe(isUnused);
});

test("a class or a compiled file leads to its source", () => {
  const sourceOf = sourceFinder(new Set(["app/src/test/java/com/x/SlugTest.java", "src/a.test.ts"]));
  const names = ["com.x.SlugTest$Digits", "dist/a.test.js", "com.y.SlugTest"];
  expect(names.map(sourceOf)).toEqual(["app/src/test/java/com/x/SlugTest.java", "src/a.test.ts", "com.y.SlugTest"]);
});

test("100,000 lost tests make a few lines, which differ if any one test does, and not with their order", () => {
  const tests = Array.from({ length: 100_000 }, (_, n) => ({
    file: `f${n % 500}.js`,
    titles: [`t${n}`],
    key: `t${n}`,
    seen: { outcome: "passed" },
  }));
  const stored = (list) =>
    JSON.stringify(
      bounded(concernsAbout("test_removed", list, () => "gone")).map(({ output, tests, ...concern }) => concern),
    );
  expect(stored(tests).length).toBeLessThan(8000);
  expect(stored(tests.toReversed())).toBe(stored(tests));
  expect(stored([...tests.slice(0, -1), { ...tests.at(-1), titles: ["z"] }])).not.toBe(stored(tests));
});
