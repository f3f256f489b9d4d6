// Which side each changed file is on: the code, its tests, the installed packages, or prose that no test reads.
import { join, posix } from "node:path";
import type { Difference } from "../../git/diff.ts";
import { DEFAULT_TEST_FILES } from "../../run/test-files.ts";
import { matchGlobs } from "../../system/globs.ts";
import { isSource, languageOf } from "../languages/registry.ts";
import type { Project } from "../request.ts";
import { scriptsRunBy, stepsOf } from "../running/script.ts";
import { mentionsOf } from "./mentions.ts";

export type Side = "code" | "tests" | "packages" | "prose";
export type Texts = Difference & { before?: string; after?: string };

/** What decides how tests run, or is loaded for all of them, wherever it lies. */
const RUNNER_FILE =
  /(^|\/)((vitest|jest|mocha|ava)\.(config|workspace|setup)[.\w-]*|vite\.config\.\w+|\.mocharc\.\w+|setupTests\.\w+|\.?pytest\.(ini|toml)|(conftest|sitecustomize)\.py|\.npmrc|\.cargo\/config(\.toml)?|\.rspec|phpunit\.xml(\.dist)?|bunfig\.toml|\.taprc|nextest\.toml)$/;
/** Guesses, which a project's own `test_files` replaces. */
const TEST_SUPPORT =
  /\.(snap|snapshot|ambr|golden)$|\.test-d\.ts$|(^|\/)test[-_]?(utils?|helpers?|support)[./]|(^|\/)_{0,2}(tests?|fixtures?|goldens?|expected|snapshots)_{0,2}\//i;
const PACKAGE_FILE =
  /(^|\/)(package-lock\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|\.yarnrc\.yml|\.yarn\/.*|\.pnp\.[\w.]+|(yarn|uv|poetry|pdm|Pipfile|Gemfile|composer)\.lock|bun\.lockb?|[^/]*requirements[^/]*\.txt)$/;
const PROSE =
  /\.(mdx?|markdown|rst|adoc)$|(^|\/)(README|LICEN[CS]E|COPYING|NOTICE|AUTHORS|CHANGE(LOG|S)|NEWS|HISTORY)(\.txt)?$|^docs?\/.*\.(txt|png|jpe?g|gif|svg|webp)$/;
const DOCUMENT = /(^|\/)docs?\/|^[^/]*$|(^|\/)(README|CHANGELOG)[^/]*$|^\.(github|changeset)\//i;
const BUILD_FILE =
  /(^|\/)(package\.json|[jt]sconfig[\w.]*\.json|Cargo\.(toml|lock)|go\.(mod|sum|work)|pyproject\.toml|setup\.cfg|tox\.ini|pom\.xml|[\w.]*\.gradle(\.kts)?|CMakeLists\.txt|(GNUm|[Mm])akefile|\.[^/]*)$/;
const TOOLING = /(^|\/)(scripts?|tools?|bench\w*|examples?|docs?)\/|(\.config\.\w+|file\.(py|js))$/;
const IN_TEST_FOLDER = /(^|\/)_{0,2}([Tt]ests?|specs?|e2e|testdata|mocks|fixtures?|test[-_]?\w+|\w+\.Tests)_{0,2}\//;

export function isRunnerFile(path: string): boolean {
  return RUNNER_FILE.test(path);
}

export function declaresTests(path: string, text = ""): boolean {
  return languageOf(path)?.declaresTest?.test(text) ?? false;
}

/** Whether a file belongs to the tests by its path. `reported` are the files that a runner has reported tests from. */
export function testPaths(
  { repo, scope, settings, command }: Project,
  reported: ReadonlySet<string>,
): (path: string) => boolean {
  const matches = matchGlobs(settings.test_files);
  const guesses = settings.test_files.join() === DEFAULT_TEST_FILES.join();
  const scripts = new Set(
    scriptsRunBy(stepsOf(command.run, join(repo.root, scope))).map((path) => posix.join(scope, path)),
  );
  return (path) =>
    (matches(scope ? posix.relative(`/${scope}`, `/${path}`) : path) && !path.startsWith(".github/")) ||
    RUNNER_FILE.test(path) ||
    (guesses && TEST_SUPPORT.test(path)) ||
    (scripts.has(path) && /test|check|spec|\bci\b|run/i.test(path)) ||
    reported.has(path);
}

