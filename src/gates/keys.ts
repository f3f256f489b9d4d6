import * as z from "zod/mini";
import { oneLine, PLACEHOLDER } from "../run/text.ts";
import { SHELLS } from "../system/shells.ts";
import { Unverified } from "./gate.ts";

export type Numeric = number | string;
export type List = string | string[];

export function required<Schema extends z.ZodMiniType>(schema: Schema, description: string): Schema {
  return schema.check(z.describe(description));
}

export function optional<Schema extends z.ZodMiniType>(schema: Schema, description: string): z.ZodMiniOptional<Schema> {
  return required(z.optional(schema), description);
}

export function text(): z.ZodMiniString<string> {
  return z.string().check(z.regex(/\S/, "must not be empty"));
}

export function list(): z.ZodMiniType<List> {
  return z.union([text(), z.array(text())], "must be a text or a list of texts");
}

export function nonEmptyList(): z.ZodMiniType<List> {
  return list().check(z.refine((value) => value.length > 0, "must not be empty"));
}

export function wholeNumber(): z.ZodMiniType<Numeric> {
  const error = "must be a whole number, 0 or more";
  return z.union([z.int(error).check(z.gte(0, error)), numberAsText("\\d+", error)], error);
}

export function seconds(): z.ZodMiniType<Numeric> {
  const error = "must be a number of seconds, 0 or more";
  return z.union([z.number().check(z.gte(0, error)), numberAsText("\\d+(\\.\\d+)?", error)], error);
}

function numberAsText(digits: string, error: string): z.ZodMiniString<string> {
  return z.string().check(z.regex(new RegExp(`^\\s*(${digits}|\\{\\{[^{}]+\\}\\})\\s*$`), error));
}

/** A numeric key's value. The schema lets a placeholder by, and one can also arrive as a caller's text. */
export function numberOf(value: Numeric | undefined, fallback: number): number {
  const number = Number(value ?? fallback);
  if (Number.isNaN(number)) throw new Unverified(String(value), "is not a number");
  return number;
}

export function listOf(value: List | undefined): string[] {
  return typeof value === "string" ? [value] : (value ?? []);
}

export function inOrder<Key extends string>(low: Key, high: Key) {
  return z.refine<Partial<Record<Key, Numeric>>>((keys) => !(Number(keys[low]) > Number(keys[high])), {
    path: [low],
    error: `must not be more than ${high}`,
  });
}

export function eitherOf<Key extends string>(first: Key, second: Key) {
  return z.refine<Partial<Record<Key, unknown>>>(
    (keys) => keys[first] !== undefined || keys[second] !== undefined,
    `needs ${first} or ${second}`,
  );
}

interface Pattern {
  pattern: string;
  flags?: string | undefined;
}

export function patternKeys(subject: string) {
  return {
    pattern: required(z.string().check(z.minLength(1, "must not be empty")), `A JavaScript regex for ${subject}.`),
    flags: optional(z.string(), "Regex flags, such as `i` (any letter case) or `m` (`^` and `$` match at each line)."),
  };
}

export function patternCompiles() {
  return z.superRefine<Pattern>(({ pattern, flags = "" }, context) => {
    const known = flags.replace(PLACEHOLDER, "");
    const badFlags = regexFault("", known);
    const fault = badFlags ?? regexFault(pattern.replace(PLACEHOLDER, "0"), known);
    if (fault) context.addIssue({ code: "custom", path: [badFlags ? "flags" : "pattern"], message: fault });
  });
}

function regexFault(pattern: string, flags: string): string | undefined {
  try {
    new RegExp(pattern, flags);
    return undefined;
  } catch (error) {
    const reason = String(error).split(": ").at(-1);
    return pattern ? `is not a valid regex (${reason})` : "must be regex flags, each at most once: i, m, s, u or v";
  }
}

/** Without the flags that make a regex remember its place from one test to the next. */
export function regexOf({ pattern, flags = "" }: Pattern): RegExp {
  return new RegExp(pattern, flags.replace(/[gy]/g, ""));
}

/** A key as written, short enough for a label. */
export function shown(value: unknown): string {
  const whole = oneLine(Array.isArray(value) ? value.join(", ") : String(value));
  // Half a placeholder would never be filled in.
  return whole.length > 80 ? `${whole.slice(0, 79).replace(/\{\{[^{}]*\}?$/, "")}…` : whole;
}

export function shownRange(low: unknown, high: unknown): string {
  if (high === undefined) return `at least ${low}`;
  return low === undefined ? `at most ${high}` : `${low} to ${high}`;
}

// How a `manual` gate and the owners of a protected path name who may approve.

const NAME = 'must be an email address, "*@<domain>", or "@<login>" of one reviewer on the forge';

export function approverList() {
  const name = z.string().check(z.regex(/^(\*|[^\s@*<>{},]*)@[^\s@*<>{},/]+$/, NAME));
  return z.array(name).check(z.minLength(1));
}

export function approverCount() {
  return z.int().check(z.gte(1));
}

/** A count that the list cannot reach would hold every run for ever. */
export function isReachable(names: string[] | undefined, count = 1): boolean {
  return !names || names.some((name) => name.startsWith("*")) || new Set(names).size >= count;
}

export const UNREACHABLE = { path: ["count"], error: "is more than the people who are named" };

// The keys that the gates which run a command share.

export function scriptKeys() {
  return {
    run: required(text(), "The script."),
    shell: optional(
      z.enum([...SHELLS, "default"]),
      "What runs it. Default: `TGP_SHELL`, else bash, or cmd on Windows.",
    ),
  };
}

export function commandKeys(timeout: number) {
  const positive = seconds().check(z.refine((value) => Number(value) !== 0, "must be more than 0"));
  return {
    cwd: optional(text(), "The folder to run in. Default: the workdir."),
    timeout_s: optional(positive, `Seconds until it is ended and fails. Default: ${timeout}.`),
  };
}

export function expectedExit() {
  return optional(
    z.union([z.literal("nonzero"), wholeNumber()], "must be an exit code, or nonzero"),
    "The exit code. With `nonzero` it must fail by itself: not with 126 or 127, a signal or a time-out. Default: 0.",
  );
}

/** An exit code that is still a placeholder may turn out to be 0. */
export function expectsSuccess({ expect_exit }: Record<string, unknown>): boolean {
  return expect_exit !== "nonzero" && !(Number(expect_exit) > 0);
}

export function labelOfScript(run: unknown, expected: unknown = 0): string {
  const subject = String(run).trim().includes("\n") ? "a script" : `\`${shown(run)}\``;
  if (expected === "nonzero") return `${subject} fails`;
  return Number(expected) === 0 ? `${subject} passes` : `${subject} exits ${expected}`;
}
