// Running a gate's command, and judging how it ended.
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import * as z from "zod/mini";
import type { Check } from "../run/events.ts";
import { CommandLog } from "../system/command-log.ts";
import { Excerpt } from "../system/excerpt.ts";
import { errorCode } from "../system/files.ts";
import { type Ending, mishapBehind, runProcess } from "../system/process.ts";
import { type Program, programFor } from "../system/shells.ts";
import { existingFolder, locate, readText } from "./files.ts";
import { type Evidence, failed, type GateContext, passed, Unverified } from "./gate.ts";
import { type Numeric, numberOf } from "./keys.ts";

export type Command = ({ run: string; shell?: string } | { argv: string[] }) & {
  cwd?: string;
  timeout_s: Numeric;
  expect_exit?: Numeric;
};

const ITEM = "command";
const CHECKS_FILE = "TGP_CHECKS";
const customCheck = z.object({
  item: z.union([z.string(), z.number()]),
  ok: z.boolean(),
  note: z.nullish(z.string()),
});

export async function checkCommand(command: Command, context: GateContext): Promise<Evidence> {
  const { checks, output } = await runCommand(command, context);
  return checks.every(({ ok }) => ok) ? { checks } : { checks, output };
}

/** The first check is of the command's ending. `output` is there whether or not it passed. */
export async function runCommand(command: Command, context: GateContext): Promise<Evidence> {
  const cwd = existingFolder(context.workdir, command.cwd);
  const seconds = numberOf(command.timeout_s, 0);
  const expected = command.expect_exit === "nonzero" ? "nonzero" : numberOf(command.expect_exit, 0);
  const log = new CommandLog(context.logFile);
  const scratch = mkdtempSync(join(dirname(context.logFile), "scratch-"));
  const excerpt = new Excerpt();
  try {
    writeFileSync(join(scratch, CHECKS_FILE), "");
    const ending = await runProcess(programOf(command, context, scratch), {
      cwd,
      env: { ...context.env, PWD: cwd, [CHECKS_FILE]: join(scratch, CHECKS_FILE) },
      timeoutMs: seconds * 1000,
      signal: context.signal,
      onOutput: (bytes) => {
        log.write(bytes);
        excerpt.write(bytes);
      },
    });
    return {
      checks: [exitCheck(ending, expected, seconds), ...customChecks(scratch)],
      output: excerpt.text() || undefined,
    };
  } finally {
    log.close();
    rmSync(scratch, { recursive: true, force: true, maxRetries: 3 });
  }
}

function programOf(command: Command, { env }: GateContext, scratch: string): Program {
  if ("argv" in command) return { file: command.argv[0] ?? "", args: command.argv.slice(1) };
  try {
    return programFor(command.run, command.shell, env, scratch);
  } catch (error) {
    if (error instanceof Error && !errorCode(error)) throw new Unverified(ITEM, error.message);
    throw error;
  }
}

function exitCheck(ending: Ending, expected: number | "nonzero", seconds: number): Check {
  switch (ending.how) {
    case "timed_out":
      return failed(ITEM, `timed out after ${seconds} s`);
    case "interrupted":
      return failed(ITEM, "was interrupted");
    case "killed":
      return failed(ITEM, `was killed by ${ending.signal}`);
    case "unstarted":
      return failed(ITEM, `could not start: ${ending.reason === "ENOENT" ? "program not found" : ending.reason}`);
    case "exited": {
      const { code } = ending;
      const mishap = mishapBehind(code);
      if (expected === "nonzero" ? code !== 0 && !mishap : code === expected) return passed(ITEM, `exit code ${code}`);
      const wanted = expected === "nonzero" ? "it to run and fail" : expected;
      return failed(ITEM, `exit code ${code}${mishap ? ` (${mishap})` : ""}, expected ${wanted}`);
    }
  }
}

function customChecks(scratch: string): Check[] {
  const file = locate(scratch, CHECKS_FILE);
  if (!file.stats?.isFile()) return [failed(CHECKS_FILE, "the command removed this file")];
  return readText(file)
    .split("\n")
    .flatMap((line, index) => (line.trim() === "" ? [] : customCheckIn(line.trim(), index + 1)));
}

function customCheckIn(line: string, number: number): Check {
  try {
    const { item, ok, note } = customCheck.parse(JSON.parse(line));
    return { item: String(item), ok, note: note ?? (ok ? "passed" : "failed") };
  } catch {
    return failed(CHECKS_FILE, `line ${number} is not JSON of the form {"item": text, "ok": boolean, "note": text}`);
  }
}
