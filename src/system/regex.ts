import { runInNewContext } from "node:vm";
import { TgpError } from "../run/errors.ts";
import { LIMITS } from "../run/limits.ts";

/** Runs `match` under the time limit for a regex. Nothing but a script's time-out can stop one that backtracks. */
export function withinRegexTime<Result>(subject: string, match: () => Result): Result {
  try {
    return runInNewContext("match()", { match }, { timeout: LIMITS.regexMs });
  } catch (error) {
    // The error belongs to the other context, so it is no instance of this one's Error.
    if (Object(error).code !== "ERR_SCRIPT_EXECUTION_TIMEOUT") throw error;
    throw new TgpError(
      "LIMIT_EXCEEDED",
      `Matching a regex against ${subject} took over the limit of ${LIMITS.regexMs} ms.`,
      "Shorten the text, or have the pattern simplified: a repeat inside a repeat, as in (a+)+, is the usual cause.",
    );
  }
}

/** A pattern that matches exactly this text. */
export function escapeRegex(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}
