// Verifies each pushed branch as CI will, and sends the runs that it rests on ahead of it.

import { currentBranch, findTrunk, type Trunk } from "../../git/trunk.ts";
import { TgpError } from "../../run/errors.ts";
import type { RunState } from "../../run/state.ts";
import { counted, listed } from "../../run/text.ts";
import { standing } from "../../run/views/summary.ts";
import type { SyncOptions } from "../../store/sync.ts";
import { isTerminal } from "../../system/fast/output.ts";
import type { RemoteSource } from "../../verify/find-cover.ts";
import type { VerifyReport } from "../../verify/report/report.ts";
import { LoadedRuns } from "../../verify/runs/loaded-runs.ts";
import { verify } from "../../verify/verify.ts";
import { runsForHooks } from "../../worktree/hook-runs.ts";
import { allows, type GitHook, refuse, say } from "./hook.ts";
import { problemLines } from "./problem-lines.ts";
import { isDryRun, type PushedBranch, readPush } from "./push.ts";
import { fetchableBy, namedBase, trunkPushBase } from "./push-base.ts";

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
  const canFetch = fetchableBy(
    repo,
    push.branches.map(({ head }) => head),
  );

  const runs = new Set<string>();
  const objections: string[] = [];
  for (const branch of push.branches) {
    const toTrunk = trunkNames.includes(branch.name);
    const base = toTrunk
      ? trunkPushBase(repo, branch, upstream)
      : (namedBase(repo, remote, branch) ?? baseOf(trunk, branch));
    if (base === undefined) continue;
    const request = { base, head: branch.head, branch: branch.name, env: hook.env, canFetch };
    let report = await verify(repo, request);
    const early = toTrunk ? [] : await mayGoEarly(hook, branch, report);
    if (!report.ok && base !== null && early.length === 0) {
      // Someone else's runs, or their approval of this one, may be only on the remote, where CI would find them.
      const { Fetcher } = await import("../../verify/fetch.ts");
      const fetcher = new Fetcher(repo, remote, upstream?.remote, options);
      const source: RemoteSource = {
        runs: (ids) => fetcher.runs(ids),
        archive: () => fetcher.archive(),
        commits: (ids) => fetcher.commits(ids),
        deepen: async () => false,
      };
      report = await verify(repo, { ...request, source });
      if (!toTrunk) early.push(...(await mayGoEarly(hook, branch, report)));
    }
    for (const id of [...report.runs.map(({ run_id }) => run_id), ...early.map((state) => state.id)]) runs.add(id);
    // The first push of the trunk has no base to be compared with.
    if (report.ok || base === null) continue;
    if (early.length === 0) {
      objections.push(...problemLines(branch.name, report.problems, hook.byAgent));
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
