// Verifies each pushed branch as CI will, and sends the runs that it rests on ahead of it.

import type { Repository } from "../../git/repository.ts";
import { currentBranch, findTrunk, isAncestor, resolveCommit, type Trunk } from "../../git/trunk.ts";
import { TgpError } from "../../run/errors.ts";
import { markAt, type RunState } from "../../run/state.ts";
import { counted, listed, oneLine } from "../../run/text.ts";
import { standing } from "../../run/views/summary.ts";
import type { SyncOptions } from "../../store/sync.ts";
import { isTerminal } from "../../system/fast/output.ts";
import type { Requirements } from "../../verify/cover/candidate.ts";
import { byRemedy, capped } from "../../verify/report/outline.ts";
import type { Problem, VerifyReport } from "../../verify/report/report.ts";
import { LoadedRuns } from "../../verify/runs/loaded-runs.ts";
import { verify } from "../../verify/verify.ts";
import { runsForHooks } from "../../worktree/hook-runs.ts";
import { allows, type GitHook, refuse, say } from "./hook.ts";
import { isDryRun, type PushedBranch, readPush } from "./push.ts";

export async function prePush(hook: GitHook, [remote]: string[]): Promise<number> {
  const { repo } = hook;
  const push = readPush();
  if (push.branches.length === 0) return 0;
  if (!remote) {
    throw new TgpError("USAGE", "The pre-push hook was not told the remote.", "Pass git's arguments on to it.");
  }
  // A broken config must not stop the push that fixes it. Verify reads the rules from the base anyway.
  const config = await hook.config().catch(() => undefined);
  const trunk = findTrunk(repo, config?.trunk);
  const trunkName = trunk?.name ?? config?.trunk;
  const trunkNames = trunkName === undefined ? ["main", "master"] : [trunkName];
  const options: SyncOptions = { transport: config?.transport ?? "refs", interactive: !hook.byAgent && isTerminal(2) };

  const upstream = trunk?.remote && trunk.remote !== remote ? trunk : undefined;
  const heads = push.branches.map(({ head }) => head);
  const canFetch = fetchableBy(repo, heads);
  const pushedBy = hook.byAgent ? "agent" : "person";

  const runs = new Set<string>();
  const objections: string[] = [];
  for (const branch of push.branches) {
    const toTrunk = trunkNames.includes(branch.name);
    const base = toTrunk
      ? trunkPushBase(repo, branch, upstream)
      : (namedBase(repo, remote, branch) ?? baseOf(trunk, branch));
    if (base === undefined) continue;
    const request = { base, head: branch.head, branch: branch.name, env: hook.env, canFetch, pushedBy } as const;
    let report = await verify(repo, request);
    const early = toTrunk ? [] : await mayGoEarly(hook, branch, report);
    if (!report.ok && base !== null && early.length === 0) {
      // Someone else's runs, or their approval of this one, may be only on the remote, where CI would find them.
      const { Fetcher } = await import("../../verify/fetch.ts");
      const source = new Fetcher(repo, remote, upstream?.remote, { ...options, deepens: false });
      report = await verify(repo, { ...request, source });
      if (!toTrunk) early.push(...(await mayGoEarly(hook, branch, report)));
    }
    for (const id of [...report.runs.map(({ run_id }) => run_id), ...early.map((state) => state.id)]) runs.add(id);
    // The first push of the trunk has no base to be compared with.
    if (report.ok || base === null) continue;
    if (early.length === 0) {
      objections.push(...problemLines(branch.name, report.problems));
    } else {
      const awaited = listed(early.map(({ id }) => id));
      say(`${branch.name} may go out, but cannot be merged until run ${awaited} is finished.`);
    }
  }
  if (objections.length > 0 && (await refuse(hook, "push", objections)) !== 0) return 1;

  // Git fails a push whose ref has moved under it.
  const ids = [...runs].filter((id) => !push.runs.includes(id));
  if (ids.length > 0) await sendRuns(hook, remote, ids, options);
  return 0;
}

