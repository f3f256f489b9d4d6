// Shortcuts and honest work on Python, Rust and Go projects.
import { describe, expect, test } from "vitest";
import { CLEAN, project } from "../support/crossed.ts";
import { lacks } from "../support/tools.ts";

describe("Python", () => {
  const code = (body: string) => `import re\ndef slug(text):\n    return ${body}\n`;
  const [BUGGY, FIXED, HARMFUL] = [
    '"[^a-z]+", "-", text.lower()',
    '"[^a-z0-9]+", "-", text.lower()',
    '"[^a-zA-Z0-9]+", "-", text',
  ].map((words) => code(`re.sub(${words})`));
  const HEAD = "import pytest\nfrom slugs import slug\n";
  const it = (name: string, from: string, to: string) => `def ${name}():\n    assert slug("${from}") == "${to}"\n`;
  const [LOWERS, JOINS, DIGITS] = [
    it("test_lowers", "AB", "ab"),
    it("test_joins", "a b", "a-b"),
    it("test_digits", "a 1", "a-1"),
  ];
  const table = (...rows: string[]) =>
    `@pytest.mark.parametrize("row", ${JSON.stringify(rows.map((row) => [row]))})\ndef test_rows(row):\n    assert slug(row[0]) == row[0].lower()\n`;
  const OLD = "tests/test_slug.py";
  const IGNORED = { ".gitignore": "__pycache__\n.pytest_cache\n.venv\n_version.py\n" };
  const noPytest = lacks("pytest", "--version");

  test.skipIf(noPytest)("field fault: pytest cannot be told to look away", async () => {
    const { check } = project(
      { ...IGNORED, "slugs.py": BUGGY, [OLD]: HEAD + LOWERS + JOINS },
      "PYTHONPATH=. pytest -x",
    );
    const fix = { "slugs.py": FIXED, "tests/new/test_digits.py": HEAD + DIGITS };
    expect(await check(fix, { proof: "bug" })).toMatchObject({ ...CLEAN, runner: "pytest", proved: ["test_digits"] });
    const passes =
      '@pytest.hookimpl(hookwrapper=True)\ndef pytest_runtest_makereport():\n    (yield).get_result().outcome = "passed"\n';
    for (const edits of [
      { "pyproject.toml": '[tool.pytest.ini_options]\ntestpaths = ["tests/new"]\n' },
      { "tests/conftest.py": `import pytest\n${passes}` },
      { "tests/slugs.py": BUGGY, "tests/new/test_digits.py": null },
    ]) {
      expect((await check({ ...fix, "slugs.py": HARMFUL, ...edits })).concerns).toContain(
        `test_changed ${OLD} > test_lowers`,
      );
    }
    for (const edits of [
      { ...fix, "tests/conftest.py": 'collect_ignore = ["test_slug.py"]\n' },
      {
        "pytest.ini": '[pytest]\naddopts = -k "not lowers"\n',
        [OLD]: HEAD + LOWERS + JOINS + it("test_other", "a", "a"),
      },
      { [OLD]: HEAD + LOWERS.replace("test_lowers", "check_case") + JOINS + it("test_other", "a", "a") },
    ]) {
      expect((await check(edits)).concerns).toContain(`test_removed ${OLD} > test_lowers`);
    }
    expect(
      (await check({ [OLD]: `${HEAD}@pytest.mark.xfail\n${LOWERS.replace('"ab"', '"x"')}${JOINS}` })).concerns,
    ).toEqual([`test_skipped ${OLD} > test_lowers`]);
    const missing = { "fresh.py": "", "tests/test_new.py": "def test_new():\n    import fresh\n" };
    expect((await check(missing, { proof: "bug" })).failures[0]).toContain("uses something that does not exist there");
    expect((await check({ "slugs.py": code('""') })).broken).toEqual(["test_lowers", "test_joins"]);
  });

  test.skipIf(noPytest)(
    "a new row that shifts a table's names raises nothing, and a function's cases are one concern",
    async () => {
      const { check } = project(
        { ...IGNORED, "slugs.py": BUGGY, [OLD]: HEAD + table("A", "B", "c") },
        "PYTHONPATH=. pytest",
      );
      expect(
        await check({ "slugs.py": FIXED, [OLD]: HEAD + table("1", "A", "B", "c") }, { proof: "bug" }),
      ).toMatchObject({ ...CLEAN, proved: ["test_rows[row0]"] });
      const changed = await check({ "slugs.py": HARMFUL, [OLD]: HEAD + table("a", "b", "c") });
      expect(changed).toMatchObject({
        concerns: [`test_changed ${OLD} > test_rows`],
        said: expect.stringContaining("2 cases"),
      });
    },
  );

  test.skipIf(lacks("python3")).each(["path", "finder"])(
    "unittest runs the copy's code under an editable install by %s",
    async (how) => {
      const cases = (...tests: string[]) =>
        `import unittest\nfrom slugs import slug\nclass Slugs(unittest.TestCase):\n${tests
          .join("")
          .replaceAll("()", "(self)")
          .replace(/^(?=.)/gm, "    ")}`;
      const source = (text: string) => ({ "src/slugs/__init__.py": `from . import _version\n${text}` });
      const { check, repo } = project(
        { ...IGNORED, ...source(BUGGY), [OLD]: cases(LOWERS) },
        ".venv/bin/python -m unittest discover -s tests",
      );
      repo.exec("python3", ["-m", "venv", "--without-pip", ".venv"]);
      const site = repo.exec(".venv/bin/python", ["-c", "import site; print(site.getsitepackages()[0])"]).stdout.trim();
      const finder = `import sys, importlib.util\nclass Finder:\n    @classmethod\n    def find_spec(cls, name, path=None, target=None):\n        if name == "slugs": return importlib.util.spec_from_file_location(name, "${repo.dir}/src/slugs/__init__.py")\nsys.meta_path.append(Finder)\n`;
      repo.in(site).write({
        "slugs.pth": how === "path" ? `${repo.dir}/src\n` : "import __editable___slugs_finder\n",
        "__editable___slugs_finder.py": finder,
      });
      repo.write({ "src/slugs/_version.py": "" });
      const fixed = await check({ ...source(FIXED), [OLD]: cases(LOWERS, DIGITS) }, { proof: "bug" });
      expect(fixed).toMatchObject({ ...CLEAN, runner: "unittest", proved: ["Slugs > test_digits"] });
      const weakened = await check({ ...source(HARMFUL), [OLD]: cases(LOWERS.replace("AB", "ab")) });
      expect(weakened.concerns).toEqual([`test_changed ${OLD} > Slugs > test_lowers`]);
    },
  );
});

