// The notes, reasons and errors that callers type.
import { TgpError } from "../run/errors.ts";
import { assertWithin } from "../run/limits.ts";
import { masker } from "../system/masking.ts";
import type { Context } from "./context.ts";

/** A caller's text as it may be stored. */
export function storableText({ env }: Context, text = ""): string {
  assertWithin("textBytes", Buffer.byteLength(text), "The text", "Shorten it.");
  return masker(env)(text.trim());
}

export function requiredReason(context: Context, reason: string | undefined): string {
  const why = storableText(context, reason);
  if (!why) {
    throw new TgpError(
      "REASON_REQUIRED",
      "A skip needs its reason.",
      "Call again with --reason: why the task is not needed.",
    );
  }
  return why;
}
