import { rmSync, type Stats, statSync } from "node:fs";
import { join } from "node:path";
import type { Repository } from "../git/repository.ts";
import { TgpError } from "../run/errors.ts";
import { elapsed, sleep } from "../system/clock.ts";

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
