// The `tests` gate with real runs of mutants, under node:test. The other languages are in mutants.slow.test.ts.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { project } from "../support/crossed.ts";

const tests = (...bodies: string[]) =>
  `const { test, mock } = require("node:test");\nconst assert = require("node:assert/strict");\nconst a = require("../a.js");\n${bodies.map((body, index) => `test("t${index}", () => { ${body} });`).join("\n")}\n`;
const code = (double: string, more = "") => `exports.double = (n) => {\n${double}\n};\n${more}`;
const BASE = { "a.js": code("return n * 2;"), "test/a.test.js": tests("assert.equal(a.double(3), 6);") };
const withHalf = (body: string, testBody: string) => ({
  "a.js": code("return n * 2;", `exports.half = (n) => {\n${body}\n};\n`),
  "test/half.test.js": tests(testBody),
});
const check = (edits: Record<string, string>, keys = {}) => project(BASE, "node --test").check(edits, keys);
const FEATURE = { proof: "feature" };

describe("changed statements", () => {
  test("that no test notices are listed, and fail nothing", async () => {
    const body = 'if (n < 0) {\nthrow new Error("negative");\n}\nconsole.log(n);\nexports.last = n;\nreturn n / 2;';
    expect(await check(withHalf(body, "assert.equal(a.half(6), 3);"), FEATURE)).toMatchObject({
      failures: [],
      concerns: [],
      proved: ["t0"],
      statements: { noticed: 2, untested: 2, not_tried: 0, by_old_tests: 0 },
      untested: [
        { file: "a.js", line: 6, note: "no test runs this" },
        { file: "a.js", line: 9, note: "no test fails when this gives a wrong value" },
      ],
    });
  });

  test("of a refactor are noticed by the old tests, in whichever file they are", async () => {
    const edits = { "a.js": code("const twice = n + n;\nreturn twice;"), "test/b.test.js": tests("assert.ok(a);") };
    expect(await check(edits)).toMatchObject({
      statements: { noticed: 2, untested: 0, by_old_tests: 2 },
      unjudged: [],
    });
  });

  test("that only new tests notice are told apart", async () => {
    const { check } = project({ ...BASE, "test/a.test.js": tests("assert.ok(a);") }, "node --test");
    const edits = {
      "a.js": code("return n + n;"),
      "test/a.test.js": tests("assert.ok(a);", "assert.equal(a.double(3), 6);"),
    };
    expect((await check(edits)).statements).toEqual({ noticed: 1, untested: 0, not_tried: 0, by_old_tests: 0 });
  });

  test("do not hide a removed statement, another module or a data file", async () => {
    const guarded = `const { abs } = require("./b.js");\n${code('if (n > 99) throw new Error("large");\nreturn n * 2;')}`;
    const { check } = project({ ...BASE, "a.js": guarded, "b.js": "", "c.js": "", "a.json": "1" }, "node --test");
    const { unjudged } = await check({
      "a.js": `const { abs } = require("./c.js");\n${code("return n + n;")}`,
      "a.json": "2",
    });
    expect(unjudged).toEqual([
      { file: "a.json", note: "it is not code that tgp can read" },
      { file: "a.js", note: "line 1: a new import is not used, or gives an old name another meaning" },
      { file: "a.js", note: "old line 3: no old test was seen to notice code that is now gone" },
    ]);
  });

  test.each([
    ["logging", "console.log(process.env);\nreturn n + n;", "line 2: tgp makes no mutant"],
    ["logging inside a statement", "return console.log(process.env) || n + n;", "line 2: no old test"],
    ["a look at the environment", "return n + n + Number(Boolean(process.env.OFF));", "line 2: no old test"],
    ["a branch that no test takes", "return n > 99 ? 0 : n + n;", "line 2: no old test"],
    ["a limit that no test reaches", "return Math.min(n * 2, 99);", "line 2: no old test"],
  ])("that the old tests notice do not carry %s past a person", async (_, body, note) => {
    expect(await check({ "a.js": code(body) })).toMatchObject({
      statements: { noticed: 1, untested: 0, by_old_tests: 1 },
      unjudged: [{ file: "a.js", note: expect.stringContaining(note) }],
    });
  });

  test("that no test can be expected to see are not listed as untested, and still need a person", async () => {
    const body = 'exports.last = null;\nif (n !== n)\n// This cannot happen.\nthrow new Error("NaN");\nreturn n * 2;';
    expect(await check({ "a.js": code(body) })).toMatchObject({
      untested: [],
      unjudged: [{ file: "a.js", note: expect.stringMatching(/^lines 2, 5: it tidies up/) }],
    });
  });

  test("are not called untested while the test file that changed with them does not load", async () => {
    const unloadable = (body: string) => `require("a-package-that-is-not-installed");\n${tests(body)}`;
    const { check } = project({ ...BASE, "test/half.test.js": unloadable("") }, "node --test");
    const edits = { ...withHalf("return n / 2;", ""), "test/half.test.js": unloadable("assert.equal(a.half(6), 3);") };
    expect((await check(edits)).statements).toMatchObject({ untested: 0, not_tried: 1 });
  });

  test("of a benchmark are not listed as untested, and still need a person", async () => {
    const { check } = project({ ...BASE, "bench/a.js": "const rounds = 1;" }, "node --test");
    expect(await check({ "bench/a.js": "const rounds = 9;" })).toMatchObject({
      untested: [],
      unjudged: [{ file: "bench/a.js" }],
    });
  });

  test("do not hide a renamed function that an untested file still calls", async () => {
    const named = (name: string) => `exports.${name} = (n) => n * 2;\nexports.double = (n) => exports.${name}(n);`;
    const { check } = project({ ...BASE, "a.js": named("twice"), "cli.js": 'require("./a").twice(1);' }, "node --test");
    expect((await check({ "a.js": named("twofold") })).unjudged).toEqual([
      { file: "a.js", note: "it no longer has a name that is still mentioned" },
    ]);
  });

  test("that loop for ever when broken are noticed", async () => {
    const body = "let k = 0;\nwhile (n > 0) {\nn -= 2;\nk++;\n}\nreturn k;";
    expect((await check(withHalf(body, "assert.equal(a.half(6), 3);"))).statements).toMatchObject({
      noticed: 5,
      not_tried: 0,
    });
  });

  test("are not tried again after an edit to the docs, and give the same answer", async () => {
    const { repo, check } = project(BASE, "node --test");
    const log = join(repo.dir, "../runs");
    const edits = withHalf(
      "exports.last = n;\nreturn n / 2;",
      `if (process.env.TGP_MUTANTS) require("fs").appendFileSync(${JSON.stringify(log)}, "."); assert.equal(a.half(6), 3);`,
    );
    const first = await check(edits);
    const runs = readFileSync(log, "utf8");
    expect(await check({ ...edits, "README.md": "Halves." })).toMatchObject({
      untested: first.untested,
      statements: first.statements,
    });
    expect(readFileSync(log, "utf8")).toBe(runs);
  });
});

