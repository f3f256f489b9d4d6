// The config may allow a path only under certain workflows. This says so while the run can still be changed.
import { localFolder } from "../../git/repository.ts";
import { runChange } from "../../run/change.ts";
import { awaitOrError, TgpError } from "../../run/errors.ts";
import type { Mark } from "../../run/events.ts";
import { markAt, type RunState } from "../../run/state.ts";
import { listed } from "../../run/text.ts";
import { rulesFor } from "../../verify/policy/rules.ts";
import { readConfig } from "../../workflow/read-config.ts";
import { branchOfRun } from "../../worktree/run-branch.ts";
import type { Context } from "../call/context.ts";

export async function wrongWorkflowWarning(
  { repo }: Context,
  state: RunState,
  marks: readonly Mark[],
): Promise<string | undefined> {
  const read = await awaitOrError(readConfig(repo, localFolder(repo, "parsed")));
  if (read instanceof TgpError || !read.config.require.some(({ workflows }) => workflows)) return undefined;
  const rulesOf = rulesFor(read.config, { branch: branchOfRun(repo, state.id) });
  const refused = runChange(marks).flatMap(({ path }) => {
    const rule = rulesOf(path).find(({ workflows }) => workflows && !workflows.includes(state.workflow.id));
    return rule?.workflows ? { path, allowed: rule.workflows } : [];
  });
  const allowed = refused[0]?.allowed;
  if (!allowed) return undefined;
  const base = markAt(marks, 0).head?.slice(0, 12) ?? "HEAD";
  return (
    `tgp verify will refuse this run's change to ${listed(refused.map(({ path }) => path))}: the config allows that only under ` +
    `${listed(allowed)}, and this is ${state.workflow.id}. Undo that edit, or end this run and start one of those with --base ${base}`
  );
}
