import { ava } from "./ava/index.ts";
import { bun } from "./bun/index.ts";
import { cargo } from "./cargo/index.ts";
import { ctest } from "./ctest/index.ts";
import { go } from "./go/index.ts";
import { jest } from "./jest/index.ts";
import { minitest } from "./minitest/index.ts";
import { mocha } from "./mocha/index.ts";
import { nextest } from "./nextest/index.ts";
import { nodeTest } from "./node-test/index.ts";
import { phpunit } from "./phpunit/index.ts";
import { pytest } from "./pytest/index.ts";
import { rspec } from "./rspec/index.ts";
import type { Runner } from "./runner.ts";
import { tap } from "./tap/index.ts";
import { tape } from "./tape/index.ts";
import { unittest } from "./unittest/index.ts";
import { uvu } from "./uvu/index.ts";
import { vitest } from "./vitest/index.ts";

/** node-test comes last, since it listens in every process that no other runner has taken. */
export const RUNNERS: readonly Runner[] = [
  vitest,
  jest,
  mocha,
  pytest,
  unittest,
  go,
  cargo,
  ava,
  uvu,
  tape,
  tap,
  bun,
  nextest,
  ctest,
  rspec,
  minitest,
  phpunit,
  nodeTest,
];

export function runnerNamed(name: string): Runner | undefined {
  return RUNNERS.find((runner) => runner.name === name);
}

export function unitOf(file: string): string {
  return RUNNERS.reduce((unit, runner) => runner.unitOf?.(unit) ?? unit, file);
}
