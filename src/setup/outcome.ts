// Carries out a plan, and says what came of it.

import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Repository } from "../git/repository.ts";
import { sparseFiles } from "../git/sparse.ts";
import { listed } from "../run/text.ts";
import { assertWritable } from "../store/local.ts";
import { runsForHooks } from "../worktree/hook-runs.ts";
import { type FileChange, type FileOutcome, pendingChanges, type SetupPlan, shownPath } from "./file-changes.ts";
import { applyChanges } from "./write.ts";

export interface SetupResult {
  dry_run: boolean;
  changed: FileOutcome[];
  notes: string[];
  /** What to do next, in order. */
  next: string[];
}

export async function carryOut(repo: Repository, whole: SetupPlan, dry_run = false): Promise<SetupResult> {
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
export function toCommit(repo: Repository, changed: readonly FileOutcome[]): string[] {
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

function inWorktree(repo: Repository, changed: readonly FileOutcome[]): string[] {
  const gitFolder = `${shownPath(repo.root, repo.commonDir)}/`;
  return changed.map(({ path }) => path).filter((path) => !path.startsWith(gitFolder));
}

/**
 * Drops the changes outside a sparse checkout, and adds a note on them. A file that is left out looks absent, and
 * writing it would replace the team's.
 */
export function withinCheckout(repo: Repository, { changes, notes }: SetupPlan): SetupPlan {
  const outside = outsideCheckout(repo, changes);
  if (!outside) return { changes, notes };
  return {
    changes: changes.filter((change) => !outside.changes.includes(change)),
    notes: [
      ...notes,
      `${outside.names} is outside the sparse checkout, and was left as it is. To set it up too, run this first: ${outside.fix}`,
    ],
  };
}

export function outsideCheckout(
  repo: Repository,
  all: readonly FileChange[],
): { changes: FileChange[]; names: string; fix: string } | undefined {
  const topOf = ({ path }: FileChange): string => shownPath(repo.root, path).replace(/\/.*/s, "");
  const inWorktree = all.filter((change) => ![".git", ".."].includes(topOf(change)));
  const sparse = [...sparseFiles(repo, [...new Set(inWorktree.map(topOf))]).keys()];
  const isLeftOut = (top: string): boolean =>
    !existsSync(join(repo.root, top)) && sparse.some((path) => path.startsWith(`${top}/`));
  const changes = inWorktree.filter(
    (change) =>
      sparse.includes(shownPath(repo.root, change.path)) ||
      (isLeftOut(topOf(change)) && !("content" in change && change.content === null)),
  );
  const tops = [...new Set(changes.map(topOf))];
  return tops.length > 0
    ? { changes, names: listed(tops), fix: `git sparse-checkout add ${tops.join(" ")}` }
    : undefined;
}
