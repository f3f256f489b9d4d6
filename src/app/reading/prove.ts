// The cross-check of the tests for whatever the worktree holds, with no run.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { masked } from "../../evaluation/redact.ts";
import { TESTS_TIMEOUT_S } from "../../gates/kinds/tests.ts";
import { crossCheck } from "../../gates/tests/cross-check.ts";
import type { Explained, Findings } from "../../gates/tests/request.ts";
import { nameOf, type TestResult } from "../../gates/tests/results.ts";
import { diffTrees } from "../../git/diff.ts";
import { belongsInSnapshot } from "../../git/nested.ts";
import { emptyTree } from "../../git/objects.ts";
import { REPOSITORY_VARIABLES } from "../../git/repository.ts";
import { snapshot } from "../../git/snapshot.ts";
import { findTrunk, headAndMergeBase, resolveCommit } from "../../git/trunk.ts";
import { TgpError } from "../../run/errors.ts";
import { without } from "../../system/environment.ts";
import { realPath, routeFrom } from "../../system/paths.ts";
import { withTempFolder } from "../../system/temp-folder.ts";
import { readPolicy } from "../../verify/policy/policy.ts";
import { DEEPEN, isShallow } from "../../verify/range.ts";
import { CONFIG_PATH, type ProjectConfig } from "../../workflow/config-defaults.ts";
import { readConfig } from "../../workflow/project.ts";
import { outsideExcludes } from "../../worktree/set-aside.ts";
import { type Caller, type Context, openContext } from "../call/context.ts";
import type { Input } from "../call/input.ts";
import { progressOf } from "../call/progress.ts";
import { type CiRequest, ciRequest } from "./ci.ts";
import { defaultBase, fetcherFor } from "./verify.ts";

export interface ProveReport {
  ok: boolean;
  proved: string[];
  broken: string[];
  already_failing: string[];
  flaky: string[];
  concerns: Explained[];
  /** Why no test proves the change, where one has to. */
  unproved?: string;
  /** The broken tests again, and the proving ones, each with its file and failure. */
  failures: { test: string; file: string; on: "new" | "old"; message: string }[];
  passed: number;
  /** Null where only exit codes could be read. */
  runner: string | null;
  command: string;
  base: string | null;
  warnings: string[];
}

const MOST_FAILURES = 100;

/** `detect` gives the test command of a folder that has no config. */
export async function prove(
  caller: Caller,
  input: Input,
  detect: (folder: string) => string | undefined,
): Promise<ProveReport> {
  const { context } = openContext(caller);
  const { repo, env, warnings, signal = new AbortController().signal } = context;
  const { config } = await readConfig(repo);
  const { run, scope } = commandOf(context, input, config, detect);
  const ci = ciRequest(env, repo.root);
  const { head, base } = await endsOf(context, input, ci, config);
  const progress = progressOf(context);
  try {
    return await withTempFolder("prove", async (folder) => {
      const [excludeFile, logFile] = [join(folder, "excludes"), join(folder, "log")];
      writeFileSync(excludeFile, outsideExcludes(repo));
      const objects = repo.withObjectFolder(join(folder, "objects"));
      const { tree } = snapshot(objects, {
        scratch: folder,
        excludeFile,
        admit: (path) => belongsInSnapshot(repo, path),
      });
      const changes = diffTrees(objects, base ?? emptyTree(tree), tree);
      if (changes.length === 0)
        warnings.push("Nothing differs from the base. To check the last commit: tgp prove --base HEAD~1");
      const settingsChanged = changes.some(({ path }) => path === CONFIG_PATH)
        ? configConcerns(context, base, config, ci)
        : [];
      progress.follow("prove", run, logFile);
      const findings = await crossCheck({
        ...{ repo: objects, scope, tree, head, changes, proven: changes, settings: config, logFile, signal },
        proof: input.require_proof ? "feature" : "none",
        command: { run, timeoutS: input.timeout ?? TESTS_TIMEOUT_S },
        env: without(env, REPOSITORY_VARIABLES),
        afresh: ci !== undefined,
      });
      findings.concerns.unshift(...settingsChanged);
      return {
        ...reportOf(findings, (text) => masked(context, text), input.require_proof === true),
        command: run,
        base,
        warnings,
      };
    });
  } catch (error) {
    throw signal.aborted ? new TgpError("INTERRUPTED", "The tests were interrupted.", "Call again.") : error;
  } finally {
    progress.stop();
  }
}

