// Git LFS has no pre-push hook if it was set up after tgp, whose hook uploads for it. So removing tgp's must install LFS's own.
import { join } from "node:path";
import { callsLfs, hasLfsContent } from "../../git/lfs.ts";
import type { Repository } from "../../git/repository.ts";
import { isInside } from "../../system/paths.ts";
import { readBytes } from "../file-text.ts";
import type { SetupResult } from "../outcome.ts";
import { hooksFolder } from "./plan.ts";

/** After tgp's hooks were taken out. */
export function handOverToLfs(repo: Repository, outcome: SetupResult): SetupResult {
  if (outcome.dry_run || outcome.changed.length === 0 || !hasLfsContent(repo)) return outcome;
  const folder = hooksFolder(repo);
  if (callsLfs(readBytes(join(folder, "pre-push")))) return outcome;
  const note =
    isInside(repo.commonDir, folder) && repo.maybe(["lfs", "update"]) !== undefined
      ? "Git LFS now has its own hooks, since tgp's no longer uploads its content."
      : "tgp's hook no longer uploads Git LFS content. See that your pre-push hook does: git lfs update --manual";
  return { ...outcome, notes: [...outcome.notes, note] };
}
