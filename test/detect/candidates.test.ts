import { describe, expect, test } from "vitest";
import { findCommands } from "../../src/detect/commands.ts";
import { sandbox, WINDOWS } from "../support/sandbox.ts";

const found = (files) => findCommands(sandbox().folder("project").write(files).dir);
const npm = (manifest) => ({ "package.json": JSON.stringify(manifest) });
const ci = (...steps) => ({ ".github/workflows/ci.yml": JSON.stringify({ jobs: { test: { steps } } }) });
const VENV = { ".venv/pyvenv.cfg": "" };
const DJANGO = { "tests/settings.py": "INSTALLED_APPS = []" };
const TOX = `[tox]
envlist = py3

[testenv]
setenv =
    PYTHONWARNINGS = all
    DJANGO_SETTINGS_MODULE = tests.settings

commands =
    # first
    coverage run --branch -m django test \\
        {posargs:tests}
    coverage report

[testenv:lint]
commands = flake8
`;

describe.skipIf(WINDOWS)("the test commands, in order", () => {
  test.each([
    [
      "the project's environment, then its manager's, then the machine's",
      { ...VENV, "uv.lock": "", "pytest.ini": "" },
      [".venv/bin/python -m pytest", "uv run python -m pytest", "python3 -m pytest"],
    ],
    [
      "code in src/ that may not be installed",
      { "pytest.ini": "", "src/a.py": "" },
      ["python3 -m pytest", "PYTHONPATH=src python3 -m pytest"],
    ],
    ["a Django library's settings", DJANGO, ["python3 -m django test --settings=tests.settings"]],
    [
      "tox.toml",
      {
        "tox.toml":
          '[env_run_base]\ncommands = [["python", "-m", "unittest", { replace = "posargs", default = ["-v"] }]]',
      },
      ["python3 -m unittest -v"],
    ],
    [
      "a tox command that only tox can fill in",
      { "tox.ini": "[testenv]\ncommands = python -m unittest {envtmpdir}" },
      [],
    ],
    [
      "a Make target that may replace the environment comes last",
      { ...VENV, "pytest.ini": "", Makefile: "test: old\nold:\n\tuv run --python 3.10 pytest\n" },
      [".venv/bin/python -m pytest", "python3 -m pytest", 'PATH="$PWD/.venv/bin:$PATH" make test'],
    ],
    ["Make in the project's environment", { ...VENV, Makefile: "test:\n" }, ['PATH="$PWD/.venv/bin:$PATH" make test']],
    [
      "a pinned package manager",
      npm({ packageManager: "yarn@4.1.0", scripts: { test: "jest", "test:unit": "jest a", "test:e2e": "cypress" } }),
      ["yarn test", "corepack yarn test", "npm test", "yarn run test:unit"],
    ],
    [
      "a workspace with no script of its own",
      { ...npm({}), "pnpm-workspace.yaml": "packages: [a]" },
      ["pnpm -r --if-present run test"],
    ],
    ["a runner with no script", npm({ devDependencies: { vitest: "4" } }), ["npx --no -- vitest run"]],
    [
      "CMake before the Makefile beside it",
      { "CMakeLists.txt": "if(X)\n  ENABLE_TESTING()\n", Makefile: "test:\n" },
      ["cmake -S . -B build && cmake --build build && ctest --test-dir build --output-on-failure", "make test"],
    ],
    ["CMake for an extension", { "CMakeLists.txt": "include(CTest)", "pytest.ini": "" }, ["python3 -m pytest"]],
    ["a Go workspace", { "go.work": "use (\n\t.\n\t./b // old\n)\n" }, ["go test ./... ./b/..."]],
    [
      "nextest and features",
      { "Cargo.toml": "[features]", ".config/nextest.toml": "", "src/lib.rs": "" },
      ["cargo nextest run && cargo test --doc", "cargo test", "cargo test --all-features"],
    ],
    ["a Rakefile", { Gemfile: "", Rakefile: "Rake::TestTask.new" }, ["bundle exec rake test", "rake test"]],
    ["RSpec", { "spec/a/b_spec.rb": "" }, ["rspec"]],
    [
      "RSpec beside minitest",
      { "spec/a_spec.rb": "", "test/a_test.rb": "", "bin/rails": "" },
      ["rspec && bin/rails test", expect.stringMatching(/^rspec && ruby -Ilib/)],
    ],
    ["PHPUnit", { "composer.json": "{}", "phpunit.xml.dist": "" }, ["vendor/bin/phpunit", "phpunit"]],
    ["a Maven wrapper", { "pom.xml": "", mvnw: "" }, ["./mvnw -B test", "mvn -B test"]],
    [
      "the steps of CI that mean the same here",
      {
        "go.mod": "",
        ".github/workflows/broken.yml": "{",
        ...ci(
          { uses: "actions/checkout@v7" },
          { run: "go vet ./...\ngo test -tags slow \\\n  ./..." },
          { run: "go test ./... && ./deploy" },
          { run: "go test $PACKAGES" },
          { run: "cd tools\ngo test ." },
          { run: "go test .", "working-directory": "tools" },
        ),
      },
      ["go test ./...", "go test -tags slow ./..."],
    ],
    [
      "two languages, of which none is ever left out",
      { ...npm({ scripts: { test: "jest", unit: "jest a" } }), "go.mod": "" },
      ["npm test && go test ./...", "npm run unit && go test ./..."],
    ],
  ])("%s", (_, files, commands) => {
    expect(found(files).tests.map(({ run }) => run)).toEqual(commands);
  });

  test.each([
    ["as written", TOX],
    ["with a BOM and CRLF", `\uFEFF${TOX.replaceAll("\n", "\r\n")}`],
  ])("tox.ini, %s, gives the runner and its settings", (_, text) => {
    expect(found({ "tox.ini": text }).tests).toEqual([
      { run: "DJANGO_SETTINGS_MODULE=tests.settings python3 -m django test tests", from: "tox.ini" },
    ]);
  });
});

