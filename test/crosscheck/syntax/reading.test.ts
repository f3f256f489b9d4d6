import { describe, expect, test } from "vitest";
import { crossInline, lineOfTest, sameProgram } from "../../../src/crosscheck/syntax/index.ts";
import { inlineTestsIn, parse } from "../../../src/crosscheck/syntax/parse.ts";

describe("sameProgram", () => {
  test.each([
    ["a.js", "const f = x => g('a', [1,2])", '// Why.\nconst f = (x) =>\n  g("a", [\n 1,\n 2,\n]);\n'],
    ["a.ts", "const f = x => (x + 1)", "const f = (x) => x + 1; /* so */"],
    ["a.tsx", "const a = <b c='d'/>", 'const a = <b c="d" />;'],
    ["a.js", "", "// Nothing.\n"],
    ["a.py", "def f(a):\n  return 'é'\n", '\uFEFFdef f(\r\n    a,\r\n):\r\n    """Doc."""\r\n    return "é"  # so\r\n'],
    ["a.go", "package a\nfunc f() { g(1); h() }", "package a\n\n// F.\nfunc f() {\n\tg(\n1,\n)\n\th()\n}\n"],
    ["a.rs", "fn f() { g(1); }", "/// F.\nfn f() {\n    g(1,);\n}\n"],
    ["A.java", "class A { int f() { return 1; } }", "/** A. */\nclass A {\n  int f() {\n    return (1);\n  }\n}\n"],
  ])("%s: %j is %j", async (path, a, b) => expect(await sameProgram(path, a, b)).toBe(true));

  test.each([
    ["a.js", "f('a b')", "f('a  b')"],
    ["a.js", "(a + b) * c", "a + b * c"],
    ["a.js", "f(`$" + "{a}`)", "f('$" + "{a}')"],
    ["a.js", "function f() { return 1 }", "function f() { return\n1 }"],
    ["a.py", "if a:\n  b()\n  c()\n", "if a:\n  b()\nc()\n"],
    ["a.py", "x = (1,)", "x = (1)"],
    ["a.py", "x[1,]", "x[1]"],
    ["a.py", "x = 'a\\nb'", "x = r'a\\nb'"],
    ["a.go", "package a", "//go:build never\n\npackage a"],
    ["a.rs", "fn f() -> u8 { g() }", "fn f() -> u8 { g(); }"],
    ["a.js", "f(", "f( "],
    ["a.rb", "f 1", "f  1"],
  ])("%s: %j is not %j", async (path, a, b) => expect(await sameProgram(path, a, b)).toBe(false));
});

test("a file that is too long or too deep is not read", async () => {
  expect(await parse("a.js", "a;".repeat(600_000))).toBeUndefined();
  expect(await parse("a.js", `${"[".repeat(5000)}${"]".repeat(5000)}`)).toBeUndefined();
});

describe("inline tests", () => {
  const held = async (path: string, text: string) =>
    inlineTestsIn(await parse(path, text)).map(({ start, end }) => text.slice(start, end).trim());

  test("are found in Rust, but not in its strings or comments", async () => {
    const text = `//! \`\`\`\n//! a();\n//! \`\`\`\nconst S: &str = "é #[test] fn x() {}";\n// #[test]\n/// Prose.\nfn a() {}
impl A {\n/// \`\`\`\n/// b();\n/// \`\`\`\n#[inline]\nfn b() {}\n}\n#[cfg(not(test))]\nfn c() {}\n#[cfg(all(unix, test))]\nmod tests { #[test] fn t() {} }`;
    expect(await held("a.rs", text)).toEqual([
      "//! ```\n//! a();\n//! ```",
      "/// ```\n/// b();\n/// ```",
      "#[cfg(all(unix, test))]\nmod tests { #[test] fn t() {} }",
    ]);
  });

  test.each([
    [
      "a.rs",
      "fn a() { 1 }\n#[cfg(test)]\nmod tests { old }\n",
      "fn a() { 2 }\n#[cfg(test)]\nmod tests { new }\n",
      "fn a() { 1 }\n#[cfg(test)]\nmod tests { new }\n",
    ],
    [
      "a.rs",
      "mod m { fn a() { 1 } }",
      "mod m { fn a() { 2 } #[test] fn t() {} }",
      "mod m { fn a() { 1 } \n#[test] fn t() {}\n}",
    ],
    ["a.rs", "fn a() { 1 }\n#[test]\nfn t() {}", "fn a() { 2 }", "fn a() { 1 }\n"],
    ["a.rs", "fn a() { 1 }", "/// ```\n/// a()\n/// ```\nfn a() { 2 }", "/// ```\n/// a()\n/// ```\nfn a() { 1 }"],
    ["a.rs", "fn a() { 1 }", "fn a() { 1 }\n/// ```\n/// b()\n/// ```\nfn b() {}", "fn a() { 1 }"],
    [
      "a.py",
      'def a():\n  ">>> 1"\n  return 1\n',
      'def a():\n  ">>> 2"\n  return 2\n',
      'def a():\n  ">>> 2"\n  return 1\n',
    ],
    [
      "a.py",
      "class A:\n  def a():\n    b()\n",
      'class A:\n  def a():\n    ">>> 2"\n    c()\n',
      'class A:\n  def a():\n    ">>> 2"\n    b()\n',
    ],
    ["a.py", '"Prose."\nb = 1\n', '">>> b"\nb = 2\n', '">>> b"\nb = 1\n'],
    ["a.py", 'def a():\n  ">>> 1"\n', "def a():\n  return 2\n", 'def a():\n  ""\n'],
    ["a.ts", "a(1)\n", "a(2)\nif (import.meta.vitest) { t() }\n", "a(1)\n\nif (import.meta.vitest) { t() }\n"],
    ["a.go", "package a // >>>", "package b", "package a // >>>"],
  ])("%s: %j with the tests of %j", async (path, code, tests, crossed) => {
    expect(await crossInline(path, code, tests)).toBe(crossed);
  });
});

describe("lineOfTest", () => {
  const js = `describe("a", () => {\n it("works", () => {});\n});\ndescribe("b", () => {\n it("works", () => {});\n it.each([1])("adds %i up", () => {});\n for (const c of cs) it(c.name, () => {});\n});`;
  test.each([
    ["a.test.js", js, ["b", "works"], 5],
    ["a.test.js", js, ["a works"], 2],
    ["a.test.js", js, ["b", "adds 1 up"], 6],
    ["a.test.js", js, ["b", "made up"], 4],
    ["a.test.js", js, ["other"], undefined],
    ["test_a.py", "def test_a(): pass\nclass TestB:\n  @mark\n  def test_a(self): pass", ["TestB", "test_a[1.5-x]"], 4],
    ["test_a.py", "class TestB:\n  def test_a(self): pass\ndef test_a(): pass", ["test_a"], 3],
    ["a_test.go", 'package a\nfunc TestA(t *T) {\n t.Run("is so", func(t *T) {})\n}', ["TestA/is_so"], 3],
    ["a.rs", "mod tests {\n#[test]\nfn a() {}\n}", ["tests::a"], 3],
    ["ATest.java", "class ATest {\n@Test\nvoid a(int b) {}\n}", ["x.ATest", "a(int)[1]"], 3],
  ])("%s %#", async (path, text, titles, line) => expect(await lineOfTest(path, text, titles)).toBe(line));
});
