// Makes a new worktree fit for work: its submodules, its packages and the project's hooks.

import { cpSync, existsSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import type { Context } from "../../app/call/context.ts";
import { notePrepared, SUBMODULE_START } from "../../app/project/worktree-files.ts";
import { checkTestsRun } from "../../crosscheck/index.ts";
import { masked } from "../../evaluation/redact.ts";
import { TESTS_TIMEOUT_S } from "../../gates/kinds/tests.ts";
import { listTree } from "../../git/objects.ts";
import { discover, REPOSITORY_VARIABLES, type Repository } from "../../git/repository.ts";
import { awaitOrError, TgpError } from "../../run/errors.ts";
import { allGates } from "../../run/rules/task-gates.ts";
import { printable } from "../../run/text.ts";
import type { Workflow } from "../../run/workflow.ts";
import { without } from "../../system/environment.ts";
import { matchGlobs } from "../../system/globs.ts";
import { runProcess } from "../../system/process.ts";
import { type Program, programFor } from "../../system/shells.ts";
import { CONFIG_PATH } from "../../workflow/config-defaults.ts";
import { interrupted } from "../limits.ts";
import { waitForTurn } from "../locks.ts";
import type { Plan } from "../plan.ts";

const TIMEOUT_MS = 1800_000;
const KEPT_OUTPUT = 2000;

/** `there` is in the worktree, and `checkout` is the user's. */
export async function prepare(there: Context, checkout: Repository, script: string | null | undefined): Promise<void> {
  const { repo, env } = there;
  addSubmodules(repo, checkout.root);
  const setting = { ...there, env: { ...env, TGP_CHECKOUT: checkout.root } };
  const failure = script ? await failureOf(setting, programFor(script, undefined, env, repo.gitDir)) : undefined;
  if (failure !== undefined) {
    const hint = "Fix the command, and commit it. Local files can be copied from the folder in TGP_CHECKOUT.";
    throw new TgpError("WORKTREE_NOT_READY", `commands.setup failed in the new worktree.\n${failure}`, hint);
  }
  copyHooks(repo, checkout);
  notePrepared(repo);
}

/** Runs the tests once, where the workflow will run them and the project has some. */
export async function assertTestsRun(there: Context, plan: Plan, workflow: Workflow): Promise<void> {
  const { repo, env, signal = new AbortController().signal } = there;
  const { config } = plan;
  const run = config.commands.test;
  const gates = allGates(workflow);
  if (!run || !gates.some(({ type, commands }) => type === "tests" && commands?.includes("test"))) return;
  const [head = "", tree = ""] = repo.text(["rev-parse", "HEAD", "HEAD^{tree}"]).split("\n");
  const isTest = matchGlobs(config.test_files);
  if (![...listTree(repo, tree).keys()].some((path) => isTest(path))) return;
  const unlock = await waitForTurn(repo, signal);
  const command = { run, timeoutS: TESTS_TIMEOUT_S };
  const project = {
    repo,
    scope: "",
    tree,
    head,
    command,
    settings: config,
    env: without(env, REPOSITORY_VARIABLES),
    signal,
  };
  const outcome = unlock && (await awaitOrError(checkTestsRun(project)).finally(unlock));
  if (signal.aborted) throw interrupted();
  if (!(outcome instanceof TgpError)) return notePrepared(repo);
  if (outcome.code !== "TESTS_CANNOT_RUN") throw outcome;
  const setup = config.commands.setup
    ? "Fix commands.setup"
    : "Name the command that installs the packages as commands.setup";
  throw new TgpError(
    outcome.code,
    `No agent was started in the new worktree. ${outcome.message}`,
    `A new worktree has only what is committed. ${setup} in ${CONFIG_PATH}, commit that, and call again.`,
  );
}

/** Those that the checkout has, cloned from there, which needs no network and finds commits that are not pushed. */
function addSubmodules(repo: Repository, checkout: string): void {
  if (!existsSync(join(repo.root, ".gitmodules"))) return;
  const paths = repo.maybe(["config", "-z", "--file", ".gitmodules", "--get-regexp", "^submodule\\..*\\.path$"]) ?? "";
  for (const [, name = "", path = ""] of paths.matchAll(/submodule\.([^\n]*)\.path\n([^\0]*)\0/g)) {
    const source = join(checkout, path);
    if (!existsSync(join(source, ".git"))) continue;
    const isNew = !existsSync(join(repo.root, path, ".git"));
    const update = ["submodule", "--quiet", "update", "--checkout", "--", path];
    const local = [`submodule.${name}.url=${source}`, `submodule.${name}.active=true`, "protocol.file.allow=always"];
    const isDone = repo.maybe([...local.flatMap((setting) => ["-c", setting]), ...update]) !== undefined;
    const inner = discover(join(repo.root, path), repo.env).repo;
    const origin = discover(source, repo.env).repo.maybe(["config", "remote.origin.url"]);
    if (isNew && origin && inner.gitDir !== repo.gitDir) inner.text(["config", "remote.origin.url", origin]);
    if (!isDone) repo.text(update);
    if (inner.gitDir === repo.gitDir) continue;
    inner.text(["update-ref", SUBMODULE_START, "HEAD"]);
    addSubmodules(inner, source);
  }
}

/** A manager such as husky keeps git's hooks in an ignored folder of the checkout, and git skips hooks that are missing. */
function copyHooks(repo: Repository, checkout: Repository): void {
  const folder = repo.maybe(["config", "--type=path", "core.hooksPath"]);
  if (!folder || isAbsolute(folder) || existsSync(join(repo.root, folder))) return;
  const source = join(checkout.root, folder);
  if (existsSync(source)) cpSync(source, join(repo.root, folder), { recursive: true });
}

/** The end of a program's output, where it did not exit 0. Other runs go on meanwhile. */
export async function failureOf(context: Context, program: Program): Promise<string | undefined> {
  const { repo, env, signal } = context;
  let output = "";
  const ending = await runProcess(program, {
    cwd: repo.root,
    env: { ...without(env, REPOSITORY_VARIABLES), PWD: repo.root },
    timeoutMs: TIMEOUT_MS,
    signal: signal ?? new AbortController().signal,
    onOutput: (bytes) => {
      output = (output + bytes.toString()).slice(-4 * KEPT_OUTPUT);
    },
  });
  if (ending.how === "exited" && ending.code === 0) return undefined;
  if (ending.how === "interrupted") throw interrupted();
  const how = ending.how === "exited" ? `exit code ${ending.code}` : ending.how.replace("_", " ");
  return `${printable(masked(context, output).slice(-KEPT_OUTPUT)).trim()}\n(${how})`.trim();
}
