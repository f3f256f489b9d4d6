// Git LFS uploads content from a pre-push hook of its own, and silently installs none where tgp's is in its place.
import { spawnSync } from "node:child_process";
import { existsSync, readdirSync } from "node:fs";
import { resolve } from "node:path";
import type { Env } from "../system/environment.ts";
import { systemProgram } from "../system/programs.ts";
import type { Repository } from "./repository.ts";

export function hasLfsContent(repo: Repository): boolean {
  const store = resolve(repo.commonDir, repo.maybe(["config", "--type=path", "lfs.storage"]) || "lfs", "objects");
  return existsSync(store) && readdirSync(store).length > 0;
}

export function isLfsInstalled(repo: Repository): boolean {
  return repo.maybe(["lfs", "version"]) !== undefined;
}

export function usesLfs(repo: Repository, commit: string): boolean {
  const env = { GIT_LITERAL_PATHSPECS: undefined };
  return repo.maybe(["grep", "-q", "filter=lfs", commit, "--", "*.gitattributes"], { env }) !== undefined;
}

/** Whether this hook's script makes Git LFS upload its content. */
export function callsLfs(hook: string | undefined): boolean {
  return /^[^#\n]*\bgit[ -]lfs pre-push\b/m.test(hook ?? "");
}

/** Does what Git LFS's own hook does with git's arguments and stdin, and gives its exit code. */
export function uploadLfsContent(repo: Repository, args: string[], updates: string, env: Env): number {
  const { status } = spawnSync(systemProgram("git"), ["lfs", "pre-push", ...args], {
    cwd: repo.root,
    env,
    input: updates,
    stdio: ["pipe", "inherit", "inherit"],
  });
  return status ?? 1;
}
