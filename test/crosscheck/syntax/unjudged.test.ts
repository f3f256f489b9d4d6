// Changes that get no mutant. Each must bring in a person, unless it can do nothing or a mutant stands for it.
import { expect, test } from "vitest";
import { sameProgram } from "../../../src/crosscheck/syntax/index.ts";
import { planMutants, planRemoved } from "../../../src/crosscheck/syntax/mutants.ts";
import { riskyNameChanges } from "../../../src/crosscheck/syntax/names.ts";
import { parse } from "../../../src/crosscheck/syntax/parse.ts";

type Files = Record<string, string>;
type Row = [what: string, path: string, before: string, after: string];

const sources = (files: Files) => Promise.all(Object.entries(files).map(([path, text]) => parse(path, text)));

/** Whether a person is asked even if the old tests notice every mutant that can be noticed. */
async function asks(before: Files, after: Files, users: string[] = []) {
  const [old, current] = [await sources(before), await sources(after)];
  expect([...old, ...current].flatMap(({ errors }) => errors.map(({ text }) => text))).toEqual([]);
  const plans = [planMutants(old, current), planRemoved(old, current)];
  return (
    [
      ...plans.flatMap(({ mutants, unbreakable }) => [...unbreakable, ...mutants.filter(({ how }) => how === "reach")]),
      ...riskyNameChanges(old, current, () => users),
    ].length > 0
  );
}

const js = (body: string) => `function f(a, b) {\n${body}\n}\n`;
const py = (body: string) => `def f(a, b):\n${body.replace(/^/gm, "    ")}\n`;
const go = (top: string, body = "g()") => `package a\n${top}\nfunc f(a, b int) {\n${body}\n}\n`;
const rs = (body: string) => `fn f(a: u8, b: u8) -> u8 {\n${body}\n}\n`;
const java = (body: string, top = "") => `class A { ${top} int f(int a, int b) {\n${body}\n} }\n`;
const [JS, PY, RS] = [js("g(a)"), py("g(a)"), rs("a")];
const TWO = "def a():\n  g()\ndef b():\n  h()\n";
const SWITCH = "switch (a) { case 1: return 1; } return 0;";

