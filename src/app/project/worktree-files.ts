// What a driven run's worktree holds besides its commits, and so what its removal would lose.
import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Repository } from "../../git/repository.ts";
import { statusOf } from "../../git/status.ts";
import { listed } from "../../run/text.ts";
import { readDisposable, writeDisposable } from "../../system/files.ts";

/** In each submodule, the commit at which tgp checked it out. */
export const SUBMODULE_START = "refs/tgp/start";
const TOOL_OUTPUT = /(^|\/)(\.\w+_cache|\.nyc_output|node_modules|__pycache__|target|coverage)\/$|\.pyc$/;

/** What lies there now came from set-up, and can be made again. */
export function notePrepared(worktree: Repository): void {
  writeDisposable(preparedFile(worktree), JSON.stringify([...others(worktree), ...others(worktree, "--ignored")]));
}

export function isPrepared(worktree: Repository): boolean {
  return existsSync(preparedFile(worktree));
}

export function whyKept(worktree: Repository): string | undefined {
  const { edited } = statusOf(worktree, "--untracked-files=no", "--ignore-submodules=none");
  const left = [...edited, ...madeSinceSetUp(worktree, others(worktree))];
  if (left.length > 0) return `it holds uncommitted files: ${listed(left)}`;
  if (!existsSync(join(worktree.gitDir, "modules"))) return undefined;
  const unpushed = `git rev-list -1 --ignore-missing HEAD --not --remotes --tags ${SUBMODULE_START}`;
  const found = worktree.maybe(["submodule", "foreach", "--quiet", "--recursive", unpushed]);
  return found === "" ? undefined : "a submodule there has commits that are pushed nowhere";
}

/** The ignored files that were made there, and that the user's checkout does not have too. */
export function madeAndIgnored(worktree: Repository, checkout: Repository): string[] {
  const made = madeSinceSetUp(worktree, others(worktree, "--ignored"));
  return made.filter((path) => !existsSync(join(checkout.root, path)));
}

function madeSinceSetUp(worktree: Repository, paths: string[]): string[] {
  const before = new Set(readDisposable<string[]>(preparedFile(worktree)));
  return paths.filter((path) => !before.has(path) && !TOOL_OUTPUT.test(path));
}

function others(repo: Repository, ...flags: string[]): string[] {
  const args = ["ls-files", "-z", "--others", "--exclude-standard", "--directory", "--no-empty-directory", ...flags];
  return repo.text(args).split("\0").filter(Boolean);
}

function preparedFile({ gitDir }: Repository): string {
  return join(gitDir, "tgp", "prepared.json");
}
