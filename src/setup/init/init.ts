import { join } from "node:path";
import { type Caller, openContext } from "../../app/call/context.ts";
import type { Input } from "../../app/table/commands.ts";
import { assertGitIsRecent, discover, type Repository } from "../../git/repository.ts";
import { mayBeSparse } from "../../git/sparse.ts";
import { TgpError } from "../../run/errors.ts";
import { isThere } from "../../system/files.ts";
import { CONFIG_PATH } from "../../workflow/config-defaults.ts";
import { planAgents } from "../agents/agents.ts";
import { joinPlans, onlyNotes, type SetupPlan } from "../file-changes.ts";
import { planFormatters } from "../formatters.ts";
import { handOverToLfs, planHooks, planHooksRemoval } from "../hooks/install.ts";
import { carryOut, type SetupResult, toCommit } from "../outcome.ts";
import { planCi } from "./ci.ts";
import { planProject } from "./commands.ts";
import { planLeastVersion } from "./config-text.ts";
import { saveTrials } from "./tried.ts";
import { planWorkflows } from "./workflows.ts";

export interface InitResult extends SetupResult {
  /** What the gates will run. */
  commands?: Record<string, string | null>;
}

export async function init(caller: Caller, input: Input<"init">): Promise<InitResult> {
  // Even a tgp that is too old for the project can take itself out.
  if (input.undo) return undo(discover(caller.cwd, caller.env).repo, input);
  const { context } = openContext(caller);
  const { repo } = context;
  assertGitIsRecent(repo);
  const planOthers = async (): Promise<SetupPlan> =>
    joinPlans(planFormatters(repo), planHooks(repo), planAgents(repo, input.agents), await planCi(repo, input.ci));
  // Plan once now, so that an error comes before the slow trial of the commands. Plan again after it, in case a file was edited.
  await planOthers();
  const project = await planProject(context, input.ci);
  const plan = joinPlans(
    project,
    await planLeastVersion(repo.root),
    planWorkflows(repo, project.hasConfig),
    await planOthers(),
  );
  const outcome = await carryOut(repo, plan, input.dry_run);
  if (!input.dry_run) saveTrials(repo, project.trials);
  return { ...outcome, commands: project.commands, next: nextSteps(repo, outcome, input.ci) };
}

/** With agents named, it takes out only those. */
async function undo(repo: Repository, { agents, ci, dry_run }: Input<"init">): Promise<SetupResult> {
  if (ci) {
    throw new TgpError(
      "USAGE",
      "--undo does not remove a CI job.",
      "Delete the job's file yourself, and leave out --ci.",
    );
  }
  const plan = planAgents(repo, agents, { undo: true });
  if (agents?.length) return carryOut(repo, plan, dry_run);
  const stays = onlyNotes(
    isThere(join(repo.root, ".tgp")) && "The config and workflows in .tgp/, any CI job, and the runs stay.",
  );
  const whole = joinPlans(planHooksRemoval(repo), plan, planFormatters(repo, { undo: true }), stays);
  return handOverToLfs(repo, await carryOut(repo, whole, dry_run));
}

function nextSteps(repo: Repository, { changed, dry_run }: SetupResult, ci: string | undefined): string[] {
  if (changed.length === 0) return [];
  if (dry_run) return ["To make these changes, run the same command without --dry-run."];
  const paths = toCommit(repo, changed);
  const isFirst = changed.some(({ path, action }) => path === CONFIG_PATH && action === "created");
  return [
    isFirst && `If the commands are not the right ones, correct them in ${CONFIG_PATH}.`,
    paths.length > 0 &&
      `Stage these, then commit them and merge that into the trunk: git add ${mayBeSparse(repo) ? "--sparse " : ""}${paths.join(" ")}`,
    !isFirst &&
      paths.length > 0 &&
      "Where tgp is on the trunk already, that commit needs a run like any other. To vouch for it yourself: tgp signoff",
    ci && paths.length > 0 && "On your git host, make the job required.",
    !ci && isFirst && "Have CI refuse what did not pass its gates: tgp init --ci github (or gitlab)",
    isFirst && 'Ask your agent for a change, or start a run yourself: tgp start feature --title "<the change>"',
  ].filter((step) => typeof step === "string");
}
