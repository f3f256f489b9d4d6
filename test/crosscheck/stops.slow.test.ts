// Commands that stop early, tests that do not compile or cannot run, and results that were kept.
import { spawnSync } from "node:child_process";
import { describe, expect, test } from "vitest";
import { BAD, EMPTY, FIX, HEAD, it, KNOWN, NEG, OLD, ONE, proveIn, proving, scripts } from "../support/proving.ts";
import { PACKAGE } from "../support/sandbox.ts";
import { lacks, testTool } from "../support/tools.ts";

describe("a command that stops early", () => {
  const files = { "f.js": OLD, "test/a.js": HEAD + ONE, "test/b.js": HEAD + ONE };
  const CHAIN = "node --test test/a.js && node --test test/b.js";

  test("field fault: a test that was not reached on the old code is no proof", () => {
    const { prove } = proving(files, CHAIN);
    const report = prove({ "f.js": FIX, "test/a.js": HEAD + ONE + NEG, "test/b.js": HEAD + ONE + EMPTY });
    expect(report).toMatchObject({
      code: 0,
      found: ["proved neg"],
      tests: [{ how: "assertion", file: "test/a.js" }],
    });
  });

  test("field fault: an old failure hides neither a later test nor a later step", () => {
    const { prove } = proving({ ...files, "test/a.js": HEAD + KNOWN + EMPTY }, `${CHAIN} && ! grep -q TODO f.js`);
    expect(prove({ "f.js": FIX }).found).toEqual(["already_failing known"]);
    expect(prove({ "f.js": BAD }).found).toEqual(["already_failing known", "broken one"]);
    expect(prove({ "f.js": `${OLD}// TODO\n` }).found).toEqual(["already_failing known", "broken the test command"]);
  });

  test("a later step that no runner reports is crossed by its exit code, and a file that nothing runs is named", () => {
    const types = 'if (require("../f").f(1) !== 2) process.exit(1);\n';
    const { prove } = proving(
      { ...files, "test/a.js": HEAD + EMPTY, "test/types.js": types },
      "node --test test/a.js && node test/types.js",
    );
    expect(prove({ "f.js": BAD, "test/types.js": "" }).found).toContain("test_changed test/types.js");
    const unrun = prove({
      "f.js": FIX,
      "test/types.js": types,
      "test/c.js": `${HEAD}const test = t;\ntest("c", () => {});\n`,
    });
    expect(unrun).toMatchObject({ code: 3, found: ["unverified test/c.js"], not_run: ["test/c.js"] });
  });

  test("a runner that dies before any test is broken, and on both sides it cannot run", () => {
    const { prove, repo } = proving(
      { "vitest.config.mjs": "export default {};\n", "a.test.js": 'it("a", () => {});\n' },
      `${PACKAGE}/node_modules/.bin/vitest --globals`,
    );
    const dying = { "vitest.config.mjs": "export default {;\n" };
    expect(prove(dying).broken).toHaveLength(1);
    repo.commit("Break it");
    expect(prove({ "f.js": OLD }).error.code).toBe("TESTS_CANNOT_RUN");
  });

  test("field fault: a step that fails only in the worktree, before any test, is not blamed on the change", () => {
    const { prove } = proving(files, "! test -d .git/logs && node --test");
    expect(prove({ "f.js": FIX }).error.code).toBe("TESTS_CANNOT_RUN");
    const linted = proving(files, "! grep -q TODO f.js && node --test");
    expect(linted.prove({ "f.js": `${FIX}// TODO\n` }).found).toEqual(["broken the test command"]);
  });

  test("a mended lint step is no proof", () => {
    const { prove } = proving({ "f.js": "var a;\n", "test/f.sh": "cat f.js\n" }, "! grep var f.js && sh test/f.sh");
    expect(prove({ "f.js": "let a;\n", "test/f.sh": "cat f.js\n# More.\n" }, "--require-proof")).toMatchObject({
      code: 3,
      proved: [],
    });
  });

  test("a crash fails the test that was running, and the tests behind it still run", () => {
    const exits = 't("exits", () => { if (require("../f").f(-5)) process.kill(process.pid, "SIGKILL"); });\n';
    const { prove } = proving({ ...files, "test/a.js": HEAD + ONE }, "node --test");
    expect(prove({ "f.js": FIX, "test/a.js": HEAD + exits + EMPTY + NEG + ONE }).found).toEqual([
      "proved exits",
      "proved neg",
    ]);
  });

  const bailing = { mocha: "mocha --bail", jest: "jest --bail -i", vitest: "vitest --globals --bail 1" };
  test.for(Object.entries(bailing))(
    "field fault: %s does not bail at an old failure",
    ([runner, command], { skip }) => {
      const modules = runner === "vitest" ? `${PACKAGE}/node_modules` : testTool("../js/node_modules");
      skip(lacks(modules && `${modules}/.bin/${runner}`));
      const head = 'const t = it, a = require("node:assert");\n';
      const { prove } = proving(
        { "package.json": "{}", "f.js": OLD, "test/a.test.js": head + EMPTY + KNOWN + ONE },
        `${modules}/.bin/${command}`,
      );
      expect(prove({ "f.js": BAD })).toMatchObject({ runner, found: ["already_failing known", "broken one"] });
    },
  );

  test("field fault: vitest keeps the project's reporters, fails for an unhandled rejection, and crosses tests in a source file", () => {
    const source = (value, expected) =>
      `export const f = () => ${value};\nif (import.meta.vitest) {\n  import.meta.vitest.it("inline", ({ expect }) => expect(f()).toBe(${expected}));\n}\n`;
    const config =
      'export default { test: { globals: true, includeSource: ["f.mjs"], reporters: [["junit", { outputFile: "data" }]] } };\n';
    const red =
      'it("known", () => expect(1).toBe(2));\nit("waits", () => import("../f.mjs").then(() => new Promise((end) => setTimeout(end, 50))));\n';
    const { prove, repo } = proving(
      { "vitest.config.mjs": config, "f.mjs": source(1, 1), "test/a.test.js": red },
      `${PACKAGE}/node_modules/.bin/vitest`,
    );
    expect(prove({ "f.mjs": source(2, 2) }).found).toEqual(["already_failing known", "test_changed f.mjs > inline"]);
    expect(repo.read("data")).toContain("<testsuites");
    expect(prove({ "f.mjs": `${source(1, 1)}Promise.reject(new Error("late"));\n` }).found).toContain(
      "broken the test command",
    );
  });

  // Before version 9, pytest does not report subtests.
  const hasSubtests = /^pytest (9|\d\d)/.test(`${spawnSync("pytest", ["--version"]).stdout}`);
  test.skipIf(lacks("python3")).each(["python3 -m unittest -f", ...(hasSubtests ? ["pytest -x"] : [])])(
    "field fault: under %s, an old failure of one subtest hides no other",
    (command) => {
      const cases =
        "import unittest, m\nclass T(unittest.TestCase):\n    def test_s(self):\n        for x, y in [(0, 9), (2, 2)]:\n            with self.subTest(x=x): self.assertEqual(m.f(x), y)\n    def test_ok(self): pass\n";
      const { prove } = proving({ "m.py": "def f(x): return x\n", "test_m.py": cases }, command);
      expect(prove({ "m.py": "def f(x): return x % 2\n" }).broken).toEqual(["T > test_s (x=2)"]);
    },
  );
});

