import type { Check } from "../run/events.ts";
import type { Evidence } from "./gate.ts";

export function passed(item: string, note: string): Check {
  return { item, ok: true, note };
}

export function failed(item: string, note: string): Check {
  return { item, ok: false, note };
}

/** Where there was no item to examine, the evidence says so. */
export function orNothing(checks: Check[], item: string, note: string): Check[] {
  return checks.length > 0 ? checks : [passed(item, note)];
}

/** Ends a gate, or its look at one item, with a failed check. */
export class Unverified extends Error {
  readonly evidence: Evidence;

  constructor(item: string, note: string, output?: string) {
    super(`${item}: ${note}`);
    this.evidence = { checks: [failed(item, note)], output };
  }
}
