import * as z from "zod/mini";
import { ciSteps } from "./ci-steps.ts";
import { type Candidate, candidates, type Found } from "./found.ts";
import type { ProjectFiles } from "./project-files.ts";
import { tomlOf, tox } from "./tox.ts";

const SETTINGS =
  /^(pyproject\.toml|setup\.(py|cfg)|tox\.(ini|toml)|Pipfile|.*requirements.*\.(txt|in)|\.pre-commit-config\.yaml)$/;
const TEST_FILE = /^(test.*|.*_test)\.py$/;
const MANAGERS = { "uv.lock": "uv", "poetry.lock": "poetry", "pdm.lock": "pdm", Pipfile: "pipenv" };
const WINDOWS = process.platform === "win32";
const [PYTHON, BIN] = WINDOWS ? ["python", "Scripts"] : ["python3", "bin"];
const FOR_TESTS = /^(dev|develop|development|tests?|testing)$/;
// A runner as a project writes it, perhaps under coverage, with its arguments.
const RUNNER =
  /^(?:(?:uv|poetry|pdm|pipenv) run )?(?:python3?(?: -[WX] ?\S+| -[bBu]+)* )?(?:(?:-m )?coverage run(?: --?(?!m )\S+)* )?(?:-m |\.\/)?(py\.?test|unittest|django(?:-admin)?(?= test)|(?:[\w/]+\/)?(?:manage\.py(?= test)|run_?tests\.py))((?: [\w @+=:,./*'"-]*)?)$/;

const names = z.catch(z.record(z.string(), z.unknown()), {});
const manifestSchema = z.object({
  project: z.optional(z.object({ "optional-dependencies": names })),
  "dependency-groups": names,
});

/** What to give Python so that it runs the tests. */
interface Invocation extends Candidate {
  variables?: string[];
}

export function python(files: ProjectFiles): Found {
  const settings = files
    .names(SETTINGS)
    .map((name) => files.text(name).replace(/^\s*#.*/gm, ""))
    .join("\n");
  const uses = (name: string, ...own: string[]): boolean =>
    new RegExp(`\\b${name}\\b`).test(settings) || files.has(...own);
  const manager = Object.entries(MANAGERS).find(([lock]) => files.has(lock))?.[1];
  const venv = virtualEnvironment(files);
  const firstUsed = (...choices: [isUsed: boolean, command: string][]): string[] => {
    const command = choices.find(([isUsed]) => isUsed)?.[1];
    if (!command) return [];
    if (venv && files.has(`${venv}/${BIN}/${command.split(" ")[0]}`)) return [`${venv}/${BIN}/${command}`];
    return [manager ? `${manager} run ${command}` : command];
  };

  const hasRuff = uses("ruff", "ruff.toml", ".ruff.toml");
  const ruffOwn = `${files.text("ruff.toml")}\n${files.text(".ruff.toml")}`;
  const ruffFormats = /ruff[-. ]format/.test(settings) || /^\[format\]/m.test(ruffOwn);
  const ruffFixes = /^\s*fix\s*=\s*true/m.test(`${settings}\n${ruffOwn}`);
  // A manager's `run` comes second because it may first rewrite the environment and the lock file.
  const interpreters = [venv && `${venv}/${BIN}/python`, manager && `${manager} run python`, PYTHON];
  const tests = testCommands(
    files,
    invocations(files, uses),
    interpreters.filter((name) => name !== undefined),
  );
  return {
    tests,
    lint: firstUsed([hasRuff, `ruff check ${ruffFixes ? "--no-fix " : ""}.`], [uses("flake8", ".flake8"), "flake8"]),
    format: firstUsed([ruffFormats, "ruff format --check ."], [uses("black"), "black --check ."]),
    setup: tests.length > 0 ? installCommand(files, manager, venv) : undefined,
  };
}

/** Goes before a command that looks for Python and its tools on the PATH, so that it finds the project's own. */
export function inVirtualEnvironment(files: ProjectFiles): string {
  const venv = virtualEnvironment(files);
  return venv && !WINDOWS ? `PATH="$PWD/${venv}/bin:$PATH" ` : "";
}

function virtualEnvironment(files: ProjectFiles): string | undefined {
  return [".venv", "venv", "env", ".env"].find((folder) => files.has(`${folder}/pyvenv.cfg`));
}

/** Every way to run the tests in the likeliest environment, then the likeliest way in the others. */
function testCommands(files: ProjectFiles, ways: Invocation[], [best = PYTHON, ...others]: string[]): Candidate[] {
  const [first] = ways;
  if (!first) return [];
  const command = (interpreter: string, { run, from, variables = [] }: Invocation): Candidate => ({
    run: [...variables, interpreter, run].join(" "),
    from,
  });
  // The code in src/ can be imported only where the project is installed.
  const uninstalled = files.has("src") && !first.variables?.length && !WINDOWS;
  return [
    ...ways.map((way) => command(best, way)),
    ...(uninstalled ? [command(best, { ...first, variables: ["PYTHONPATH=src"] })] : []),
    ...others.map((interpreter) => command(interpreter, first)),
  ];
}

function invocations(files: ProjectFiles, uses: (name: string, ...own: string[]) => boolean): Invocation[] {
  const { commands = [], from = "", variables = [] } = tox(files) ?? {};
  const byTox = commands.flatMap((run) => invocationOf({ run, from, variables }));
  const usesPytest = uses("pytest", "pytest.ini", "conftest.py", "tests/conftest.py");
  const pytest = candidates("the project's pytest settings", usesPytest && "-m pytest").map((way) => ({
    ...way,
    variables,
  }));
  // The options that tox gives pytest mostly measure coverage, with plugins that need not be installed.
  const toxComesFirst = !byTox.some(({ run }) => run.startsWith("-m pytest"));
  return [
    ...(toxComesFirst ? [...byTox, ...pytest] : [...pytest, ...byTox]),
    ...django(files, usesPytest),
    ...(usesPytest ? [] : byTestFiles(files)),
    ...ciSteps(files, RUNNER).flatMap(invocationOf),
  ];
}

function invocationOf(declared: Invocation): Invocation[] {
  const [, runner, options] = RUNNER.exec(declared.run) ?? [];
  if (!runner) return [];
  const start = runner.endsWith(".py") ? runner : `-m ${runner.replace(/\.|-admin/, "")}`;
  return [{ ...declared, run: `${start}${options}` }];
}

/** A site has manage.py. A library has a script for its tests, or settings that only they use. */
function django(files: ProjectFiles, usesPytest: boolean): Candidate[] {
  if (files.has("manage.py")) return candidates("manage.py", "manage.py test");
  const script = ["runtests.py", "tests/runtests.py"].find((path) => files.has(path));
  if (script) return candidates(script, script);
  const path = [".", ...files.names(/^\w*test\w*$/)]
    .flatMap((folder) => files.names(/^(test_)?settings\.py$/, folder).map((name) => `${folder}/${name}`))
    .find((file) => files.text(file).includes("INSTALLED_APPS"))
    ?.replace("./", "");
  const module = path?.slice(0, -".py".length).replace("/", ".");
  return path ? candidates(path, usesPytest && `-m pytest --ds=${module}`, `-m django test --settings=${module}`) : [];
}

function byTestFiles(files: ProjectFiles): Candidate[] {
  const folder = ["tests", "test", "."].find((name) => files.names(TEST_FILE, name).length > 0);
  if (!folder) return [];
  // unittest passes over tests that are not its own, and would call that a success.
  const isUnittest = (name: string): boolean =>
    name.startsWith("test") && files.text(`${folder}/${name}`).includes("TestCase");
  const start = folder === "." || files.has(`${folder}/__init__.py`) ? "" : ` -s ${folder}`;
  return candidates(
    folder === "." ? "the test files" : `the files in ${folder}/`,
    files.names(TEST_FILE, folder).every(isUnittest) && `-m unittest discover${start}`,
    "-m pytest",
  );
}

/**
 * Each of these tools would otherwise install into whichever environment is active, and point the user's own at the new
 * worktree. Tests that run with the machine's Python have no environment of their own, so nothing is installed for them.
 */
function installCommand(
  files: ProjectFiles,
  manager: string | undefined,
  venv: string | undefined,
): string | undefined {
  const folder = venv ?? ".venv";
  const create = `${PYTHON} -m venv ${folder}`;
  const manifest = manifestSchema.safeParse(tomlOf(files.text("pyproject.toml"))).data;
  const forTests = (table = {}): string[] => Object.keys(table).filter((name) => FOR_TESTS.test(name));
  const [extras, groups] = [
    forTests(manifest?.project?.["optional-dependencies"]),
    forTests(manifest?.["dependency-groups"]),
  ];
  const options = (flag: string, values: string[]): string => values.map((value) => ` ${flag} ${value}`).join("");
  if (manager === "uv")
    return `UV_PROJECT_ENVIRONMENT=${folder} uv sync --frozen${options("--extra", extras)}${options("--group", groups)}`;
  const install = { poetry: "install", pdm: "sync", pipenv: "install --dev" }[manager ?? ""];
  if (install) return `${create} && VIRTUAL_ENV="$PWD/${folder}" ${manager} ${install}`;
  if (!venv) return undefined;
  const lists = [
    ...files.names(/^((dev|tests?)[-_])?requirements([-_](dev|tests?))?\.txt$/),
    ...files.names(/^(dev|tests?|testing)\.txt$/, "requirements").map((name) => `requirements/${name}`),
  ];
  const isPackage = files.has("setup.py") || files.text("pyproject.toml").includes("[build-system]");
  const itself = isPackage ? [extras.length > 0 ? `".[${extras}]"` : "."] : [];
  const wanted = `${options("-r", lists)}${options("-e", itself)}${options("--group", groups)}`;
  return wanted ? `${create} && ${folder}/${BIN}/python -m pip install${wanted}` : undefined;
}