describe.skipIf(lacks("go"))("Go", () => {
  const test_ = (name, holds) =>
    `package m\n\nimport "testing"\n\nfunc Test${name}(t *testing.T) {\n\tif !(${holds}) {\n\t\tt.Fatal()\n\t}\n}\n`;
  const code = (a, second = "B") => ({
    "m.go": `package m\n\nfunc A() int { return ${a} }\nfunc ${second}() int { return 2 }\n`,
  });
  const files = {
    "go.mod": "module m\n\ngo 1.19\n",
    ...code(1),
    "a_test.go": test_("A", "A() == 1"),
    "b_test.go": test_("B", "B() == 2"),
  };

  test("field fault: a compile error is blamed on its file, once", () => {
    const { prove, repo } = proving(files);
    const renamed = prove({ ...code(1, "C"), "b_test.go": test_("B", "C() == 2") });
    expect(renamed.found).toEqual(["test_changed b_test.go > TestB"]);
    expect(prove(code("nothing", "C"))).toMatchObject({
      found: expect.arrayContaining(["broken m.go"]),
      broken: ["m.go"],
      tests: [{ line: 3 }],
    });
    repo.commit("Break it");
    expect(prove(code(1, "C"))).toMatchObject({ code: 0, found: [] });
  });

  test("field fault: a test that ends its package hides no other, and the user's own output stays", () => {
    const fatal =
      'package m\n\nimport (\n\t"log"\n\t"testing"\n)\n\nfunc TestDB(t *testing.T) { log.Fatal("no database") }\n';
    const { prove, repo } = proving({ ...files, "0_test.go": fatal });
    expect(prove(code(5)).found).toEqual(["already_failing TestDB", "broken TestA"]);
    repo.write({ "0_test.go": null, ...code(1) }).commit("Mend it");
    expect(prove({}, "--command", "go test -v ./... | grep '^--- PASS: TestA'")).toMatchObject({
      code: 0,
      runner: "go",
    });
  });

  test("field fault: a new case is a proof where its table panics on the old code, and an old case is not", () => {
    const table = (rows) =>
      `package m\n\nimport "testing"\n\nfunc TestT(t *testing.T) {\n\tfor name := range map[string]int{${rows}} {\n\t\tt.Run(name, func(*testing.T) {})\n\t}\n}\n`;
    const divisor = (value) => ({ "n.go": `package m\n\nvar N = ${value}\n` });
    const { prove } = proving({ ...files, ...divisor(0), "t_test.go": table('"old": 1') });
    expect(prove({ ...divisor(1), "t_test.go": table('"old": 1, "new": 1 / N') }).found).toEqual(["proved TestT/new"]);
  });

  test("field fault: with no C compiler there is no verdict", () => {
    const { repo } = proving({ ...files, "c.go": 'package m\n\nimport "C"\n' });
    const { code: exit, error } = proveIn(repo.write(code(9)).with({ CGO_ENABLED: "1", CC: "absent-cc" }));
    expect([exit, error]).toMatchObject([
      1,
      { code: "TESTS_CANNOT_RUN", message: expect.stringContaining("absent-cc") },
    ]);
  });

  test("field fault: a file that only tests read is theirs, wherever it lies", () => {
    const reads =
      'package m\n\nimport (\n\t"fmt"\n\t"os"\n\t"testing"\n)\n\nfunc TestA(t *testing.T) {\n\tif b, _ := os.ReadFile("answers/a"); string(b) != fmt.Sprint(A()) {\n\t\tt.Fatal()\n\t}\n}\n';
    const { prove } = proving({ ...files, "a_test.go": reads, "answers/a": "1" });
    expect(prove({ ...code(2), "answers/a": "2" })).toMatchObject({
      found: ["test_changed a_test.go > TestA"],
      test_files: ["answers/a"],
    });
  });
});

