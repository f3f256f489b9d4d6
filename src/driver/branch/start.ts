// Starts a run on a new branch, in a worktree of its own.
import { existsSync, mkdirSync } from "node:fs";
import { join, relative } from "node:path";
import { startRun } from "../../app/agent/start.ts";
import { type Context, openContext } from "../../app/call/context.ts";
import { refusalOf } from "../../app/call/failures.ts";
import { abandon, addWorktree, clearUnstarted, lockBranchName } from "../../app/project/worktrees.ts";
import { storable } from "../../evaluation/redact.ts";
import { listRemoteRefs } from "../../git/remote.ts";
import { statusOf } from "../../git/status.ts";
import { isAncestor, resolveCommit } from "../../git/trunk.ts";
import { TgpError } from "../../run/errors.ts";
import { listed, oneLine } from "../../run/text.ts";
import { noteUnstarted } from "../../store/activity.ts";
import { readWholeCatalog } from "../../store/catalog.ts";
import { worktreeId } from "../../store/local.ts";
import { loadRun, type StoredRun } from "../../store/runs.ts";
import { syncRuns } from "../../store/sync.ts";
import { sha256 } from "../../system/hashes.ts";
import { realPath } from "../../system/paths.ts";
import type { Unlock } from "../../system/pid-lock.ts";
import type { FoundWorkflow } from "../../workflow/find.ts";
import { withGateSets } from "../../workflow/gate-sets.ts";
import { interrupted } from "../limits.ts";
import type { Issue } from "../list/issues.ts";
import type { Plan } from "../plan.ts";
import { homeAt } from "./home.ts";
import { assertTestsRun, prepare } from "./prepare.ts";
import { fetchedTip } from "./tips.ts";

/** What the new branches of one call share. */
export interface BranchPoint {
  found: FoundWorkflow;
  /** The commit where the user stands. */
  from: string;
  /** The names of branches that are not in this clone, but on the remote or in the record of some run. */
  taken: string[];
}

export async function originOf(plan: Plan, found: FoundWorkflow): Promise<BranchPoint> {
  const { repo, warnings, signal } = plan.context;
  const from = resolveCommit(repo, "HEAD");
  if (!from) throw new TgpError("WORKTREE_NOT_READY", "There is no commit to make a branch from.", "Commit first.");
  const uncommitted = (...flags: string[]): string[] => Object.values(statusOf(repo, ...flags)).flat();
  const definitions = ["--ignored", "--untracked-files=all", "--", ".tgp/config.yaml", ".tgp/workflows"];
  const rules = uncommitted(...definitions).filter((path) => /\.ya?ml$/i.test(path));
  if (rules.length > 0) {
    const message = `A new worktree gets only what is committed, so it would lack your changes to ${listed(rules)}.`;
    throw new TgpError(
      "WORKTREE_NOT_READY",
      message,
      "Commit them first. For the new branches to verify, they must also be on the trunk: commit, run tgp signoff, and merge or push that.",
    );
  }
  const others = uncommitted("--untracked-files=normal");
  if (others.length > 0) warnings.push(`Not committed, and so not in the new worktree: ${listed(others)}.`);
  await clearUnstarted(plan.context);
  const taken = (await readWholeCatalog(repo)).runs.flatMap(({ summary }) => summary.branch ?? []);
  if (!plan.input.pr) return { found, from, taken };

  await assertOnTrunk(plan, from);
  const { head } = plan.github();
  const pushed = await listRemoteRefs(repo, head, ["refs/heads/tgp", "refs/heads/tgp[/-]*"], { signal });
  return { found, from, taken: [...taken, ...[...pushed.keys()].map((ref) => ref.slice("refs/heads/".length))] };
}

/** A pull request publishes every commit that the remote's trunk lacks, and not only the run's. */
export async function assertOnTrunk(plan: Plan, start: string): Promise<void> {
  const { base, trunk } = plan.github();
  if (isAncestor(plan.context.repo, start, (await fetchedTip(plan, trunk, base)) ?? start)) return;
  const message = `The work starts from commits that ${base}/${trunk} lacks, and a pull request would publish them.`;
  throw new TgpError("WORKTREE_NOT_READY", message, `Get them onto ${trunk} first, or start from ${trunk} itself.`);
}

