// What the git hooks share: who is calling, and how they are answered.
import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { type Difference, diffStaged } from "../../git/diff.ts";
import type { Repository } from "../../git/repository.ts";
import { runChange, sameEntry } from "../../run/change.ts";
import { definitionOf } from "../../run/rules/task-gates.ts";
import { isWorkable, type RunState } from "../../run/state.ts";
import { hasWork } from "../../run/steps/leases.ts";
import { indented, printable } from "../../run/text.ts";
import { agentMarker, type Env } from "../../system/environment.ts";
import { write } from "../../system/fast/output.ts";
import type { ProjectConfig } from "../../workflow/config-defaults.ts";
import type { HookRuns } from "../../worktree/hook-runs.ts";

export interface GitHook {
  repo: Repository;
  env: Env;
  byAgent: boolean;
  /** The index that git is about to commit. With `commit -a` or `commit <path>` it is not the usual one. */
  index: string | undefined;
  /** Read when first asked for: parsing it takes longer than the rest of a hook. */
  config: () => Promise<ProjectConfig>;
}

export function gitHook(repo: Repository, env: Env): GitHook {
  let config: Promise<ProjectConfig> | undefined;
  const read = async (): Promise<ProjectConfig> => {
    const { readConfig } = await import("../../workflow/read-config.ts");
    return (await readConfig(repo)).config;
  };
  return {
    repo,
    env,
    byAgent: agentMarker(env) !== undefined,
    index: env.GIT_INDEX_FILE && resolve(env.GIT_INDEX_FILE),
    config: () => (config ??= read()),
  };
}

/** Says why, and gives the exit code: with `hooks: warn`, git goes on. */
export async function refuse(hook: GitHook, action: "commit" | "push", lines: string[]): Promise<0 | 1> {
  const warns = (await hook.config().catch(() => undefined))?.hooks === "warn";
  say(
    warns ? `warning: this ${action} goes ahead only because the config has hooks: warn.` : `${action} refused.`,
    ...lines,
  );
  return warns ? 0 : 1;
}

export function say(headline: string, ...lines: string[]): void {
  write(2, [`tgp: ${printable(headline)}`, ...lines.map((line) => indented(line, "  ")), ""].join("\n"));
}

/** Whether a task that is open now has `allow` for this. */
export function allows(state: RunState, action: "commit" | "push"): boolean {
  return (
    hasWork(state) && state.tasks.some((task) => isWorkable(task) && definitionOf(state, task).allow.includes(action))
  );
}

export function isMerging(repo: Repository): boolean {
  return existsSync(join(repo.gitDir, "MERGE_HEAD"));
}

/** In a rebase or cherry-pick, git commits work that was committed before. */
export function isReplaying(repo: Repository): boolean {
  const has = (name: string): boolean => existsSync(join(repo.gitDir, name));
  if (["CHERRY_PICK_HEAD", "rebase-merge", "rebase-apply"].some(has)) return true;
  return has("reftable") && repo.maybe(["rev-parse", "--verify", "--quiet", "CHERRY_PICK_HEAD"]) !== undefined;
}

/** What the commit that is being made changes from `parent`. */
export function stagedChange({ repo, index }: GitHook, parent = "HEAD"): Difference[] {
  return diffStaged(repo, parent, index);
}

/** The open runs that can stop this commit: the branch's own, and those whose work was brought along to it. */
export function openRunsOf({ open, elsewhere }: HookRuns, staged: () => Difference[]): RunState[] {
  return [...open, ...elsewhere.filter((state) => carriedOf(state, staged()).length > 0)];
}

/** The staged paths that are exactly as this run left them. */
export function carriedOf(state: RunState, staged: readonly Difference[]): Difference[] {
  const change = new Map(runChange(state.marks).map(({ path, to }) => [path, to]));
  return staged.filter(({ path, to }) => change.has(path) && sameEntry(change.get(path) ?? null, to));
}
