import * as z from "zod/mini";
import { ciSteps } from "./ci-steps.ts";
import { type Candidate, candidates, type Found } from "./found.ts";
import type { ProjectFiles } from "./project-files.ts";
import { rewrites, rewritingNote, withCallees } from "./rewrites.ts";

const table = z.catch(z.record(z.string(), z.catch(z.string(), "")), {});
const manifestSchema = z.object({
  scripts: table,
  dependencies: table,
  devDependencies: table,
  packageManager: z.catch(z.string(), ""),
  prettier: z.optional(z.unknown()),
  workspaces: z.optional(z.unknown()),
});

type Manifest = z.infer<typeof manifestSchema>;
type Scripts = ReadonlyMap<string, string>;

const LOCKS = { pnpm: ["pnpm-lock.yaml", "pnpm-workspace.yaml"], yarn: ["yarn.lock"], bun: ["bun.lock", "bun.lockb"] };
const ONLY_PRINTS = /^(\s*(echo\b[^&;|]*|exit\b[^&;|]*|true|false|:)?\s*(&&|;|$))*$/;
const CALLS = /\b(npm|pnpm|yarn|bun|run-[sp]|concurrently)\b[^&|;]*/g;
const CHECKS_FORMAT = /\bbiome (check|ci)\b|\bprettier\b|\bdprint check\b/;
const FORMAT_CHECK = /^((format|fmt|prettier)[:_-]?(check|ci|verify)|(check|lint|test)[:_-]?(format|fmt|prettier))$/i;
// Other scripts, such as test:e2e, may need a browser or write to a real service.
const UNIT_TESTS = /^(test[:-](ci|unit|run|node|only)|tests-only|unit)$/;
const RUNNERS = { vitest: "vitest run", jest: "jest", mocha: "mocha", ava: "ava" };
const RUNNER_IN_CI = /^(node --test|bun test|(npx|yarn|pnpm( exec)?) (vitest|jest|mocha|ava))( (?!.*(-u|--update))|$)/;

export function node(files: ProjectFiles): Found {
  if (!files.has("package.json")) return {};
  const manifest = parse(files.text("package.json"));
  if (!manifest) return { notes: ["package.json is not a valid JSON object, so no command was taken from it."] };
  const manager = managerOf(files, manifest);
  const scripts = new Map(
    Object.entries(manifest.scripts).filter(([, script]) => !isPlaceholder(script.slice(0, 200))),
  );
  const lint = ["lint", "lint:check", "lint:ci", "check:lint"].find((name) => onlyReads(name, scripts));
  const format = formatScript(scripts);
  const lintScript = scripts.get(lint ?? "") ?? "";
  const isInLint = CHECKS_FORMAT.test(lintScript) || (format !== undefined && lintScript.includes(format));
  const formatCheck = format ? runScript(manager, format) : prettierCheck(files, manifest, manager);
  const build = ["build", "compile"].find((name) => scripts.has(name));
  return {
    tests: testCommands(files, manifest, scripts),
    lint: lint ? [runScript(manager, lint)] : [],
    format: formatCheck && !isInLint ? [formatCheck] : [],
    setup: installCommand(files, manifest),
    build: build ? runScript(manager, build) : inEveryPackage(files, manifest, "build"),
    definedIn: "package.json",
    notes: scripts.has("lint") && !lint ? [rewritingNote('The "lint" script')] : [],
  };
}

/** The command that installs the project's packages, if it has some and they are not there. */
export function pendingInstall(files: ProjectFiles): string | undefined {
  const manifest = files.has("node_modules", ".pnp.cjs") ? undefined : parse(files.text("package.json"));
  return manifest && hasPackages(files, manifest) ? `${managerOf(files, manifest)} install` : undefined;
}

function hasPackages(files: ProjectFiles, manifest: Manifest): boolean {
  return (
    isWorkspace(files, manifest) || Object.keys({ ...manifest.dependencies, ...manifest.devDependencies }).length > 0
  );
}

function isWorkspace(files: ProjectFiles, manifest: Manifest): boolean {
  return manifest.workspaces !== undefined || /^packages:/m.test(files.text("pnpm-workspace.yaml"));
}

function isYarnClassic(files: ProjectFiles, manifest: Manifest): boolean {
  return !files.has(".yarnrc.yml") && !/^yarn@(?!1\.)/.test(manifest.packageManager);
}

