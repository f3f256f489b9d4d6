// "Verified" is said only of a commit that holds the whole change, and on which `verify` passes.
import { defaultBase } from "../../app/checking/verify.ts";
import { runChange } from "../../run/change.ts";
import { awaitOrError, TgpError } from "../../run/errors.ts";
import { markAt, type RunState } from "../../run/state.ts";
import type { VerifyReport } from "../../verify/report/report.ts";
import { verify } from "../../verify/verify.ts";
import type { Plan } from "../plan.ts";
import { holdsChange } from "./commit.ts";

/** Why a finished run's branch may not be called verified. Undefined where it may. */
export async function whyUnverified(
  plan: Plan,
  state: RunState,
  branch: string,
  tip: string,
): Promise<TgpError | undefined> {
  const { repo, env } = plan.context;
  const change = runChange(state.marks);
  const fault = (why: string, hint: string) => new TgpError("WORKTREE_NOT_READY", `Branch ${branch} ${why}`, hint);
  const isHeld = holdsChange(repo, state, tip);
  const passes = ({ ok, paths }: VerifyReport): boolean => {
    const covered = new Set(paths.map(({ path }) => path));
    return ok && (isHeld || change.every(({ path }) => covered.has(path)));
  };
  const from = (base: string | null) => verify(repo, { base, head: tip, branch, env, runs: [state.id] });
  const first = await from(markAt(state.marks, 0).head);
  if (passes(first)) return undefined;
  // It may have been rebased since, or have merged the trunk.
  const second = await awaitOrError(defaultBase(repo, undefined, undefined).then(from));
  if (!(second instanceof TgpError) && passes(second)) return undefined;
  const [problem] = second instanceof TgpError || second.ok ? first.problems : second.problems;
  return problem
    ? fault(`does not verify: ${problem.message}`, problem.hint)
    : fault("lacks part of its run's change.", "");
}
