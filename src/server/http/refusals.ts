// Refusals as HTTP gives them.
import type { ContentfulStatusCode } from "hono/utils/http-status";
import { refusalOf } from "../../app/call/failures.ts";
import { type ErrorCode, TgpError } from "../../run/errors.ts";

/** A refusal of the request itself, before any use case has seen it. */
export class HttpError extends TgpError {
  constructor(
    readonly status: ContentfulStatusCode,
    code: ErrorCode,
    message: string,
    hint: string,
  ) {
    super(code, message, hint);
  }
}

const STATUSES: [ContentfulStatusCode, RegExp][] = [
  [404, /NOT_FOUND$|^TASK_NOT_AVAILABLE$/],
  [400, /^USAGE$|PARAM|_REQUIRED$|_INVALID$/],
  [413, /^LIMIT_EXCEEDED$/],
  [500, /^(INTERNAL|GIT_FAILED|GIT_UNUSABLE|DISK_FULL|NOT_A_REPOSITORY)$/],
];

/** Whatever is not listed is a conflict with the run's state. */
export function statusOf(error: unknown): ContentfulStatusCode {
  if (error instanceof TgpError && "status" in error) return (error as HttpError).status;
  const { code } = refusalOf(error);
  return STATUSES.find(([, codes]) => codes.test(code))?.[0] ?? 409;
}
