import { fromRoot } from "../../run/change.ts";
import { isBlocked, isSettled, type RunState } from "../../run/state.ts";
import { listed } from "../../run/text.ts";
import { runsForHooks } from "../../worktree/hook-runs.ts";
import { allows, carriedOf, type GitHook, isMerging, isReplaying, openRunsOf, refuse, stagedChange } from "./hook.ts";

export async function preCommit(hook: GitHook): Promise<number> {
  if (isMerging(hook.repo) || isReplaying(hook.repo)) return 0;
  const runs = await runsForHooks(hook.repo);
  const open = openRunsOf(runs, () => stagedChange(hook));
  const objections = open
    .filter((state) => !allows(state, "commit"))
    .flatMap((state) => objection(state, hook.byAgent));
  if (objections.length > 0) return refuse(hook, "commit", objections);
  if (!hook.byAgent || open.some(({ scope }) => scope === "")) return 0;

  const staged = stagedChange(hook);
  const carried = new Set(runs.finished.flatMap((state) => carriedOf(state, staged)));
  const isInOpenRun = (path: string): boolean => open.some(({ scope }) => path.startsWith(fromRoot(scope, "")));
  const rest = staged.filter((entry) => !carried.has(entry) && !isInOpenRun(entry.path));
  const lines = rest.length > 0 ? await (await import("./without-run.ts")).withoutRun(hook, rest, runs) : [];
  return lines.length > 0 ? refuse(hook, "commit", lines) : 0;
}

/** Why this run stops the commit, and what to do next. Nothing if it does not. */
function objection(state: RunState, byAgent: boolean): string[] {
  const { id } = state;
  const answer = (cause: string, forAgent: string, forPerson: string): string[] =>
    byAgent
      ? [cause, forAgent]
      : [cause, forPerson, `To commit other work, free this worktree from the run: tgp release ${id}`];
  const wait = `Do not commit. Tell the user, and stop. To go on afterwards: tgp next ${id} --wait 100`;
  if (state.paused) return answer(`Run ${id} is paused.`, wait, `To go on with it: tgp resume ${id}`);

  const failed = state.tasks.find(({ status }) => status === "failed");
  const failing = state.tasks.filter((task) => task.evaluated?.passed === false && !isSettled(task));
  if (failed && (isBlocked(state) || failing.includes(failed))) {
    return answer(
      `Task ${failed.id} of run ${id} has failed, and waits for a person.`,
      wait,
      `To have it tried again: tgp retry ${id} ${failed.id}`,
    );
  }
  if (failing.length === 0) return [];
  return answer(
    `In run ${id}, the last report of ${listed(failing.map((task) => task.id))} failed its gates.`,
    `Fix that and report the task again, then commit. To see what failed: tgp next ${id}`,
    `It must pass them first. To see what failed: tgp status ${id}`,
  );
}
