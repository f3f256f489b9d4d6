// The name of a run's own branch.
import type { Repository } from "../../git/repository.ts";
import { resolveCommit } from "../../git/trunk.ts";
import type { RunState } from "../../run/state.ts";
import { sha256 } from "../../system/hashes.ts";
import { branchOfRun } from "../../worktree/run-branch.ts";

const MOST_LETTERS = 40;

/** The names that a title's branch could have, the best first. `taken` holds those of other branches. */
export function* branchNames(title: string, issue: number | undefined, taken: ReadonlySet<string>): Generator<string> {
  // A branch named tgp leaves no room below it.
  const stem = `${taken.has("tgp") ? "tgp-" : "tgp/"}${[issue, slugOf(title)].filter(Boolean).join("-")}`;
  for (let number = 1; ; number++) {
    const name = number === 1 ? stem : `${stem}-${number}`;
    // Runs can be stored as branches under tgp/runs/.
    if (!taken.has(name) && name !== "tgp/runs") yield name;
  }
}

/** Letters and digits of any script stay. A title that has none is told from others by its hash. */
function slugOf(title: string): string {
  const plain = title.normalize("NFKD").replace(/(?<=[a-z])\p{M}+/giu, "");
  const words = plain
    .normalize("NFC")
    .toLowerCase()
    .match(/[\p{L}\p{N}][\p{L}\p{M}\p{N}]*/gu);
  if (!words) return `change-${sha256(title).slice(0, 6)}`;
  return [...words.join("-")].slice(0, MOST_LETTERS).join("").replace(/-$/, "");
}

/** The branch that was made for a run. Before format 3 only the clone kept a note of it. */
export function ownBranch(repo: Repository, { id, branch, format }: RunState): string | undefined {
  const noted = format < 3 ? branchOfRun(repo, id) : undefined;
  return branch ?? (noted && /^tgp[/-]/.test(noted) ? noted : undefined);
}

export function localTip(repo: Repository, branch: string): string | undefined {
  return resolveCommit(repo, `refs/heads/${branch}`);
}
