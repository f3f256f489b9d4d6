// The notes, reasons, errors and times that callers type.

import { storable } from "../../evaluation/redact.ts";
import { TgpError } from "../../run/errors.ts";
import { assertWithin } from "../../run/limits.ts";
import { oneLine } from "../../run/text.ts";
import type { Context } from "./context.ts";

/** A caller's text as it may be stored. */
export function storableText(context: Context, text = ""): string {
  assertWithin("textBytes", Buffer.byteLength(text), "The text", "Shorten it.");
  return storable(context, text.trim());
}

const REQUIRED = {
  reason: ["REASON_REQUIRED", "This needs a reason.", "why, in a sentence"],
  error: ["ERROR_REQUIRED", "A failed task needs its error.", "what went wrong, and what you tried"],
} as const;

export function requiredText(context: Context, name: keyof typeof REQUIRED, text: string | undefined): string {
  const [code, message, what] = REQUIRED[name];
  const stored = storableText(context, text);
  if (!stored) throw new TgpError(code, message, `Call again with --${name}: ${what}.`);
  return stored;
}

const HOUR_MS = 3_600_000;
const UNIT_MS: Record<string, number> = { h: HOUR_MS, d: 24 * HOUR_MS, w: 7 * 24 * HOUR_MS };

/** The moment that an age (`90d`) or a date (`2027-01-31`, from its start in UTC) names, in milliseconds since 1970. */
export function pastTime(text: string, option: string, now = Date.now()): number {
  const typed = text.trim().toLowerCase();
  const [, count, unit = ""] = /^(\d{1,6}) ?(h|d|w)(?:(?<=h)ours?|(?<=d)ays?|(?<=w)eeks?)?$/.exec(typed) ?? [];
  if (count !== undefined) return now - Number(count) * (UNIT_MS[unit] ?? 0);
  const date = /^\d{4}-\d\d-\d\d$/.test(typed) ? Date.parse(typed) : Number.NaN;
  // Date.parse takes the 30th of February for a day in March.
  if (date <= now && new Date(date).toISOString().startsWith(typed)) return date;
  throw new TgpError(
    "USAGE",
    `${option} takes an age or a past date, and got "${oneLine(text, 60)}".`,
    "Write hours, days or weeks, such as 12h, 90d or 6w, or a date such as 2026-01-31.",
  );
}
