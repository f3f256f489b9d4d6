import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { entriesAt } from "../../git/objects.ts";
import { statusOf } from "../../git/status.ts";
import { standsApart } from "../../git/trunk.ts";
import { runChange, sameEntry } from "../../run/change.ts";
import { awaitOrError, orError, TgpError } from "../../run/errors.ts";
import type { Actor } from "../../run/events.ts";
import { approverName, wantsApprovalOf } from "../../run/rules/approvals.ts";
import { lastMark, type RunState, type TaskState } from "../../run/state.ts";
import { listed } from "../../run/text.ts";
import type { Envelope } from "../../run/views/envelope.ts";
import { readCache } from "../../store/cache.ts";
import { logFile } from "../../store/local.ts";
import { loadRun, type StoredRun } from "../../store/runs.ts";
import { errorCode } from "../../system/files.ts";
import { withTempFolder } from "../../system/temp-folder.ts";
import { CONFIG_PATH, type ProjectConfig } from "../../workflow/config-defaults.ts";
import { report } from "../agent/done.ts";
import { claim } from "../agent/next.ts";
import { startRun } from "../agent/start.ts";
import { applyCommand } from "../call/apply.ts";
import { type Caller, type Context, openContext } from "../call/context.ts";
import { refusalOf } from "../call/failures.ts";
import { type Answer, envelope } from "../call/open-run.ts";
import { personCalling } from "../call/person.ts";
import { progressOf } from "../call/progress.ts";
import type { Input } from "../table/commands.ts";
import { approvalReview, editsAfterReport } from "./review.ts";
import { applyRuling, type Reviewer } from "./rulings.ts";
import { type Policies, policyAt, type RulingPolicy, readPolicies, type Signer, signerFor } from "./signing.ts";

const OWN_BRANCH = "If the old config no longer works, first merge the edit to .tgp/ on a branch of its own.";

interface Person {
  actor: Actor;
  sign: Signer | undefined;
  note: string | undefined;
  reviewer: Reviewer | undefined;
}

/** Starts, reports and approves the signoff workflow over the branch's whole change. */
export async function signoff(caller: Caller, input: Input<"signoff">, reviewer?: Reviewer): Promise<Envelope> {
  // No desktop notification: the person who would get it is the caller.
  const { context } = openContext({ ...caller, env: { ...caller.env, TGP_NOTIFY: "0" } });
  const { repo } = context;
  const actor = personCalling(context, "sign off");
  const policies = await readPolicies(repo);
  const base = input.base ?? trunkOf(policies);
  assertClean(context);
  // Before the gates, which may be slow: a missing key is refused here.
  const sign = await signerFor(context, actor, policies);
  const [, head = null, subject] =
    /^(\w+) (.*)/.exec(repo.maybe(["log", "-1", "--no-show-signature", "--format=%H %s"]) ?? "") ?? [];
  const policy = input.base === undefined ? policies.onTrunk : await policyAt(repo, base);
  const config = await configInForce(context, base);
  const started = await withWorkflowOf(context, policy, (template) =>
    startRun(context, { template, base, title: input.title ?? subject }, { actor, config }),
  ).catch((error) => {
    if (!config || errorCode(error) !== "CONFIG_INVALID") throw error;
    throw new TgpError("CONFIG_INVALID", `At the base: ${error.message}`, OWN_BRANCH);
  });

  const answer = await takeThrough(context, started, head, { actor, sign, note: input.note, reviewer }).catch(
    async (error): Promise<Answer> => ({ ...(await loadRun(repo, started.state.id)), error: refusalOf(error, repo) }),
  );
  const waitsForOthers = !answer.error && answer.state.tasks.some(({ status }) => status === "awaiting_approval");
  if (answer.state.status === "open" && !waitsForOthers) answer.state = await abandon(context, answer.state, actor);
  else await sendAfterBranch(context, answer.state);
  return envelope(context, answer);
}

/** As far as this person can take the run. */
async function takeThrough(context: Context, started: StoredRun, head: string | null, person: Person): Promise<Answer> {
  let run = started;
  let answer: Answer = { state: run.state };
  while (run.state.status === "open") {
    const task = run.state.tasks.find(({ status }) => status === "awaiting_approval" || status === "in_progress");
    if (task?.status === "awaiting_approval") {
      // A signing key may be listed under another name than git's, so a signer always gets to try.
      if (!person.sign && !wantsApprovalOf(task, approverName({ by: person.actor }))) break;
      run = await approve(context, run, task, head, person);
      if (run.state.tasks.some(({ id, status }) => id === task.id && status === "awaiting_approval")) break;
    } else if (task && task.attempts === 0) {
      answer = await reportHere(context, run, task, person.note);
      // The report has just updated the cache. Should that be stale, the next write notices and reloads.
      run = readCache(context.repo, run.state.id) ?? (await loadRun(context.repo, run.state.id));
    } else {
      break;
    }
    run = await claim(context, run);
  }
  return { ...answer, state: run.state };
}

/** The person waits for the gates, so they need no job. */
async function reportHere(
  context: Context,
  run: StoredRun,
  task: TaskState,
  note = "Work done by hand.",
): Promise<Answer> {
  const { repo, signal = new AbortController().signal } = context;
  const progress = progressOf(context);
  context.inJob = { signal, onCommand: (id, gate, log) => progress.follow(id, gate, logFile(repo, run.state.id, log)) };
  try {
    return await report(context, run, { run_id: run.state.id, task_id: task.id, result: note }, false);
  } finally {
    progress.stop();
  }
}

