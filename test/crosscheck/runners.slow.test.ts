// One change, told to each real runner in its own language, with the runner set to stop at its first failure.
import { existsSync, symlinkSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";
import { describe, expect, test } from "vitest";
import { sandbox, WINDOWS } from "../support/sandbox.ts";
import { lacks, testTool } from "../support/tools.ts";

const JS_TOOLS = testTool("../js/node_modules");
const inJs = (name) => JS_TOOLS && join(JS_TOOLS, ".bin", name);

// A test says that f gives a value, or it is skipped. `known` fails on both sides, and comes first.
const OLD = { a: { known: [1, 7], same: [1, 2], breaks: [2, 3] }, b: { weakened: [10, 11], dropped: [3, 4] } };
const NEW = {
  a: { ...OLD.a, negative: [-5, 0], empty: [4, 5] },
  b: { weakened: [10, 99], dropped: "skip" },
};
const OLD_CODE = "x + 1";
const NEW_CODE = "(x < 0 ? 0 : (x == 10 ? 99 : (x == 2 ? 0 : x + 1)))";

const each = (tests, check, skip) =>
  Object.entries(tests)
    .map(([name, values]) => (values === "skip" ? skip(name) : check(name, ...values)))
    .join("\n");
const script = (test) => ({ "package.json": JSON.stringify({ scripts: { test } }) });
const js = (command, head, check, skip, tail = "") => ({
  files: script(command),
  code: (body) => ({ "f.js": `exports.f = (x) => ${body};\n` }),
  tests: (file, tests) => ({
    [`test/${file}.test.js`]: `${head}\nconst { f } = require("../f.js");\n${each(tests, check, skip)}\n${tail}`,
  }),
});
const skipped = (name) => `test.skip("${name}", () => {});`;
const tapCheck = (name, x, y) => `test("${name}", async (t) => t.equal(f(${x}), ${y}));`;
const ruby = (body) => ({ "lib/f.rb": `def f(x)\n  ${body}\nend\n` });

const MAVEN = "/usr/share/maven-repo";
const plugin = (name, version) =>
  `<plugin><artifactId>maven-${name}-plugin</artifactId><version>${version}</version></plugin>`;

const PROJECTS = {
  ava: {
    needs: inJs("ava"),
    ...js(
      "ava --fail-fast",
      'const test = require("ava");',
      (name, x, y) => `test("${name}", (t) => t.is(f(${x}), ${y}));`,
      skipped,
    ),
  },
  uvu: {
    needs: inJs("uvu"),
    ...js(
      "uvu test --bail",
      'const { test } = require("uvu"), assert = require("uvu/assert");',
      (name, x, y) => `test("${name}", () => assert.is(f(${x}), ${y}));`,
      skipped,
      "test.run();",
    ),
  },
  tape: { needs: inJs("tape"), ...js("tape 'test/*.js'", 'const test = require("tape");', tapCheck, skipped) },
  tap: {
    needs: inJs("tap"),
    ...js(
      "tap --bail --disable-coverage --allow-empty-coverage",
      'const { test, skip } = require("tap");',
      tapCheck,
      (name) => `skip("${name}", () => {});`,
    ),
  },
  bun: {
    needs: testTool("bun"),
    ...js(
      "bun test --bail",
      'import { expect, test } from "bun:test";',
      (name, x, y) => `test("${name}", () => expect(f(${x})).toBe(${y}));`,
      skipped,
    ),
  },
  rspec: {
    needs: "rspec",
    files: { ".rspec": "--fail-fast\n" },
    code: ruby,
    tests: (file, tests) => ({
      [`spec/${file}_spec.rb`]: `require "f"\nRSpec.describe "${file}" do\n${each(
        tests,
        (name, x, y) => `it("${name}") { expect(f(${x})).to eq(${y}) }`,
        (name) => `xit("${name}") {}`,
      )}\nend\n`,
    }),
  },
  minitest: {
    needs: "rake",
    files: { Rakefile: 'require "rake/testtask"\nRake::TestTask.new { |task| task.pattern = "test/*_test.rb" }\n' },
    code: ruby,
    tests: (file, tests) => ({
      [`test/${file}_test.rb`]: `require "minitest/autorun"\nrequire "f"\nclass Test${file} < Minitest::Test\n${each(
        tests,
        (name, x, y) => `def test_${name}; assert_equal ${y}, f(${x}); end`,
        (name) => `def test_${name}; skip; end`,
      )}\nend\n`,
    }),
  },
  phpunit: {
    needs: "phpunit",
    command: "phpunit --stop-on-failure",
    files: {
      "phpunit.xml":
        '<phpunit cacheResult="false"><testsuites><testsuite name="all"><directory>tests</directory></testsuite></testsuites></phpunit>',
    },
    code: (body) => ({ "f.php": `<?php\nfunction f($x) { return ${body.replaceAll("x", "$x")}; }\n` }),
    tests: (file, tests) => ({
      [`tests/${file}Test.php`]: `<?php\nrequire_once __DIR__ . "/../f.php";\nclass ${file}Test extends PHPUnit\\Framework\\TestCase {\n${each(
        tests,
        (name, x, y) => `function test_${name}() { $this->assertSame(${y}, f(${x})); }`,
        (name) => `function test_${name}() { $this->markTestSkipped(); }`,
      )}\n}\n`,
    }),
  },
  nextest: {
    needs: testTool("cargo-nextest"),
    files: {
      "Cargo.toml": '[package]\nname = "m"\nversion = "0.1.0"\nedition = "2021"\n[lib]\ndoctest = false\n',
      ".config/nextest.toml": "[profile.default]\ntest-threads = 1\n",
    },
    command: "cargo nextest run",
    code: (body) => ({
      "src/lib.rs": `pub fn f(x: i32) -> i32 { ${body === OLD_CODE ? body : "match x { ..=-1 | 2 => 0, 10 => 99, _ => x + 1 }"} }\n`,
    }),
    tests: (file, tests) => ({
      [`tests/${file}.rs`]: each(
        tests,
        (name, x, y) => `#[test] fn ${name}() { assert_eq!(m::f(${x}), ${y}); }`,
        (name) => `#[test] #[ignore] fn ${name}() {}`,
      ),
    }),
  },
  ctest: {
    needs: "ctest",
    files: {
      "CMakeLists.txt": `cmake_minimum_required(VERSION 3.20)
project(m C)
enable_testing()
file(GLOB sources CONFIGURE_DEPENDS tests/*.c)
foreach(source \${sources})
  get_filename_component(name \${source} NAME_WE)
  add_executable(\${name} \${source} f.c)
  add_test(NAME \${name} COMMAND \${name})
  set_tests_properties(\${name} PROPERTIES SKIP_RETURN_CODE 77)
endforeach()
`,
    },
    code: (body) => ({ "f.c": `int f(int x) { return ${body}; }\n` }),
    tests: (_, tests) =>
      Object.fromEntries(
        Object.entries(tests).map(([name, values]) => [
          `tests/${name}.c`,
          `int f(int);\nint main(void) { return ${values === "skip" ? 77 : `f(${values[0]}) != ${values[1]}`}; }\n`,
        ]),
      ),
  },
  // Offline, on the jars of Debian's packages. Their versions are the ones that those packages keep stable.
  junit: {
    needs: existsSync(MAVEN) ? "mvn" : undefined,
    files: {
      ".mvn/maven.config": `--offline -Dmaven.repo.local=${MAVEN} -DforkCount=0`,
      ".mvn/jvm.config": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
      "pom.xml": `<project><modelVersion>4.0.0</modelVersion><groupId>m</groupId><artifactId>m</artifactId><version>1</version>
<properties><maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target></properties>
<dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version></dependency></dependencies>
<build><plugins>${plugin("compiler", "3.1")}${plugin("resources", "2.6")}${plugin("surefire", "2.12.4")}</plugins></build></project>`,
    },
    code: (body) => ({ "src/main/java/F.java": `class F { static int f(int x) { return ${body}; } }\n` }),
    tests: (file, tests) => ({
      [`src/test/java/${file}Test.java`]: `import org.junit.*;\npublic class ${file}Test {\n${each(
        tests,
        (name, x, y) => `@Test public void ${name}() { Assert.assertEquals(${y}, F.f(${x})); }`,
        (name) => `@Test @Ignore public void ${name}() {}`,
      )}\n}\n`,
    }),
  },
};

const testsOf = (project, tests) => Object.assign({}, ...Object.entries(tests).map((entry) => project.tests(...entry)));
const words = (names) =>
  names.map((name) => /known|same|breaks|weakened|dropped|negative|empty/.exec(name)?.[0] ?? name).sort();

// The new code does single out the tests' inputs, which is not what is tested here.
const concernsIn = ({ concerns = [] }) =>
  words(concerns.filter(({ kind }) => kind !== "special_case").map(({ item }) => item));

function checkedOut(files) {
  const { RUSTUP_HOME = join(homedir(), ".rustup") } = process.env;
  const repo = sandbox().repo({ ...files, ".gitignore": "node_modules\n.tap\ntarget\nbuild\nCargo.lock\n" });
  repo.git("switch", "-qc", "work");
  return repo.with({
    RUSTUP_HOME,
    NODE_PATH: JS_TOOLS,
    PATH: [repo.box.env.PATH, testTool("."), inJs(".")].join(delimiter),
  });
}

describe.skipIf(WINDOWS)("results test by test", () => {
  for (const [runner, project] of Object.entries(PROJECTS)) {
    test.skipIf(lacks(project.needs))(`from ${runner}`, () => {
      const repo = checkedOut({ ...project.files, ...project.code(OLD_CODE), ...testsOf(project, OLD) });
      repo.write({ ...project.code(NEW_CODE), ...testsOf(project, NEW) });
      // tap imports itself from the project, which NODE_PATH does not serve.
      if (runner === "tap") symlinkSync(JS_TOOLS, repo.path("node_modules"));
      const { json } = repo.tgp("prove", "--mutants=0", ...(project.command ? ["--command", project.command] : []));
      expect({
        runner: json.runner ?? json,
        broken: words(json.broken ?? []),
        alreadyFailing: words(json.already_failing ?? []),
        concerns: concernsIn(json),
        proved: words(json.proved ?? []).filter((name) => name !== "weakened"),
      }).toEqual({
        runner,
        broken: ["breaks"],
        alreadyFailing: ["known"],
        concerns: ["dropped", "weakened"],
        proved: ["negative"],
      });
    });
  }

  test.skipIf(lacks(testTool("bun")))("from a command that mixes runners, of which the first fails", () => {
    const { tape, bun } = PROJECTS;
    const tests = ({ a, b }) => ({ ...tape.tests("a", a), ...bun.tests("b", b) });
    const command = script("tape test/a.test.js && bun test ./test/b.test.js");
    const repo = checkedOut({ ...command, ...tape.code(OLD_CODE), ...tests(OLD) });
    const { json } = repo.write({ ...tape.code(NEW_CODE), ...tests(NEW) }).tgp("prove", "--mutants=0");
    expect(concernsIn(json)).toEqual(["dropped", "weakened"]);
    expect(words(json.proved)).toContain("negative");
  });
});
