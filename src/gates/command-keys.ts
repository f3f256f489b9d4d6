// The keys that the gates which run a command share.
import * as z from "zod/mini";
import { SHELLS } from "../system/shells.ts";
import { optional, required, seconds, shown, text, wholeNumber } from "./keys.ts";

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