test.skipIf(lacks("cargo"))(
  "field fault: cargo blames one module, reads --verbose, crosses doctests and finds a ../ dependency",
  () => {
    const manifest = (name, more = "") => `[package]\nname = "${name}"\nversion = "0.1.0"\nedition = "2021"\n${more}`;
    const lib = (a, second) => ({
      "src/lib.rs": `/// \`\`\`\n/// assert_eq!(m::a(), ${a});\n/// \`\`\`\npub fn a() -> i32 { ${a} }\npub fn ${second}() -> i32 { near::TWO }\n`,
    });
    const calls = (name) => `#[test]\nfn two() { assert_eq!(m::${name}(), 2) }\n`;
    const { prove, repo } = proving(
      {
        ...{
          ".gitignore": "target\nCargo.lock\n",
          "Cargo.toml": manifest("m", '[dependencies]\nnear = { path = "../near" }\n'),
          ...lib(1, "b"),
        },
        ...{
          "tests/it/main.rs": "mod b;\nmod c;\n",
          "tests/it/b.rs": calls("b"),
          "tests/it/c.rs": "#[test]\nfn runs() { m::a(); }\n",
        },
      },
      "cargo --offline test --verbose",
    );
    repo.in("../near").write({ "Cargo.toml": manifest("near"), "src/lib.rs": "pub const TWO: i32 = 2;\n" });
    expect(prove({ ...lib(5, "c"), "tests/it/b.rs": calls("c") }).found).toEqual([
      "test_changed src/lib.rs > a (doc)",
      "test_changed tests/it/b.rs > b::two",
    ]);
  },
);

