// Which run to drive: one that exists, or a new one, here or on a branch of its own.
import { assertOnItsBranch } from "../app/agent/recheck.ts";
import { startRun } from "../app/agent/start.ts";
import { applyCommand } from "../app/call/apply.ts";
import { openRun } from "../app/call/open-run.ts";
import { personCalling } from "../app/call/person.ts";
import { storableText } from "../app/call/typed-text.ts";
import { localFolder } from "../git/repository.ts";
import { isAncestor } from "../git/trunk.ts";
import { awaitOrError, TgpError } from "../run/errors.ts";
import { markAt } from "../run/state.ts";
import { hasWork } from "../run/steps/leases.ts";
import { readActivity } from "../store/activity.ts";
import { isRunId, listTips } from "../store/refs.ts";
import type { StoredRun } from "../store/runs.ts";
import { agentMarker } from "../system/environment.ts";
import { type FoundWorkflow, findWorkflow } from "../workflow/find.ts";
import { withGateSets } from "../workflow/gate-sets.ts";
import { resolveParams } from "../workflow/params.ts";
import { freezeConfig } from "../workflow/read-config.ts";
import { findHome, tipToCheckOut } from "./branch/home.ts";
import { assertOnTrunk, originOf, startOnBranch } from "./branch/start.ts";
import { ownBranch, tipOf } from "./branch/tips.ts";
import { assertNotDriven } from "./locks.ts";
import type { Plan } from "./plan.ts";

/** A workflow's name also starts its runs' ids. With nothing said of new work, it means the open one here. */
export async function targetOf(plan: Plan): Promise<StoredRun> {
  const { caller, context, input } = plan;
  const isNew = [input.title, input.params, input.base, input.worktree].some((given) => given !== undefined);
  const found = await awaitOrError(workflowOf(plan));
  if (found instanceof TgpError) {
    const name = input.template;
    if (isNew || (name !== undefined && found.code !== "TEMPLATE_NOT_FOUND")) throw found;
    const opened = await awaitOrError(openRun(caller, name, { fetch: true }));
    if (!(opened instanceof TgpError)) return resumed(plan, opened.run);
    const isUnknown =
      name !== undefined && opened.code === "RUN_NOT_FOUND" && !(isRunId(name) && listTips(context.repo, name).size);
    throw isUnknown ? new TgpError(found.code, `${found.message} Nor is any run.`, found.hint) : opened;
  }
  const here = isNew ? undefined : (await openRun(caller, undefined).catch(() => undefined))?.run;
  if (here?.state.status === "open" && here.state.workflow.id === found.workflow.id) return resumed(plan, here);
  if (input.note !== undefined) {
    throw new TgpError("USAGE", "--note is for a run that exists.", "Name one from tgp runs, or say it in --title.");
  }

  await assertStartable(plan, found);
  if (input.worktree || input.pr) return startOnBranch(plan, await originOf(plan, found), { title: input.title });
  assertNotDriven(context.repo, undefined, context.repo);
  return startRun(context, { ...input, template: input.template ?? found.name });
}

export async function workflowOf({ context: { cwd, repo, env }, input }: Plan): Promise<FoundWorkflow> {
  if (input.template === undefined) {
    throw new TgpError("USAGE", "New work needs a workflow.", "Name one from: tgp workflows");
  }
  return findWorkflow(input.template, { cwd, repo, env, cache: localFolder(repo, "parsed") });
}

/** What would be refused anyway, before a worktree is made and set up for it. */
export async function assertStartable(plan: Plan, { workflow }: FoundWorkflow): Promise<void> {
  freezeConfig(plan.config, withGateSets(workflow, plan.config));
  resolveParams(workflow, plan.input.params ?? {});
  await plan.assertAgentsReady(workflow);
}

async function resumed(plan: Plan, run: StoredRun): Promise<StoredRun> {
  const { state } = run;
  // First, so that not even the check of an agent's login is given the token.
  plan.githubFor(state);
  const { context, input } = plan;
  const branch = ownBranch(context.repo, state);
  if (input.pr && !branch) {
    throw new TgpError("USAGE", `Run ${state.id} has no branch of its own.`, "Leave --pr out, and push your branch.");
  }
  if (input.pr && branch && !state.publish && !state.pull_request) {
    const [start, tip] = [markAt(state.marks, 0).head, tipOf(plan, branch)];
    // After a rebase the branch may no longer have the commit that it was cut from.
    if (start && tip && isAncestor(context.repo, start, tip)) await assertOnTrunk(plan, start);
  }
  if (hasWork(state) || input.note !== undefined) {
    await plan.assertAgentsReady(state.workflow, readActivity(context.repo, state.id)?.own_agent);
  }
  if (input.note === undefined) return run;

  const feedback = storableText(context, input.note);
  if (!feedback) throw new TgpError("USAGE", "The note is empty.", "Say what the agent is to do.");
  if (branch && (await plan.hasLanded(state))) {
    const hint = `For new work: tgp run ${state.workflow.id} --worktree --title "<title>"`;
    throw new TgpError("RUN_DONE", `The change of run ${state.id} is merged.`, hint);
  }
  // A finished run is not reopened where its agent could not go on.
  const home = findHome(plan, state);
  if (branch && !home) await tipToCheckOut(plan, state, branch);
  if (!branch && home && state.status === "done") assertOnItsBranch(home, state);
  const actor = agentMarker(context.env) ? undefined : personCalling(context, "leave a note");
  const failed = state.status === "open" ? state.tasks.find(({ status }) => status === "failed") : undefined;
  return failed && actor
    ? applyCommand(context, run, { type: "retry", task: failed.id, note: feedback }, { actor })
    : applyCommand(context, run, { type: "hand_back", feedback }, { actor });
}
