// Notices an agent that leaves its branch, rewrites it, or edits the user's checkout.
import { lstatSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Context } from "../../app/call/context.ts";
import type { Repository } from "../../git/repository.ts";
import { statusOf } from "../../git/status.ts";
import { isAncestor, resolveCommit } from "../../git/trunk.ts";
import { listed } from "../../run/text.ts";
import { runFolder } from "../../store/local.ts";
import { readIfThere, writeDisposable } from "../../system/files.ts";
import { checkedOutBranch } from "../../worktree/run-branch.ts";
import { unresolvedFiles } from "./commit.ts";
import { localTip } from "./tips.ts";

/** Call this before an agent's turn, and the function that it returns after. That gives an objection to the turn, if any. */
export function watchTurn(there: Context, checkout: Repository, id: string, branch: string): () => string | undefined {
  const { repo, warnings } = there;
  writeDisposable(anchorFile(repo, id), localTip(repo, branch) ?? "");
  const isApart = checkout.gitDir !== repo.gitDir;
  const before = isApart ? editsIn(checkout) : undefined;
  return () => {
    const after = before && editsIn(checkout);
    const paths = new Set([...(before?.keys() ?? []), ...(after?.keys() ?? [])]);
    const edited = [...paths].filter((path) => before?.get(path) !== after?.get(path));
    if (edited.length > 0) {
      warnings.push(
        `Your checkout changed while an agent worked: ${listed(edited)}. If that was not you, the agent did it.`,
      );
    }
    const strayed = putBack(there, id, branch);
    if (strayed)
      return `You ${strayed}. tgp put the branch back and kept your files. Check them with git diff, and report again.`;
    const unresolved = unresolvedFiles(repo);
    return unresolved.length > 0 ? `Conflict markers are left in ${listed(unresolved)}.` : undefined;
  };
}

/** Puts the worktree back on its branch, with the commits that the branch had before the turn. Says what had happened. */
export function putBack({ repo, warnings }: Context, id: string, branch: string): string | undefined {
  const anchor = readIfThere(anchorFile(repo, id)) || localTip(repo, branch);
  const head = resolveCommit(repo, "HEAD");
  const isOn = checkedOutBranch(repo) === branch;
  const isWhole = isOn && head !== undefined && (head === anchor || isAncestor(repo, anchor ?? head, head));
  if (anchor && !isWhole) {
    // Like a checkout, this restores the files of the lost commits and keeps the agent's edits. If they overlap, it does nothing.
    const shared = head && repo.maybe(["merge-base", anchor, head]);
    repo.maybe(["update-index", "-q", "--refresh"]);
    if (shared && shared !== anchor) repo.maybe(["read-tree", "-m", "-u", shared, anchor]);
    repo.text(["update-ref", "-m", "tgp: put back", `refs/heads/${branch}`, anchor]);
    repo.text(["symbolic-ref", "HEAD", `refs/heads/${branch}`]);
  }
  rmSync(anchorFile(repo, id), { force: true });
  if (!anchor || isWhole) return undefined;
  const what = isOn ? `took commits off branch ${branch}` : `left branch ${branch}`;
  warnings.push(`The agent ${what}. tgp put that back, and kept the agent's edits.`);
  return what;
}

/** It outlasts a driver that is killed during the turn. */
function anchorFile(repo: Repository, id: string): string {
  return runFolder(repo, id, "turn-began-at");
}

function editsIn(checkout: Repository): Map<string, string> {
  return new Map(
    Object.values(statusOf(checkout, "--untracked-files=all"))
      .flat()
      .map((path) => {
        const stats = lstatSync(join(checkout.root, path), { throwIfNoEntry: false });
        return [path, `${stats?.size} ${stats?.mtimeMs}`];
      }),
  );
}
