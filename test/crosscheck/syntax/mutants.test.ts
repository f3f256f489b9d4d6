import { describe, expect, test } from "vitest";
import { hiddenExports, reboundImports } from "../../../src/crosscheck/syntax/imports.ts";
import { mutatedFiles, planMutants, planRemoved } from "../../../src/crosscheck/syntax/mutants.ts";
import { parse } from "../../../src/crosscheck/syntax/parse.ts";

const sources = async (files: Record<string, string>) =>
  (await Promise.all(Object.entries(files).map(([path, text]) => parse(path, text)))).filter(
    (source) => source !== undefined,
  );
const plan = async (path: string, before: string, after: string) =>
  planMutants(await sources({ [path]: before }), await sources({ [path]: after }));

const js = (body: string) => `function f(a, b) {\n${body}\n}\n`;
const py = (body: string) => `def f(a, b):\n${body.replace(/^/gm, "    ")}\n`;
const go = (body: string) => `package a\nfunc f(a, b int) (int, error) {\n${body}\n}\n`;
const rs = (body: string) => `fn f(a: u8, b: u8) -> u8 {\n${body}\n}\n`;
const java = (body: string) => `class A { int f(int a, int b) {\n${body}\n} }\n`;

describe("a changed statement", () => {
  test.each([
    [
      "a.js",
      js(""),
      js("if (a) throw b;\nreturn a"),
      ["`a` is negated", "`throw b;` is skipped", "`a` gives a wrong value"],
    ],
    ["a.js", js("if (a) g()"), js("if (a && b) g()"), ["`b` is always true"]],
    ["a.js", js("return a < b"), js("return a <= b"), ["`<=` is put back as it was"]],
    ["a.js", js("return g(a)"), js("return g(a) + 1"), ["`g(a) + 1` is put back as it was"]],
    ["a.js", "const T = { a: 1 }", "const T = { a: 1, b: g() }", ["`g()` gives a wrong value"]],
    ["a.js", js("g(a)"), js("g(a, b)"), ["`b` gives a wrong value"]],
    ["a.ts", "const f = (a) => a", "const f = (a: A): A => !a", ["`!a` gives a wrong value"]],
    ["a.js", js(""), js("while (a) a--"), ["`a` is always false", "`a--` is skipped"]],
    ["a.py", "def f(a=1): pass", "def f(a=2): pass", ["`2` is put back as it was"]],
    ["a.py", py("if a:\n  g()\n  h()"), py("if a:\n  g()\nh()"), ["`h()` is skipped"]],
    ["a.py", py("g()\nh()"), py("h()\ng()"), ["`g()` is skipped"]],
    ["a.py", py("g()"), py("try:\n  g()\nexcept E:\n  pass"), ["`pass` is reached"]],
    ["a.go", go("return 0, nil"), go("c := g(a)\nreturn 0, nil"), ["`g(a)` gives a wrong value"]],
    ["a.go", "package a", "package a\nconst c = 5", ["`5` is altered"]],
    ["a.rs", rs("a"), rs("if b > 1 { return b; }\na"), ["`b > 1` is negated", "`b` gives a wrong value"]],
    ["A.java", java("return a;"), java("a += b;\nreturn a;"), ["`b` gives a wrong value"]],
  ])("in %s gets one mutant (%#)", async (path, before, after, notes) => {
    const { mutants, unbreakable } = await plan(path, before, after);
    expect([mutants.map(({ note }) => note), unbreakable]).toEqual([notes, []]);
    for (const [, text] of mutatedFiles(mutants, mutants)) expect((await parse(path, text))?.errors).toEqual([]);
  });

  test.each([
    ["a.js", js("g(a)"), js("// Why.\nconsole.log(a);\nif (a) logger.debug(b);\ng(\na,\n);")],
    ["a.ts", js("let c = g(a)"), `import a from "a";\ninterface I {}\nexport ${js("const c: C = g(a as A)")}`],
    ["a.js", "const version = '1.0.0'", "const version = '1.1.0'"],
    ["a.js", `${js("g(a)")}function h() { return 1 }`, `function h() { return 1 }\n${js("g(a)")}`],
    [
      "a.py",
      py("g(a)"),
      `import a\n__all__ = ["f"]\nif TYPE_CHECKING:\n  B = g()\n${py('"""Doc."""\nlog.info(a)\ng(a)').replace("a, b", "a: A, b")}`,
    ],
    ["a.go", go("return 0, nil"), `${go('log.Printf("a")\nreturn 0, nil')}type T struct { a int }`],
    ["a.rs", rs("a"), `use a::b;\n#[inline]\npub ${rs('debug!("a");\na')}#[cfg(test)]\nmod tests { fn g() { h(); } }`],
    ["A.java", java("return a;"), `import a.B;\n${java('LOG.info("a");\nreturn a;')}`],
  ])("in %s is left out (%#)", async (path, before, after) => {
    expect(await plan(path, before, after)).toMatchObject({ mutants: [], unbreakable: [] });
  });

  test.each([
    ["a.py", py("g()"), `@cache\n${py("g()")}`],
    ["a.py", "class A(B): pass", "class A(C): pass"],
    ["a.js", js("g(a)"), js("g(a)").replace("a, b", "b, a")],
    ["a.js", js("g(a)"), `async ${js("g(a)")}`],
    ["a.js", "", 'import "./patch.js";'],
    ["a.go", 'package a\ntype T struct { A int `json:"a"` }', 'package a\ntype T struct { A int `json:"b"` }'],
  ])("in %s has nothing to break (%#)", async (path, before, after) => {
    expect((await plan(path, before, after)).unbreakable).toHaveLength(1);
  });

  test.each([
    ["a.js", js("check(a);\nreturn a"), js("return a"), ["`check(a);` is skipped"]],
    ["a.js", js("save(a)"), js("console.log(a)"), ["`save(a)` is skipped"]],
    ["a.js", js("if (a && b) g()"), js("if (a) g()"), ["`b` is always true"]],
    ["a.py", py("g(a, strict=b)"), py("g(a)"), ["`b` gives a wrong value"]],
    ["a.py", py("c = g()"), py("c = None"), ["`g()` gives a wrong value"]],
    ["a.js", js("return a * 2"), js("return a + a"), []],
  ])("that was removed from %s gets a mutant in the old code (%#)", async (path, before, after, notes) => {
    const { mutants } = planRemoved(await sources({ [path]: before }), await sources({ [path]: after }));
    expect(mutants.map(({ note }) => note)).toEqual(notes);
  });

  test.each([
    ["a.js", 'import { a } from "./a.js";', 'import { a } from "./b.js";', 1],
    ["a.js", 'import { a } from "./m.js";', 'import { b as a } from "./m.js";', 1],
    ["a.js", 'import { a } from "fs";', 'import { b, a } from "node:fs";', 0],
    ["a.py", "from m import a", "from n import a", 1],
    ["a.py", "import json", "import ujson as json", 1],
    ["a.py", "from m import b", "from m import (c, b)\nimport os", 0],
    ["a.go", 'package a\nimport "crypto/rand"', 'package a\nimport "math/rand"', 1],
    ["a.go", 'package a\nimport "os"', 'package a\nimport (\n"io"\n"os"\n)', 0],
    ["a.rs", "use m::B;", "use n::B;", 1],
    ["a.rs", "use m::B;", "use m::{B, C};", 0],
    ["A.java", "import m.B;", "import n.B;", 1],
  ])("may hide in an import of %s (%#)", async (path, before, after, count) => {
    const as = path.replace(/^a/i, "x");
    expect(reboundImports(await sources({ [as]: before }), await sources({ [as]: after }))).toHaveLength(count);
  });

  test.each([
    ["a.js", "export function f() {}", "function f() {}", 1],
    ["a.js", 'export { f, g } from "./b.js";', 'export { f } from "./b.js";', 1],
    ["a.js", "const f = 1, g = 2; module.exports = { f, g };", "const f = 1, g = 2; module.exports = { f };", 1],
    ["a.rs", "pub fn f() {}", "fn f() {}", 1],
    ["a.js", "export const f = () => 1;", "function f() { return 1 }\nexport { f };", 0],
    ["a.js", "export function f() {}", "export function g() {}", 0],
  ])("may hide in an export of %s (%#)", async (path, before, after, count) => {
    expect(hiddenExports(await sources({ [path]: before }), await sources({ [path]: after }))).toHaveLength(count);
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
