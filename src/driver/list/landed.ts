import { isAncestor } from "../../git/trunk.ts";
import { runChange } from "../../run/change.ts";
import { markAt, type RunState } from "../../run/state.ts";
import { runsNamed } from "../../verify/range.ts";
import { holdsChange } from "../branch/commit.ts";
import { localTip } from "../branch/names.ts";
import type { Plan } from "../plan.ts";

/** Whether a finished run's change is on the trunk, by a merge, a squash or a rebase. */
export function hasLanded({ context: { repo }, trunk }: Plan, state: RunState, branch: string | undefined): boolean {
  if (!trunk || state.status !== "done" || runChange(state.marks).length === 0) return false;
  const start = markAt(state.marks, 0).head;
  const tip = branch && localTip(repo, branch);
  if (tip && tip !== start && isAncestor(repo, tip, trunk.ref)) return true;
  if (holdsChange(repo, state, trunk.ref)) return true;
  return start !== null && isAncestor(repo, start, trunk.ref) && runsNamed(repo, start, trunk.ref).includes(state.id);
}
