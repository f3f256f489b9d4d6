import { rmSync, type Stats, statSync } from "node:fs";
import { join } from "node:path";
import { DURABLE } from "../git/durability.ts";
import { gitFailure, type Repository } from "../git/repository.ts";
import { TgpError } from "../run/errors.ts";
import { elapsed, sleep } from "../system/clock.ts";

export interface RefMove {
  ref: string;
  to: string;
  /** What the ref must hold now: null for nothing. Left out, anything will do. */
  from?: string | null;
}

const MOST_LOOSE_REFS = 1000;
// A larger batch would hold its locks for so long that another writer could clear one as abandoned.
const DELETED_AT_ONCE = 500;

/** Moves all of these refs or none, durably. Gives the failure, which may only be that one of them had moved. */
export async function moveRefs(repo: Repository, moves: readonly RefMove[]): Promise<TgpError | undefined> {
  const line = ({ ref, to, from }: RefMove): string =>
    from === null ? `create ${ref} ${to}\n` : `update ${ref} ${to}${from ? ` ${from}` : ""}\n`;
  const failure = await transact(repo, moves, line);
  if (!failure) packAfter(repo, moves.length);
  return failure;
}

/** Deletes refs that still hold these tips, a batch at a time. Gives the first failure. */
export async function deleteRefs(
  repo: Repository,
  refs: readonly { ref: string; tip: string }[],
): Promise<TgpError | undefined> {
  for (let start = 0; start < refs.length; start += DELETED_AT_ONCE) {
    const batch = refs.slice(start, start + DELETED_AT_ONCE);
    const failure = await transact(repo, batch, ({ ref, tip }) => `delete ${ref} ${tip}\n`);
    if (failure) return failure;
  }
  return undefined;
}

async function transact<Change extends { ref: string }>(
  repo: Repository,
  changes: readonly Change[],
  line: (change: Change) => string,
): Promise<TgpError | undefined> {
  if (changes.length === 0) return undefined;
  const args = [...DURABLE, "update-ref", "--stdin"];
  const input = changes.map(line).join("");
  for (let tries = 1; ; tries++) {
    const result = repo.attempt(args, { input });
    if (result.status === 0) return undefined;
    if (tries === 3) return gitFailure(args, result);
    for (const { ref } of changes) await outwaitLock(repo, ref);
  }
}

/** Thousands of loose refs slow the user's every fetch, and `git gc --auto` does not count them. */
function packAfter(repo: Repository, moved: number): void {
  if (moved < MOST_LOOSE_REFS || repo.maybe(["config", "--type=bool", "gc.packRefs"]) === "false") return;
  repo.attempt([...DURABLE, "pack-refs", "--all"]);
}

// Git holds a ref's lock for milliseconds, so one that stays this long was left by a killed writer.
const STALE_LOCK_MS = 3000;

/** Waits while a lock blocks the ref, and clears one that was left behind. False if there was none. */
export async function outwaitLock(repo: Repository, ref: string): Promise<boolean> {
  const ownLock = join(repo.commonDir, `${ref}.lock`);
  const sharedLock = join(repo.commonDir, "reftable", "tables.list.lock");
  const path = [ownLock, sharedLock].find(lockAt);
  const seen = path && lockAt(path);
  if (!path || !seen) return false;

  const deadline = elapsed() + STALE_LOCK_MS - Math.max(0, Date.now() - seen.mtimeMs);
  for (;;) {
    const now = lockAt(path);
    if (now?.ino !== seen.ino || now.mtimeMs !== seen.mtimeMs) return true;
    if (elapsed() >= deadline) break;
    await sleep(20);
  }
  if (path === sharedLock) {
    throw new TgpError(
      "GIT_FAILED",
      `${sharedLock} blocks every ref of this repository.`,
      "It is not tgp's to remove. If no git process is running, delete it, then call again.",
    );
  }
  rmSync(path, { force: true });
  return true;
}

function lockAt(path: string): Stats | undefined {
  try {
    return statSync(path);
  } catch {
    return undefined;
  }
}
