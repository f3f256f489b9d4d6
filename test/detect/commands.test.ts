import { expect, test } from "vitest";
import { findCommands } from "../../src/detect/commands.ts";
import { configText } from "../../src/setup/init/config-text.ts";
import { parseConfig } from "../../src/workflow/parse/config.ts";
import { sandbox, WINDOWS } from "../support/sandbox.ts";

const npm = (scripts: object, more = {}) => ({ "package.json": JSON.stringify({ scripts, ...more }) });
const PYTHON = WINDOWS ? "python" : "python3";
const GOFMT = "! gofmt -l . | grep -v ^vendor/";

test.each([
  ["nothing", {}, undefined, undefined],
  ["scripts that are only short", npm({ test: "exit 0", lint: "echo ok" }), "npm test", "npm run lint"],
  ["npm's placeholder", npm({ test: 'echo "Error: no test specified" && exit 1', lint: "" }), undefined, undefined],
  ["a broken package.json", { "package.json": "{" }, undefined, undefined],
  [
    "npm, saved with a BOM",
    { "package.json": `\uFEFF${npm({ test: "echo go && jest" })["package.json"]}` },
    "npm test",
    undefined,
  ],
  [
    "pnpm",
    { ...npm({ test: "vitest", lint: "eslint .", "format:check": "prettier -c ." }), "pnpm-lock.yaml": "" },
    "pnpm test",
    "pnpm run lint && pnpm run format:check",
  ],
  [
    "yarn",
    npm({ test: "jest", lint: "biome ci", format: "biome format --write" }, { packageManager: "yarn@4.1.0" }),
    "yarn test",
    "yarn run lint",
  ],
  ["bun", { ...npm({ test: "jest" }), "bun.lock": "" }, "bun run test", undefined],
  [
    "a lint that holds the format check",
    npm({ lint: "eslint . && npm run fmt:check", "fmt:check": "dprint check" }),
    undefined,
    "npm run lint",
  ],
  ["a lint that rewrites", npm({ lint: "eslint --fix .", format: "prettier --write ." }), undefined, undefined],
  [
    "prettier with no script",
    { ...npm({}, { devDependencies: { prettier: "3" } }), ".prettierrc": "" },
    undefined,
    "npx --no -- prettier --check .",
  ],
  ["tests that would watch", npm({ test: "react-scripts test" }), "npm test -- --watchAll=false", undefined],
  [
    "uv and ruff",
    { "uv.lock": "", "pyproject.toml": 'dev = ["pytest"]\r\n[tool.ruff.format]\r\n' },
    "uv run python -m pytest",
    "uv run ruff check . && uv run ruff format --check .",
  ],
  [
    "flake8 and black",
    { "requirements-dev.txt": "flake8\nblack\n# ruff\n", "tests/test_a.py": "def test_a(): pass" },
    `${PYTHON} -m pytest`,
    "flake8 && black --check .",
  ],
  [
    "unittest",
    { "tests/test_a.py": "class A(unittest.TestCase): pass" },
    `${PYTHON} -m unittest discover -s tests`,
    undefined,
  ],
  ["Go", { "go.mod": "" }, "go test ./...", `go vet ./... && ${GOFMT}`],
  [
    "Rust",
    { "Cargo.toml": "[workspace]\n" },
    "cargo test --workspace",
    "cargo clippy --workspace --all-targets && cargo fmt --all --check",
  ],
  [
    "Make before a language's habit",
    { Makefile: "lint := no\r\nall test: x\r\n", "go.mod": "" },
    "make test",
    `go vet ./... && ${GOFMT}`,
  ],
  ["Make alone", { makefile: "check:\nlint:\nfmt-check:\n" }, "make check", "make lint && make fmt-check"],
  ["a Make target that rewrites", { Makefile: "lint:\n\n\truff check \\\n --fix .\nother:\n" }, undefined, undefined],
  [
    "one whose prerequisite does",
    { Makefile: "lint: a\nlint-check: b\na:\n\t$(MAKE) c\nb:\n\tblack --check .\nc:\n\tblack .\n" },
    undefined,
    "make lint-check",
  ],
  [
    "one that only speaks of it",
    { Makefile: "lint: ## or --fix\n\tpip install black\n\t@echo run black\nfmt:\n\tgofmt -w .\n" },
    undefined,
    "make lint",
  ],
  [
    "a script that calls one that rewrites",
    npm({ lint: "run-s lint:*", "lint:js": "eslint --fix" }),
    undefined,
    undefined,
  ],
  ["a ruff that is set to fix", { "ruff.toml": "fix = true\n" }, undefined, "ruff check --no-fix ."],
  ["Maven", { "pom.xml": "" }, "mvn -B test", undefined],
  ["two languages", { ...npm({ test: "jest" }), "pytest.ini": "" }, `npm test && ${PYTHON} -m pytest`, undefined],
])("finds the commands of %s", (_, files, test, lint) => {
  const found = findCommands(sandbox().folder("project").write(files).dir);
  expect({
    test: found.tests[0]?.run,
    lint: found.parts.lint.map(([first]) => first).join(" && ") || undefined,
  }).toEqual({ test, lint });
  const leftOut = [{ command: "a: b", why: "rewrites files (new\nline)" }];
  const written = configText({
    test: { command: test, leftOut },
    lint: { command: lint, leftOut },
    setup: found.setup,
    protect: found.definedIn,
    trunk: "1.0",
  });
  expect(parseConfig(written, "config.yaml")).toMatchObject({
    commands: { ...(test && { test }), lint: lint ?? null, ...(found.setup && { setup: found.setup }) },
    trunk: "1.0",
  });
});
