import { describe, expect, test } from "vitest";
import {
  type Mutant,
  mutatedFiles,
  planDetails,
  planMutants,
  planRemoved,
} from "../../../src/crosscheck/syntax/mutants.ts";
import { parse } from "../../../src/crosscheck/syntax/parse.ts";

const sources = async (files: Record<string, string>) =>
  (await Promise.all(Object.entries(files).map(([path, text]) => parse(path, text)))).filter(
    (source) => source !== undefined,
  );
const plan = async (path: string, before: string, after: string) =>
  planMutants(await sources({ [path]: before }), await sources({ [path]: after }));

const said = ({ how, node }: Mutant) => `${how} ${node.text}`;

const js = (body: string) => `function f(a, b) {\n${body}\n}\n`;
const py = (body: string) => `def f(a, b):\n${body.replace(/^/gm, "    ")}\n`;
const go = (body: string) => `package a\nfunc f(a, b int) (int, error) {\n${body}\n}\n`;
const rs = (body: string) => `fn f(a: u8, b: u8) -> u8 {\n${body}\n}\n`;
const java = (body: string) => `class A { int f(int a, int b) {\n${body}\n} }\n`;

describe("a changed statement", () => {
  test.each([
    ["a.js", js(""), js("if (a) throw b;\nreturn a"), ["negate a", "skip throw b;", "wrong a"]],
    ["a.js", js("if (a) g()"), js("if (a && b) g()"), ["true b"]],
    ["a.js", js("return a < b"), js("return a <= b"), ["restore <="]],
    ["a.js", js("return g(a)"), js("return g(a) + 1"), ["restore g(a) + 1"]],
    ["a.js", "const T = { a: 1 }", "const T = { a: 1, b: g() }", ["wrong g()"]],
    ["a.py", py("return a == None"), py("return a is None"), ["wrong a is None"]],
    ["a.py", py("return a == b"), py("return a is b"), ["restore is"]],
    ["a.py", py("return a / 2"), py("return a / 2.0"), ["restore 2.0"]],
    ["a.py", py("return 1000"), py("return 1_000"), ["wrong 1_000"]],
    ["a.py", py("g()"), py("g()\nif a:\n  return\nh()\nreturn"), ["negate a", "skip return", "skip h()"]],
    ["a.js", js("g(a)"), js("g(a, b)"), ["wrong b"]],
    ["a.ts", "const f = (a) => a", "const f = (a: A): A => !a", ["wrong !a"]],
    ["a.js", js(""), js("while (a) a--"), ["false a", "skip a--"]],
    ["a.py", "def f(a=1): pass", "def f(a=2): pass", ["restore 2"]],
    ["a.py", py("if a:\n  g()\n  h()"), py("if a:\n  g()\nh()"), ["skip h()"]],
    ["a.py", py("g()\nh()"), py("h()\ng()"), ["skip g()"]],
    ["a.py", py("g()"), py("try:\n  g()\nexcept E:\n  pass"), ["reach pass"]],
    ["a.go", go("return 0, nil"), go("c := g(a)\nreturn 0, nil"), ["wrong g(a)"]],
    ["a.go", "package a", "package a\nconst c = 5", ["replace 5"]],
    ["a.rs", rs("a"), rs("if b > 1 { return b; }\na"), ["negate b > 1", "wrong b"]],
    ["A.java", java("return a;"), java("a += b;\nreturn a;"), ["wrong b"]],
  ])("in %s gets one mutant (%#)", async (path, before, after, notes) => {
    const { mutants, unbreakable } = await plan(path, before, after);
    expect([mutants.map(said), unbreakable]).toEqual([notes, []]);
    for (const [, text] of mutatedFiles(mutants, mutants)) expect((await parse(path, text))?.errors).toEqual([]);
  });

  test.each([
    ["a.js", js("check(a);\nreturn a"), js("return a"), ["skip check(a);"]],
    ["a.js", js("save(a)"), js("console.log(a)"), ["skip save(a)"]],
    ["a.js", js("if (a && b) g()"), js("if (a) g()"), ["restore a && b", "true b"]],
    ["a.py", py("g(a, strict=b)"), py("g(a)"), ["restore (a, strict=b)", "wrong b"]],
    ["a.py", py("c = g()"), py("c = None"), ["wrong g()"]],
    ["a.py", py("return escape(a)"), py("return a"), ["restore escape(a)"]],
    ["a.py", py("if a:\n  g()"), py("g()"), ["negate a", "true a", "false a"]],
    ["a.js", js("check(a)"), js("save(a)"), ["skip check(a)"]],
    ["a.js", js("return a * b"), js("return b * a"), []],
  ])("that was removed from %s gets a mutant in the old code (%#)", async (path, before, after, notes) => {
    const { mutants } = planRemoved(await sources({ [path]: before }), await sources({ [path]: after }));
    expect(mutants.map(said)).toEqual(notes);
  });

  test.each([
    [
      "a.js",
      js("return g(a)"),
      js("return b === c ? 0 : h(a)"),
      ["true b === c", "false b === c", "replace 0", "wrong h(a)"],
    ],
    ["a.js", js("g(a)"), js("if (a !== b) g(a)"), ["true a !== b", "false a !== b"]],
    ["a.js", js("return g(a)"), js("return (h(), g(a))"), ["restore (h(), g(a))", "wrong h()"]],
    ["a.js", js(""), js("g().catch(() => {})"), ["reach {}"]],
    ["a.js", "const T = [a]", "const T = [a, b, c]", ["restore [a, b, c]", "wrong b", "wrong c"]],
    ["a.js", js("return a || b"), js("const c = a || b;\nreturn c"), []],
    ["a.js", js("return a"), js("return a === true"), []],
    ["a.js", js("g({ a, b })"), js("g({ a })"), []],
    ["a.py", py("pass"), py("return [c for c in a if c]"), ["true c", "false c"]],
    ["a.py", py("return g(a)"), py("return g(a[:20])"), ["restore a[:20]", "wrong a[:20]", "replace 20"]],
    ["a.go", go("if a > b { g() }"), go("if b < a || c { g() }"), ["false b < a", "false c"]],
    ["a.rs", rs("g(a)"), rs("g(a) as u8"), ["restore g(a) as u8"]],
    ["A.java", java("return a / b;"), java("return b % 0xff;"), ["replace 0xff"]],
  ])("in %s has a mutant for each new detail (%#)", async (path, before, after, notes) => {
    const { mutants } = planDetails(await sources({ [path]: before }), await sources({ [path]: after }));
    expect(mutants.map(said)).toEqual(notes);
    for (const [, text] of mutatedFiles(mutants, mutants)) expect((await parse(path, text))?.errors).toEqual([]);
  });

  test("that is a format keeps its placeholders, so that go vet lets it run", async () => {
    const { mutants } = await plan(
      "a.go",
      go('return 0, fmt.Errorf("a: %s", a)'),
      go('return 0, fmt.Errorf("a: %5q", a)'),
    );
    expect(mutatedFiles(mutants, mutants).get("a.go")).toContain('fmt.Errorf("Q%5q", a)');
  });

  test("is none if its function only moved to another file", async () => {
    const moved = planMutants(
      await sources({ "a.js": `const C = 1;\n${js("g(a)")}` }),
      await sources({ "b.js": `const C = 1;\n${js("g(a)")}` }),
    );
    expect(moved.mutants).toEqual([]);
  });

  test("of each function comes before a second of any, and decisions come first", async () => {
    const { mutants } = await plan("a.js", "", "function f() {\ng();\nif (a) h();\n}\nfunction i() {\nj();\n}");
    expect(mutants.map(({ line }) => line)).toEqual([3, 6, 2, 3]);
  });
});
