// A run's change as a commit on its branch.
import type { Context } from "../../app/call/context.ts";
import { entriesAt } from "../../git/objects.ts";
import type { Repository } from "../../git/repository.ts";
import { resolveCommit } from "../../git/trunk.ts";
import { isMerging } from "../../hooks/git/hook.ts";
import { latestEntries, runChange, sameEntry } from "../../run/change.ts";
import { TgpError } from "../../run/errors.ts";
import type { PathState } from "../../run/events.ts";
import { lastMark, markAt, type RunState } from "../../run/state.ts";
import { listed } from "../../run/text.ts";
import { systemProgram } from "../../system/programs.ts";
import { runsNamed } from "../../verify/range.ts";
import { failureOf } from "./prepare.ts";

const MOST_SEARCHED = 50;

/** Each path that the run has edited, as it last stood. An edit that was taken back may have been committed before. */
function editedPaths({ marks }: RunState): PathState[] {
  const edited = new Set([...marks.flatMap(({ diff }) => diff), ...runChange(marks)].map(({ path }) => path));
  return [...latestEntries(marks).values()].filter(({ path }) => edited.has(path));
}

export function holdsChange(repo: Repository, state: RunState, commit: string): boolean {
  const edits = editedPaths(state);
  const paths = edits.map(({ path }) => path);
  const found = entriesAt(repo, commit, paths);
  return edits.every(({ path, to }) => sameEntry(found.get(path) ?? null, to));
}

/** Whether all of the run's work reached the branch, whatever has been done to that since. */
export function wasCommitted(repo: Repository, state: RunState, tip: string): boolean {
  const start = markAt(state.marks, 0).head;
  if (holdsChange(repo, state, tip)) return true;
  const range = [tip, ...(start ? [`^${start}`] : []), "--"];
  const commits = repo.maybe(["rev-list", "--first-parent", `-${MOST_SEARCHED}`, ...range])?.split("\n") ?? [];
  if (commits.some((commit) => commit && holdsChange(repo, state, commit))) return true;
  return state.finished_mark !== undefined && runsNamed(repo, start, tip).includes(state.id);
}

export function needsCommit(worktree: Repository, state: RunState): boolean {
  const head = resolveCommit(worktree, "HEAD");
  if (!head || head !== lastMark(state).head) return head !== undefined && !wasCommitted(worktree, state, head);
  return isMerging(worktree) || !holdsChange(worktree, state, head);
}

/** Commits the run's change and nothing else, with the user's hooks. It also ends a merge that a repair began. */
export async function commitChange(context: Context, state: RunState, branch: string): Promise<void> {
  const { repo } = context;
  const unresolved = unresolvedFiles(repo);
  if (unresolved.length > 0) {
    const hint = `Resolve them in ${repo.root}, or have its agent do that: tgp run ${state.id} --note "Resolve the conflict"`;
    throw new TgpError("WORKTREE_NOT_READY", `Conflict markers are left in ${listed(unresolved)}.`, hint);
  }
  const input = editedPaths(state).map(({ path }) => `${path}\0`);
  repo.text(["update-index", "--add", "--remove", "--replace", "-z", "--stdin"], { input: input.join("") });
  const isMerge = isMerging(repo);
  if (!isMerge && repo.maybe(["diff-index", "--cached", "--quiet", "HEAD", "--"]) !== undefined) return;
  const naming = ["--name-only", "--always", "--refs=refs/heads/*", "--refs=refs/remotes/*", "--exclude=*/HEAD"];
  const merged = isMerge && repo.maybe(["name-rev", ...naming, "MERGE_HEAD"]);
  const subject = merged ? `Merge branch '${merged.replace(/^remotes\//, "")}' into ${branch}` : state.title;
  const args = ["commit", "--quiet", "--cleanup=whitespace", "-m", subject, "-m", `Tgp-Run: ${state.id}`];
  const failure = await failureOf(context, { file: systemProgram("git"), args });
  if (failure === undefined) return;
  const hint = `Fix that in ${repo.root}, or have its agent do so: tgp run ${state.id} --note "<what to fix>"`;
  throw new TgpError("GIT_FAILED", `The change could not be committed.\n${failure}`, hint);
}

/** For each pair of commits, the paths at which they cannot be merged. */
export function conflictsOf(repo: Repository, pairs: readonly (readonly [string, string])[]): string[][] {
  if (pairs.length === 0) return [];
  const input = pairs.map((pair) => `${pair.join(" ")}\n`).join("");
  const args = ["merge-tree", "--stdin", "--name-only", "--no-messages", "--allow-unrelated-histories"];
  // Each answer is whether it is clean, the tree, and then the paths.
  const answers = repo.text(args, { input }).split("\0\0").slice(0, -1);
  return answers.map((answer) => answer.split("\0").slice(2));
}

export function conflictsBetween(repo: Repository, one: string, other: string): string[] {
  return conflictsOf(repo, [[one, other]]).flat();
}

/** Leaves the merge uncommitted, with git's markers in the files that conflict. */
export function beginMerge(worktree: Repository, commit: string): void {
  const merge = ["merge", "--no-commit", "--no-ff", "--no-autostash", "--quiet", commit];
  const { stderr } = worktree.attempt(merge, { env: { GIT_LITERAL_PATHSPECS: undefined } });
  if (!isMerging(worktree)) {
    throw new TgpError("GIT_FAILED", `git merge failed: ${stderr.trim()}`, `Fix that in ${worktree.root}.`);
  }
  const unmerged = worktree.text(["diff", "--name-only", "-z", "--diff-filter=U"]);
  // An agent may not be able to write the index, so it is left with nothing to do there.
  worktree.text(["update-index", "--add", "--remove", "-z", "--stdin"], { input: unmerged });
}

/** The files that have gained a conflict's markers in the merge that is under way. */
export function unresolvedFiles(worktree: Repository): string[] {
  if (!isMerging(worktree)) return [];
  const changedFrom = (commit: string): string[] =>
    worktree.text(["diff", "--name-only", "-z", "--no-ext-diff", "-G^(<{7}|>{7}) ", commit, "--"]).split("\0");
  const ours = new Set(changedFrom("HEAD"));
  return changedFrom("MERGE_HEAD").filter((path) => path !== "" && ours.has(path));
}
