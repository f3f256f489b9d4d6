// One change in each language: a guard that no test runs, a value that none looks at, and a result that one checks.
import { execFileSync } from "node:child_process";
import { symlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, test } from "vitest";
import { mutatedFiles, planMutants } from "../../src/crosscheck/syntax/mutants.ts";
import { parse } from "../../src/crosscheck/syntax/parse.ts";
import { project } from "../support/crossed.ts";
import { sandbox } from "../support/sandbox.ts";
import { lacks } from "../support/tools.ts";

const found = (file: string, guard: number, value: number) => ({
  failures: [],
  concerns: [],
  proved: [expect.stringMatching(/half/i)],
  statements: { noticed: 2, untested: 2, not_tried: 0 },
  untested: [
    { file, line: guard, note: "no test runs this" },
    { file, line: value, note: "no test fails when this gives a wrong value" },
  ],
});
const FEATURE = { proof: "feature" };

test("TypeScript, where vitest tries every mutant in one start", async () => {
  const files = { ".gitignore": "node_modules\n", "a.ts": "", "a.test.ts": 'test("old", () => {});' };
  const { repo, check } = project(files, "node node_modules/vitest/vitest.mjs run --globals");
  symlinkSync(resolve("node_modules"), join(repo.dir, "node_modules"));
  const log = join(repo.dir, "../starts");
  const edits = {
    "a.ts":
      "export function half(n: number): number {\n  if (n < 0)\n    return 0;\n  half.last = n;\n  return n / 2;\n}",
    "b.test.ts": `import { half } from "./a";\nif (process.env.TGP_MUTANTS) require("fs").appendFileSync(${JSON.stringify(log)}, process.ppid + "\\n");
test("half", () => expect(half(6)).toBe(3));\ntest("hollow", () => { half(6) });`,
  };
  expect(await check(edits, FEATURE)).toMatchObject(found("a.ts", 3, 4));
  expect(new Set(repo.read("../starts").split("\n").slice(0, 4)).size).toBe(1);
});

test.skipIf(lacks("pytest", "--version"))("Python", async () => {
  const files = { ".gitignore": "__pycache__\n.pytest_cache\n", "a.py": "", "test_old.py": "def test_old(): pass\n" };
  const edits = {
    "a.py":
      '"""Doc."""\nfrom __future__ import annotations\ndef half(n):\n    if n < 0:\n        raise ValueError(n)\n    half.last = n\n    return n // 2\n',
    "test_a.py":
      "import a\ndef test_half():\n    assert a.half(6) == 3\ndef test_hollow():\n    assert a.half(6) is not None\n",
  };
  expect(await project(files, "PYTHONPATH=. pytest").check(edits, FEATURE)).toMatchObject(found("a.py", 5, 6));
});

test.skipIf(lacks("go", "version"))("Go", async () => {
  const suite = (body: string) => `package a\nimport "testing"\n${body}\n`;
  const files = {
    "go.mod": "module a\ngo 1.13\n",
    "a.go": "package a\n",
    "old_test.go": suite("func TestOld(t *testing.T) {}"),
  };
  const edits = {
    "a.go":
      "package a\nvar last int\nfunc Half(n int) (int, error) {\n\tif n < 0 {\n\t\treturn 0, nil\n\t}\n\tlast = n\n\treturn n / 2, nil\n}\n",
    "a_test.go": suite(
      "func TestHalf(t *testing.T) { if n, _ := Half(6); n != 3 { t.Fatal(n) } }\nfunc TestHollow(t *testing.T) { Half(6) }",
    ),
  };
  expect(await project(files, "go test ./...").check(edits, FEATURE)).toMatchObject(found("a.go", 5, 7));
});

test.skipIf(lacks("go", "version"))("Go, where a test panics before it gets to its cases", async () => {
  const code = (body: string) => `package a\nfunc Names() []string {\n${body}\n}\n`;
  const files = {
    "go.mod": "module a\ngo 1.13\n",
    "a.go": code('return []string{"a"}'),
    "a_test.go":
      'package a\nimport "testing"\nfunc TestOld(t *testing.T) {}\nfunc TestNames(t *testing.T) { t.Run(Names()[0], func(t *testing.T) {}) }\n',
  };
  const { statements } = await project(files, "go test ./...").check({
    "a.go": code('all := []string{"a"}\nreturn all'),
  });
  expect(statements).toMatchObject({ noticed: 2, untested: 0 });
});

test.skipIf(lacks("go", "version"))("Go, where a subtest leaves its assertions to a closure, or has none", async () => {
  const files = { "go.mod": "module a\ngo 1.13\n", "a.go": "package a\n" };
  const judged = async (check: string) => {
    const { untested } = await project(files, "go test ./...").check({
      "a.go":
        "package a\nfunc Set(m map[int]int) int {\nif m == nil {\nm = map[int]int{}\n}\nm[1] = 2\nreturn m[1]\n}\n",
      "a_test.go": `package a\nimport "testing"\nfunc TestSet(t *testing.T) {\ncheck := func() { ${check} }\nt.Run("nil", func(t *testing.T) { check() })\n}\n`,
    });
    return untested.filter(({ line }) => line === 3).map(({ note }) => note);
  };
  expect(await judged("if Set(nil) != 2 { t.Fail() }")).toEqual([]);
  expect(await judged("Set(nil)")).toEqual(["only a test that asserts no value fails when this condition is negated"]);
});

test.skipIf(lacks("cargo", "--version"))("Rust, with warnings denied and without std", async () => {
  const head = "#![no_std]\n#![deny(warnings)]\n#![forbid(unsafe_code)]\n";
  const old = "#[test]\nfn old() {}\n";
  const files = {
    ".gitignore": "target\nCargo.lock\n",
    "Cargo.toml": '[package]\nname = "a"\nversion = "0.1.0"\n',
    "src/lib.rs": head + old,
  };
  const half =
    "pub fn half(n: i32, last: &mut i32) -> Option<i32> {\n    if n < 0 {\n        return None;\n    }\n    *last = n;\n    Some(n / 2)\n}\n";
  const tests =
    "#[test]\nfn halves() { assert_eq!(half(6, &mut 0), Some(3)); }\n#[test]\nfn hollow() { half(6, &mut 0); }\n";
  const evidence = await project(files, "cargo test --offline").check(
    { "src/lib.rs": head + half + old + tests },
    FEATURE,
  );
  expect(evidence).toMatchObject({ ...found("src/lib.rs", 6, 8), proved: ["halves"] });
});

test.skipIf(lacks("javac", "-version"))("Java's mutants build, and each changes the result", async () => {
  const text = `class A {
  static String half(int n) { if (n < 0) throw new IllegalArgumentException(); long half = n / 2; return "" + half; }
  public static void main(String[] words) { try { System.out.print(half(6)); } catch (RuntimeException e) { System.out.print("threw"); } }
}`;
  const source = await parse("A.java", text);
  const { mutants } = planMutants([], source ? [source] : []);
  const repo = sandbox().repo(Object.fromEntries(mutatedFiles(mutants)));
  execFileSync("javac", ["-Xlint:all", "-Werror", "A.java"], { cwd: repo.dir });
  const run = (id = 0) =>
    `${execFileSync("java", ["A"], { cwd: repo.dir, env: { ...process.env, TGP_MUTANTS: `,${id},` } })}`;
  const results = mutants.filter(({ line }) => line === 2).map(({ id }) => run(id));
  expect([run(), results]).toEqual(["3", ["threw", "3", "tgp", "0"]]);
});
