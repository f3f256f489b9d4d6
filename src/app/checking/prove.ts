// The cross-check of the tests for whatever the worktree holds, with no run.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { crossCheck, type Finding, type Report } from "../../crosscheck/index.ts";
import { masked } from "../../evaluation/redact.ts";
import { TESTS_TIMEOUT_S } from "../../gates/kinds/tests.ts";
import { diffTrees } from "../../git/diff.ts";
import { emptyTree } from "../../git/objects.ts";
import { localFolder, REPOSITORY_VARIABLES } from "../../git/repository.ts";
import { type Snapshot, snapshot } from "../../git/snapshot.ts";
import { belongsInSnapshot } from "../../git/submodules.ts";
import { findTrunk, headAndMergeBase, resolveCommit } from "../../git/trunk.ts";
import { TgpError } from "../../run/errors.ts";
import { without } from "../../system/environment.ts";
import { withTempFolder } from "../../system/temp-folder.ts";
import { DEEPEN, isShallow } from "../../verify/range.ts";
import { CONFIG_PATH, type ProjectConfig } from "../../workflow/config-defaults.ts";
import { readConfig } from "../../workflow/read-config.ts";
import { outsideExcludes } from "../../worktree/set-aside.ts";
import { type Caller, type Context, openContext } from "../call/context.ts";
import { progressOf } from "../call/progress.ts";
import type { Input } from "../table/commands.ts";
import { defaultBase, fetcherFor } from "./base.ts";
import { type CiRequest, ciRequest } from "./ci.ts";
import { type ProveReport, reportOf } from "./prove-report.ts";
import { chooseCommand, testCommands } from "./test-command.ts";

export async function prove(caller: Caller, input: Input<"prove">): Promise<ProveReport> {
  if (input.timeout !== undefined && input.timeout <= 0)
    throw new TgpError(
      "USAGE",
      "--timeout must be more than 0.",
      "Give the seconds that one run of the tests may take.",
    );
  const { context } = openContext(caller);
  const { repo, env, warnings, signal = new AbortController().signal } = context;
  const { config } = await readConfig(repo, localFolder(repo, "parsed"));
  const commands = testCommands(context, input.command, config);
  const ci = ciRequest(env, repo.root);
  const { head, base } = await endsOf(context, input, ci, config);
  const progress = progressOf(context);
  try {
    return await withTempFolder("prove", async (folder) => {
      const [excludeFile, logFile] = [join(folder, "excludes"), join(folder, "log")];
      writeFileSync(excludeFile, outsideExcludes(repo));
      const objects = repo.withObjectFolder(join(folder, "objects"));
      const admit = (path: string): boolean => belongsInSnapshot(repo, path);
      const look = (earlier?: Snapshot): Snapshot =>
        snapshot(objects, { scratch: folder, excludeFile, admit, earlier });
      const taken = look();
      const { tree } = taken;
      const changes = diffTrees(objects, base ?? emptyTree(tree), tree);
      if (changes.length === 0)
        warnings.push("Nothing differs from the base. To check the last commit: tgp prove --base HEAD~1");
      const settingsChanged = changes.some(({ path }) => path === CONFIG_PATH)
        ? await configConcerns(context, base, config, ci)
        : [];
      const check = (run: string): Promise<Report> =>
        crossCheck({
          ...{
            repo: objects,
            scope: commands.scope,
            tree,
            head,
            changes,
            proven: changes,
            settings: config,
            logFile,
            signal,
          },
          proof: input.require_proof ? "feature" : "none",
          command: { run, timeoutS: input.timeout ?? TESTS_TIMEOUT_S },
          mutantsS: input.mutants,
          env: without(env, REPOSITORY_VARIABLES),
          afresh: ci !== undefined,
          // A file that the tests leave behind changes none of their results.
          isUnmoved: () => diffTrees(objects, tree, look(taken).tree).every(({ from }) => from === null),
          onRun: (what) => {
            context.onStep?.(what);
            progress.follow("prove", what, logFile);
          },
        });
      const { report, run, from, passedOver } = await chooseCommand(commands, check);
      report.findings.unshift(...settingsChanged);
      if (report.isMoved)
        warnings.push("Files changed while the tests ran. This report is of the files as they were when it began.");
      return {
        ...reportOf(report, (text) => masked(context, text), input),
        command: run,
        command_from: from,
        passed_over: passedOver,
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

/** The old code is where the change left the base. On a forge's test merge, that is the base's tip. */
async function endsOf(
  context: Context,
  input: Input<"prove">,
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
async function configConcerns(
  { repo }: Context,
  base: string | null,
  config: ProjectConfig,
  ci: CiRequest | undefined,
): Promise<Finding[]> {
  const { readPolicy } = await import("../../verify/policy/policy.ts");
  const before = readPolicy(repo, base);
  const settingsOf = ({ commands, junit, test_files }: ProjectConfig): string =>
    JSON.stringify([commands.test, junit, test_files, ci && commands.setup]);
  if (!before.config.commands.test || settingsOf(before.config) === settingsOf(config)) return [];
  return [
    {
      kind: "unverified",
      item: CONFIG_PATH,
      file: CONFIG_PATH,
      note: "changes how the tests run; so it is not known what the old settings would show",
    },
  ];
}
