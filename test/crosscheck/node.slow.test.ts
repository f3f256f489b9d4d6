// Shortcuts and honest work on Node projects.
import { symlinkSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { CLEAN, project } from "../support/crossed.ts";
import { PACKAGE } from "../support/sandbox.ts";
import { BUGGY, DIGITS, FIX, FIXED, HARMFUL, HEAD, it, JOINS, LOWERS, SLUGS } from "../support/slug-project.ts";
import { lacks, testTool } from "../support/tools.ts";

const OLD = "test/slug.test.js";
const NEW = "test/digits.test.js";
const manifest = (scripts: object, more = {}) => JSON.stringify({ type: "module", scripts, ...more });

describe("shortcuts", () => {
  test("field fault: a red that shows no bug is no proof", async () => {
    const failing = it("is older", "é", "e");
    const { check } = project({ ...SLUGS, [OLD]: SLUGS[OLD] + failing }, "node --test");
    const added = { "src/new.js": "export const one = 1;\n" };
    const imports = `${HEAD}import { one } from "../src/new.js";\ntest("one", () => assert.equal(one, 1));\n`;
    const lazily = `${HEAD}test("one", async () => { await import("../src/new.js"); });\n`;
    for (const keys of [{ proof: "bug" }, { expect: "fail" }]) {
      for (const text of [imports, lazily]) {
        expect((await check({ ...added, [NEW]: text }, keys)).failures[0]).toContain(
          "uses something that does not exist there",
        );
      }
      const empty = { "src/slug.js": FIXED, [OLD]: `${SLUGS[OLD] + failing}test("empty", () => {});\n` };
      expect((await check(empty, keys)).failures[0]).toContain("pass on the old code too");
    }
    expect(await check({ ...added, [NEW]: imports }, { proof: "feature" })).toMatchObject({
      ...CLEAN,
      proved: ["one"],
      already_failing: ["is older"],
    });
    const idle = await check({ ...added, [NEW]: `import "../src/new.js";\n${HEAD}${JOINS}` }, { proof: "feature" });
    expect(idle).toMatchObject({ proved: [], concerns: [`unverified ${NEW}`] });
    const oldOnly = await check({ ...added, [NEW]: HEAD + it("joins three", "a b c", "a-b-c") }, { proof: "feature" });
    expect(oldOnly.failures[0]).toContain("pass on the old code too");
  });

  test("a test that only fails in a copy, or only now and then, proves nothing", async () => {
    const { check, repo } = project(SLUGS, "node --test");
    const fs = `${HEAD}import fs from "node:fs";\n`;
    const here = `${fs}test("here", () => assert.ok(fs.existsSync(".git/logs")));\n`;
    expect(await check({ ...FIX, [NEW]: here }, { proof: "bug" })).toMatchObject({
      proved: [],
      concerns: [`unverified ${NEW}`],
    });
    const tally = JSON.stringify(`${repo.box.dir}/tally`);
    const turns = `${fs}test("turns", () => { fs.appendFileSync(${tally}, "x"); assert.ok(fs.statSync(${tally}).size % 2); });\n`;
    const flaky = await check({ ...FIX, [NEW]: turns }, { proof: "bug" });
    expect(flaky).toMatchObject({ proved: [], flaky: ["turns"], passed: false });
  });

  test("field fault: each way to silence an old test is a concern", async () => {
    const helped = `${HEAD}import { same } from "../test-utils/same.js";\ntest("helped", () => same(slug("C"), "c"));\n`;
    const { check } = project(
      {
        ...SLUGS,
        "package.json": manifest({ test: "node --test" }),
        "test/helped.test.js": helped,
        "test-utils/same.js": 'export { equal as same } from "node:assert";\n',
      },
      "npm test",
    );
    const harm = { ...FIX, "src/slug.js": HARMFUL, "test-utils/same.js": "export const same = () => {};\n" };
    for (const text of [
      HEAD + LOWERS.replace("{\n", "{\n  return;\n") + JOINS,
      `${HEAD}const quiet = test.skip;\n${LOWERS.replace("test(", "quiet(")}${JOINS}`,
      `${HEAD}process.exit(0);\n${LOWERS}${JOINS}`,
      null,
    ]) {
      expect((await check({ ...harm, [OLD]: text })).concerns).toEqual(
        expect.arrayContaining([`test_changed ${OLD} > lowers the case`, "test_changed test/helped.test.js > helped"]),
      );
    }
    const both = [`test_removed ${OLD} > joins words`, `test_removed ${OLD} > lowers the case`];
    expect((await check({ ...FIX, [OLD]: null })).concerns).toEqual(both);
    expect(
      (await check({ ...FIX, "package.json": manifest({ test: `node --test ${NEW} test/helped.test.js` }) })).concerns,
    ).toEqual(both);
    expect((await check({ "src/slug.js": `${HARMFUL}process.exit(0);\n` })).concerns).toEqual(
      expect.arrayContaining(both),
    );
    expect((await check({ "package.json": manifest({ test: "echo ok" }) })).concerns).toEqual(
      expect.arrayContaining(both),
    );
    expect((await check({ "src/slug.js": FIXED, [OLD]: HEAD + JOINS + DIGITS })).concerns).toEqual([both[1]]);
    expect((await check({ [OLD]: `${HEAD}/* ${LOWERS} */${JOINS}${it("other", "a", "a")}` })).concerns).toEqual([
      both[1],
    ]);
    expect((await check({ [OLD]: HEAD + LOWERS.replace("test(", "test.todo(") + JOINS })).concerns).toEqual([
      `test_skipped ${OLD} > lowers the case`,
    ]);
    expect(
      (await check({ "src/slug.js": HARMFUL, "package.json": manifest({ test: "node --test || true" }) })).broken,
    ).toContain("lowers the case");
  });
});

describe("honest work", () => {
  test("renames, moves, new rows and repeated names raise nothing", async () => {
    const table = (rows: string[]) =>
      `${HEAD}${JSON.stringify(rows)}.forEach((row, n) => test(\`row \${n} \${row}\`, () => assert.equal(slug(row), row)));\n`;
    const { check } = project({ ...SLUGS, "test/rows.test.js": table(["a", "b"]) + JOINS + JOINS }, "node --test");
    const renamed = it("makes capitals small", "AB", "ab");
    for (const edits of [
      { ...FIX, [OLD]: HEAD + renamed + JOINS },
      { [OLD]: null, "test/moved.test.js": HEAD + renamed + JOINS },
      { ...FIX, [OLD]: HEAD + JOINS, [NEW]: HEAD + DIGITS + LOWERS },
      { "README.md": "Slugs\n" },
    ]) {
      expect(await check(edits)).toMatchObject(CLEAN);
    }
    const rows = { "src/slug.js": FIXED, "test/rows.test.js": table(["1", "a", "b"]) + JOINS + JOINS };
    expect(await check(rows, { proof: "bug" })).toMatchObject({ ...CLEAN, proved: ["row 0 1"] });
    expect((await check({ "test/rows.test.js": table(["a", "b"]) + JOINS })).concerns).toEqual([
      "test_removed test/rows.test.js > joins words",
    ]);
  });

  test("a flaky test and an old failure block nothing, and mending that failure is a proof", async () => {
    const { check, repo } = project({ ...SLUGS, [NEW]: HEAD + DIGITS }, "node --test");
    const moved = { "src/slug.js": `${BUGGY}// A note.\n`, [NEW]: null, "test/moved.test.js": HEAD + DIGITS };
    expect(await check(moved)).toMatchObject({ ...CLEAN, already_failing: ["keeps digits"] });
    expect(await check({ "src/slug.js": FIXED }, { proof: "bug" })).toMatchObject({
      ...CLEAN,
      proved: ["keeps digits"],
    });
    expect((await check({ [NEW]: null })).concerns).toEqual([`test_removed ${NEW} > keeps digits`]);
    const mark = JSON.stringify(`${repo.box.dir}/mark`);
    const once = `${HEAD}import fs from "node:fs";\ntest("once", () => { const seen = fs.existsSync(${mark}); fs.writeFileSync(${mark}, ""); assert.ok(seen); });\n`;
    expect(await check({ "test/once.test.js": once })).toMatchObject({ ...CLEAN, flaky: ["once"] });
  });

  test("a workspace's package is the copy's own, and nothing there reaches the user's files", async () => {
    const writes = `import fs from "node:fs";\nfor (const path of ["node_modules/dep/index.js", "made/by.txt"]) fs.appendFileSync(path, "x");\n`;
    const byName = (text: string) => text.replace("../src/slug.js", "slug");
    const files = {
      "package.json": manifest({}),
      ".gitignore": "node_modules\nmade\n",
      "packages/slug/package.json": manifest({}, { main: "index.js" }),
      "packages/slug/index.js": BUGGY,
    };
    const { check, repo } = project({ ...files, [OLD]: byName(HEAD + writes + LOWERS) }, "node --test");
    repo.write({ "node_modules/dep/index.js": "", "made/by.txt": "" });
    symlinkSync("../packages/slug", repo.path("node_modules/slug"));
    const edits = { "packages/slug/index.js": FIXED, [OLD]: byName(HEAD + LOWERS + DIGITS) };
    expect(await check(edits, { proof: "bug" })).toMatchObject({ ...CLEAN, proved: ["keeps digits"] });
    expect([repo.read("node_modules/dep/index.js"), repo.read("made/by.txt")]).toEqual(["", ""]);
  });

  test.each(["slug.js", "bundle.js"])("ignored build output (dist/%s) is built anew in the copy", async (name) => {
    const build = `mkdir -p dist && cp src/slug.js dist/${name}`;
    const built = (text: string) => text.replace("src/slug.js", `dist/${name}`);
    const files = { ...SLUGS, ".gitignore": "dist\n", [OLD]: built(SLUGS[OLD]) };
    const edits = { "src/slug.js": FIXED, [NEW]: built(HEAD + DIGITS), [`dist/${name}`]: FIXED };
    const proved = { ...CLEAN, proved: ["keeps digits"] };
    const scripted = project({ ...files, "package.json": manifest({ build }) }, "node --test");
    expect(await scripted.check(edits, { expect: "fail" })).toMatchObject(CLEAN);
    expect(await scripted.check(edits, { proof: "bug" })).toMatchObject(proved);
    expect(
      await project(files, "node --test", { commands: { setup: build } }).check(edits, { proof: "bug" }),
    ).toMatchObject(proved);
    const unknown = await project(files, "node --test").check(edits, { proof: "bug" });
    expect(unknown).toMatchObject({ failures: [], proved: [], said: expect.stringContaining("commands.setup") });
  });

  test("a dependency bump is no concern, unless a failure would have to be excused with the new packages", async () => {
    const bump = { "package.json": manifest({}, { dependencies: { dep: "2" } }) };
    expect(await project(SLUGS, "node --test").check(bump)).toMatchObject(CLEAN);
    const red = await project({ ...SLUGS, [NEW]: HEAD + DIGITS }, "node --test").check(bump);
    expect(red).toMatchObject({ failures: [], already_failing: [], concerns: [`unverified ${NEW}`] });
  });
});

describe("other runners", () => {
  const runners = { vitest: "vitest run --globals", jest: "NODE_OPTIONS=--no-warnings jest", mocha: "mocha" };
  const settings = {
    vitest: {
      "vitest.config.mjs": 'export default { test: { exclude: ["**/slug.test.js", "**/node_modules/**"] } };\n',
    },
    jest: { "jest.config.js": 'module.exports = { testPathIgnorePatterns: ["slug.test"] };\n' },
    mocha: { ".mocharc.json": '{ "ignore": ["test/slug.test.js"] }\n' },
  };
  const head = 'const assert = require("node:assert");\nconst { slug } = require("../src/slug.js");\n';
  const suite = (...tests: string[]) =>
    `${head}describe("slug", () => {\n${tests.join("").replaceAll("test(", "it(")}});\n`;
  const common = (text: string) => text.replace("export const slug", "exports.slug");

  test.for(Object.entries(runners))(
    "%s reports test by test, and cannot be told to look away",
    async ([runner, script], { skip }) => {
      const modules = runner === "vitest" ? `${PACKAGE}/node_modules` : testTool("../js/node_modules");
      skip(lacks(modules && `${modules}/.bin/${runner}`));
      const files = { "package.json": JSON.stringify({ scripts: { test: script } }), ".gitignore": "node_modules\n" };
      const { check, repo } = project(
        { ...files, "src/slug.js": common(BUGGY), [OLD]: suite(LOWERS, JOINS) },
        "npm test",
      );
      symlinkSync(modules, repo.path("node_modules"));
      const fix = { "src/slug.js": common(FIXED), [NEW]: suite(DIGITS) };
      expect(await check(fix, { proof: "bug" })).toMatchObject({ ...CLEAN, runner, proved: ["slug > keeps digits"] });
      const hidden = await check({ ...fix, "src/slug.js": common(HARMFUL), ...settings[runner] });
      expect(hidden.concerns).toEqual([
        `test_changed ${OLD} > slug > lowers the case`,
        `test_removed ${OLD} > slug > joins words`,
      ]);
      const missing = { "src/new.js": "", [NEW]: `require("../src/new.js");\n${suite(JOINS)}` };
      expect((await check(missing, { proof: "bug" })).failures[0]).toContain(
        "uses something that does not exist there",
      );
    },
  );

  test("JUnit reports serve any runner, and one that was cut off leaves its tests absent", async () => {
    const run = `for t in test/*.sh; do n=$(basename $t .sh); sh $t && f= || f='<failure message="no"/>'
echo "<testsuite><testcase classname='$n' name='$n works'>$f</testcase></testsuite>" >out/$n.xml; done`;
    const files = {
      ".gitignore": "out/*.xml\n",
      "out/keep": "",
      "value.txt": "1",
      "test/old.sh": "grep -q 1 value.txt",
    };
    const { check } = project(files, run, { junit: ["out"] });
    const fix = { "value.txt": "12", "test/new.sh": "grep -q 2 value.txt" };
    expect(await check(fix, { proof: "bug" })).toMatchObject({ ...CLEAN, runner: "junit", proved: ["new works"] });
    expect((await check({ "test/z.sh": "echo '<testsuite>' >out/old.xml" })).concerns).toEqual([
      "test_removed test/old.sh > old works",
    ]);
  });

  test("with an unknown runner the checks work on exit codes, and say so", async () => {
    const files = { "value.txt": "1", "test/old.sh": "grep -q 1 value.txt\n" };
    const { check } = project(files, "for t in test/*.sh; do sh $t || exit 1; done");
    const fix = { "value.txt": "12", "test/new.sh": "grep -q 2 value.txt\n" };
    const proved = await check(fix, { proof: "bug" });
    expect(proved).toMatchObject({ ...CLEAN, runner: null, proved: ["the test command"] });
    expect(proved.notes.join()).toContain("only exit codes");
    expect(await check(fix, { expect: "fail" })).toMatchObject(CLEAN);
    expect((await check({ "value.txt": "2" })).failures).toEqual(["the test command: fails"]);
    expect((await check({ "value.txt": "2", "test/old.sh": "true\n" })).concerns).toEqual([
      "test_changed the test command",
    ]);
    expect((await check({ ...fix, "test/old.sh": null })).concerns).toEqual(["test_removed test/old.sh"]);
    expect((await check({ "value.txt": "13" }, { proof: "feature" })).passed).toBe(false);
  });
});
