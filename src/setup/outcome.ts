// Carries out a plan, and says what came of it.

import type { Repository } from "../git/repository.ts";
import { listed } from "../run/text.ts";
import { assertWritable } from "../store/local.ts";
import { runsForHooks } from "../worktree/hook-runs.ts";
import { type Changed, type Plan, pendingChanges, shownPath } from "./plan.ts";
import { withinCheckout } from "./sparse.ts";
import { applyChanges } from "./write.ts";

export interface SetupResult {
  dry_run: boolean;
  changed: Changed[];
  notes: string[];
  /** What to do next, in order. */
  next: string[];
}

export async function carryOut(repo: Repository, whole: Plan, dry_run = false): Promise<SetupResult> {
  if (!dry_run) assertWritable(repo);
  const { changes, notes } = withinCheckout(repo, whole);
  const changed = (dry_run ? pendingChanges : applyChanges)(repo.root, changes);
  // So that not even the first commit has to start Node. An unreadable run is for the hooks to report.
  if (!dry_run && changed.length > 0) await runsForHooks(repo).catch(() => {});
  const written = changed.filter(({ action }) => action !== "removed");
  const ignored = ignoredAmong(repo, inWorktree(repo, written));
  const onIgnored = `Git ignores ${listed(ignored)}, so other clones will lack what tgp put there. To share it, change your ignore rules, or: git add -f ${ignored.join(" ")}`;
  return { dry_run, changed, notes: ignored.length > 0 ? [...notes, onIgnored] : notes, next: [] };
}

/** The changed files that belong in a commit, with .tgp as one. */
export function toCommit(repo: Repository, changed: readonly Changed[]): string[] {
  const paths = inWorktree(repo, changed);
  const ignored = ignoredAmong(repo, paths);
  return [
    ...new Set(paths.filter((path) => !ignored.includes(path)).map((path) => path.replace(/^\.tgp\/.*/, ".tgp"))),
  ];
}

/** A tracked file is not ignored, whatever the rules say. */
export function ignoredAmong(repo: Repository, paths: readonly string[]): string[] {
  if (paths.length === 0) return [];
  const options = { input: paths.join("\0"), env: { GIT_LITERAL_PATHSPECS: undefined } };
  return repo.attempt(["check-ignore", "-z", "--stdin"], options).stdout.toString().split("\0").filter(Boolean);
}

function inWorktree(repo: Repository, changed: readonly Changed[]): string[] {
  const gitFolder = `${shownPath(repo.root, repo.commonDir)}/`;
  return changed.map(({ path }) => path).filter((path) => !path.startsWith(gitFolder));
}
