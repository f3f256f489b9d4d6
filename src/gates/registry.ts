// Through z.core, the bundle would take in all of zod.
import { $ZodError, type $ZodIssue } from "zod/v4/core";
import { TgpError } from "../run/errors.ts";
import { oneLine } from "../run/text.ts";
import type { Task, Workflow } from "../run/workflow.ts";
import { isDiskFull } from "../store/local.ts";
import { errorCode } from "../system/files.ts";
import { type Evidence, failed, type GateContext, type GateKind, Unverified } from "./gate.ts";
import { artifactsExist } from "./kinds/artifacts-exist.ts";
import { command } from "./kinds/command.ts";
import { commandPasses } from "./kinds/command-passes.ts";
import { commitMessage } from "./kinds/commit-message.ts";
import { diffForbids } from "./kinds/diff-forbids.ts";
import { diffMatchesClaims } from "./kinds/diff-matches-claims.ts";
import { diffSize } from "./kinds/diff-size.ts";
import { diffTouches } from "./kinds/diff-touches.ts";
import { diffWithin } from "./kinds/diff-within.ts";
import { fileExists } from "./kinds/file-exists.ts";
import { filesNonEmpty } from "./kinds/files-non-empty.ts";
import { gitClean } from "./kinds/git-clean.ts";
import { globCount } from "./kinds/glob-count.ts";
import { jsonHasKeys } from "./kinds/json-has-keys.ts";
import { jsonParses } from "./kinds/json-parses.ts";
import { junit } from "./kinds/junit.ts";
import { manual } from "./kinds/manual.ts";
import { mediaDuration } from "./kinds/media-duration.ts";
import { regexInFile } from "./kinds/regex-in-file.ts";
import { resultMatches } from "./kinds/result-matches.ts";
import { tests } from "./kinds/tests.ts";
import { unchangedSince } from "./kinds/unchanged-since.ts";
import { verdictConsistent } from "./kinds/verdict-consistent.ts";

/** Every gate, in the order of docs/gates.md. */
export const GATES: ReadonlyMap<string, GateKind> = new Map(
  [
    fileExists,
    globCount,
    jsonHasKeys,
    regexInFile,
    mediaDuration,
    resultMatches,
    artifactsExist,
    filesNonEmpty,
    jsonParses,
    verdictConsistent,
    manual,
    command,
    commandPasses,
    tests,
    junit,
    diffMatchesClaims,
    diffWithin,
    diffTouches,
    diffSize,
    diffForbids,
    unchangedSince,
    gitClean,
    commitMessage,
  ].map((kind) => [kind.name, kind]),
);

/** For a gate, or for its result. */
export function runsCommand({ type }: { type: string }): boolean {
  return GATES.get(type)?.runsCommand === true;
}

/** Whether the task cannot pass without something that only an agent's report has. */
export function needsAgent({ outputs, gates }: Pick<Task, "outputs" | "gates">): boolean {
  return outputs.length > 0 || gates.some(({ type }) => GATES.get(type)?.readsReport);
}

/** Whether a run that is given finished work cannot pass, since that all falls to its first stage. */
export function beginsBeforeTheWork({ stages }: Workflow): boolean {
  const gates = stages[0]?.tasks.flatMap((task) => task.gates) ?? [];
  return gates.some(({ type, config }) => GATES.get(type)?.precedesWork?.(config, stages.length === 1));
}

const COST_NO_ATTEMPT = ["LIMIT_EXCEEDED", "TESTS_CANNOT_RUN", "DISK_FULL"];

/** Whatever goes wrong fails the gate, except an interruption and what says nothing of the work, such as a full disk. */
export async function runGate(type: string, filled: Record<string, unknown>, context: GateContext): Promise<Evidence> {
  const kind = GATES.get(type);
  if (!kind) return { checks: [failed(type, "unknown gate: nothing verified it")] };
  try {
    assertNotInterrupted(context);
    const evidence = await kind.check(filled, context);
    assertNotInterrupted(context);
    return evidence.checks.length > 0 ? evidence : { ...evidence, checks: [failed(type, "it verified nothing")] };
  } catch (error) {
    assertNotInterrupted(context);
    if (COST_NO_ATTEMPT.includes(errorCode(error) ?? "") || isDiskFull(error)) throw error;
    return evidenceOf(type, error);
  }
}

function assertNotInterrupted({ signal }: GateContext): void {
  if (!signal.aborted) return;
  throw new TgpError("INTERRUPTED", "The gates were interrupted.", "This cost no attempt. Report the task again.");
}

function evidenceOf(type: string, error: unknown): Evidence {
  if (error instanceof Unverified) return error.evidence;
  if (error instanceof $ZodError) {
    const faults = error.issues.map(describeIssue).join("; ");
    return { checks: [failed(type, `its keys are not valid: ${oneLine(faults, 300)}`)] };
  }
  // An error's message may quote a file, so only its kind is stored.
  const kind = errorCode(error) ?? (error instanceof Error ? error.name : "an exception");
  return { checks: [failed(type, `it could not be evaluated (${kind})`)], output: oneLine(String(error), 2000) };
}

function describeIssue(issue: $ZodIssue): string {
  if (issue.code === "unrecognized_keys") return `unknown key ${issue.keys.join(", ")}`;
  const key = issue.path.join(".");
  if (issue.code === "invalid_type") return `${key} must be of type ${issue.expected}`;
  if (issue.code === "invalid_value") return `${key} must be one of ${issue.values.join(", ")}`;
  return `${key} ${issue.message}`.trim();
}