async function approve(
  context: Context,
  run: StoredRun,
  task: TaskState,
  head: string | null,
  { reviewer, note, ...ruler }: Person,
): Promise<StoredRun> {
  const since = lastMark(run.state).moved ? editsAfterReport(context, run.state, task) : [];
  const moved = [...new Set([...pathsMovedFrom(context, head, run.state), ...since.map(({ path }) => path)])];
  if (moved.length > 0) {
    const review = await approvalReview(context, run, task);
    reviewer?.moved(since.length > 0 ? { ...review, files: review.unreported, unreported: [] } : review);
    throw new TgpError("STALE_REPORT", `These changed while the gates ran: ${listed(moved)}.`, "Commit or undo that.");
  }
  const answer = await reviewer?.ask?.(await approvalReview(context, run, task, { isNew: true }));
  if (answer && answer !== "accept") throw new TgpError("INTERRUPTED", "Nothing was approved.", "The run is ended.");
  try {
    return await applyRuling(context, run, task, { type: "approve", note, ...ruler });
  } catch (error) {
    if (error instanceof TgpError && error.code === "FORBIDDEN") return run;
    throw error;
  }
}

/** Left open, the run would make the commit hook refuse the very fix that it asks for. */
async function abandon(context: Context, { id }: RunState, actor: Actor): Promise<RunState> {
  const command = { type: "abort", reason: "The sign-off did not pass." } as const;
  const { state } = await applyCommand(context, await loadRun(context.repo, id), command, { actor });
  context.warnings.push("Nothing was signed off. Mend this, commit, and run tgp signoff again.");
  return state;
}

/** A sign-off is for the commit at which it was asked for. */
function pathsMovedFrom({ repo }: Context, head: string | null, { marks }: RunState): string[] {
  const change = runChange(marks);
  const committed = entriesAt(
    repo,
    head,
    change.map(({ path }) => path),
  );
  return change.filter(({ path, to }) => !sameEntry(to, committed.get(path) ?? null)).map(({ path }) => path);
}

/** Verify trusts only the base's workflow, so with the worktree's, an edit to that file could never be signed off. */
function withWorkflowOf<T>(
  context: Context,
  { signoff }: RulingPolicy,
  use: (template: string) => Promise<T>,
): Promise<T> {
  if (signoff === null) {
    context.warnings.push("The base's .tgp/workflows has no signoff workflow, so tgp verify will not count this run.");
  }
  if (!signoff) return use("signoff");
  return withTempFolder("signoff", async (folder) => {
    const file = join(folder, "signoff.yaml");
    writeFileSync(file, signoff);
    return await use(file);
  });
}

/**
 * Outside .tgp/, verify counts only a run that followed the base's config. So a branch that edits the config along
 * with other files is checked with the old one. One that edits .tgp/ alone gets the new, or a broken command could never be mended.
 */
async function configInForce({ repo, warnings }: Context, base: string): Promise<ProjectConfig | undefined> {
  const changed = repo.maybe([
    "diff",
    "--name-only",
    "--no-renames",
    "--no-relative",
    "-z",
    "--end-of-options",
    `${base}...HEAD`,
  ]);
  const paths = changed?.split("\0").filter(Boolean) ?? [];
  if (!paths.includes(CONFIG_PATH) || paths.every((path) => path.startsWith(".tgp/"))) return undefined;
  const { readPolicy } = await import("../../verify/policy/policy.ts");
  const policy = orError(() => readPolicy(repo, repo.text(["merge-base", "--end-of-options", base, "HEAD"])));
  if (policy instanceof TgpError || !policy.hasConfig) return undefined;
  warnings.push(
    `The gates ran with the base's ${CONFIG_PATH}, since this branch's counts only once it has merged. ${OWN_BRANCH}`,
  );
  return policy.config;
}

function trunkOf({ own, trunk }: Policies): string {
  if (own instanceof TgpError) throw own;
  if (trunk && standsApart(trunk)) return trunk.ref;
  throw new TgpError(
    "USAGE",
    "There is no trunk apart from this branch to measure the change from.",
    "Name the commit before your work: tgp signoff --base <commit>",
  );
}

function assertClean({ repo }: Context): void {
  const { edited } = statusOf(repo, "--untracked-files=no");
  if (edited.length === 0) return;
  throw new TgpError(
    "WORKTREE_NOT_READY",
    `A sign-off is for committed work, and these have uncommitted changes: ${listed(edited)}.`,
    "Commit or stash them, then call again.",
  );
}

/** A run goes out with a push of its branch. Where the branch is on the remote already, no push will come. */
async function sendAfterBranch(context: Context, { id, status }: RunState): Promise<void> {
  const { repo, interactive, signal, warnings } = context;
  const refs = repo.text(["for-each-ref", "--points-at=HEAD", "--format=%(refname)", "refs/remotes/"]).split("\n");
  const next =
    status === "done"
      ? "Pushing a run starts no CI job, so run the job again."
      : "Others find it with: tgp runs --state awaiting_approval";
  if (refs[0] === "") {
    if (status !== "done") warnings.push(`It needs someone else's approval, so push the branch. ${next}`);
    return;
  }
  const [{ listRemotes }, { pushRuns }, { transportOf }] = await Promise.all([
    import("../../git/remote.ts"),
    import("../../store/sync.ts"),
    import("../call/sharing.ts"),
  ]);
  const transport = await transportOf(context);
  const remotes = [...listRemotes(repo).keys()].filter((name) =>
    refs.some((ref) => ref.startsWith(`refs/remotes/${name}/`)),
  );
  const remote = remotes.includes("origin") ? "origin" : remotes[0];
  if (remote === undefined) return;
  const sent = await awaitOrError(pushRuns(repo, remote, [id], { transport, interactive, signal }));
  warnings.push(
    sent instanceof TgpError
      ? `This commit is on ${remote} already, but its run is not. ${sent.message} Send it: tgp sync ${remote}`
      : `This commit is on ${remote} already, so its run was sent there. ${next}`,
  );
}
