// The private objects of a run's snapshots.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { blobOf, objectSizes } from "../git/objects.ts";
import type { Repository } from "../git/repository.ts";
import type { PathState } from "../run/events.ts";
import { LIMITS } from "../run/limits.ts";
import { runFolder } from "../store/local.ts";

/** The repository, reading this run's private snapshots as well, and writing only to them. */
export function snapshotStore(repo: Repository, runId: string): Repository {
  return repo.withObjectFolder(runFolder(repo, runId, "objects"));
}

/**
 * Copies these entries' content among the run's snapshots, for the gates that will compare with it.
 * Git writes no private copy of a blob that the repository has, and one that is only staged may be gone after a gc.
 */
export function keepBlobs(repo: Repository, runId: string, entries: readonly Pick<PathState, "to">[]): void {
  const folder = runFolder(repo, runId, "objects");
  const borrowed = entries
    .flatMap(({ to }) => blobOf(to))
    .filter((blob) => !existsSync(join(folder, blob.slice(0, 2), blob.slice(2))));
  const readable = [...objectSizes(repo, borrowed)].filter(([, size]) => size <= LIMITS.gateFileBytes);
  if (readable.length === 0) return;
  const args = ["pack-objects", "-q", "--window=0", "--compression=1", join(folder, "pack", "pack")];
  snapshotStore(repo, runId).bytes(["-c", "core.fsync=none", ...args], {
    input: readable.map(([blob]) => `${blob}\n`).join(""),
  });
}
