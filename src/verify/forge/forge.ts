// What a GitHub job knows of its pull request, and how it can learn more.
import type { Place } from "../../evaluation/placeholder-values.ts";
import type { Repository } from "../../git/repository.ts";
import { GithubApi } from "../../github/api.ts";
import { lookUpPullRequest, type PullRequest } from "../../github/reviews.ts";
import { awaitOrError, type Refusal, TgpError } from "../../run/errors.ts";
import { withTempFolder } from "../../system/temp-folder.ts";
import type { Fetcher } from "../fetch.ts";

export interface Forge {
  /** A refusal where the job has no token, or a queue's entry could not be traced to its request. */
  access: { api: GithubApi; token: string; request: PullRequest } | Refusal;
  queued: boolean;
  /** The commit that is checked out in place of the head. */
  testMerge?: string;
  signal?: AbortSignal;
}

/** What the job's event says. For a queue, `base` and `head` are the entry's. */
type Event = PullRequest & { base?: string; queued?: boolean; testMerge?: string };

const NO_TOKEN: Refusal = {
  code: "UNAUTHORIZED",
  message: "The job has no token with which to ask GitHub.",
  hint: "Have the job pass its token, and merge that: tgp init --ci github",
};

export async function openForge(
  { repo, env, signal }: Place & { signal?: AbortSignal },
  event: Event,
  token: string | undefined,
  fetcher: Fetcher,
): Promise<Forge> {
  const { queued = false, testMerge } = event;
  const forge = { queued, testMerge, signal };
  if (!token || !env.GITHUB_API_URL || !env.GITHUB_REPOSITORY) return { ...forge, access: NO_TOKEN };
  const api = new GithubApi(`${env.GITHUB_API_URL}/repos/${env.GITHUB_REPOSITORY}`, token, signal);
  const request = queued ? await queuedRequest(api, event, repo, fetcher) : event;
  return { ...forge, access: "code" in request ? request : { api, token, request } };
}

/**
 * A queue's event names no request, but its branch's name holds the number. That request speaks for the entry only if
 * the entry is its clean merge and nothing more.
 */
async function queuedRequest(
  api: GithubApi,
  { number, base, head }: Event,
  repo: Repository,
  fetcher: Fetcher,
): Promise<PullRequest | Refusal> {
  const request = await awaitOrError(lookUpPullRequest(api, number));
  if (request instanceof TgpError) return request;
  if (request && base && (await fetcher.commit(request.head))) {
    while (!repo.maybe(["merge-base", base, request.head]) && (await fetcher.deepen()));
    if (mergedTree(repo, base, request.head) === repo.text(["rev-parse", `${head}^{tree}`])) return request;
  }
  return {
    code: "NOT_FOUND",
    message: `This entry of the merge queue is not just the clean merge of pull request ${number}.`,
    hint: "Bring the request up to date with its base, and queue it again.",
  };
}

function mergedTree(repo: Repository, base: string, head: string): string | undefined {
  const merge = ["merge-tree", "--write-tree", "--no-messages", base, head];
  return withTempFolder("queue", (folder) => repo.withObjectFolder(folder).maybe(merge));
}