/** Clones that start the same issue choose the same `id`, so the remote accepts only one run. This returns the one that won. */
export async function startOnBranch(
  plan: Plan,
  origin: BranchPoint,
  issue: Partial<Issue>,
  id?: string,
): Promise<StoredRun> {
  const { context, caller, limits } = plan;
  if (caller.signal?.aborted) throw interrupted();
  limits.cost?.assertLeft();
  limits.usage.assertNotSpent();
  const title = oneLine(storable(context, issue.title || origin.found.workflow.title));
  const begin = (isFirst = false) => start(plan, origin, { ...issue, id, isFirst }, title);
  const hasCommands = Boolean(plan.config.commands.setup || plan.config.commands.test);
  try {
    const run = await (hasCommands ? plan.afterFirstStart(begin) : begin());
    noteUnstarted(context.repo, title);
    return run;
  } catch (error) {
    const refusal = refusalOf(error, context.repo);
    if (refusal.code !== "INTERRUPTED") noteUnstarted(context.repo, title, refusal);
    throw error;
  }
}

async function start(
  plan: Plan,
  origin: BranchPoint,
  issue: Partial<Issue> & { id?: string; isFirst: boolean },
  title: string,
): Promise<StoredRun> {
  const { context, caller, config, input } = plan;
  const { file } = origin.found;
  const { number, body = "", id, isFirst } = issue;
  const local = context.repo.text([
    "for-each-ref",
    "--format=%(refname:lstrip=2)",
    "refs/heads/tgp*",
    "refs/heads/tgp/",
  ]);
  const { branch, unlock } = lockFirst(
    context,
    branchNames(title, number, new Set([...origin.taken, ...local.split("\n")])),
  );
  let root: string | undefined;
  try {
    const worktree = addWorktree(context, branch, origin.from);
    root = worktree.root;
    plan.worktrees.set(branch, worktree);
    const home = homeAt(plan, worktree);
    // Before the start, so that what it leaves is no part of the change.
    await prepare(home.context, context.repo, config.commands.setup);
    if (isFirst) await assertTestsRun(home.context, plan, withGateSets(origin.found.workflow, config));
    const cwd = join(root, relative(realPath(context.repo.root), realPath(caller.cwd)));
    mkdirSync(cwd, { recursive: true });
    const there = openContext({ ...home.caller, cwd }).context;
    const work = { ...input, title: issue.title, template: existsSync(file) ? file : origin.found.name };
    const reported = number || body ? { number, body: storable(context, body) } : undefined;
    const driven = { branch, publish: input.pr || undefined, issue: reported };
    const { state } = await startRun(there, work, { id, driven });
    root = undefined;
    if (input.pr) await syncRuns(context.repo, plan.github().head, [state.id], plan.syncOptions);
    const run = await loadRun(context.repo, state.id);
    if (run.state.worktree === worktreeId(worktree)) context.warnings.push(...there.warnings);
    else root = worktree.root;
    return run;
  } finally {
    if (root !== undefined) abandon(context, { root, branch });
    unlock();
  }
}

/** The first of these names that no other process is about to take. */
function lockFirst({ repo }: Context, names: Generator<string>): { branch: string; unlock: Unlock } {
  for (;;) {
    const branch = String(names.next().value);
    const unlock = lockBranchName(repo, branch);
    if (unlock) return { branch, unlock };
  }
}

const MOST_LETTERS = 40;

/** The names that a title's branch could have, the best first. `taken` holds those of other branches. */
export function* branchNames(title: string, issue: number | undefined, taken: ReadonlySet<string>): Generator<string> {
  // Git cannot have both a branch named tgp and one named tgp/x.
  const stem = `${taken.has("tgp") ? "tgp-" : "tgp/"}${[issue, slugOf(title)].filter(Boolean).join("-")}`;
  for (let number = 1; ; number++) {
    const name = number === 1 ? stem : `${stem}-${number}`;
    // Runs can be stored as branches under tgp/runs/.
    if (!taken.has(name) && name !== "tgp/runs") yield name;
  }
}

/** Letters and digits of any script stay. A title that has none is told from others by its hash. */
function slugOf(title: string): string {
  const plain = title.normalize("NFKD").replace(/(?<=[a-z])\p{M}+/giu, "");
  const words = plain
    .normalize("NFC")
    .toLowerCase()
    .match(/[\p{L}\p{N}][\p{L}\p{M}\p{N}]*/gu);
  if (!words) return `change-${sha256(title).slice(0, 6)}`;
  return [...words.join("-")].slice(0, MOST_LETTERS).join("").replace(/-$/, "");
}