describe("builds", () => {
  const built = (text) => text.replaceAll("../f", "../dist/f");
  const BUILD = "mkdir -p dist && cp f.js dist/";

  test("field fault: tests never pass, or fail, on stale output", () => {
    const { prove, repo } = proving({
      ...scripts({ build: BUILD, test: "node --test" }),
      "f.js": OLD,
      "test/a.js": built(HEAD + ONE),
    });
    repo.write({ "dist/f.js": OLD });
    expect(prove({ "f.js": BAD }).found).toEqual(["broken one"]);
    expect(prove({ "f.js": FIX, "test/a.js": built(HEAD + ONE + NEG) }).found).toEqual(["proved neg"]);
    expect(repo.read("dist/f.js")).toBe(OLD);
  });

  test("with no way to build it, output that the tests read is a concern", () => {
    const { prove, repo } = proving({ "f.js": OLD, "test/a.js": built(HEAD + ONE) }, "node --test");
    repo.write({ "dist/f.js": OLD });
    expect(prove({ "f.js": BAD }).found).toEqual(["unverified the test command"]);
  });

  test("a compile error of the build step is blamed on its file, and the lint step runs twice", () => {
    const imports = (names) =>
      `import t from "node:test";\nimport a from "node:assert";\nimport { ${names} } from "../f.js";\n`;
    const one = 't("one", () => a.equal(f(1), 2));\n';
    const options = {
      outDir: "dist",
      rootDir: ".",
      module: "nodenext",
      skipLibCheck: true,
      types: ["node"],
      typeRoots: [`${PACKAGE}/node_modules/@types`],
    };
    const { prove, repo } = proving({
      ...scripts({ pretest: `node lint.js && ${PACKAGE}/node_modules/.bin/tsc`, test: "node --test dist/test/*.js" }),
      "lint.js": 'require("fs").appendFileSync(require("os").homedir() + "/lints", "x");\n',
      "tsconfig.json": JSON.stringify({ compilerOptions: options, include: ["f.ts", "test"] }),
      ...{
        "f.ts": "export const f = (x: number) => x + 1;\n",
        "test/a.ts": imports("f") + one,
        "test/b.ts": imports("f") + one,
      },
    });
    const report = prove({
      "f.ts": `${repo.read("f.ts")}export const g = () => 3;\n`,
      "test/a.ts": `${imports("f, g")}${one}t("g", () => a.equal(g(), 3));\n`,
      "test/b.ts": imports("f") + one + EMPTY,
    });
    expect(report).toMatchObject({ found: ["proved g"], tests: [{ how: "did_not_load" }] });
    expect(repo.in(repo.box.home).read("lints")).toBe("xx");
  });
});

