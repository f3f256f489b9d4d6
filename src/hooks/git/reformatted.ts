// Another hook, such as a formatter, may change files after their gates passed.
import { lstatSync } from "node:fs";
import { join } from "node:path";
import type { Difference } from "../../git/diff.ts";
import { runChange } from "../../run/change.ts";
import type { RunState } from "../../run/state.ts";
import { listed, oneLine } from "../../run/text.ts";
import { readIfThere } from "../../system/files.ts";
import { branchOfRun, checkedOutBranch } from "../../worktree/run-branch.ts";
import { carriedOf, type GitHook } from "./hook.ts";

export interface Reformatted {
  state: RunState;
  /** What happened, and what to do next. */
  lines: [string, ...string[]];
}

/** The finished run whose files another hook has rewritten during this commit. hooks/tgp.sh notes when the hooks began. */
export function reformattedRun(
  { repo, env }: GitHook,
  staged: readonly Difference[],
  finished: readonly RunState[],
): Reformatted | undefined {
  const note = join(repo.gitDir, "tgp", "hooks-began");
  if (readIfThere(note) !== `${env.GIT_AUTHOR_DATE}\n`) return undefined;
  const writtenAt = (file: string): number => lstatSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  const carried = new Set(finished.flatMap((state) => carriedOf(state, staged)));
  const written = staged.filter(
    (entry) => !carried.has(entry) && writtenAt(join(repo.root, entry.path)) >= writtenAt(note),
  );
  for (const state of written.length > 0 ? finished : []) {
    const isOwn = branchOfRun(repo, state.id) === checkedOutBranch(repo) || carriedOf(state, staged).length > 0;
    const change = isOwn ? runChange(state.marks) : [];
    // Once the run's version is committed, a later edit is someone's new work.
    const paths = written.filter(({ path, from }) =>
      change.some((edit) => edit.path === path && edit.to?.blob !== from?.blob),
    );
    if (paths.length === 0) continue;
    const names = listed(paths.map(({ path }) => oneLine(path)));
    return {
      state,
      lines: [
        `A git hook, such as a formatter, changed ${names} after the gates of run ${state.id} had passed.`,
        `Put the files through them as they are now: tgp recheck ${state.id}`,
        "To avoid this, run the formatter before the last report, or as a gate of the workflow.",
      ],
    };
  }
  return undefined;
}
