import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { stringify } from "yaml";
import { TgpError } from "../../src/run/errors.ts";
import { frozenConfigSchema } from "../../src/run/workflow.ts";
import { matchGlobs } from "../../src/system/globs.ts";
import { DEFAULT_CONFIG } from "../../src/workflow/config-defaults.ts";
import { parseConfig } from "../../src/workflow/parse/config.ts";
import { parseWorkflow } from "../../src/workflow/parse/workflow.ts";
import { freezeConfig, readConfig } from "../../src/workflow/read-config.ts";
import { sandbox } from "../support/sandbox.ts";

const parse = (text) => parseConfig(text, "config.yaml");

describe("parsing", () => {
  test.each(["", "# nothing yet\n", "---\n", "commands:\nrequire:\nprotect:\n"])("%j is the defaults", (text) => {
    expect(parse(text)).toStrictEqual(DEFAULT_CONFIG);
  });

  test("what is written replaces the default, and a rule is filled in", () => {
    const text = `
commands: { test: true, lint: null, docs: ~ }
require:
  - { paths: ["src/**", "!**/*.md"], workflows: [feature] }
  - { except_authors: ["dependabot[bot]"] }
protect: []
trunk: 1.10
approvals: signed
`;
    expect(parse(text)).toStrictEqual({
      ...DEFAULT_CONFIG,
      commands: { docs: null, lint: null, test: "true" },
      require: [
        { paths: ["src/**", "!**/*.md"], workflows: ["feature"], branches: ["**"], except_authors: [] },
        { paths: ["**"], branches: ["**"], except_authors: ["dependabot[bot]"] },
      ],
      protect: [],
      trunk: "1.10",
      approvals: "signed",
    });
  });

  test.each([
    ["comands: {}", 'config.yaml:1:1: Unknown key "comands". Did you mean "commands"?'],
    ["require:\n  - path: [a]", 'config.yaml:2:5: Unknown key "path". Did you mean "paths"?'],
    ["hooks: Warn", 'config.yaml:1:8: "hooks" must be one of enforce, warn, not "Warn". Did you mean "warn"?'],
    ["protect: Makefile", '"protect" must be a list, not "Makefile"'],
    ["protect: [ci/]", 'write "ci/**"'],
    ["protect: ['ci\\jobs']", '"/" between folders'],
    ["protect:\n  - !docs/**\n", "starts with !"],
    ["commands: { test: '' }", "or null"],
    ["commands: { test: [npm, test] }", "must be text, not a list"],
    ["commands: { unit tests: x }", 'config.yaml:1:13: "unit tests" must be a name'],
    ["commands:\n  test:\n", 'config.yaml:2:3: "test" must be a command, or null'],
    ["commands: { test: npm\u00a0test }", "no-break space"],
    ["protect: [“ci/**”]", "straight quotes"],
    ["trunk: --force", "name of a branch"],
  ])("%j is refused", (text, message) => {
    expect(() => parse(text)).toThrow(
      expect.objectContaining({ code: "CONFIG_INVALID", message: expect.stringContaining(message) }),
    );
  });

  test("any YAML gives a config or a typed error", () => {
    const word = fc.constantFrom(...Object.keys(DEFAULT_CONFIG), "trunk", "paths", "warn", "__proto__", "");
    const tree = fc.anything({ key: word, maxKeys: 2, values: [word, fc.double(), fc.boolean(), fc.constant(null)] });
    const reads = (text) => {
      try {
        frozenConfigSchema.parse(parse(text));
      } catch (error) {
        expect(error).toBeInstanceOf(TgpError);
      }
    };
    fc.assert(
      fc.property(
        fc.oneof(
          fc.string(),
          tree.map((value) => stringify(value)),
        ),
        reads,
      ),
      { seed: 1, numRuns: 500 },
    );
  });
});

test("the default test files are those of the common languages, and no others", () => {
  const isTest = matchGlobs(DEFAULT_CONFIG.test_files);
  const tests = `test/a.js tests/data/a.json src/a.test.tsx src/__tests__/a.js test.js pkg/a_test.go test_a.py conftest.py
    app/tests.py spec/a_spec.rb src/test/java/A.java lib/ATest.php App.Tests/A.cs Tests/A/B.swift a.e2e-spec.ts`;
  const others = "src/latest.js src/contest/a.py attest.go src/inspect.ts package.json Makefile docs/testing.md";
  expect(tests.split(/\s+/).filter((path) => !isTest(path))).toEqual([]);
  expect(others.split(" ").filter(isTest)).toEqual([]);
});

describe("reading", () => {
  test("with and without a file", async () => {
    const folder = sandbox().folder("project");
    expect(await readConfig({ root: folder.dir, gitDir: folder.path(".git") })).toEqual({
      config: DEFAULT_CONFIG,
      exists: false,
    });
    folder.write({ ".tgp/config.yaml": "\uFEFFhooks: warn\r\n" });
    expect(await readConfig({ root: folder.dir, gitDir: folder.path(".git") })).toMatchObject({
      config: { hooks: "warn" },
      exists: true,
    });
  });

  test.each(["config.yml", "Config.YAML", "config.yaml.txt"])("%s is not silently ignored", async (name) => {
    const folder = sandbox().folder("project");
    folder.write({ [`.tgp/${name}`]: "approvals: signed\n" });
    await expect(readConfig({ root: folder.dir, gitDir: folder.path(".git") })).rejects.toThrow(
      `.tgp/${name} would be ignored`,
    );
  });
});

describe("freezing", () => {
  const workflow = parseWorkflow(
    `tasks:
      - id: secret
        description: Run {{commands.docs}}
        gates: [{ type: command, run: "{{commands.test}}" }, { type: command, run: "{{commands.lint}}" }]`,
    "flow.yaml",
  );
  const freeze = (commands) => freezeConfig({ ...DEFAULT_CONFIG, commands }, workflow);
  const refusal = (commands) => {
    try {
      return freeze(commands);
    } catch (error) {
      return error.toJSON();
    }
  };

  test("keeps only what gates use", () => {
    const commands = { test: "x", lint: null, docs: "y" };
    const { protect, test_files } = DEFAULT_CONFIG;
    expect(freeze(commands)).toStrictEqual({ commands, protect, test_files, share_logs: false });
  });

  test("an unset command gives the lines to add", () => {
    expect(refusal({ test: "x" })).toMatchInlineSnapshot(`
      {
        "code": "CONFIG_INVALID",
        "hint": "Add under "commands:" in .tgp/config.yaml:
        docs: <the project's docs command, or null if it has none>
        lint: <the project's lint command, or null if it has none>",
        "message": "Workflow flow uses commands.docs and commands.lint, which .tgp/config.yaml does not set.",
      }
    `);
  });

  test("null commands may not leave a task unchecked", () => {
    expect(refusal({ test: null, lint: null, docs: null })).toMatchInlineSnapshot(`
      {
        "code": "CONFIG_INVALID",
        "hint": "Set the command in .tgp/config.yaml, or use another workflow.",
        "message": "With commands.test and commands.lint set to null, a task of workflow flow has no gate, so nothing would check it.",
      }
    `);
  });
});
