import { cargo } from "./cargo/index.ts";
import { go } from "./go/index.ts";
import { jest } from "./jest/index.ts";
import { mocha } from "./mocha/index.ts";
import { nodeTest } from "./node-test/index.ts";
import { pytest } from "./pytest/index.ts";
import type { Runner } from "./runner.ts";
import { unittest } from "./unittest/index.ts";
import { vitest } from "./vitest/index.ts";

/** node-test comes last, since it listens in every process that no other runner has taken. */
export const RUNNERS: readonly Runner[] = [vitest, jest, mocha, pytest, unittest, go, cargo, nodeTest];

export function runnerNamed(name: string): Runner | undefined {
  return RUNNERS.find((runner) => runner.name === name);
}

export function unitOf(file: string): string {
  return RUNNERS.reduce((unit, runner) => runner.unitOf?.(unit) ?? unit, file);
}
