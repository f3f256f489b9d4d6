// A run's pull request: a draft while the run is open, and ready once it has finished. tgp never merges one.
import { applyCommand } from "../../app/call/apply.ts";
import { applyRuling } from "../../app/people/rulings.ts";
import { isAncestor } from "../../git/trunk.ts";
import { createPull, openPullOf, type Pull, readPull, setBody, setDraft } from "../../github/pulls.ts";
import { readReviews } from "../../github/reviews.ts";
import { wantsApprovalOf } from "../../run/rules/approvals.ts";
import type { RunState } from "../../run/state.ts";
import { isLastApproval } from "../../run/steps/hand-back.ts";
import { oneLine } from "../../run/text.ts";
import { loadRun, type StoredRun } from "../../store/runs.ts";
import { pushRuns } from "../../store/sync.ts";
import { pushBranch } from "../branch/tips.ts";
import type { Plan } from "../plan.ts";
import { type BranchNow, isAsReported } from "./repair.ts";
import { pullText, withOwnPart } from "./text.ts";

export function pullOf(plan: Plan, { pull_request }: RunState, branch: string): Promise<Pull | undefined> {
  const { api, owner } = plan.github();
  return pull_request ? readPull(api, pull_request.number) : openPullOf(api, `${owner}:${branch}`);
}

/** Gives the branch's tip on the remote. */
export async function publish(
  plan: Plan,
  run: StoredRun,
  { name, tip, pushed, pull }: BranchNow,
  isVerified: boolean,
): Promise<string | undefined> {
  const { api, owner, head, trunk } = plan.github();
  const { context } = plan;
  const { state } = run;
  if (pull && pull.state !== "open") return pushed;
  // The run goes first, since the push and the edit each start the job that looks for it.
  await pushRuns(context.repo, head, [state.id], plan.syncOptions);
  const isNew = !pushed || !isAncestor(context.repo, tip, pushed);
  // Commits that others pushed have passed no gate.
  const isReady = isVerified && (isNew || pushed === tip);
  if (pull && isNew && !isReady && !pull.draft) await setDraft(api, pull, true);
  if (isNew) await pushBranch(plan, head, state, name, tip);
  const body = withOwnPart(pull?.body ?? "", pullText(state, isReady));
  if (pull && body !== pull.body) await setBody(api, pull, body);
  if (pull?.draft && isReady) await setDraft(api, pull, false);
  const fields = { head: `${owner}:${name}`, base: trunk, title: oneLine(state.title, 250), body, draft: !isReady };
  const { number, html_url } = pull ?? (await createPull(api, fields));
  if (!state.pull_request) await applyCommand(context, run, { type: "pull_request_opened", number, url: html_url });
  return isNew ? tip : pushed;
}

/** With `forge_reviews`, records each approving review of this very change as its writer's approval. True if any was. */
export async function takeReviews(plan: Plan, run: StoredRun, { tip, pull }: BranchNow): Promise<boolean> {
  const waiting = ({ state }: StoredRun) =>
    state.tasks.find((task) => task.status === "awaiting_approval" && isLastApproval(state, task));
  if (!plan.config.forge_reviews || pull?.head.sha !== tip || !waiting(run) || !isAsReported(plan, run.state, tip)) {
    return false;
  }
  const request = { number: pull.number, head: tip, author: pull.user?.login };
  const { approvals, objectors } = await readReviews(plan.github().api, request);
  if (objectors.length > 0 || approvals.size === 0) return false;
  if (plan.config.approvals === "signed") {
    plan.context.warnings.push(`A review on GitHub bears no signature, so it cannot approve run ${run.state.id}.`);
    return false;
  }
  const { context } = plan;
  let latest = run;
  for (const [name, body] of approvals) {
    const task = waiting(latest);
    if (!task || !wantsApprovalOf(task, name)) continue;
    const note = `Approved in ${pull.html_url}\n\n${oneLine(body, 2000)}`;
    await applyRuling(context, latest, task, { type: "approve", note, actor: { kind: "person", name } });
    latest = await loadRun(context.repo, run.state.id);
  }
  return latest !== run;
}