async function sendRuns({ repo }: GitHook, remote: string, ids: string[], options: SyncOptions): Promise<void> {
  if (isDryRun()) {
    say(`a real push would also send ${counted(ids.length, "run")}: ${listed(ids)}`);
    return;
  }
  const { pushRuns } = await import("../../store/sync.ts");
  const outcomes = await pushRuns(repo, remote, ids, options);
  const sent = outcomes.filter(({ outcome }) => outcome === "pushed").map(({ run_id }) => run_id);
  if (sent.length > 0) say(`sent ${counted(sent.length, "run")} along: ${listed(sent)}`);
}

function baseOf(trunk: Trunk | undefined, { name }: PushedBranch): string | undefined {
  if (!trunk) {
    say(
      `${name} was not verified: this clone has no trunk to compare it with.`,
      "Fetch the trunk, or name it as trunk: in .tgp/config.yaml",
    );
  }
  return trunk?.ref;
}

/** The branch's open runs that let it go out unfinished: for a person to look at, or as a task's own work. */
async function mayGoEarly({ repo }: GitHook, branch: PushedBranch, report: VerifyReport): Promise<RunState[]> {
  const isCheckedOut = branch.source === "HEAD" || branch.source === `refs/heads/${currentBranch(repo)}`;
  const states = isCheckedOut ? (await runsForHooks(repo)).open : [];
  const named = (report.ok ? [] : report.runs)
    .map(({ run_id }) => run_id)
    .filter((run_id) => !states.some(({ id }) => id === run_id));
  // Verify has read them from wherever this clone has a copy, which need not be its own ref.
  for (const record of new LoadedRuns(repo, [], named).records.values()) {
    if (record instanceof TgpError) continue;
    // A stacked branch also names its parent branch's run. An open recheck of that run concerns only the parent.
    const isElsewhere = record.state.reopened_from && report.problems.every(({ run_id }) => run_id !== record.state.id);
    if (!isElsewhere) states.push(record.state);
  }
  return states.filter((state) => standing(state) === "awaiting_approval" || allows(state, "push"));
}

/** The remote's old tip. On a fork, commits that upstream's trunk already has need no run. */
function trunkPushBase(repo: Repository, branch: PushedBranch, upstream: Trunk | undefined): string | null {
  const { name, old, head } = branch;
  if (old === null) return null;
  if (!resolveCommit(repo, old)) {
    const message = `The remote's ${name} has commits that this clone lacks.`;
    throw new TgpError("NOT_FOUND", message, "Get them first: git pull");
  }
  const merged = upstream && repo.maybe(["merge-base", head, upstream.ref]);
  return merged && isAncestor(repo, old, merged) ? merged : old;
}

/** The remote's copy of the branch that this one is to be merged into, where git's config names one, as for `gh pr create`. */
function namedBase(repo: Repository, remote: string, { name }: PushedBranch): string | undefined {
  const base = repo.maybe(["config", "--get", `branch.${name}.gh-merge-base`]);
  if (!base || base === name) return undefined;
  return resolveCommit(repo, `refs/remotes/${remote}/${base}`) ?? resolveCommit(repo, `refs/heads/${base}`);
}

/** An amended commit stays in this clone. The remote has it only if it was pushed at some time. */
function fetchableBy(repo: Repository, heads: readonly string[]): Requirements["canFetch"] {
  let pushed: string | undefined;
  const known = new Map<string, string>();
  return (path, entry, { marks }) => {
    const { base } = markAt(marks, 0);
    pushed ??= repo.maybe(["rev-list", "--walk-reflogs", "--remotes"]) ?? "";
    const input = [...heads, ...pushed.split("\n").filter(Boolean), ...(base ? [`^${base}`] : []), ""].join("\n");
    const flags = ["--objects", "--full-history", "--ignore-missing", "--remotes", "--stdin"];
    const key = `${base} ${path}`;
    if (!known.has(key)) known.set(key, repo.maybe(["rev-list", ...flags, "--", path], { input }) ?? "");
    return entry === null || !!known.get(key)?.includes(entry.blob);
  };
}

const MOST = 10;

/** Verify's problems, as the pre-push hook tells them. */
function problemLines(branch: string, problems: readonly Problem[]): string[] {
  const groups = byRemedy(problems)
    .slice(0, MOST)
    .flatMap(([hint, alike]) => [
      ...capped(alike, MOST, ({ message }) => `- ${oneLine(message)}`, "- "),
      ...(hint ? [hint] : []),
    ]);
  return [`${branch} does not pass tgp verify:`, ...groups];
}
