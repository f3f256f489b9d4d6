// A pull request: opening it, keeping it current, and what its checks and reviewers say.
import * as z from "zod/mini";
import { remembered } from "../run/maps.ts";
import type { GithubApi } from "./api.ts";
import { mayWrite, user } from "./reviews.ts";

const text = z.string();
const pullSchema = z.object({
  number: z.int(),
  node_id: text,
  html_url: text,
  state: text,
  draft: z.optional(z.boolean()),
  merged_at: z.nullish(text),
  body: z.nullish(text),
  user,
  head: z.object({ sha: text }),
});
export type Pull = z.infer<typeof pullSchema>;

export function readPull(api: GithubApi, number: number): Promise<Pull | undefined> {
  return api.one(`pulls/${number}`, pullSchema);
}

export async function openPullNumbers(api: GithubApi): Promise<number[]> {
  return (await api.all("pulls?state=open", z.object({ number: z.int() }))).map(({ number }) => number);
}

/** `head` is "<owner>:<branch>". */
export async function openPullOf(api: GithubApi, head: string): Promise<Pull | undefined> {
  return (await api.all(`pulls?state=open&head=${encodeURIComponent(head)}`, pullSchema))[0];
}

export function createPull(
  api: GithubApi,
  fields: { head: string; base: string; title: string; body: string; draft: boolean },
): Promise<Pull> {
  return api.send("POST", "pulls", fields, pullSchema);
}

export function setBody(api: GithubApi, { number }: Pull, body: string): Promise<Pull> {
  return api.send("PATCH", `pulls/${number}`, { body }, pullSchema);
}

export function setDraft(api: GithubApi, { node_id }: Pull, draft: boolean): Promise<void> {
  return api.mutate(draft ? "convertPullRequestToDraft" : "markPullRequestReadyForReview", { pullRequestId: node_id });
}

export interface FailedCheck {
  name: string;
  /** Fetched on demand, since a log can be large. */
  output: () => Promise<string>;
}

const checkRun = z.object({
  id: z.int(),
  name: text,
  conclusion: z.nullish(text),
  app: z.nullish(z.object({ slug: z.optional(text) })),
  output: z.optional(z.object({ title: z.nullish(text), summary: z.nullish(text), text: z.nullish(text) })),
});
const status = z.object({ context: text, state: text, description: z.nullish(text) });
const LOG_TAIL = 1_000_000;

/** The check runs and the older commit statuses that failed. One that was cancelled says nothing of the code. */
export async function failedChecks(api: GithubApi, commit: string): Promise<FailedCheck[]> {
  const runs = await api.all(`commits/${commit}/check-runs`, checkRun, "check_runs");
  const statuses = await api.all(`commits/${commit}/status`, status, "statuses");
  const outputOf = async ({ id, app, output }: z.infer<typeof checkRun>): Promise<string> => {
    // For GitHub Actions, a check run's id is its job's.
    const log = app?.slug === "github-actions" ? await api.tail(`actions/jobs/${id}/logs`, LOG_TAIL) : undefined;
    return log ? upToError(log) : [output?.title, output?.summary, output?.text].filter(Boolean).join("\n\n");
  };
  return [
    ...runs
      .filter(({ conclusion }) => conclusion === "failure" || conclusion === "timed_out")
      .map((run) => ({ name: run.name, output: () => outputOf(run) })),
    ...statuses
      .filter(({ state }) => state === "failure" || state === "error")
      .map(({ context, description }) => ({ name: context, output: async () => description ?? "" })),
  ];
}

/** What follows a job's last error is its clean-up. */
function upToError(log: string): string {
  const lines = log.replace(/^\uFEFF?\d{4}-\S+Z /gm, "").split(/\r?\n/);
  return lines.slice(0, lines.findLastIndex((line) => line.startsWith("##[error]")) + 1 || undefined).join("\n");
}

export interface ReviewComment {
  /** The same at each reading. */
  key: string;
  login: string;
  body: string;
  /** The file and line that it is about. */
  place?: string;
}

const written = { id: z.int(), user, body: z.nullish(text) };
const line = z.nullish(z.int());

/** What people with write access wrote in reviews. The words that go with an approval ask for nothing. */
export async function reviewComments(api: GithubApi, { number }: Pull): Promise<ReviewComment[]> {
  const reviews = await api.all(`pulls/${number}/reviews`, z.object({ ...written, state: text }));
  const onLines = await api.all(
    `pulls/${number}/comments`,
    z.object({ ...written, path: text, line, original_line: line }),
  );
  const all = [
    ...reviews
      .filter(({ state }) => state === "CHANGES_REQUESTED" || state === "COMMENTED")
      .map((review) => ({ ...review, key: `review ${review.id}`, place: undefined })),
    ...onLines.map((comment) => ({
      ...comment,
      key: `comment ${comment.id}`,
      place: [comment.path, comment.line ?? comment.original_line].filter(Boolean).join(":"),
    })),
  ];
  const access = new Map<string, Promise<boolean>>();
  const comments: ReviewComment[] = [];
  for (const { key, user, body, place } of all) {
    if (user?.type !== "User" || !body?.trim()) continue;
    const { login } = user;
    if (await remembered(access, login, () => mayWrite(api, login))) comments.push({ key, login, body, place });
  }
  return comments;
}
