// What a test command is made of, as far as its text and the package's scripts tell.
import { join } from "node:path";
import { readIfThere } from "../../system/files.ts";
import { manifestIn, scriptsIn } from "../change/mixed-files.ts";
import { RUNNERS } from "../runners/registry.ts";
import type { Recording } from "./events.ts";

const SEPARATOR = /&&|\|\||[;|\n]|(?<!>)&/;
const PACKAGE_SCRIPT = /^(?:npm|pnpm|yarn)(?: run(?:-script)?)?(?: -s| --silent)? ([\w:.-]+)(?: -s| --silent)?$/;
/** What only sets up the program that follows it. */
const PREFIX =
  /^(\w+=("[^"]*"|'[^']*'|\S*) +|(env|cross-env|npx|c8|exec|(pnpm|yarn|bundle) exec|(uv|poetry|pdm|pipenv) run) +|[\w./-]*\/(?=\S))+/;
const STARTS_OTHERS =
  /^(make|just|task|tox|nox|nx|turbo|lerna|(ba)?sh|run-[sp]|npm-run-all\d?|concurrently|npm|pnpm|yarn|for|cd)\b|^\S+\.sh\b/;
const RUNS_SCRIPT = /^(?:(?:(?:ba|z)?sh|node|tsx|bun|python[\d.]*|ruby|perl|php|source|\.) +)?["']?([\w.][^\s"']*)/;
const INSTALLS =
  /^((npm|pnpm|yarn|bun|bundle|composer|poetry|pdm|pipenv) (ci|i|install)\b|yarn$|uv (sync|venv|pip)\b|(python[\d.]* -m )?(pip3? install|venv)\b|go mod download|cargo fetch|git submodule|corepack\b)/;

/** Its simple commands, with each package script that it runs in `cwd` spelled out. */
export function stepsOf(run: string, cwd: string): string[] {
  const scripts = scriptsIn(manifestIn(readIfThere(join(cwd, "package.json")) ?? ""));
  const spelled = (text: string, depth: number): string[] =>
    text.split(SEPARATOR).flatMap((part) => {
      const name = PACKAGE_SCRIPT.exec(part.trim())?.[1] ?? "";
      if (!(name in scripts) || depth > 5) return part.trim() || [];
      return [`pre${name}`, name, `post${name}`].flatMap((key) => spelled(String(scripts[key] ?? ""), depth + 1));
    });
  return spelled(run, 0);
}

const bare = (step: string): string => step.replace(PREFIX, "");
const isRunner = (step: string): boolean => RUNNERS.some(({ command }) => command.test(bare(step)));

export function isRunnerAlone(steps: string[]): boolean {
  return steps.length === 1 && steps.every(isRunner);
}

/** Whether these were all the runners of the command, and nothing follows them. */
export function endsWith(steps: string[], recordings: Recording[], goesOn: boolean): boolean {
  const last = bare(steps.at(-1) ?? "");
  if (recordings.some(({ start }) => !start)) {
    // Maven and Gradle stop at the first module that fails, unless they were told to go on.
    return steps.length === 1 && (/^(mvnw?|gradlew?)\b/.test(last) ? goesOn : !STARTS_OTHERS.test(last));
  }
  const isPlain = !steps.some((step) => !isRunner(step) && STARTS_OTHERS.test(bare(step)));
  return isPlain && isRunner(last) && recordings.length >= steps.filter(isRunner).length;
}

/** The files that the command runs as scripts, such as test.sh in `sh test.sh`. */
export function scriptsRunBy(steps: string[]): string[] {
  return steps.flatMap((step) => RUNS_SCRIPT.exec(step.replace(/^(\w+=\S* +)+/, ""))?.[1] ?? []);
}

/** Whether a set-up command does nothing but install packages, which the copy has from the worktree. */
export function onlyInstalls(setup: string): boolean {
  return setup.split(SEPARATOR).every((step) => step.trim() === "" || INSTALLS.test(bare(step.trim())));
}