/** It leaves the lock file as it is, or absent, so that the install is no part of the change. */
function installCommand(files: ProjectFiles, manifest: Manifest): string | undefined {
  if (!hasPackages(files, manifest)) return undefined;
  const manager = managerOf(files, manifest);
  // A lock file that git ignores is in no new worktree, and in no CI job.
  const ignored = files
    .text(".gitignore")
    .split("\n")
    .map((line) => line.trim().replace(/^(\*\*)?\//, ""));
  const hasLock = (...names: string[]): boolean => files.has(...names.filter((name) => !ignored.includes(name)));
  if (manager === "npm")
    return hasLock("package-lock.json", "npm-shrinkwrap.json") ? "npm ci" : "npm install --no-package-lock";
  if (manager === "yarn" && !isYarnClassic(files, manifest)) return "yarn install --immutable";
  if (hasLock("pnpm-lock.yaml", ...LOCKS.yarn, ...LOCKS.bun)) return `${manager} install --frozen-lockfile`;
  return `${manager} install ${manager === "bun" ? "--no-save" : "--no-lockfile"}`;
}

/** Runs a script in each package of a workspace. */
function inEveryPackage(files: ProjectFiles, manifest: Manifest, script: string): string | undefined {
  if (!isWorkspace(files, manifest)) return undefined;
  return {
    npm: `npm run ${script} --workspaces --if-present`,
    pnpm: `pnpm -r --if-present run ${script}`,
    yarn: `yarn workspaces ${isYarnClassic(files, manifest) ? "" : "foreach --all --topological "}run ${script}`,
    bun: `bun run --filter '*' ${script}`,
  }[managerOf(files, manifest)];
}

function runScript(manager: string, name: string): string {
  // `bun test` is bun's own runner, not the script.
  return name === "test" && manager !== "bun" ? `${manager} test` : `${manager} run ${name}`;
}

function managerOf(files: ProjectFiles, manifest: Manifest): string {
  const named = /^(npm|pnpm|yarn|bun)@/.exec(manifest.packageManager)?.[1];
  return named ?? Object.entries(LOCKS).find(([, locks]) => files.has(...locks))?.[0] ?? "npm";
}

function onlyReads(name: string, scripts: Scripts): boolean {
  const names = [...scripts.keys()];
  const callees = (script: string, caller: string): string[] => {
    const words = [...script.matchAll(CALLS)].flatMap(([call]) => call.split(/[\s"']+|npm:/));
    const called = words.flatMap((word) =>
      word.endsWith("*") ? names.filter((other) => other.startsWith(word.replace(/\*+$/, ""))) : word,
    );
    return [`pre${caller}`, `post${caller}`, ...called];
  };
  return scripts.has(name) && !rewrites(withCallees(name, scripts, callees));
}

function testCommands(files: ProjectFiles, manifest: Manifest, scripts: Scripts): Candidate[] {
  const manager = managerOf(files, manifest);
  const stopWatching = watchOff(scripts.get("test") ?? "");
  const others = [...scripts.keys()]
    .filter((name) => UNIT_TESTS.test(name))
    .sort((a, b) => Number(b === "test:ci") - Number(a === "test:ci"));
  const preferred = stopWatching ? ["test:ci", "test:run", "test"] : ["test"];
  const [first, ...rest] = new Set([...preferred.filter((name) => scripts.has(name)), ...others]);
  const script = (name: string, tool = manager): Candidate => {
    const flag = name === "test" && stopWatching ? `${tool === "npm" ? " --" : ""} ${stopWatching}` : "";
    return { run: `${runScript(tool, name)}${flag}`, from: `the "${name}" script of package.json` };
  };
  const inCi = ciSteps(files, RUNNER_IN_CI);
  if (!first) {
    const runner = Object.entries(RUNNERS).find(([name]) => name in manifest.devDependencies)?.[1];
    return [
      ...candidates("the scripts of the workspace's packages", inEveryPackage(files, manifest, "test")),
      ...inCi,
      ...candidates("the packages in package.json", runner && runProgram(manager, runner)),
    ];
  }
  // The manager on the PATH may be missing, or refuse a project that pins another version.
  const standIns = [/^(pnpm|yarn)@/.test(manifest.packageManager) && `corepack ${manager}`, manager !== "npm" && "npm"];
  return [
    script(first),
    ...standIns.flatMap((tool) => (tool ? [script(first, tool)] : [])),
    // A test script often starts with a lint or ends with a coverage limit.
    ...rest.map((name) => script(name)),
    ...inCi,
  ];
}

/** The name of the script that checks the formatting. */
function formatScript(scripts: Scripts): string | undefined {
  const checks = (name: string, script: string): boolean =>
    FORMAT_CHECK.test(name) || (/^(format|fmt|prettier)$/.test(name) && /--check\b| -[cl]\b/.test(script));
  return [...scripts].find(([name, script]) => checks(name, script) && onlyReads(name, scripts))?.[0];
}

function prettierCheck(files: ProjectFiles, manifest: Manifest, manager: string): string | undefined {
  const isConfigured = manifest.prettier !== undefined || files.names(/^(\.prettierrc|prettier\.config\.)/).length > 0;
  if (!isConfigured || !(manifest.devDependencies.prettier || manifest.dependencies.prettier)) return undefined;
  return runProgram(manager, "prettier --check .");
}

function runProgram(manager: string, command: string): string {
  return `${{ npm: "npx --no --", pnpm: "pnpm exec", bun: "bun run" }[manager] ?? manager} ${command}`;
}

/** Such as the one that `npm init` writes: it runs nothing, and says that there is nothing to run. */
function isPlaceholder(script: string): boolean {
  return ONLY_PRINTS.test(script) && /^\s*$|\b(no|none|not|todo|error)\b/i.test(script);
}

function parse(text: string): Manifest | undefined {
  try {
    return manifestSchema.parse(JSON.parse(text));
  } catch {
    return undefined;
  }
}

/** The flag that makes a test script end, where it would wait for changes. */
function watchOff(script: string): string | undefined {
  if (/--watch(All)?[= ]false|--no-watch/.test(script)) return undefined;
  if (/\b(react-scripts|craco) test\b|--watchAll\b/.test(script)) return "--watchAll=false";
  return /\bng test\b|--watch(\s|$)/.test(script) ? "--watch=false" : undefined;
}
