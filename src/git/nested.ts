// An untracked folder that has a .git of its own. A tree can hold it only as a commit id.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { TgpError } from "../run/errors.ts";
import { without } from "../system/environment.ts";
import { discover, REPOSITORY_VARIABLES, type Repository } from "./repository.ts";
import { resolveCommit } from "./trunk.ts";

/** False for another worktree of this repository. Any other repository must be clean, as a submodule must. */
export function belongsInSnapshot(repo: Repository, path: string): boolean {
  // This is asked of every new file, and `join` takes twice as long as the check itself.
  if (!existsSync(`${repo.root}/${path}/.git`)) return true;
  const inner = discover(join(repo.root, path), without(repo.env, REPOSITORY_VARIABLES)).repo;
  if (inner.commonDir === repo.commonDir) return false;
  if (resolveCommit(inner, "HEAD") && inner.text(["status", "--porcelain", "--untracked-files=normal"]) === "") {
    return true;
  }
  throw new TgpError(
    "WORKTREE_NOT_READY",
    `${path} is a git repository of its own, with no commit or with uncommitted changes.`,
    "Commit inside it, move it out of the worktree or add it to .gitignore, then call again. This cost no attempt.",
  );
}