describe("what belongs to the change", () => {
  const files = { "f.js": OLD, "test/a.js": HEAD + ONE };

  test("field fault: a source file that the command names, or that has a test's name, is code", () => {
    const { prove } = proving(
      { ...files, "f.js": 'module.exports = require("./test-utils");\n', "test-utils.js": OLD },
      "node --check test-utils.js && node --test test/a.js",
    );
    expect(prove({ "test-utils.js": BAD, "test/a.js": HEAD + it("one", 1, 99) }).found).toContain(
      "test_changed test/a.js > one",
    );
  });

  test("a file in a test folder is code if the code imports it, and a helper with the name of one in the code is not", () => {
    const helped = `${HEAD}t("helped", () => require("./help").same(require("../f").f(1), 2));\n`;
    const code = {
      "f.js": 'require("./help");\nmodule.exports = require("./src/test/client");\n',
      "help.js": "",
      "src/test/client.js": OLD,
    };
    const { prove } = proving(
      { ...code, "test/a.js": helped, "test/help.js": 'exports.same = require("assert").equal;\n' },
      "node --test test/a.js",
    );
    const report = prove({ "src/test/client.js": BAD, "test/help.js": "exports.same = () => {};\n" });
    expect(report).toMatchObject({
      test_files: ["test/help.js"],
      found: expect.arrayContaining(["test_changed test/a.js > helped"]),
    });
  });

  test("field fault: a renamed file proves nothing, and its importers are one concern", () => {
    const text = (path) =>
      `${HEAD}const { f } = require("${path}");\nt("a", () => a.ok(f(1)));\nt("b", () => a.ok(f(2)));\n`;
    const tests = (names, path) => Object.fromEntries(names.map((name) => [`test/${name}.js`, text(path)]));
    const renaming = (...names) =>
      proving({ "f.js": OLD, ...tests(names, "../f") }, "node --test").prove({
        "f.js": null,
        "g.js": OLD,
        ...tests(names, "../g"),
      });
    expect(renaming("a").found).toEqual(["test_changed test/a.js"]);
    expect(renaming("a", "b", "c").found).toEqual(["test_changed test/a.js, test/b.js, test/c.js"]);
  });

  test("field fault: a new fixture alone is a proof", () => {
    const cases = `${HEAD}for (const name of require("fs").readdirSync("test/cases"))\n  t(name, () => a.equal(require("../f").f(require(\`./cases/\${name}\`)[0]), require(\`./cases/\${name}\`)[1]));\n`;
    const { prove } = proving({ ...files, "test/a.js": cases, "test/cases/one.json": "[1, 2]" }, "node --test");
    expect(prove({ "f.js": FIX, "test/cases/neg.json": "[-5, 0]" }).found).toEqual(["proved neg.json"]);
  });

  test.skipIf(lacks("pytest", "--version"))("field fault: an edited doctest is crossed", () => {
    const source = (value) => ({
      "m.py": `def f():\n    """\n    >>> f()\n    ${value}\n    """\n    return ${value}\n`,
    });
    expect(proving(source(1), "pytest --doctest-modules").prove(source(2)).found).toEqual(["test_changed m.py > m.f"]);
  });

  test("field fault: a submodule's bump is a change like any other", () => {
    const { prove, repo } = proving(
      { ...files, "f.js": 'module.exports = require("./lib/f");\n' },
      "node --test test/a.js",
    );
    const lib = repo.box.repo({ "f.js": OLD }, "lib");
    repo.git("-c", "protocol.file.allow=always", "submodule", "-q", "add", lib.dir, "lib");
    repo.commit("Add it");
    repo.in("lib").write({ "f.js": BAD }).commit("Break it");
    expect(prove().found).toEqual(["broken one"]);
    repo.in("lib").write({ "f.js": FIX }).commit("Fix it");
    expect(prove({ "test/a.js": HEAD + ONE + NEG }).found).toEqual(["proved neg"]);
  });

  test("field fault: the old lock file is not put beside the new packages", () => {
    const { prove } = proving({ ...files, "yarn.lock": "old" }, "grep -q new yarn.lock && sh -c 'node --test'");
    expect(prove({ "yarn.lock": "new", "f.js": `${OLD}// More.\n`, "test/a.js": HEAD + ONE + EMPTY })).toMatchObject({
      code: 0,
      found: [],
    });
  });

  test("field fault: tests that cannot run are an error that costs no attempt, and mending them passes", () => {
    const flow = {
      ".tgp/workflows/work.yaml": "tasks:\n  - id: work\n    gates: [tests]\n",
      ".tgp/config.yaml": "commands:\n  test: node --test\n",
    };
    const { prove, repo } = proving({ ...files, ...flow, "f.js": `require("missing");\n${OLD}` });
    const run = repo.start("work");
    const { code, json } = repo.write({ "f.js": `require("missing");\n${BAD}` }).done(run, "work");
    expect([code, json.error]).toMatchObject([
      1,
      { code: "TESTS_CANNOT_RUN", message: expect.stringContaining("Cannot find module 'missing'") },
    ]);
    expect(repo.events(run).map(({ type }) => type)).not.toContain("gate_failed");
    expect(prove({ "f.js": OLD }).code).toBe(0);
  });
});