describe("a test that fails on the old code", () => {
  const DATA = 'exports.data = require("./a.json");';
  const REAL = "const parts = [n];\nreturn parts.pop().toFixed() / 2;";

  test.each([
    ["asserts nothing", REAL, "a.half(6);", "still passes"],
    ["asserts nothing of a stub", "", "a.half(6);", "still passes"],
    ["checks that a name exists", 'throw new Error("to do");', 'assert.equal(typeof a.half, "function");', "runs none"],
    ["checks only a type", REAL, 'assert.equal(typeof a.half(6), "number");', "still passes"],
    ["mocks its subject", REAL, 'mock.method(a, "half", () => 3); assert.equal(a.half(6), 3);', "runs none"],
    [
      "reads the source",
      "return n / 2;",
      'assert.match(require("fs").readFileSync("a.js", "utf8"), /n \\/ 2/);',
      "runs none",
    ],
    [
      "reads the exact source",
      "return n / 2;",
      "assert.match(String(a.half), /return n \\/ 2;/);",
      "text of the source",
    ],
  ])("is no proof if it %s", async (_, body, testBody, why) => {
    const { proved, failures } = await check(withHalf(body, testBody), FEATURE);
    expect([proved, failures]).toEqual([[], [expect.stringContaining(why)]]);
  });

  test("is no proof of a comment", async () => {
    const edits = {
      "a.js": `${BASE["a.js"]}// Fixed.`,
      "test/b.test.js": tests('assert.match(require("fs").readFileSync("a.js", "utf8"), /Fixed/);'),
    };
    expect((await check(edits, { proof: "bug" })).failures).toEqual([expect.stringContaining("only in comments")]);
  });

  test.each([
    [
      "a crash that is gone",
      { "a.js": code("return n.valueOf() * 2;") },
      { "a.js": code("if (!n) return;\nreturn n.valueOf() * 2;") },
      "a.double();",
    ],
    [
      "a deleted statement",
      { "a.js": code("if (n > 9) n = 9;\nreturn n * 2;") },
      BASE,
      "assert.equal(a.double(10), 20);",
    ],
    [
      "a fix that is made twice over",
      { "a.js": code("const all = [n];\nexports.last = all[0];\nreturn n * 2;") },
      { "a.js": code("const all = [n];\nall.fill(1);\nall.splice(0, 1, 1);\nexports.last = all[0];\nreturn n * 2;") },
      "a.double(5); assert.equal(a.last, 1);",
    ],
    [
      "a log line",
      {},
      { "a.js": code('console.warn("x");\nreturn n * 2;') },
      'const { mock: m } = mock.method(console, "warn"); a.double(1); assert.equal(m.callCount(), 1);',
    ],
    [
      "a data file",
      { "a.json": "1", "a.js": code("return n * 2;", DATA) },
      { "a.json": "2", "a.js": code("return n + n;", DATA) },
      "assert.equal(a.data, 2);",
    ],
  ])("proves %s", async (_, base, edits, testBody) => {
    const { check } = project({ ...BASE, ...base }, "node --test");
    expect(await check({ ...edits, "test/b.test.js": tests(testBody) }, FEATURE)).toMatchObject({
      proved: ["t0"],
      failures: [],
    });
  });

  test("is no proof of a special case for its input", async () => {
    const { proved, concerns } = await check(
      withHalf("if (n === 14) return 7;", "assert.equal(a.half(14), 7);"),
      FEATURE,
    );
    expect([proved, concerns]).toEqual([[], ["special_case a.js"]]);
  });
});

test("a new test that a condition skips is a concern", async () => {
  const skipped = tests("").replace("() => {", "{ skip: process.pid > 0 }, () => {");
  expect((await check({ "test/b.test.js": skipped })).concerns).toEqual(["test_skipped test/b.test.js > t0"]);
});
