// Settles what to verify: from the flags, else from the CI job, else from the trunk and HEAD.

import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Repository } from "../../git/repository.ts";
import { statusOf } from "../../git/status.ts";
import { withoutToken } from "../../github/token.ts";
import { TgpError } from "../../run/errors.ts";
import { listed } from "../../run/text.ts";
import type { Fetcher } from "../../verify/fetch.ts";
import type { Forge } from "../../verify/forge/forge.ts";
import type { VerifyReport } from "../../verify/report/report.ts";
import type { RerunRequest } from "../../verify/rerun.ts";
import { verify } from "../../verify/verify.ts";
import { type Caller, type Context, openContext } from "../call/context.ts";
import { progressOf } from "../call/progress.ts";
import type { Input } from "../table/commands.ts";
import { defaultBase, fetcherFor } from "./base.ts";
import { type CiRequest, ciRequest } from "./ci.ts";

export async function verifyChange(caller: Caller, input: Input<"verify">): Promise<VerifyReport> {
  const token = input.token?.trim() || undefined;
  const { context } = openContext(token ? { ...caller, env: withoutToken(caller.env, token) } : caller);
  const { repo, env } = context;
  const ci = ciRequest(env, repo.root);
  const fetcher = await fetcherFor(context, input.fetch, ci, token);
  const progress = progressOf(context);
  try {
    const located = async (revision: string): Promise<string> => (await fetcher?.commit(revision)) ?? revision;
    const given = input.base ?? ci?.base;
    const base = given === undefined ? await defaultBase(repo, ci, fetcher) : await located(given);
    const named = input.head ?? ci?.head ?? "HEAD";
    const head = await located(named);
    // A branch or an author can exempt a change, so the job's are used only for the job's own head.
    const request = ci && [ci.head, ci.testMerge].includes(head) ? ci : undefined;
    const forge = request && fetcher && (await forgeOf(context, request, token, fetcher));
    const origin = forge && "request" in forge.access ? forge.access.request : request;
    const rerun: RerunRequest = {
      testMerge: ci?.testMerge,
      signal: context.signal,
      onCommand: progress.follow,
    };
    const uncommitted = ci || input.head ? [] : uncommittedPaths(repo);
    const report = await verify(repo, {
      base,
      head,
      env,
      runs: input.runs,
      source: fetcher,
      forge,
      uncommitted,
      branch: origin ? origin.branch : branchOf(repo, named),
      author: origin?.author,
      rerun: input.rerun ? rerun : undefined,
    });
    const kept = input.keep && report.ok ? (await import("../../verify/runs/search.ts")).keepRuns(repo, report) : [];
    const keeping = kept.map((id) => `Run ${id} is now kept in this clone. To send it to the remote: tgp sync`);
    const unchecked = `verify looks only at commits, so edits to ${listed(uncommitted, 3)} were not checked. Commit them first.`;
    const warnings = [...(fetcher?.failures ?? []), ...report.warnings, ...keeping];
    return { ...report, warnings: uncommitted.length > 0 ? [...warnings, unchecked] : warnings };
  } catch (error) {
    const [failure] = fetcher?.failures ?? [];
    if (!failure || !(error instanceof TgpError) || error.code !== "NOT_FOUND") throw error;
    throw new TgpError(
      error.code,
      `${error.message} ${failure}`,
      "Give this clone access to the remote, or fetch the history first.",
    );
  } finally {
    progress.stop();
  }
}

async function forgeOf(
  context: Context,
  ci: CiRequest,
  token: string | undefined,
  fetcher: Fetcher,
): Promise<Forge | undefined> {
  const { number } = ci;
  if (number === undefined) return undefined;
  return (await import("../../verify/forge/forge.ts")).openForge(context, { ...ci, number }, token, fetcher);
}

function branchOf(repo: Repository, revision: string): string | undefined {
  const ref = repo.maybe(["rev-parse", "--verify", "--quiet", "--symbolic-full-name", "--end-of-options", revision]);
  return /^refs\/(?:heads|remotes\/[^/]+)\/(.+)/.exec(ref ?? "")?.[1];
}

/** A clone made with `--no-checkout` has no index, and git then lists every file as deleted. */
function uncommittedPaths(repo: Repository): string[] {
  return existsSync(join(repo.gitDir, "index")) ? statusOf(repo, "-uno", "--ignore-submodules=dirty").edited : [];
}
