import { TgpError } from "./errors.ts";

const KIB = 1024;
const MIB = 1024 * KIB;

/** Every limit on input. docs/limits.md states each one. */
export const LIMITS = {
  workflowBytes: 8 * MIB,
  workflowDepth: 50,
  workflowAliases: 1000,
  workflowTokens: 2_000_000,
  tasks: 20_000,
  items: 10_000,
  textBytes: 64 * KIB,
  titles: 1000,
  issueBytes: 256 * KIB,
  outputs: 100,
  outputBytes: 64 * KIB,
  reportBytes: 4 * MIB,
  requestBytes: MIB,
  changedPaths: 100_000,
  gateFileBytes: 64 * MIB,
  diffBytes: 256 * MIB,
  diffLines: 4_000_000,
  snapshotFileBytes: 512 * MIB,
  logBytes: 64 * MIB,
  regexMs: 2000,
  storedChecks: 500,
  storedTests: 20,
  storedLines: 100,
} as const;

export function assertWithin(limit: keyof typeof LIMITS, size: number, what: string, hint: string): void {
  if (size <= LIMITS[limit]) return;
  const unit = limit.endsWith("Bytes") ? " bytes" : "";
  throw new TgpError("LIMIT_EXCEEDED", `${what}: ${size}${unit}, over the limit of ${LIMITS[limit]}.`, hint);
}
