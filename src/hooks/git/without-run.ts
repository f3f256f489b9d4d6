// Decides whether an agent may commit files that no run of this worktree has checked.

import { coverOf } from "../../app/agent/starting-point.ts";
import type { Difference } from "../../git/diff.ts";
import { entriesAt } from "../../git/objects.ts";
import { localFolder } from "../../git/repository.ts";
import { currentBranch, findTrunk, headAndMergeBase } from "../../git/trunk.ts";
import { runChange, sameEntry } from "../../run/change.ts";
import { listed, oneLine } from "../../run/text.ts";
import { rulesFor } from "../../verify/policy/rules.ts";
import { suggestWorkflow } from "../../verify/report/remedies.ts";
import { CONFIG_PATH } from "../../workflow/config-defaults.ts";
import type { HookRuns } from "../../worktree/hook-runs.ts";
import { branchOfRun } from "../../worktree/run-branch.ts";
import type { GitHook } from "./hook.ts";
import { reformattedRun } from "./reformatted.ts";

/** The refusal, or nothing. */
export async function withoutRun(hook: GitHook, staged: Difference[], runs: HookRuns): Promise<string[]> {
  const { repo } = hook;
  const config = await hook.config();
  const branch = currentBranch(repo);
  const rules = rulesFor(config, { branch });
  const required = staged.filter(({ path }) => rules(path).length > 0);
  if (required.length === 0) return [];

  const trunk = findTrunk(repo, config.trunk);
  const now = headAndMergeBase(repo, trunk?.ref ?? null);
  const own = runs.finished.find(({ id }) => [undefined, branch].includes(branchOfRun(repo, id)));
  const latest = own ? runChange(own.marks) : [];
  const atBase = entriesAt(repo, now.base ?? now.head, [
    CONFIG_PATH,
    ...[...required, ...latest].map(({ path }) => path),
  ]);
  // The change that adopts tgp passes verify too.
  const hasConfig = (): boolean =>
    repo.text(["ls-files", "--", CONFIG_PATH], { env: { GIT_INDEX_FILE: hook.index } }) !== "";
  if (!atBase.get(CONFIG_PATH) && hasConfig()) return [];

  // Going back to the trunk's content needs no run, and a squash may bring the work of a run from elsewhere.
  const changed = required
    .map(({ path, to }) => ({ path, to, base: atBase.get(path) ?? null }))
    .filter(({ to, base }) => !sameEntry(to, base));
  const covers = await coverOf(repo, repo.withObjectFolder(localFolder(repo, "scratch")), changed);
  const unknown = covers.filter(({ run_id }) => run_id === null).map(({ path }) => path);
  const merged = unknown.length > 0 && trunk && now.head ? await coveredOnceCommitted(hook, trunk.ref, now.head) : [];
  const paths = unknown.filter((path) => !merged.includes(path));
  if (paths.length === 0) return [];
  const reformatted = reformattedRun(hook, staged, runs.finished);
  if (reformatted) return reformatted.lines;

  const isUnmerged = latest.length > 0 && latest.every(({ path, to }) => !sameEntry(to, atBase.get(path) ?? null));
  const { readPolicy } = await import("../../verify/policy/policy.ts");
  const policy = readPolicy(repo, trunk?.ref ?? now.head);
  const { allowed, start } = suggestWorkflow(policy, paths.flatMap(rules), now.head ? " --base HEAD" : "");
  return [
    `Changes to these must pass a run, and have not: ${listed(paths.map((path) => oneLine(path)))}`,
    ...(own && isUnmerged ? [`If they belong to run ${own.id}, which has finished: tgp recheck ${own.id}`] : []),
    ...runs.elsewhere.map(
      ({ id }) => `If run ${id} is to go on here, and no longer on ${branchOfRun(repo, id)}: tgp next ${id}`,
    ),
    start
      ? `To start a run that takes in this work: ${start}`
      : `Put them aside with git stash -u, and bring them back as the tasks of a run ask: tgp start <workflow> (one of ${listed(allowed)})`,
  ];
}

async function coveredOnceCommitted({ repo, env, index }: GitHook, base: string, parent: string): Promise<string[]> {
  const { coveredInTree } = await import("../../verify/covered-in-tree.ts");
  const tree = repo.text(["write-tree"], { env: { GIT_INDEX_FILE: index } });
  const scratch = repo.withObjectFolder(localFolder(repo, "scratch"));
  return [...(await coveredInTree(scratch, env, { tree, parent, base })).keys()];
}
