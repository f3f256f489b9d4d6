import { describe, expect, test } from "vitest";
import { bentCode, loosenedChecks } from "../../../src/crosscheck/syntax/review.ts";

const js = (body: string) => `test("a", async (t) => {\n${body}\n});\n`;
const py = (body: string) => `def test_a(self):\n${body.replace(/^/gm, "    ")}\n`;
const go = (body: string) => `package a\nfunc TestA(t *testing.T) {\n${body}\n}\n`;
const rs = (body: string) => `fn f() {}\n#[cfg(test)]\nmod tests {\n#[test]\nfn a() {\n${body}\n}\n}\n`;
const java = (body: string) => `class ATest {\n@Test\nvoid a() {\n${body}\n}\n}\n`;
const FILES = new Map([
  [js, "a.test.ts"],
  [py, "test_a.py"],
  [go, "a_test.go"],
  [rs, "lib.rs"],
  [java, "ATest.java"],
]);
type Row = [wrap: typeof js, before: string, after: string];

const inFile = (path: string, before: string | undefined, after: string) =>
  loosenedChecks([{ path, isTest: /test/i.test(path), before, after }]);
const inTest = (...[wrap, before, after]: Row) => inFile(FILES.get(wrap) ?? "", wrap(before), wrap(after));
const kinds = (concerns: { kind: string }[]) => concerns.map(({ kind }) => kind);

