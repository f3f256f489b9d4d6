// `tgp run --each`: a branch for each issue of a list, and never a second one.
import { storable } from "../../evaluation/redact.ts";
import { localFolder } from "../../git/repository.ts";
import { awaitOrError, TgpError } from "../../run/errors.ts";
import type { RunState } from "../../run/state.ts";
import { listed, oneLine } from "../../run/text.ts";
import { type CatalogEntry, readCatalogOf, readWholeCatalog } from "../../store/catalog.ts";
import { fetchRuns } from "../../store/remote-runs.ts";
import { loadRun } from "../../store/runs.ts";
import { sha256 } from "../../system/hashes.ts";
import { tryLock, type Unlock } from "../../system/pid-lock.ts";
import { type BranchPoint, originOf, startOnBranch } from "../branch/start.ts";
import { localTip, ownBranch } from "../branch/tips.ts";
import { drive, type RunToDrive } from "../driver.ts";
import { type Batch, batchOf, type Driven, outcomeOf } from "../outcome.ts";
import type { Plan } from "../plan.ts";
import { assertStartable, workflowOf } from "../targets.ts";
import { type Issue, type IssueSource, readIssues } from "./issues.ts";

export async function driveEach(plan: Plan, source: IssueSource): Promise<Batch> {
  if (plan.input.title !== undefined) throw new TgpError("USAGE", "--each gives the titles.", "Leave --title out.");
  const issues = distinct(plan, await readIssues(source));
  const found = await workflowOf(plan);
  const origin = await originOf(plan, found);
  await assertStartable(plan, found);
  const remote = await remoteRuns(plan);
  origin.taken.push(...remote.flatMap(({ summary }) => summary.branch ?? []));

  const busy: string[] = [];
  const work = issues.map((issue) => ({ title: issue.title, row: driveIssue(plan, origin, issue, remote, busy) }));
  const batch = await batchOf(plan, work);
  const shared = busy.length > 0 ? [`Another call of tgp run is at work on: ${listed(busy)}.`] : [];
  return shared.length > 0 ? { ...batch, warnings: [...(batch.warnings ?? []), ...shared] } : batch;
}

async function driveIssue(
  plan: Plan,
  origin: BranchPoint,
  issue: Issue,
  remote: CatalogEntry[],
  busy: string[],
): Promise<Driven | undefined> {
  const { repo } = plan.context;
  const workflow = origin.found.workflow.id;
  const key = sha256(`${workflow} ${keyOf(issue)}`);
  const isIt = ({ summary }: CatalogEntry): boolean =>
    summary.template === workflow &&
    (summary.issue && issue.number ? summary.issue === issue.number : summary.title === issue.title);
  let unlock: Unlock | undefined;
  const find = async (): Promise<RunToDrive> => {
    unlock = tryLock(localFolder(repo, "locks", `title-${key.slice(0, 16)}`));
    if (!unlock) {
      busy.push(issue.title);
      return { instead: undefined };
    }
    const earlier = (await readWholeCatalog(repo)).runs.find(isIt) ?? remote.find(isIt);
    const isShared = plan.input.pr || plan.config.sync === "auto";
    const run = earlier
      ? await loadRun(repo, earlier.id, earlier.tip)
      : await startOnBranch(plan, origin, issue, isShared ? key.slice(0, 8) : undefined);
    const left = await whyLeft(plan, run.state);
    return left ? { instead: outcomeOf(plan, run, { left }) } : { run };
  };
  return drive(plan, find).finally(() => unlock?.());
}

async function whyLeft(plan: Plan, state: RunState): Promise<string | undefined> {
  const { repo } = plan.context;
  if (state.status === "aborted") return "aborted earlier";
  const branch = ownBranch(repo, state);
  if (await plan.hasLanded(state)) return "merged";
  return branch && localTip(repo, branch) ? undefined : "worked elsewhere";
}

/** The runs that other clones have shared. This changes no run here, and sends none. */
async function remoteRuns({ context, remote, input }: Plan): Promise<CatalogEntry[]> {
  if (remote === undefined) return [];
  const { repo, signal, warnings } = context;
  const theirs = await awaitOrError(fetchRuns(repo, remote, undefined, { signal }));
  if (theirs instanceof TgpError) {
    if (input.pr) throw theirs;
    warnings.push(`Titles that other clones have worked are not known. ${theirs.message}`);
    return [];
  }
  return (await readCatalogOf(repo, "catalog-remote", new Map([...theirs].map(([id, { tip }]) => [id, tip])))).runs;
}

function keyOf({ number, title }: Issue): string {
  return number ? `#${number}` : `"${title}"`;
}

/** With titles as a run stores them, since that is how an earlier run is recognised. */
function distinct({ context }: Plan, issues: Issue[]): Issue[] {
  const kept = new Map<string, Issue>();
  for (const written of issues) {
    const issue = { ...written, title: oneLine(storable(context, written.title)) };
    if ((kept.get(keyOf(issue))?.body ?? issue.body) !== issue.body) {
      throw new TgpError(
        "USAGE",
        `The list has ${keyOf(issue)} twice, with different texts.`,
        "Give each its own title.",
      );
    }
    kept.set(keyOf(issue), issue);
  }
  return [...kept.values()];
}
