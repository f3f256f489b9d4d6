// Runs a project's commands in a copy of its worktree, so that not even a linter that fixes can change the user's files.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Context } from "../../app/call/context.ts";
import { progressOf } from "../../app/call/progress.ts";
import { filesWith, type Ran, type Results, tryInCopy, withOutcome } from "../../crosscheck/index.ts";
import { pendingInstall } from "../../detect/node.ts";
import { ProjectFiles } from "../../detect/project-files.ts";
import { REPOSITORY_VARIABLES } from "../../git/repository.ts";
import { snapshot } from "../../git/snapshot.ts";
import { resolveCommit } from "../../git/trunk.ts";
import { TgpError } from "../../run/errors.ts";
import { counted, listed } from "../../run/text.ts";
import { elapsed } from "../../system/clock.ts";
import { without } from "../../system/environment.ts";
import { withTempFolder } from "../../system/temp-folder.ts";
import { type CommandKind, readTrials, type Tried, works } from "./tried.ts";

export type Attempt = (kind: CommandKind, command: string) => Promise<Tried>;

/** For the tests together, and as long again for the lint commands. */
const TIME_LIMIT_S = 45;

export function withTrial<Result>(
  context: Context,
  junit: string[] | undefined,
  use: (attempt: Attempt) => Promise<Result>,
): Promise<Result> {
  return withTempFolder("trial", (folder) => use(attemptsIn(folder, context, junit)));
}

function attemptsIn(folder: string, context: Context, junit: string[] | undefined): Attempt {
  const repo = context.repo.withObjectFolder(join(folder, "objects"));
  const chosen = Number(context.env.TGP_INIT_TIMEOUT || Number.NaN);
  const seconds = chosen >= 0 ? chosen : TIME_LIMIT_S;
  const secondsLeft = { test: seconds, lint: seconds };
  const excludeFile = join(folder, "exclude");
  writeFileSync(excludeFile, "");
  let tree: string | undefined;

  async function run(kind: CommandKind, command: string, tree: string): Promise<Tried> {
    const timeoutS = secondsLeft[kind];
    if (timeoutS <= 0) return { outcome: "untried", why: "was not tried, for lack of time" };
    const project = {
      ...{ repo, scope: "", tree, head: resolveCommit(repo, "HEAD") ?? null, command: { run: command, timeoutS } },
      settings: { commands: {}, test_files: [], junit },
      env: without(context.env, REPOSITORY_VARIABLES),
      signal: context.signal ?? new AbortController().signal,
    };
    const usesPackages = /\b(np[mx]|pnpm|yarn|bun)\b/.test(command);
    const install = usesPackages ? pendingInstall(new ProjectFiles(repo.root)) : undefined;

    const began = elapsed();
    const progress = progressOf({ onProgress: context.onProgress });
    progress.follow("trying", command, "");
    try {
      const { ran, results, edited } = await tryInCopy(project);
      return kind === "test" ? judgeTests(ran, results, install) : judgeLint(ran, edited, install);
    } finally {
      progress.stop();
      secondsLeft[kind] -= (elapsed() - began) / 1000;
    }
  }

  // A command that has worked on the same files is not run again. If a new try runs out of time, the earlier result is kept.
  return async (kind, command) => {
    const earlier = readTrials(repo).get(command);
    try {
      // The copy gets the untracked files as they are, without their passing through git.
      tree ??= snapshot(repo, { scratch: folder, excludeFile, admit: () => false }).tree;
      if (earlier?.tree === tree && works(earlier)) return earlier;
      const tried = await run(kind, command, tree);
      return tried.outcome === "untried" && earlier && earlier.outcome !== "missing" ? earlier : { ...tried, tree };
    } catch (error) {
      if (context.signal?.aborted)
        throw new TgpError("INTERRUPTED", "init was interrupted, and changed nothing.", "Run it again.");
      if (!(error instanceof TgpError)) throw error;
      const why = `was not tried, as no copy of the project could be made (${error.message})`;
      return earlier ?? { outcome: "untried", why };
    }
  };
}

// As make, Python, uv and Poetry say that a program is missing.
const NOT_FOUND = /\bError 127\b|No module named|Failed to spawn|Command not found:/;
// As Maven, Gradle, cargo and go say that a dependency could not be fetched.
const NOT_FETCHED =
  /could not be resolved|Could not resolve (all|dependencies|host)|failed to (download|get `)|dial tcp: lookup/;
const NOT_IMPORTED = /No module named|Cannot find (module|package) '[^./]/;
const NO_TESTS = /\bno tests? (files )?(found|ran)\b/i;

/**
 * Whether the `tests` gate can use this command. Tests may fail already, but the runner must get as far as running them.
 * `install` is the command that would bring the packages that this one lacks.
 */
function judgeTests(ran: Ran, results: Results, install: string | undefined): Tried {
  const red = [
    ...withOutcome(results, "failed").map(({ seen }) => seen),
    ...filesWith(results, "failed").map(([, seen]) => seen),
  ];
  const isGreen = results.command.outcome === "passed" && red.length === 0;
  if (isGreen || ran.ending === "stopped" || ran.ending === "missing") return judge(ran, install);
  if (results.tests.size > 0 && results.command.outcome !== "failed") {
    return {
      outcome: "red",
      why: `has ${counted(red.length, "failure")} already. A test that fails before a change does not block it`,
    };
  }
  if (red.some(({ message }) => NOT_IMPORTED.test(message))) return missing(ran, install);
  // In a copy, a runner is made to exit 0 so that the rest of the command runs.
  const tried = judge(ran.ending === "passed" ? { ...ran, ending: "failed", note: "its runner fails" } : ran, install);
  return tried.outcome === "failed" && NO_TESTS.test(ran.output)
    ? { outcome: "red", why: "finds no tests yet" }
    : tried;
}

function judgeLint(ran: Ran, edited: string[], install: string | undefined): Tried {
  // A package manager may bring its lock file up to date before it runs anything.
  const sources = edited.filter((path) => !/[.-]lock(\.\w+)?$|\bgo\.sum$/.test(path));
  return sources.length > 0
    ? { outcome: "rewrites", why: `rewrites files (${listed(sources, 3)})` }
    : judge(ran, install);
}

function judge(ran: Ran, install: string | undefined): Tried {
  const { ending, note, output } = ran;
  if (ending === "passed") return { outcome: "passed", why: "passed" };
  if (ending === "stopped") return { outcome: "untried", why: "did not end in the time that init gives it" };
  if (install || ending === "missing" || NOT_FOUND.test(output) || NOT_FETCHED.test(output))
    return missing(ran, install);
  return { outcome: "failed", why: `fails on the project as it is (${note})`, output };
}

function missing({ output }: Ran, install: string | undefined): Tried {
  return install
    ? { outcome: "missing", why: `cannot run until the dependencies are installed (${install})` }
    : { outcome: "missing", why: "cannot run, since something that it needs is not installed", output };
}
