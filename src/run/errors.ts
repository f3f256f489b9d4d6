export type ErrorCode =
  | "USAGE"
  | "TEMPLATE_NOT_FOUND"
  | "TEMPLATE_INVALID"
  | "CONFIG_INVALID"
  | "TGP_TOO_OLD"
  | "UNKNOWN_PARAM"
  | "PARAM_REQUIRED"
  | "BAD_PARAM"
  | "RUN_NOT_FOUND"
  | "RUN_DONE"
  | "RUN_ABORTED"
  | "RUN_PAUSED"
  | "BAD_RUN_STATE"
  | "TASK_NOT_AVAILABLE"
  | "TASK_ALREADY_DONE"
  | "TASK_FAILED"
  | "AWAITING_APPROVAL"
  | "NOT_AWAITING_APPROVAL"
  | "NOT_FAILED"
  | "NOT_LEASED"
  | "LEASED_TO_OTHER"
  | "NOT_SKIPPABLE"
  | "RESULT_REQUIRED"
  | "OUTPUT_REQUIRED"
  | "ERROR_REQUIRED"
  | "REASON_REQUIRED"
  | "BAD_OUTPUT"
  | "STALE_REPORT"
  | "FILE_NOT_FOUND"
  | "ARTIFACT_NOT_FOUND"
  | "NOT_FOUND"
  | "INTERNAL"
  | "NOT_A_REPOSITORY"
  | "REPOSITORY_READ_ONLY"
  | "WRONG_WORKTREE"
  | "WORKTREE_NOT_READY"
  | "NOT_VERIFIED"
  | "HUMAN_ONLY"
  | "UNAUTHORIZED"
  | "FORBIDDEN"
  | "REPORT_INVALID"
  | "RUN_CORRUPT"
  | "FORMAT_TOO_NEW"
  | "LIMIT_EXCEEDED"
  | "LIMIT_REACHED"
  | "AGENT_UNUSABLE"
  | "GIT_UNUSABLE"
  | "GIT_FAILED"
  | "REMOTE_FAILED"
  | "SIGNING_FAILED"
  | "TESTS_CANNOT_RUN"
  | "DISK_FULL"
  | "INTERRUPTED";

export interface Refusal {
  code: ErrorCode;
  message: string;
  hint: string;
}

/** A failure that the caller can act on: a kind, a cause, and the next step. */
export class TgpError extends Error {
  constructor(
    readonly code: ErrorCode,
    message: string,
    readonly hint: string,
  ) {
    super(message);
    this.name = "TgpError";
  }

  /** By its name, since a call may load a second bundle, with another copy of this class. */
  static override [Symbol.hasInstance](value: unknown): boolean {
    return value instanceof Error && value.name === "TgpError";
  }

  static from({ code, message, hint }: Refusal): TgpError {
    return new TgpError(code, message, hint);
  }

  toJSON(): Refusal {
    return { code: this.code, message: this.message, hint: this.hint };
  }
}

/** Gives a refusal as a value, for callers that go on to other work. */
export function orError<Value>(action: () => Value): Value | TgpError {
  try {
    return action();
  } catch (error) {
    if (error instanceof TgpError) return error;
    throw error;
  }
}

/** `orError`, for work that is under way. */
export function awaitOrError<Value>(work: Promise<Value>): Promise<Value | TgpError> {
  return work.catch((error) => (error instanceof TgpError ? error : Promise.reject(error)));
}
