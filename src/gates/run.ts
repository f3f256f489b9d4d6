// Through z.core, the bundle would take in all of zod.
import { $ZodError, type $ZodIssue } from "zod/v4/core";
import { TgpError } from "../run/errors.ts";
import { oneLine } from "../run/text.ts";
import { isDiskFull } from "../store/local.ts";
import { errorCode } from "../system/files.ts";
import { failed, Unverified } from "./evidence.ts";
import type { Evidence, GateContext } from "./gate.ts";
import { GATES } from "./registry.ts";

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