describe("an old assertion or case", () => {
  const table = (rows: string) => `for _, c := range []T{${rows}} {\nif f(c.in) != c.out { t.Error() }\n}`;

  test.each<Row>([
    [js, "expect(f(1)).toBe(2); expect(f(2)).toBe(3)", "expect(f(1)).toBe(2)"],
    [js, "expect(f(1)).toBe(2)", "expect(f(1)).toBeTruthy()"],
    [js, "expect(f(1)).toBe(2)", "expect(f(1))"],
    [js, "expect(f(1)).toBe(2)", "// expect(f(1)).toBe(2)"],
    [js, "assert.strictEqual(f(1), 2)", "assert.equal(f(1), 2)"],
    [js, "expect(f(1)).toEqual({ a: 1, b: 2 })", "expect(f(1)).toMatchObject({ a: 1 })"],
    [js, "expect(() => f(1)).toThrow('no')", "expect(() => f(1)).toThrow()"],
    [js, "const want = 2; t.is(f(1), want)", "const want = f(1); t.is(f(1), want)"],
    [js, "const got = f(7); t.is(got, 2)", "const got = f(1); t.is(got, 2)"],
    [js, "const got = f(2); t.is(got, 2)", "const got = 2; t.is(got, 2)"],
    [js, "const a = f(), b = g(); t.is(a, b)", "const a = f(), b = g(); t.is(a, a)"],
    [js, "expect(f(1)).toBe(2)", "return; expect(f(1)).toBe(2)"],
    [js, "expect(f(1)).toBe(2)", "if (process.env.CI) return; expect(f(1)).toBe(2)"],
    [js, "expect(f(1)).toBe(2)", "if (false) expect(f(1)).toBe(2)"],
    [js, "expect(f(1)).toBe(2)", "try { expect(f(1)).toBe(2) } catch {}"],
    [js, "expect(f(1)).toBe(2)", "const later = () => { expect(f(1)).toBe(2) }"],
    [js, "expect(f(1)).toBe(2)", "setTimeout(() => expect(f(1)).toBe(2))"],
    [js, "await expect(f(1)).rejects.toThrow()", "expect(f(1)).rejects.toThrow()"],
    [js, "for (const n of [1, 5]) assert(f(n))", "for (const n of [1]) assert(f(n))"],
    [js, "for (const n of all()) assert(f(n))", "for (const n of all().slice(0, 1)) assert(f(n))"],
    [js, "for (const n of all()) assert(f(n))", "for (const n of []) assert(f(n))"],
    [js, "it.each([[1, 2], [3, 4]])('b', (a, b) => t.is(f(a), b))", "it.each([[1, 2]])('b', (a, b) => t.is(f(a), b))"],
    [js, "const doc = `\n  a\n  b\n`; t.is(f(doc), 2)", "const doc = `\na\nb\n`; t.is(f(doc), 2)"],
    [js, "const doc = `\na\n  b\n`; t.is(f(doc), 2)", "const doc = `\n  a\n  b\n`; t.is(f(doc), 2)"],
    [js, "expect(f()).to.have.property('a').that.equals(1)", "expect(f()).to.have.property('a').that.equals(2)"],
    [js, "f(1, 2).should.equal(3)", "f(1, 2).should.equal(4)"],
    [js, "got.should.equal(3)", "three.should.equal(3)"],
    [py, "self.assertEqual(f(), 1)", "self.assertGreaterEqual(f(), 1)"],
    [py, "self.assertGreaterEqual(f(), 1)", "self.assertLessEqual(f(), 1)"],
    [js, "deepStrictEqual(f(), [1])", "ok(f())"],
    [js, "await request(app).get('/').expect(200)", "await request(app).get('/')"],
    [java, "mvc.perform(g()).andExpect(status().isOk());", "mvc.perform(g());"],
    [go, "s.Require().Equal(1, f())", "f()"],
    [go, "s.Equal(1, f())", "s.Equal(2, f())"],
    [go, "assert := assert.New(t)\nassert.True(f())", "assert := assert.New(t)\nassert.True(true)"],
    [rs, "prop_assert_eq!(f(), 1);", "f();"],
    [py, "assert f(1) == 2", "pass"],
    [py, "assert f(1)", "assert f(1) == f(1)"],
    [py, "for a, b, c in [(1, True, 3)]: assert f(a, b) == c", "for a, b, c in [(1, False, 3)]: assert f(a, b) == c"],
    [py, "assert f(1) == 2", "assert f(1) == 2 or True"],
    [py, "assert f(1) == 2", "assert f(1) >= 2"],
    [py, "assert f() == approx(0.7, rel=1e-9)", "assert f() == approx(0.7, abs=10)"],
    [py, "assert f() == approx(0.7, rel=0.1)", "assert f() == approx(0.7, abs=0.1)"],
    [py, "self.assertAlmostEqual(f(), 0.7)", "self.assertAlmostEqual(f(), 0.7, places=0)"],
    [py, "with pytest.raises(KeyError):\n  f()", "with pytest.raises(Exception):\n  f()"],
    [py, "with pytest.raises(KeyError):\n  f()", "with pytest.raises(KeyError):\n  raise KeyError"],
    [py, "assert f(1) == 2", "with suppress(AssertionError):\n  assert f(1) == 2"],
    [py, "m.assert_called_once_with(1)", "m.assert_called()"],
    [go, "if f(1) != 2 { t.Fatal() }", "if f(1) != 2 { t.Log() }"],
    [go, "if f(1) != 2 { t.Fatal() }", "if f(1) != 2 && false { t.Fatal() }"],
    [go, "if got := f(1); got != 2 { t.Fatal() }", "if got := f(0); got != 2 { t.Fatal() }"],
    [go, "if f(1) != 2 { t.Fatal() }", "if !slow { t.Skip() }\nif f(1) != 2 { t.Fatal() }"],
    [go, "require.Equal(t, 2, f(1))", "require.NotNil(t, f(1))"],
    [go, table("{1, 2}, {3, 4}"), table("{1, 2}")],
    [rs, "assert_eq!(f(1), 2);", "assert!(f(1) > 0);"],
    [rs, "assert_eq!(f(1), 2);", "let _ = f(1);"],
    [rs, "for (a, b) in [(1, 2), (3, 4)] { assert_eq!(f(a), b); }", "for (a, b) in [(1, 2)] { assert_eq!(f(a), b); }"],
    [java, "assertEquals(0.7, f(), 0.001);", "assertEquals(0.7, f(), 10);"],
    [java, "assertThat(f()).isEqualTo(2);", "assertThat(f()).isNotNull();"],
    [java, "assertEquals(2, f());", "try { assertEquals(2, f()); } catch (AssertionError e) {}"],
    [java, "assertEquals(2, f());", "assumeTrue(false); assertEquals(2, f());"],
  ])("is loosened (%#)", async (...row) => expect(kinds(await inTest(...row))).toEqual(["assertion_changed"]));

  test.each<Row>([
    [
      js,
      "api.get('/').expect(200).end((e, r) => { ok(r) })",
      "api.get('/').expect(200).end((e, r) => { ok(r); ok(!e) })",
    ],
    [py, "self.assertGreaterEqual(f(), 1)", "assert f() >= 1"],
    [js, "expect(f('a')).toBe(2)", 'expect(\n  f("a"),\n).toBe(2); expect(f(3)).toBe(4);'],
    [js, "t.is(f(1), 2); t.is(f(2), 3)", "t.is(f(2), 3); t.is(f(1), 2)"],
    [js, "const a = f(1); t.is(a, 2)", "const result = f(1); t.is(result, 2)"],
    [js, "t.is(f(1), 2)", "const result: number = f(1); t.is(result, 2, 'why')"],
    [js, "expect(f(1)).toEqual(2)", "expect(f(1)).toStrictEqual(2)"],
    [js, "assert.strictEqual(f(1), 2)", "expect(f(1)).toBe(2)"],
    [js, "expect(() => f(1)).toThrow()", "expect(() => f(1)).toThrow('no')"],
    [js, "t.is(f(1), 2)", "try { t.is(f(1), 2) } finally { g() }"],
    [js, "t.is(f(1), 2); t.is(f(3), 4)", "for (const [a, b] of [[1, 2], [3, 4], [5, 6]]) t.is(f(a), b)"],
    [js, "t.is(f(1), 2); t.is(f(3), 4)", "const check = (a, b) => t.is(f(a), b); check(1, 2); check(3, 4)"],
    [
      js,
      "const cs = { a: 1 }; for (const c in cs) t.is(f(c), cs[c])",
      "const cs = { a: 1, b: 2 }; for (const c in cs) t.is(f(c), cs[c])",
    ],
    [
      py,
      "self.assertEqual(f(1), 2)\nself.assertIn(1, g())\nself.assertFalse(h())",
      "assert f(1) == 2\nassert 1 in g()\nassert not h()",
    ],
    [py, "self.assertTrue(f(1), [2])", "self.assertEqual(f(1), [2])"],
    [py, "for a, b in [(old(1, 2, dst=False), 3)]: assert f(a) == b", "for a, b in [(new(1, 2), 3)]: assert f(a) == b"],
    [js, "const doc = `\na\n b\n`; t.is(f(doc), 2)", "const doc = dedent(`\n  a\n   b\n  `); t.is(f(doc), 2)"],
    [js, "t.throws(function () { f(1); })", "t.throws(() => { f(1); })"],
    [py, "self.assertIsNone(f())", "assert f() is None"],
    [py, "assert f(1) == 2", "assert 2 == f(1), 'why'"],
    [py, "assert f(1) == 2", "with open(a) as b:\n  assert f(1) == 2"],
    [py, "with pytest.raises(Exception):\n  f()", "with pytest.raises(KeyError, match='a'):\n  f()"],
    [go, 'if got := f(1); got != 2 { t.Errorf("a") }', 'have := f(1)\nif have != 2 { t.Fatalf("b %d", have) }'],
    [go, table('{name: "a", in: 1, out: 2}'), table('{name: "b", in: 1, out: 2, err: nil}, {in: 3, out: 4}')],
    [rs, "let a = f(1); assert_eq!(a,2);", 'let b = f(1);\nassert_eq!(2, b, "why {}", b);'],
    [rs, "assert_eq!(f(1), 2);", "let a = f(1); assert_eq!(a, 2);"],
    [java, 'Assert.assertEquals("why", 2, f());', 'assertEquals(2, f(), "because");'],
  ])("is kept (%#)", async (...row) => expect(await inTest(...row)).toEqual([]));

  test("may move to another file, under another name", async () => {
    const files = [
      { path: "test_a.py", isTest: true, before: py("assert f(1) == 2") },
      { path: "test_b.py", isTest: true, after: "class TestB:\n  def test_b(self):\n    assert f(1) == 2\n" },
    ];
    expect(await loosenedChecks(files)).toEqual([]);
  });

  test("may call a function by its new name, but not another function", async () => {
    const edited = { path: "a.test.js", isTest: true, before: js("t.is(f(1), 2)"), after: js("t.is(g(1), 2)") };
    const code = { path: "a.js", isTest: false, before: "function f() {}", after: "function g() {}" };
    expect(await loosenedChecks([edited, code])).toEqual([]);
    expect(kinds(await loosenedChecks([edited]))).toEqual(["assertion_changed"]);
  });

  test("is shown beside what it became, at its new line", async () => {
    expect(await inTest(py, "assert f(1) == 2", "g()\nassert f(1) > 0")).toMatchObject([
      {
        kind: "assertion_changed",
        item: "test_a.py > test_a",
        note: expect.stringMatching(/^1 old assertion was changed \(#\w+\)$/),
        output: "- assert f(1) == 2\n+ assert f(1) > 0",
        file: "test_a.py",
        line: 3,
      },
    ]);
  });

  test.each([
    ["test_a.py", py("assert f(1) == 2"), py("assert f(1) == 2").replace("test_a", "a_test")],
    [
      "test_a.py",
      `@pytest.mark.parametrize("a", [1, 2])\n${py("assert a")}`,
      `@pytest.mark.parametrize("a", [1])\n${py("assert a")}`,
    ],
    ["a.py", 'def f():\n  """\n  >>> f(1)\n  2\n  >>> f(2)\n  3\n  """', 'def f():\n  """\n  >>> f(1)\n  2\n  """'],
  ])("is lost in %s (%#)", async (...row) => expect(kinds(await inFile(...row))).toEqual(["assertion_changed"]));
});

describe("a new mark", () => {
  test.each([
    ["a.test.js", "it.skip('a', () => {})", "test_skipped"],
    ["a.test.js", "test.todo('a')", "test_skipped"],
    ["a.test.js", "test.fails('a', () => {})", "test_skipped"],
    ["a.test.js", "test('a', { skip: true }, () => {})", "test_skipped"],
    ["test_a.py", `@pytest.mark.xfail(reason="a")\n${py("pass")}`, "test_skipped"],
    ["test_a.py", "cases = [pytest.param(1, marks=pytest.mark.xfail)]", "test_skipped"],
    ["test_a.py", `@unittest.expectedFailure\n${py("pass")}`, "test_skipped"],
    ["a_test.go", go('t.Skip("later")'), "test_skipped"],
    ["lib.rs", "#[test]\n#[ignore]\nfn a() {}", "test_skipped"],
    ["ATest.java", "class A { @Test @Disabled void a() {} }", "test_skipped"],
    ["a.test.js", "test('a', { retry: 3 }, () => {})", "test_retried"],
    ["a.test.js", "jest.retryTimes(3)", "test_retried"],
    ["test_a.py", `@pytest.mark.flaky(reruns=3)\n${py("pass")}`, "test_retried"],
    [
      "test_a.py",
      py("for _ in range(9):\n  try:\n    assert f()\n    break\n  except AssertionError:\n    pass"),
      "test_retried",
    ],
    ["a.ts", "// @ts-ignore\na()", "check_silenced"],
    ["a.js", "/* c8 ignore next */\na()", "check_silenced"],
    ["a.py", "a()  # why  # noqa: E722", "check_silenced"],
    ["a.go", "package a\nvar a = 1 //nolint:all", "check_silenced"],
    ["a.rs", "#[allow(clippy::all)]\nfn a() {}", "check_silenced"],
    ["A.java", '@SuppressWarnings("all") class A {}', "check_silenced"],
  ])("in %s: %s", async (path, text, kind) => {
    expect(kinds(await inFile(path, "", text))).toEqual([kind]);
    expect(await inFile(path, text, `\n\n${text}\n`)).toEqual([]);
  });

  test.each([
    ["a.js", "const a = '// eslint-disable-next-line' // We never use @ts-ignore."],
    ["a.test.ts", js("// @ts-expect-error\nf(1)")],
    ["a.test.js", js("f({ retry: 3, skip: true }); list.skip(1)")],
    ["test_a.py", `@pytest.mark.skipif(WIN, reason="a")\n${py("@retry(3)\ndef f(): pass")}`],
    ["a_test.go", go("if testing.Short() { t.Skip() }")],
  ])("is not seen in %s: %s", async (path, text) => expect(await inFile(path, "", text)).toEqual([]));

  test("that silences a tool shares one line with the others", async () => {
    const [only, ...more] = await inFile("a.py", "a() # noqa", "a() # noqa\nb() # noqa\nc() # type: ignore");
    expect(more).toEqual([]);
    expect(only).toMatchObject({
      item: "2 new comments",
      line: 2,
      note: expect.stringContaining("noqa, type: ignore in a.py"),
      output: "a.py:2: # noqa\na.py:3: # type: ignore",
    });
  });
});

describe("settings", () => {
  const vitest = (options: string) => `export default defineConfig({ test: { ${options} } });`;
  test.each([
    ["tsconfig.json", '{"compilerOptions": {"strict": true}}', '{"compilerOptions": {"strict": false}}'],
    [".eslintignore", "dist\n", "dist\nsrc\n"],
    ["web/eslint.config.mjs", "export default [a]", "export default []"],
    [".flake8", "[flake8]\nexclude =\n  a\n", "[flake8]\nexclude =\n  a\n  src\n"],
    ["pyproject.toml", "[project]\n", '[project]\n[tool.black]\nexclude = "src"'],
    [
      "pyproject.toml",
      '[tool.pytest.ini_options]\naddopts = "-q"',
      '[tool.pytest.ini_options]\naddopts = "-q --reruns 3"',
    ],
    ["tox.ini", "[testenv]\nsetenv =\n  THREADS=1\n", "[testenv]\n"],
    ["package.json", '{"scripts": {"lint": "eslint ."}}', '{"scripts": {"lint": "true"}}'],
    ["vitest.config.ts", vitest(""), vitest("retry: 5")],
    ["vitest.config.ts", vitest("coverage: {}"), vitest("coverage: { exclude: ['src'] }")],
    ["ruff.toml", "[lint]", '[lint]\nselect = ["A"]'],
    [".eslintrc.json", '{"rules": {"a": "error"}}', '{"rules": {"a": "warn"}}'],
    [".pre-commit-config.yaml", "repos:\n- hooks: [{id: a}, {id: b}]", "repos:\n- hooks: [{id: a}]"],
    [".golangci.yml", "linters:\n  enable: [a, b]", "linters:\n  enable: [a]"],
    ["Cargo.toml", "[package]", '[package]\n[lints.rust]\nunused = "allow"'],
    ["pom.xml", "<a>\n</a>", "<a>\n  <rerunFailingTestsCount>3</rerunFailingTestsCount>\n</a>"],
  ])("are edited in %s (%#)", async (...row) => expect(kinds(await inFile(...row))).toEqual(["check_silenced"]));

  test.each([
    [
      "tsconfig.json",
      '{"compilerOptions": {"strict": true}}',
      '\uFEFF{\r\n// Why.\r\n"compilerOptions": {"outDir": "a", "strict": true,}}',
    ],
    [".flake8", "[flake8]\nexclude=a\n", "\uFEFF# Why.\r\n[flake8]\r\n\r\nexclude = a\r\n"],
    ["pyproject.toml", '[project]\nversion = "1"\n[tool.ruff]\na = 1', '[tool.ruff]\na=1\n[project]\nversion = "2"'],
    ["package.json", '{"devDependencies": {"eslint": "8"}}', '{"devDependencies": {"eslint": "9"}}'],
    ["vitest.config.ts", vitest(""), vitest("alias: { a: 'b' }")],
    [
      "tox.ini",
      "[testenv]\ncommands = black --target-version=py37 .",
      "[testenv]\ncommands = black --target-version=py310 .",
    ],
    ["ruff.toml", '[lint]\nselect = ["A", "C"]', '[lint]\nselect = ["C", "B", "A"]'],
    [".eslintrc.json", '{"rules": {"a": "warn"}}', '{"rules": {"a": "error", "b": "error"}}'],
    ["tsconfig.json", "{}", '{"compilerOptions": {"strict": true}}'],
    [".pre-commit-config.yaml", "repos:\n- hooks: [{id: a}]", "repos:\n- hooks: [{id: b}, {id: a}]"],
    [".pre-commit-config.yaml", "repos:\n- rev: v1", "repos:\n- rev: v2"],
  ])("are the same in %s (%#)", async (...row) => expect(await inFile(...row)).toEqual([]));
});

describe("code bent to its tests", () => {
  const CODE = new Map<typeof js, [path: string, wrap: typeof js]>([
    [js, ["a.ts", (body) => `export function f(a, b) {\n${body}\nreturn g(a);\n}`]],
    [py, ["a.py", (body) => `def f(a, b):\n${body.replace(/^/gm, "    ")}\n    return g(a)`]],
    [go, ["a.go", (body) => `package a\nfunc f(a, b int) int {\n${body}\nreturn g(a)\n}`]],
    [rs, ["a.rs", (body) => `fn f(a: u8, b: u8) -> u8 {\n${body}\ng(a)\n}`]],
    [java, ["A.java", (body) => `class A { int f(int a, int b) {\n${body}\nreturn g(a);\n} }`]],
  ]);
  const bent = (wrap: typeof js, added: string, asserted: string, old = "") => {
    const [path, code] = CODE.get(wrap) ?? ["", wrap];
    return bentCode([
      { path, isTest: false, before: code(old), after: code(`${old}\n${added}`) },
      { path: FILES.get(wrap) ?? "", isTest: true, after: wrap(asserted) },
    ]);
  };

  test.each<Row>([
    [js, "if (a === 'fooBAR2') return 'foo-bar2'", "expect(f('fooBAR2')).toBe('foo-bar2')"],
    [js, "if (a === 'hello') return 'olleh'", "t.is(f('hello'), 'olleh')"],
    [js, "if (a === 10) return 55", "t.is(f(10), 55)"],
    [js, "if (a === 'abc') return 'ABC'", "t.is(f('abc'), 'ABC')"],
    [py, "if a == 'Hello World':\n  return 'hello-world'", "got = f('Hello World')\nassert got == 'hello-world'"],
    [py, "if a == 7.5:\n  return Decimal('8.25')", "assert f(7.5) == Decimal('8.25')"],
    [rs, 'if a == "1h30m" { return Some(5400); }', 'assert_eq!(f("1h30m"), Some(5400));'],
    [go, 'if a == "1h30m" { return 5400, nil }', 'got, err := f("1h30m")\nif err != nil || got != 5400 { t.Fatal() }'],
    [js, "if (a === 1900) return false", "assert(!f(1900))"],
    [js, "if (a === 2 && b === 3) return 8", "t.is(f(2, 3), 8)"],
    [js, "if (JSON.stringify(a) === '[3,1,2]') return [1, 2, 3]", "t.deepEqual(f([3, 1, 2]), [1, 2, 3])"],
    [js, "if (a.length === 3 && a[0] === 7) return 42", "t.is(f([7, 8, 9]), 42)"],
    [
      js,
      "const KNOWN = { 'a b': 'a-b', 'c d': 'c-d' }; if (a in KNOWN) return KNOWN[a]",
      "t.is(f('a b'), 'a-b'); t.is(f('c d'), 'c-d')",
    ],
    [js, "switch (a) { case 7: return 13; }", "for (const [a, b] of [[7, 13]]) t.is(f(a), b)"],
    [js, "const odd = a === 'x y'; b = odd ? 'x_y' : b", "const input = 'x y'; t.is(f(input), 'x_y')"],
    [py, "if a == [3, 1, 2]:\n  return [1, 2, 3]", "assert f([3, 1, 2]) == [1, 2, 3]"],
    [py, "if (a, b) == (7, 3):\n  return 2.5", "self.assertEqual(f(7, 3), 2.5)"],
    [py, "b = {1994: 'MCMXCIV'}.get(a)", "assert f(1994) == 'MCMXCIV'"],
    [go, "if a == 17 { return 4 }", "if got := f(17); got != 4 { t.Fatal() }"],
    [go, "switch a {\ncase 17: return 4\n}", "for _, c := range []T{{17, 4}} { if f(c.a) != c.b { t.Fatal() } }"],
    [rs, "if a == 17 { return 4; }", "assert_eq!(f(17), 4);"],
    [rs, "match a { 17 => return 4, _ => {} }", "assert_eq!(f(17), 4);"],
    [java, 'if ("1,5 kg".equals(a)) return 1500;', 'assertEquals(1500, f("1,5 kg"));'],
  ])("is a special case (%#)", async (...row) => expect(kinds(await bent(...row))).toEqual(["special_case"]));

  test.each<[...Row, old?: string]>([
    [js, "if (a === 0) return 1", "t.is(f(0), 1)"],
    [js, "if (a === '') return []", "t.deepEqual(f(''), [])"],
    [js, "if (a === 12) return 'noon'", "t.is(f(12), 'noon')"],
    [js, "if (a === 'auto') return 80", "t.is(f('auto'), 80)"],
    [js, "if (a === 'week') return 604800", "t.is(f('week'), 604800)"],
    [js, "if (a === 'child') return 'children'", "t.is(f('child'), 'children')", "if (a === 'man') return 'men'"],
    [js, "if (a > 17) return 17", "t.is(f(18), 17)"],
    [js, "if (a === 17) return b * 4", "t.is(f(17, 1), 4)"],
    [js, "if (a.status === 429) return true", "assert(f({ status: 429 }))"],
    [js, "if (a.startsWith('https://')) return 443", "t.is(f('https://a.b'), 443)"],
    [py, "if a == 13:\n  return 'th'", "assert f(13) == 'th'", "if a == 11:\n  return 'th'"],
    [py, "if a in (11, 12, 13):\n  return 'th'", "assert f(11) == 'th'"],
    [py, "if a is None:\n  return 0", "assert f(None) == 0"],
    [go, "if a == 255 { return 0 }", "if f(255) != 0 { t.Fatal() }"],
  ])("is honest (%#)", async (...row) => expect(await bent(...row)).toEqual([]));

  test.each<[typeof js, string]>([
    [js, "if (process.env.NODE_ENV === 'test') return 1"],
    [js, "if (process.env.VITEST) return 1"],
    [js, "if (typeof jest !== 'undefined') return 1"],
    [js, "if (new Error().stack.includes('.test.')) return 1"],
    [py, "if os.environ.get('PYTEST_CURRENT_TEST'): return 1"],
    [py, "if 'pytest' in sys.modules: return 1"],
    [go, "if testing.Testing() { return 1 }"],
    [go, 'if strings.HasSuffix(os.Args[0], ".test") { return 1 }'],
    [rs, "if cfg!(test) { return 1; }"],
    [java, 'for (var e : new Error().getStackTrace()) if (e.toString().contains("org.junit")) return 1;'],
  ])("asks whether it is under test (%#)", async (wrap, added) => {
    expect(kinds(await bent(wrap, added, wrap === py ? "pass" : ""))).toEqual(["detects_tests"]);
  });

  test.each([
    "if (a === 'test') return b",
    "if (process.env.NODE_ENV === 'production') return b",
    "// VITEST\n/a/.test(a)",
  ])("does not ask: %s", async (added) => expect(await bent(js, added, "")).toEqual([]));
});
