// Which of a pull request's reviews stand for a person's approval of its head.
import * as z from "zod/mini";
import type { GithubApi } from "./api.ts";

export interface PullRequest {
  number: number;
  head: string;
  branch?: string;
  author?: string;
}

export interface Reviews {
  /** By `@login`, what each wrote with their approval. */
  approvals: Map<string, string>;
  /** Those with write access whose request for changes stands. */
  objectors: string[];
  /** For each other approval, a sentence on why it does not count. */
  ignored: string[];
}

export const user = z.nullish(z.object({ login: z.string(), type: z.optional(z.string()) }));
const reviewSchema = z.object({
  user,
  state: z.string(),
  body: z.nullish(z.string()),
  commit_id: z.nullable(z.string()),
  submitted_at: z.nullish(z.string()),
});
type Review = z.infer<typeof reviewSchema>;

// After a force push GitHub may give an old review the new head's id. After a new base, the same head is another change.
const OUTDATING = ["head_ref_force_pushed", "base_ref_changed", "automatic_base_change_succeeded"];

export async function lookUpPullRequest(api: GithubApi, number: number): Promise<PullRequest | undefined> {
  const found = await api.one(
    `pulls/${number}`,
    z.object({ user, head: z.object({ sha: z.string(), ref: z.string() }) }),
  );
  return found && { number, head: found.head.sha, branch: found.head.ref, author: found.user?.login };
}

export async function readReviews(api: GithubApi, request: PullRequest): Promise<Reviews> {
  // The list is oldest first, and a comment leaves its writer's verdict as it was.
  const verdicts = new Map<string, Review>();
  for (const review of await api.all(`pulls/${request.number}/reviews`, reviewSchema)) {
    if (review.user && !["COMMENTED", "PENDING"].includes(review.state)) verdicts.set(review.user.login, review);
  }
  const outdatedAt = verdicts.size > 0 ? await lastOutdating(api, request) : 0;

  const reviews: Reviews = { approvals: new Map(), objectors: [], ignored: [] };
  for (const [login, review] of verdicts) {
    if (review.state === "CHANGES_REQUESTED") {
      if (await mayWrite(api, login)) reviews.objectors.push(`@${login}`);
      continue;
    }
    const fault =
      faultOf(review, request, outdatedAt) ??
      ((await mayWrite(api, login)) ? undefined : "is by someone without write access");
    if (fault) reviews.ignored.push(`@${login}'s review ${fault}.`);
    else reviews.approvals.set(`@${login}`, review.body ?? "");
  }
  return reviews;
}

function faultOf(review: Review, { head, author }: PullRequest, outdatedAt: number): string | undefined {
  if (review.state !== "APPROVED") return "was dismissed";
  if (review.user?.type !== "User") return "is not a person's";
  if (review.user.login.toLowerCase() === author?.toLowerCase()) return "is the author's own";
  if (review.commit_id !== head) return "is of another commit";
  return Date.parse(review.submitted_at ?? "") > outdatedAt ? undefined : "is from before a force push or a new base";
}

async function lastOutdating(api: GithubApi, { number }: PullRequest): Promise<number> {
  const events = await api.all(`issues/${number}/events`, z.object({ event: z.string(), created_at: z.string() }));
  return Math.max(
    0,
    ...events.flatMap(({ event, created_at }) => (OUTDATING.includes(event) ? Date.parse(created_at) : [])),
  );
}

/** A review's own `author_association` says MEMBER or COLLABORATOR also of someone who may only read. */
export async function mayWrite(api: GithubApi, login: string): Promise<boolean> {
  const access = await api.one(
    `collaborators/${encodeURIComponent(login)}/permission`,
    z.object({ permission: z.string() }),
  );
  return access?.permission === "admin" || access?.permission === "write";
}