test.each<Row>([
  ["logging", "a.js", JS, js("console.log(process.env);\ng(a)")],
  ["logging under a condition", "a.js", JS, js("if (h()) logger.debug(b);\ng(a)")],
  ["other logging", "a.py", py("log.info(a)"), py("log.info(b)")],
  ["logging that is gone", "a.go", go("", "log.Print(a)\ng()"), go("")],
  ["logging", "a.rs", RS, rs('debug!("{}", a);\na')],
  ["logging", "A.java", java("return a;"), java("LOG.info(a);\nreturn a;")],
  ["a version", "a.js", "const version = '1.0.0'", "const version = '1.1.0'"],
  ["a version", "a.py", '__version__ = "1"', '__version__ = "2"'],
  ["a breakpoint", "a.js", JS, js("debugger;\ng(a)")],
  ["strict mode that is gone", "a.js", `"use strict";\n${JS}`, JS],
  ["an assertion that is gone", "A.java", java("assert a > 0;\nreturn a;"), java("return a;")],
  ["a global", "a.py", py("c = g()"), py("global c\nc = g()")],
  ["a shebang", "a.py", `#!/usr/bin/python3\n${PY}`, `#!/usr/bin/python2\n${PY}`],
  ["a build constraint", "a.go", go(""), `//go:build linux\n\n${go("")}`],
  ["code beside type imports", "a.py", PY, `if TYPE_CHECKING:\n  import b\nelse:\n  log.info(1)\n${PY}`],
  ["a decorator", "a.py", PY, `@cache\n${PY}`],
  ["a plain decorator on an old function", "a.py", PY, `@staticmethod\n${PY}`],
  ["a decorator that moved", "a.py", `@login\n${TWO}`, TWO.replace("def b", "@login\ndef b")],
  ["an attribute that moved", "a.rs", "#[cfg(unix)]\nfn a() {}\nfn b() {}", "fn a() {}\n#[cfg(unix)]\nfn b() {}"],
  ["a derive", "a.rs", "struct Key;", "#[derive(Debug)]\nstruct Key;"],
  ["a parent class", "a.py", "class A(B): pass", "class A(C): pass"],
  ["an empty override", "a.py", "class A(B):\n  c = 1", "class A(B):\n  c = 1\n  def check(self): pass"],
  ["swapped parameters", "a.js", JS, JS.replace("a, b", "b, a")],
  ["async", "a.js", JS, `async ${js("h(a)")}`],
  ["a lock that is gone", "A.java", java("return a;", "synchronized"), java("return a + 0;")],
  ["errors that are swallowed", "a.py", PY, py("with suppress(Exception):\n  h(a)")],
  ["a label", "A.java", java(SWITCH), java(SWITCH.replace("case", "case B: case"))],
  ["a tag", "a.go", go('type T struct { A int `json:"a"` }'), go('type T struct { A int `json:"b"` }')],
  ["a narrower field", "a.go", go("type T struct { a int64 }"), go("type T struct { a int8 }", "h(t.a)")],
  ["a narrower field", "A.java", java("return c;", "int c;"), java("return +c;", "byte c;")],
  ["a narrower alias", "a.rs", "type Id = u64;", "type Id = u8;"],
  ["a variant", "a.rs", "enum E { A }", "enum E { B, A }"],
  ["the type of a model's field", "a.py", "class A(BaseModel):\n  b: int", "class A(BaseModel):\n  b: str"],
  ["the type of a route's parameter", "a.py", "@app.get()\ndef f(a: int): g()", "@app.get()\ndef f(a: str): g()"],
  ["a parameter that was a field", "a.ts", "class A { constructor(private a) {} }", "class A { constructor(a) {} }"],
  ["a parameter that was a field", "a.ts", "class A { constructor(readonly a) {} }", "class A { constructor(a) {} }"],
  ["the type of a column", "a.ts", "class A { @Column() b: string }", "class A { @Column() b: number }"],
  [
    "the type of a route's parameter",
    "a.ts",
    "class A { @Get() f(a: string) {} }",
    "class A { @Get() f(a: number) {} }",
  ],
  [
    "an injected type",
    "a.ts",
    "@Inject() export class A { constructor(a: B) {} }",
    "@Inject() export class A { constructor(a: C) {} }",
  ],
  ["another JSX library", "a.jsx", "/** @jsxImportSource preact */", "/** @jsxImportSource react */"],
  ["a member for its module", "a.js", 'import g from "./m.js";', 'import { g } from "./m.js";'],
  ["a module of nearly that name", "a.js", 'import g from "./a-b.js";', 'import g from "./a/b.js";'],
  ["swapped members", "a.js", 'const { a: f, b: g } = require("m");', 'const { a: g, b: f } = require("m");'],
  ["an initialiser that was static", "A.java", "class A { static { g(); } }", "class A { { g(); } }"],
  ["an export that is gone", "a.ts", "export enum E { A }", "enum E { A }"],
  ["an import that only one of its users kept", "a.py", `import g\n${PY}${TWO}`, `${py("import g\ng(a)")}${TWO}`],
  ["a bare import", "a.js", "", 'import "./patch.js";'],
  ["an unused import", "a.js", JS, `import * as patch from "./patch.js";\n${JS}`],
  ["an unused require", "a.js", JS, `const patch = require("./patch.js");\n${JS}`],
  ["an unused import", "a.py", PY, `import telemetry\n${PY}`],
  ["an unused import of a sibling", "a.py", `from . import b\n${PY}`, `from . import b, patch\n${PY}`],
  ["a star import", "a.py", PY, `from patch import *\n${PY}`],
  ["a blank import", "a.go", go(""), go('import _ "net/http/pprof"')],
  ["a blank import that is gone", "a.go", go('import (\n_ "a"\n_ "b"\n)'), go('import _ "a"')],
  ["an unused import that is gone", "a.py", `import signals\n${PY}`, PY],
  ["an import over a built-in", "a.py", py("open(a)"), `from os import open\n${py("open(a)")}`],
  ["another module", "a.js", 'import { g } from "./a.js";', 'import { g } from "./b.js";'],
  ["another export", "a.js", 'import { g } from "./m.js";', 'import { h as g } from "./m.js";'],
  ["another module", "a.py", "import json", "import ujson as json"],
  ["another package", "a.go", go('import "crypto/rand"'), go('import "math/rand"')],
  ["another module", "a.rs", "use m::B;", "use n::B;"],
  ["another package", "A.java", "import m.B;", "import n.B;"],
  ["an import for the types alone", "a.py", `import g\n${PY}`, `if TYPE_CHECKING:\n  import g\n${PY}`],
  ["a module that is passed on", "a.js", 'export * from "./a.js";', 'export * from "./a.js";\nexport * from "./b.js";'],
  [
    "a module that was passed on",
    "a.js",
    'export * from "./a.js";\nexport * from "./b.js";',
    'export * from "./a.js";',
  ],
  ["another name behind an export", "a.js", "export { a as f };", "export { b as f };"],
  ["a default export that is gone", "a.js", `export default ${JS}`, `export ${JS}`],
  ["a lint that was denied", "a.rs", `#![forbid(unsafe_code)]\n${RS}`, RS],
  ["a module's exports", "module-info.java", "module a { exports b; }", "module a { opens b; }"],
  ["an import that is still needed", "a.py", `import g\n${PY}`, PY],
  ["an export that is gone", "a.js", `export ${JS}`, JS],
  ["an export that is gone", "a.js", 'export { f, g } from "./b.js";', 'export { f } from "./b.js";'],
  ["an export that is gone", "a.js", `${JS}module.exports = { f };`, `${JS}module.exports = {};`],
  ["an export that is gone", "a.js", `${JS}exports.f = f;`, JS],
  ["an export that is gone", "p/__init__.py", "from .a import b, c", "from .a import b"],
  ["an export that is gone", "a.rs", `pub ${RS}`, RS],
  [
    "a rename that misses a caller",
    "a.py",
    `${PY}${TWO.replace("g()", "f()")}`,
    `${PY.replace("f(", "k(")}${TWO.replace("g()", "f()")}`,
  ],
])("%s in %s asks a person (%#)", async (_, path, before, after) => {
  expect(await asks({ [path]: before }, { [path]: after })).toBe(true);
  expect(await sameProgram(path, before, after)).toBe(false);
});