/** The project's config speaks for its root. Without one, the folder of the call comes first. */
function commandOf(
  { repo, cwd }: Context,
  input: Input,
  { commands }: ProjectConfig,
  detect: (folder: string) => string | undefined,
): { run: string; scope: string } {
  const here = routeFrom(repo.root, realPath(cwd)).replace(/^\.$/, "");
  if (input.command?.trim()) return { run: input.command, scope: here };
  if (commands.test) return { run: commands.test, scope: "" };
  for (const scope of commands.test === null ? [] : [here, ""]) {
    const run = detect(join(repo.root, scope));
    // A folder of tests looks like a project of its own, but its tests are run from the root.
    if (run && (scope === "" || !/(^|\/)(tests?|spec)$/.test(scope))) return { run, scope };
  }
  const why =
    commands.test === null ? `commands.test is null in ${CONFIG_PATH}` : "none was found in this project's files";
  throw new TgpError(
    "CONFIG_INVALID",
    `There is no test command: ${why}.`,
    'Name one: tgp prove --command "<your test command>"',
  );
}

/** The old code is where the change left the base. On a forge's test merge, that is the base's tip. */
async function endsOf(
  context: Context,
  input: Input,
  ci: CiRequest | undefined,
  config: ProjectConfig,
): Promise<{ head: string | null; base: string | null }> {
  const { repo, warnings } = context;
  const fetcher = await fetcherFor(context, input.fetch, ci, undefined);
  const given = input.base ?? ci?.base;
  if (given === undefined && !fetcher && !findTrunk(repo, config.trunk)) {
    warnings.push("No trunk was found, so only what is not committed was checked. Name the base with --base.");
    const head = resolveCommit(repo, "HEAD") ?? null;
    return { head, base: head };
  }
  const named = given ?? (await defaultBase(repo, ci, fetcher));
  const target = (await fetcher?.commit(named)) ?? resolveCommit(repo, named);
  const failures = (): string => [...(fetcher?.failures ?? [])].map((failure) => ` ${failure}`).join("");
  if (!target) {
    const hint = "Name a commit with --base. For one that is only on the remote, add --fetch.";
    throw new TgpError("NOT_FOUND", `This clone has no commit ${named}.${failures()}`, hint);
  }
  await fetcher?.commit("HEAD");
  let ends = headAndMergeBase(repo, target);
  while (!ends.base && (await fetcher?.deepen())) ends = headAndMergeBase(repo, target);
  if (ends.base) return ends;
  const hint = isShallow(repo) ? DEEPEN : "Name a commit that this branch started from, with --base.";
  throw new TgpError("NOT_FOUND", `This clone shows no history that HEAD shares with ${named}.${failures()}`, hint);
}

/** Old and new are both run by the new settings, so a change to those would not show otherwise. */
function configConcerns(
  { repo }: Context,
  base: string | null,
  config: ProjectConfig,
  ci: CiRequest | undefined,
): Explained[] {
  const before = readPolicy(repo, base);
  const settingsOf = ({ commands, junit, test_files }: ProjectConfig): string =>
    JSON.stringify([commands.test, junit, test_files, ci && commands.setup]);
  if (!before.config.commands.test || settingsOf(before.config) === settingsOf(config)) return [];
  return [
    {
      kind: "unverified",
      item: CONFIG_PATH,
      note: "changes how the tests run; so it is not known what the old settings would show",
    },
  ];
}

function reportOf(
  findings: Findings,
  mask: (text: string) => string,
  needsProof: boolean,
): Omit<ProveReport, "command" | "base" | "warnings"> {
  const { proved, broken, alreadyFailing, flaky, concerns, unproved, passed, runner } = findings;
  const names = (tests: TestResult[]): string[] => tests.map((test) => mask(nameOf(test)));
  const failures = (tests: TestResult[], on: "new" | "old"): ProveReport["failures"] =>
    tests
      .slice(0, MOST_FAILURES)
      .map((test) => ({ test: mask(nameOf(test)), file: test.file, on, message: mask(test.message) }));
  const isUnproved = needsProof && proved.length === 0;
  return {
    ok: broken.length === 0 && concerns.length === 0 && !isUnproved,
    proved: names(proved),
    broken: names(broken),
    already_failing: names(alreadyFailing),
    flaky: names(flaky),
    concerns: concerns.map(({ kind, item, note, output }) => ({
      kind,
      item: mask(item),
      note: mask(note),
      output: output && mask(output),
    })),
    unproved: isUnproved ? (unproved?.note ?? "no test could be shown to prove the change") : undefined,
    failures: [...failures(broken, "new"), ...failures(proved, "old")],
    passed,
    runner,
  };
}
