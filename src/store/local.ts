// What is local to a clone or a worktree. All of it can be deleted without losing or stranding a run.
import { accessSync, constants, statSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { type Location, localFolder } from "../git/repository.ts";
import { TgpError } from "../run/errors.ts";
import { errorCode, readDisposable, writeDisposable } from "../system/files.ts";
import { isRunId } from "./refs.ts";

// Just under 36 ** 10, so that an id has at most ten characters.
const WORKTREE_IDS = 3_656_158_440_062_971n;

export function runFolder(repo: Location, id: string, ...parts: string[]): string {
  return localFolder(repo, "runs", id, ...parts);
}

export function logFile(repo: Location, id: string, name: string): string {
  return runFolder(repo, id, "logs", name);
}

/** Beside a gate's log: the part of its output that explains a failure. */
export function excerptFile(repo: Location, id: string, name: string): string {
  return `${logFile(repo, id, name)}.why`;
}

/** A name for this worktree that says nothing of the machine, and survives a move of the repository. */
export function worktreeId(repo: Location): string {
  const known = readDisposable<unknown>(join(repo.gitDir, "tgp", "worktree.json"));
  if (typeof known === "string") return known;
  // Derived, not random, so that it comes back the same after the local folder is deleted.
  const { ino, birthtimeNs } = statSync(repo.gitDir, { bigint: true });
  const id = (((ino << 64n) + birthtimeNs) % WORKTREE_IDS).toString(36);
  setWorktreeId(repo, id);
  return id;
}

export function setWorktreeId(repo: Location, id: string): void {
  writeDisposable(join(repo.gitDir, "tgp", "worktree.json"), JSON.stringify(id));
}

/** For a worktree that tgp made: the user's checkout, from which it was made. */
export function noteCheckout(worktree: Location, root: string): void {
  writeDisposable(join(worktree.gitDir, "tgp", "checkout.json"), JSON.stringify(root));
}

export function checkoutOf(worktree: Location): string | undefined {
  return readDisposable<string>(join(worktree.gitDir, "tgp", "checkout.json"));
}

function worktreeRunsFile(repo: Pick<Location, "gitDir">): string {
  return join(repo.gitDir, "tgp", "runs.json");
}

/**
 * The runs worked in this worktree, the current one first: the open ones, and the last few that ended.
 * Undefined where it keeps no list: it never had a run, or its local folder was deleted.
 */
export function worktreeRuns(repo: Pick<Location, "gitDir">): string[] | undefined {
  const ids = readDisposable<unknown>(worktreeRunsFile(repo));
  return Array.isArray(ids) ? ids.filter((id) => typeof id === "string" && isRunId(id)) : undefined;
}

export function setWorktreeRuns(repo: Location, ids: readonly string[]): void {
  writeDisposable(worktreeRunsFile(repo), JSON.stringify(ids));
}

/** The time is the file's own, since replacing a file makes some file systems flush. */
export function noteAgentCall(repo: Location, id: string): void {
  const file = runFolder(repo, id, "last-call");
  try {
    utimesSync(file, new Date(), new Date());
  } catch {
    writeDisposable(file, "");
  }
}

/** When an agent last called about this run in this clone, in milliseconds since 1970. */
export function lastAgentCall(repo: Location, id: string): number | undefined {
  return statSync(runFolder(repo, id, "last-call"), { throwIfNoEntry: false })?.mtimeMs;
}

export function assertWritable(repo: Location): void {
  try {
    for (const folder of [repo.gitDir, repo.objectsDir, join(repo.commonDir, "refs")]) {
      accessSync(folder, constants.W_OK);
    }
  } catch (error) {
    if (errorCode(error) !== "ENOENT") throw readOnly(repo);
  }
}

export function readOnly(repo: Location): TgpError {
  return new TgpError(
    "REPOSITORY_READ_ONLY",
    `tgp records runs in the git folder, and cannot write to ${repo.commonDir}.`,
    "In an agent's sandbox that protects .git, use tgp's MCP tools instead. Otherwise this user needs write access to it.",
  );
}

export function isDiskFull(error: unknown): boolean {
  const code = errorCode(error);
  // Git is run with LC_ALL=C, and passes on the system's words.
  const gitSaysSo = /No space left on device|Disk quota exceeded|Out of diskspace/.test(String(error));
  return code === "ENOSPC" || code === "EDQUOT" || (code === "GIT_FAILED" && gitSaysSo);
}

export function diskFull(said: string): TgpError {
  const hint = "Nothing that was acknowledged is lost. Free some space, as with tgp prune, then call again.";
  return new TgpError("DISK_FULL", `The disk is full (${said}).`, hint);
}