/** The path decides where it can. For the rest it matters who names the file: the code, the tests, or neither. */
export function sidesOf(
  project: Project,
  files: Texts[],
  isTests: (path: string) => boolean,
  reported: ReadonlySet<string>,
): Map<string, Side> {
  const isData = ({ path }: Texts): boolean =>
    !isTests(path) && !isSource(path) && !BUILD_FILE.test(path) && !PACKAGE_FILE.test(path);
  // As src/test-utils.js, lib/openapi-spec.js or a framework's test/client.py, which may be part of the product.
  const isDoubtful = ({ path, before, after }: Texts): boolean =>
    isTests(path) &&
    isSource(path) &&
    !reported.has(path) &&
    !RUNNER_FILE.test(path) &&
    !path.endsWith("_test.go") &&
    !declaresTests(path, `${before}\n${after}`) &&
    project.settings.test_files.join() === DEFAULT_TEST_FILES.join();
  const names = [
    ...files.filter(isData).flatMap(({ path }) => [...namesOf(path), ...foldersOf(path)]),
    ...files.filter(isDoubtful).flatMap(({ path }) => importsOf(path)),
  ];
  const mentions = mentionsOf(project.repo, project.tree, names, {
    among: (path) => isSource(path) || RUNNER_FILE.test(path),
  });
  const users = (texts: string[], own: string): string[] =>
    texts.flatMap((text) => [...(mentions.get(text) ?? [])]).filter((user) => user !== own);
  const isCodeChanged = files.some(({ path }) => isSource(path) && !isTests(path));

  const sideOf = (file: Texts): Side => {
    const { path, before = "" } = file;
    if (isDoubtful(file))
      return users(importsOf(path), path).some((user) => !isTests(user) && !TOOLING.test(user)) ? "code" : "tests";
    if (isTests(path)) return "tests";
    if (PACKAGE_FILE.test(path)) return "packages";
    if (!isData(file)) return "code";
    const [byName, byFolder] = [users(namesOf(path), path), users(foldersOf(path), path)];
    const readers = byName.length > 0 ? byName : byFolder;
    if (PROSE.test(path)) {
      const holdsDoctests = before.includes(">>> ") || byName.some((user) => user.endsWith(".rs") && !isTests(user));
      // A test that reads the changelog checks that it names the version. It expects nothing of the code there.
      if (holdsDoctests || readers.some(isTests)) return /CHANGE|NEWS|HISTORY/i.test(path) ? "code" : "tests";
      return readers.length === 0 || DOCUMENT.test(path) ? "prose" : "code";
    }
    // Where no source changed, the data is what the tests are about.
    return isCodeChanged && readers.length > 0 && readers.every(isTests) ? "tests" : "code";
  };
  return new Map(files.map((file) => [file.path, sideOf(file)]));
}

const QUOTES = ['"', "'", "`"];

function namesOf(path: string): string[] {
  const { base, ext } = posix.parse(path);
  const names = QUOTES.flatMap((quote) => [`${quote}${base}${quote}`, `/${base}${quote}`]);
  return ext ? [...names, ` ${base}`, `/${base}`] : names;
}

/** How a program names the folder of a file, to list it or to join a name to it. */
function foldersOf(path: string): string[] {
  const folders = path
    .split("/")
    .slice(0, -1)
    .filter((name) => !/^(src|lib|main|resources|internal|pkg)$/.test(name))
    .slice(-2);
  return folders.flatMap((name) =>
    QUOTES.flatMap((quote) => [`${quote}${name}${quote}`, `${quote}${name}/`, `./${name}/`, `/${name}${quote}`]),
  );
}

/** In a test folder, a file may have the name of one in the code, so its folder must be named too. */
function importsOf(path: string): string[] {
  const { dir, name, ext } = posix.parse(path);
  const folder = IN_TEST_FOLDER.test(path) ? posix.basename(dir) : "";
  if (ext === ".py")
    return folder ? [`${folder}.${name} import`, `${folder} import ${name}`] : [`import ${name}`, `${name} import`];
  const stems = [
    `${folder && `/${folder}`}/${name}`,
    ...(name === "index" || ext === ".go" ? [`/${posix.basename(dir)}`] : []),
  ];
  return stems.flatMap((stem) => ["", ext, ".js"].flatMap((end) => [`${stem}${end}"`, `${stem}${end}'`]));
}