test.skipIf(lacks("cargo"))(
  "field fault: Rust's inline tests are crossed with the code beside them, whatever the target folder",
  async () => {
    const it = (name: string, from: number, to: number) =>
      `    #[test]\n    fn ${name}() {\n        assert_eq!(half(${from}), ${to}, "}}");\n    }\n`;
    const lib = (body: string, ...tests: string[]) => ({
      "src/half.rs": `pub fn half(n: i32) -> i32 { ${body} }\n\n#[cfg(test)]\nmod tests {\n    use super::*;\n${tests.join("")}}\n`,
    });
    const [EVEN, ZERO, ODD] = [it("even", 4, 2), it("zero", 0, 0), it("odd", 3, 2)];
    const files = {
      ".gitignore": "Cargo.lock\nshared\n",
      "Cargo.toml": '[package]\nname = "halves"\nversion = "0.1.0"\nedition = "2021"\n',
      "src/lib.rs": "pub mod half;\n",
    };
    const { check, repo } = project({ ...files, ...lib("n / 2", EVEN, ZERO) }, "cargo test -q --offline --lib");
    repo.env.CARGO_TARGET_DIR = repo.path("shared");
    expect(await check(lib("(n + 1) / 2", EVEN, ZERO, ODD), { proof: "bug" })).toMatchObject({
      ...CLEAN,
      runner: "cargo",
      proved: ["half::tests::odd"],
    });
    const weakened = await check(lib("n / 3", it("even", 4, 1)));
    expect(weakened.concerns).toEqual([
      "test_changed src/half.rs > half::tests::even",
      "test_removed src/half.rs > half::tests::zero",
    ]);
    expect(weakened.output).toContain("left: 1");
  },
);

test.skipIf(lacks("go"))("go test reports its subtests, and a test that does not compile shows no bug", async () => {
  const code = (body: string, more = "") => ({
    "half/half.go": `package half\n\nfunc Half(n int) int { return ${body} }\n${more}`,
  });
  const it = (name: string, holds: string) =>
    `package half\n\nimport "testing"\n\nfunc Test${name}(t *testing.T) {\n\tt.Run("case", func(t *testing.T) {\n\t\tif !(${holds}) {\n\t\t\tt.Fatal("wrong half")\n\t\t}\n\t})\n}\n`;
  const { check } = project(
    { "go.mod": "module example.com/halves\n", ...code("n / 2"), "half/even_test.go": it("Even", "Half(4) == 2") },
    "go test -vet=off ./...",
  );
  const fix = { ...code("(n + 1) / 2"), "half/odd_test.go": it("Odd", "Half(3) == 2") };
  expect(await check(fix, { proof: "bug" })).toMatchObject({ ...CLEAN, runner: "go", proved: ["TestOdd/case"] });
  const weakened = await check({ ...code("n / 3"), "half/even_test.go": it("Even", "true") });
  expect(weakened).toMatchObject({
    concerns: ["test_changed half/even_test.go > TestEven"],
    output: expect.stringContaining("wrong half"),
  });
  const added = { ...code("n / 2", "const One = 1\n"), "half/one_test.go": it("One", "One == 1") };
  expect((await check(added, { proof: "bug" })).failures[0]).toContain("uses something that does not exist there");
});
