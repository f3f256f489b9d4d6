// The request that a CI job was started for.
import * as z from "zod/mini";
import { TgpError } from "../../run/errors.ts";
import type { Env } from "../../system/environment.ts";
import { readDisposable } from "../../system/files.ts";
import { isInside, realPath } from "../../system/paths.ts";

export interface CiRequest {
  /** The base is this commit, or else the tip of `baseBranch` on the remote. */
  base?: string;
  baseBranch?: string;
  head: string;
  branch?: string;
  author?: string;
  /** The URL of the repository that the change comes from, where that is another. */
  fork?: string;
  /** The commit that the forge checks out in place of the head. */
  testMerge?: string;
  /** The number of the GitHub pull request. */
  number?: number;
  /** The head is an entry of a merge queue, of which the event names neither author nor branch. */
  queued?: boolean;
}

export function ciRequest(env: Env, root: string): CiRequest | undefined {
  // A job may make repositories of its own, as a test suite does, and the request is not about those.
  const workspace = env.GITHUB_WORKSPACE || env.CI_PROJECT_DIR;
  if (workspace && !isInside(realPath(workspace), realPath(root))) return undefined;
  if (env.GITHUB_ACTIONS === "true" && env.GITHUB_EVENT_PATH) return githubRequest(env, env.GITHUB_EVENT_PATH);
  return env.GITLAB_CI === "true" ? gitlabRequest(env) : undefined;
}

function githubRequest(env: Env, file: string): CiRequest | undefined {
  const text = z.optional(z.nullable(z.string()));
  const repo = z.optional(z.nullable(z.object({ clone_url: text, default_branch: text })));
  const end = z.object({ sha: z.string(), ref: text, repo });
  const { data: event } = z
    .object({
      pull_request: z.optional(
        z.object({ number: z.optional(z.int()), base: end, head: end, user: z.nullish(z.object({ login: text })) }),
      ),
      merge_group: z.optional(z.object({ base_sha: z.string(), head_sha: z.string(), head_ref: text })),
      repository: repo,
      ref: text,
      before: text,
      after: text,
    })
    .safeParse(readDisposable(file));
  if (!event) {
    const hint = "Check GITHUB_EVENT_PATH, or unset it and give --base and --head.";
    throw new TgpError("USAGE", `${file} does not hold an event of GitHub Actions.`, hint);
  }

  if (event.pull_request) {
    const { number, base, head, user } = event.pull_request;
    const source = head.repo?.clone_url ?? undefined;
    return {
      number,
      // The event's base commit can be hours behind its branch, and the policy with it.
      ...(base.ref ? { baseBranch: base.ref } : { base: base.sha }),
      head: head.sha,
      testMerge: env.GITHUB_SHA,
      branch: head.ref ?? undefined,
      author: user?.login ?? undefined,
      fork: source === (base.repo ?? event.repository)?.clone_url ? undefined : source,
    };
  }
  if (event.merge_group) {
    const { base_sha, head_sha, head_ref } = event.merge_group;
    const number = Number(/\/pr-(\d+)-\w+$/.exec(head_ref ?? "")?.[1]) || undefined;
    return { base: base_sha, head: head_sha, number, queued: true };
  }
  if (env.GITHUB_EVENT_NAME !== "push" || !event.after) return undefined;
  const ref = event.ref ?? env.GITHUB_REF;
  const branch = ref?.startsWith("refs/heads/") ? ref.slice("refs/heads/".length) : undefined;
  return pushed(event.after, event.before ?? undefined, branch, event.repository?.default_branch ?? undefined);
}

function gitlabRequest(env: Env): CiRequest | undefined {
  const checkout = env.CI_COMMIT_SHA;
  if (!checkout) return undefined;
  if (!env.CI_MERGE_REQUEST_DIFF_BASE_SHA && !env.CI_MERGE_REQUEST_TARGET_BRANCH_NAME) {
    return pushed(checkout, env.CI_COMMIT_BEFORE_SHA, env.CI_COMMIT_BRANCH, env.CI_DEFAULT_BRANCH);
  }
  const [source, target] = [env.CI_MERGE_REQUEST_SOURCE_PROJECT_URL, env.CI_MERGE_REQUEST_PROJECT_URL];
  // A pipeline that runs in the fork has the fork for its origin, whose copy of the target branch may be old.
  const inFork = source !== target && source !== undefined && env.CI_PROJECT_URL === source;
  const baseBranch = inFork ? undefined : env.CI_MERGE_REQUEST_TARGET_BRANCH_NAME || undefined;
  return {
    // The diff base is the merge base, whose policy the branch's author chose by where they started.
    base: env.CI_MERGE_REQUEST_TARGET_BRANCH_SHA || (baseBranch ? undefined : env.CI_MERGE_REQUEST_DIFF_BASE_SHA),
    baseBranch,
    head: env.CI_MERGE_REQUEST_SOURCE_BRANCH_SHA || checkout,
    testMerge: checkout,
    branch: env.CI_MERGE_REQUEST_SOURCE_BRANCH_NAME || undefined,
    author: env.GITLAB_USER_LOGIN || undefined,
    fork: source && source !== target && !inFork ? source : undefined,
  };
}

/** Only the trunk is judged from its old tip. Any other branch's old tip holds a policy that its author wrote. */
function pushed(head: string, before?: string, branch?: string, trunk?: string): CiRequest {
  const onTrunk = branch !== undefined && (trunk ? branch === trunk : branch === "main" || branch === "master");
  const base = onTrunk && before && !/^0+$/.test(before) ? before : undefined;
  return { base, baseBranch: trunk || undefined, head, branch };
}
