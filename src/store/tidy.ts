import type { Repository } from "../git/repository.ts";
import { startDetached } from "../system/background.ts";

// An event leaves about three loose objects, and git packs at 6,700.
const EVENTS_PER_OFFER = 150;

/**
 * Now and then gives git the chance to pack, as `git commit` does and fast-import does not.
 * Git decides whether there is anything to do, by the user's own maintenance settings.
 */
export function tidyAfter(repo: Repository, events: number): void {
  if (Math.random() * EVENTS_PER_OFFER >= events) return;
  if (repo.maybe(["config", "--type=bool", "maintenance.auto"]) === "false") return;
  startDetached("git", ["maintenance", "run", "--auto", "--quiet"], { cwd: repo.commonDir, env: repo.env });
}