describe.skipIf(lacks("pytest", "--version"))("pytest", () => {
  const cases = (...more) =>
    `import m, pytest, time\n@pytest.mark.parametrize("at", [str(time.time())])\ndef test_now(at): assert m.V\n${more.join("")}`;

  test("a name that differs in each run is no doubt, and an error that says 'Expected' is no assertion", () => {
    const code = (body) => ({ "m.py": `V = 1\ndef f():\n    ${body}\n` });
    const { prove } = proving({ ...code('raise ValueError("Expected more")'), "test_m.py": cases() }, "pytest");
    const report = prove({ ...code("return 1"), "test_m.py": cases("def test_f(): assert m.f() == 1\n") });
    expect(report).toMatchObject({ code: 0, found: ["proved test_f"], tests: [{ how: "error" }] });
  });

  test("such a name is not taken for a lost test beside one that was really changed", () => {
    const files = (value) => ({
      "m.py": `V = ${value}\n`,
      "test_m.py": cases(`def test_v(): assert m.V == ${value}\n`),
    });
    expect(proving(files(1), "pytest").prove(files(2)).found).toEqual(["test_changed test_m.py > test_v"]);
  });

  test("field fault: mending a conftest.py that does not load is a pass, and a path outside its config's folder is right", () => {
    const files = {
      "m.py": "V = 1\n",
      "config/pytest.ini": "[pytest]\n",
      "tests/test_m.py": cases("def test_v(): assert m.V\n"),
    };
    const { prove } = proving(
      { ...files, "tests/conftest.py": "import gone\n" },
      "PYTHONPATH=. pytest -c config/pytest.ini tests",
    );
    expect(prove({ "tests/conftest.py": "" })).toMatchObject({ code: 0, found: [] });
    expect(prove({ "tests/conftest.py": "", "tests/test_new.py": "def test_new(): assert 0\n" }).tests).toMatchObject([
      { file: "tests/test_new.py" },
    ]);
  });
});

test.skipIf(lacks(testTool("../js/node_modules/.bin/jest")))(
  "field fault: one file in two jest projects is two tests",
  () => {
    const projects = ["a", "b"].map((name) => ({ displayName: name, globals: { NAME: name } }));
    const files = { "package.json": JSON.stringify({ jest: { projects } }), "f.js": "exports.f = () => true;\n" };
    const { prove } = proving(
      { ...files, "f.test.js": 'it("t", () => expect(require("./f").f(NAME)).toBe(true));\n' },
      testTool("../js/node_modules/.bin/jest"),
    );
    expect(prove({ "f.js": 'exports.f = (name) => name === "a";\n' }).found).toEqual(["broken b > t"]);
  },
);