describe.skipIf(WINDOWS)("the install command", () => {
  const withPackages = (more = {}) => npm({ devDependencies: { a: "1" }, ...more });
  test.each([
    ["no packages", npm({}), undefined],
    ["npm", { ...withPackages(), "package-lock.json": "" }, "npm ci"],
    [
      "npm with a lock file that git ignores",
      { ...withPackages(), "package-lock.json": "", ".gitignore": "/package-lock.json\r\n" },
      "npm install --no-package-lock",
    ],
    ["npm with no lock file", withPackages(), "npm install --no-package-lock"],
    ["pnpm", { ...withPackages(), "pnpm-lock.yaml": "" }, "pnpm install --frozen-lockfile"],
    ["Yarn 1", { ...withPackages(), "yarn.lock": "" }, "yarn install --frozen-lockfile"],
    ["Yarn 4", withPackages({ packageManager: "yarn@4.1.0" }), "yarn install --immutable"],
    [
      "uv",
      { "uv.lock": "", "pyproject.toml": '[dependency-groups]\ntests = ["pytest"]\ndocs = []' },
      "UV_PROJECT_ENVIRONMENT=.venv uv sync --frozen --group tests",
    ],
    [
      "Poetry",
      { "poetry.lock": "", "pytest.ini": "" },
      'python3 -m venv .venv && VIRTUAL_ENV="$PWD/.venv" poetry install',
    ],
    [
      "pip",
      { ...VENV, "pyproject.toml": '[build-system]\n[project.optional-dependencies]\ntest = ["pytest"]' },
      'python3 -m venv .venv && .venv/bin/python -m pip install -e ".[test]"',
    ],
    ["Python with no environment of its own", { "setup.py": "", "requirements.txt": "pytest" }, undefined],
  ])("%s", (_, files, setup) => {
    expect(found(files).setup).toBe(setup);
  });
});

test.each([
  [npm({ scripts: { compile: "tsc" } }), "npm run compile"],
  [npm({ workspaces: ["a"] }), "npm run build --workspaces --if-present"],
  [{ "go.mod": "" }, undefined],
])("the build command of %j", (files, build) => {
  expect(found(files).build).toBe(build);
});