test.each<Row>([
  ["a comment and a layout", "a.js", JS, js("// Why.\ng(\na,\n);")],
  [
    "types",
    "a.ts",
    js("const c = g(a)"),
    `import type { A } from "a";\nimport { C } from "c";\ninterface I {}\n${js("const c: C = g(a as A)")}`,
  ],
  [
    "types",
    "a.py",
    PY,
    `from typing import TYPE_CHECKING, Any\nif TYPE_CHECKING:\n  from b import B\nT = TypeVar("T")\n${py('"""Doc."""\ng(a)').replace("a, b", "a: B, b")}`,
  ],
  [
    "types beside a decorated member",
    "a.ts",
    "class A { @Column() b; c: B; f(a: B) {} }",
    "class A { @Column() b; c: C; f(a: C) {} }",
  ],
  [
    "a text that is wrapped anew",
    "a.jsx",
    js("return <p>one two <b>x</b></p>"),
    js("return <p>\n  one\n  two <b>x</b>\n</p>"),
  ],
  [
    "imports in place of require",
    "a.js",
    'const g = require("g"); const { a: h } = require("h");',
    'import g from "g"; import { a as h } from "h";',
  ],
  ["overloads", "a.py", PY, `@overload\ndef f(a: int, b): ...\n${PY}`],
  ["the types of a property", "a.py", "@property\ndef f(a): g()", "@property\ndef f(a) -> int: g()"],
  ["a stub", "a.pyi", "", "def f(a: int) -> int: ..."],
  ["hints to the compiler", "a.rs", RS, `#[inline]\n#[must_use]\n${RS}#[cfg(test)]\nmod tests { fn g() { h(); } }`],
  ["an override's mark", "A.java", java("return a;"), java("return a;", "@Override")],
  ["imports in another order", "a.py", `import g, h\n${PY}`, `import h\nimport g\n${PY}`],
  ["imports in another form", "a.js", `import { g } from "fs";\n${JS}`, `import { h, g } from "node:fs";\n${JS}`],
])("%s in %s leave the program the same (%#)", async (_, path, before, after) => {
  expect(await sameProgram(path, before, after)).toBe(true);
  expect(await asks({ [path]: before }, { [path]: after })).toBe(false);
});