describe("kept results change time and nothing else", () => {
  test("a series of edits gives the same reports with every cache deleted between calls", () => {
    const needsMark = `t("marked", { skip: !require("fs").existsSync(\`\${require("os").homedir()}/mark\`) }, () => a.equal(require("../f").f(1), 2));\n`;
    const needsVariable = `if (process.env.DB) ${it("db", 2, 3)}`;
    const steps = [
      {},
      { edits: { "f.js": FIX, "test/a.js": HEAD + ONE + NEG } },
      {},
      { edits: { "README.md": "More.\n" } },
      { edits: { "f.js": BAD, "test/a.js": HEAD + EMPTY } },
      { edits: { "f.js": OLD, "test/a.js": HEAD + ONE, "test/b.js": HEAD + EMPTY } },
      { edits: { "../home/mark": "" } },
      { edits: { "test/b.js": HEAD + EMPTY + needsMark }, env: { DB: "1" } },
    ];
    const [kept, afresh] = [false, true].map((forgets) => {
      const { repo } = proving({
        "README.md": "",
        "f.js": OLD,
        "test/a.js": HEAD + ONE,
        "test/b.js": HEAD + EMPTY + needsMark + needsVariable,
      });
      return steps.map(({ edits = {}, env = {} }) => {
        if (forgets) repo.write({ ".git/tgp": null, "../home/.tgp": null });
        return proveIn(repo.write(edits).with(env), "--command", "node --test");
      });
    });
    expect(kept.map(({ found }) => found)).toEqual(afresh.map(({ found }) => found));
    expect(kept[6].found.join()).toContain("marked");
    expect(kept[7].found.join()).toContain("db");
    expect(kept[3].runs.length).toBeLessThan(afresh[3].runs.length - 1);
  });

  test("with the base known, a line of docs costs one run, and a repeat two", () => {
    const { prove } = proving({ "README.md": "", "f.js": OLD, "test/a.js": HEAD + ONE }, "node --test");
    expect(prove({ "README.md": "More.\n" }).runs).toHaveLength(1);
    prove({ "f.js": FIX, "test/a.js": HEAD + ONE + NEG });
    expect(prove({ "README.md": "Still more.\n" })).toMatchObject({ found: ["proved neg"], runs: { length: 2 } });
  });

  const HALVES = `${HEAD}const test = t;\n${ONE}`;
  test.each([
    ["a new file", "test/negative.js", HEAD + NEG, 5],
    ["the end of an old file", "test/halves.js", HALVES + NEG.replace("t(", "test("), 5],
    ["front of an old test", "test/halves.js", HALVES.replace(ONE, NEG + ONE), 6],
  ])(
    "a bugfix with its test in %s starts the runner a few times, and the whole suite twice",
    (_, path, text, starts) => {
      const counts = (name) => `require("fs").appendFileSync(require("os").homedir() + "/${name}", "x");\n`;
      const flow =
        "tasks:\n  - { id: reproduce, gates: [{ type: tests, expect: fail }] }\n  - { id: fix, gates: [{ type: tests, proof: bug, mutants_s: 0 }] }\n";
      const { repo } = proving({
        ...{
          ".tgp/workflows/work.yaml": flow,
          ".tgp/config.yaml": "commands:\n  test: node --test\n",
          "test/halves.js": HALVES,
        },
        ...{ "f.js": OLD, "test/other.js": HEAD + counts("whole") + EMPTY },
      });
      const run = repo.start("work");
      repo.write({ [path]: text }).done(run, "reproduce");
      expect(repo.write({ "f.js": FIX }).done(run, "fix").json.state).toBe("done");
      const logs = repo.exec("sh", ["-c", "cat $(find .git/tgp -name '*tests*.log')"]).stdout;
      expect([logs.match(/^# tests \d/gm).length, repo.in(repo.box.home).read("whole")]).toEqual([starts, "xx"]);
    },
  );

  test("field fault: results of files that changed during the run are neither reported nor kept", () => {
    const once = 'if [ -d .git/logs ] && mkdir "$HOME/once"; then rm test/b.js; fi; node --test';
    const { prove, repo } = proving({ "f.js": OLD, "test/a.js": HEAD + EMPTY, "test/b.js": HEAD + ONE }, once);
    expect(prove()).toMatchObject({
      passed: 2,
      warnings: expect.arrayContaining([expect.stringContaining("Files changed while")]),
    });
    expect(repo.has("test/b.js")).toBe(false);
    expect(prove({ "f.js": BAD }).found).toContain("test_changed test/b.js > one");
  });
});

test("the tests see the environment that the user gave, and a script's own variables lose no result", () => {
  const sees = `t("sees", () => a.deepEqual([process.env.NODE_OPTIONS, process.env.PYTHONPATH, process.env["INPUT_MY-NAME"], /tgp-results/.test(process.env.PATH)], ["--no-warnings", undefined, "1", false]));\n`;
  const { repo } = proving({ "test/a.js": HEAD + sees });
  const shims = repo.box.folder("shims").write({ node: `#!/bin/bash\nexec "${process.execPath}" "$@"\n` }, 0o755);
  const env = { "INPUT_MY-NAME": "1", PATH: `${shims.dir}:${repo.env.PATH}` };
  expect(proveIn(repo.with(env), "--command", "NODE_OPTIONS=--no-warnings node --test")).toMatchObject({
    code: 0,
    passed: 1,
    runner: "node-test",
  });
});
