// `tgp tend`: goes over every open driven branch.
import { openPullNumbers, readPull } from "../../github/pulls.ts";
import { awaitOrError, TgpError } from "../../run/errors.ts";
import { isExpired } from "../../run/steps/leases.ts";
import { type CatalogEntry, readCatalog, readCatalogOf } from "../../store/catalog.ts";
import { fetchRuns } from "../../store/remote-runs.ts";
import { loadRun } from "../../store/runs.ts";
import { syncRuns, warningsOf } from "../../store/sync.ts";
import { tidy } from "../branch/deliver.ts";
import { findHome } from "../branch/home.ts";
import { fetchedTip, localTip } from "../branch/tips.ts";
import { drive, type RunToDrive } from "../driver.ts";
import { type Batch, batchOf, outcomeOf } from "../outcome.ts";
import type { Plan } from "../plan.ts";

export async function tend(plan: Plan): Promise<Batch> {
  const news = await awaitOrError(takeNews(plan));
  if (news instanceof TgpError)
    plan.context.warnings.push(`tgp could not ask the remote what has changed. ${news.message}`);
  const { repo } = plan.context;
  const open = news instanceof TgpError ? undefined : news;
  const isOurs = ({ summary: { branch, state }, id }: CatalogEntry): boolean =>
    branch !== undefined && state !== "aborted" && (open?.has(id) || localTip(repo, branch) !== undefined);
  const runs = (await readCatalog(repo)).runs.filter(isOurs).reverse();
  return batchOf(
    plan,
    runs.map(({ id, summary }) => ({ title: summary.title, row: drive(plan, () => targetOf(plan, id)) })),
  );
}

/** Fetches the trunk, and the runs whose pull requests are open, whoever began them. Gives the ids of those. */
async function takeNews(plan: Plan): Promise<Set<string>> {
  const { trunk, remote } = plan;
  if (trunk?.remote) await fetchedTip(plan, trunk.name, trunk.remote);
  if (remote === undefined) return new Set();
  const { repo, warnings } = plan.context;
  const theirs = await fetchRuns(repo, remote, undefined, plan.syncOptions);
  const tips = new Map([...theirs].flatMap(([id, { tip, archived }]) => (archived ? [] : [[id, tip] as const])));
  const driven = (await readCatalogOf(repo, "catalog-remote", tips)).runs.filter(({ summary }) => summary.branch);
  const numbers = driven.some(({ summary }) => summary.pull_request) ? await openPullNumbers(plan.github().api) : [];
  const open = driven.filter(({ summary }) => numbers.includes(summary.pull_request?.number ?? 0));
  const wanted = driven.filter((run) => open.includes(run) || localTip(repo, run.summary.branch ?? ""));
  const ids = wanted.map(({ id }) => id);
  warnings.push(...warningsOf(await syncRuns(repo, remote, ids, plan.syncOptions)));
  return new Set(open.map(({ id }) => id));
}

async function targetOf(plan: Plan, id: string): Promise<RunToDrive> {
  const run = await loadRun(plan.context.repo, id);
  const { state } = run;
  const isAtWork = state.tasks.some((task) => task.status === "in_progress" && !isExpired(task, Date.now()));
  if (state.status === "open" && isAtWork && !localTip(plan.context.repo, state.branch ?? "")) {
    return { instead: outcomeOf(plan, run, { left: "worked elsewhere" }) };
  }
  const pull = state.pull_request && (await readPull(plan.github().api, state.pull_request.number));
  if (pull ? pull.state === "open" : !(await plan.hasLanded(state))) return { run };
  const home = state.status === "done" ? findHome(plan, state) : undefined;
  if (home) tidy(plan, home, plan.context.warnings);
  if (state.status === "open") {
    const how = pull?.merged_at ? "merged" : "closed";
    plan.context.warnings.push(
      `Pull request ${pull?.number} was ${how} while its run was open. End that: tgp abort ${id}`,
    );
  }
  return { instead: undefined };
}