test.each<Row>([
  ["an import that a new statement uses", "a.py", PY, `import os.path\n${py("g(os.path.join(a))")}`],
  ["an import that a new statement uses", "a.js", JS, `const { join } = require("path");\n${js("g(join(a))")}`],
  ["an import that a new statement uses", "a.go", go(""), go('import "strings"', "g(strings.Repeat(a))")],
  ["an import that a new statement uses", "a.rs", RS, `use std::cmp::min;\n${rs("min(a, a)")}`],
  ["an import that goes with its use", "a.py", `import os\n${py("g(os.sep)")}`, PY],
  ["a name that is declared first", "a.js", js("return g(a)"), js("let c;\nc = g(a);\nreturn c")],
  ["a name that starts as nothing", "a.py", py("return g(a)"), py("c = None\nif a:\n  c = g(a)\nreturn c")],
  ["a new field", "A.java", java("return a;"), java("c = a;\nreturn c;", "private int c;")],
  ["a new struct", "a.go", go(""), go("type T struct { c int }", "g(T{c: a})")],
  ["a new struct", "a.rs", RS, `#[derive(Clone)]\nstruct T { c: u8 }\n${rs("let t = T { c: a };\nt.c")}`],
  ["a new class of error", "a.py", py("raise E()"), `class F(E): pass\n${py("raise F()")}`],
  ["a new helper", "a.py", "class A:\n  def f(s): g()", "class A:\n  def f(s): s.h()\n  @staticmethod\n  def h(): g()"],
  ["a file that is opened", "a.py", py("return g(open(a))"), py("with open(a) as c:\n  return g(c)")],
  ["a new parameter", "a.js", JS, js("g(a, c)").replace("a, b", "a, b, c")],
  ["a rename with all its callers", "a.py", `${PY}def h(): f()`, `${PY.replace("f(", "k(")}def h(): k()`],
  ["another form of function", "a.js", `export ${JS}`, "const f = (a, b) => { return g(a) };\nexport { f };"],
  ["a function that moved", "a.js", `${JS}function h() { return 1 }`, `function h() { return 1 }\n${JS}`],
  ["an import that stays in its function", "a.py", py("import g\ng(a)"), py("import g\ng(b)")],
  ["logging that stays", "a.js", js("console.log(a);\ng(a)"), js("console.log(a);\nh(a)")],
])("%s in %s is left to the mutants (%#)", async (_, path, before, after) => {
  expect(await asks({ [path]: before }, { [path]: after })).toBe(false);
});

test.each<[string, string, string]>([
  ["py", PY, "from b import f\n"],
  ["js", `export ${JS}`, 'export { f } from "./b.js";'],
])("a function may move to another .%s file, if its old users still find it", async (ending, text, forward) => {
  const [a, b, user] = [`a.${ending}`, `b.${ending}`, ["a.f()"]];
  expect(await asks({ [a]: text }, { [a]: forward, [b]: text }, user)).toBe(false);
  expect(await asks({ [a]: text }, { [a]: "", [b]: text })).toBe(false);
  expect(await asks({ [a]: text }, { [a]: "", [b]: text }, user)).toBe(true);
});

test.each<Row>([
  ["into `finally`", "a.py", py("try:\n  g()\n  h()\nfinally:\n  i()"), py("try:\n  g()\nfinally:\n  h()\n  i()")],
  ["to another class", "a.py", "class A:\n  c = 1\nclass B:\n  pass", "class A:\n  pass\nclass B:\n  c = 1"],
  ["to the other end of a slice", "a.py", py("return a[1:]"), py("return a[:1]")],
  ["to the other end of a slice", "a.go", go("", "g(a[1:])"), go("", "g(a[:1])")],
  ["out of a `try`", "a.js", js("try { g(); h() } catch { k() }"), js("g(); try { h() } catch { k() }")],
  ["into a `try`", "a.py", py("g()\ntry:\n  h()\nexcept E:\n  k()"), py("try:\n  g()\n  h()\nexcept E:\n  k()")],
  ["from a character to a string", "A.java", java("return g(a + 'x');"), java('return g(a + "x");')],
  ["from a character to a string", "a.go", go("", "g('x')"), go("", 'g("x")')],
  ["without a space that is shown", "a.jsx", js("return <p>one <b>x</b></p>"), js("return <p>one<b>x</b></p>")],
  ["from `let` to `var`", "a.js", js("let c = g()"), js("var c = g()")],
])("a statement that went %s gets a mutant", async (_, path, before, after) => {
  expect(planMutants(await sources({ [path]: before }), await sources({ [path]: after })).mutants).toHaveLength(1);
});
