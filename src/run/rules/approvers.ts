// Whose approval a change needs, and how many. Replay asks here, so what it answers for a stored run must never change.

import type { Matcher } from "../change.ts";
import type { Quorum } from "../events.ts";
import { counted, listed } from "../text.ts";
import type { FrozenConfig, Gate, Owners, Workflow } from "../workflow.ts";
import { allGates } from "./task-gates.ts";

export interface Tally extends Quorum {
  /** Those of the approvers so far who count towards it. */
  approved: string[];
}

export function hasQuorum({ type, config }: Gate): boolean {
  return type === "manual" && (config.by !== undefined || Number(config.count) > 1);
}

export function namesApprovers({ workflow, config }: { workflow: Workflow; config: FrozenConfig }): boolean {
  const gates = allGates(workflow);
  return config.owners !== undefined || gates.some(hasQuorum);
}

/** What `manual` gates ask beyond one approval by anyone. */
export function quorumsOfGates(gates: readonly Gate[]): Quorum[] {
  return gates.filter(hasQuorum).map(({ config: { by, count } }) => ({
    by: by === undefined ? undefined : [by].flat().map(String),
    count: Number(count) || 1,
  }));
}

export function quorumsOfOwners(owners: readonly Owners[] | undefined, changed: string[], match: Matcher): Quorum[] {
  return (owners ?? []).flatMap(({ paths: globs, owners: by, count = 1 }) => {
    const matches = match(globs);
    const paths = changed.filter((path) => matches(path));
    return paths.length > 0 ? { by, count, paths } : [];
  });
}

export function tally(quorums: readonly Quorum[], approvers: readonly string[]): Tally[] {
  const people = [...new Set(approvers.map((name) => name.toLowerCase()))];
  return quorums.map((quorum) => ({ ...quorum, approved: people.filter((name) => isAmong(quorum.by, name)) }));
}

export function unmet(quorums: readonly Quorum[], approvers: readonly string[]): Tally[] {
  return tally(quorums, approvers).filter(({ approved, count }) => approved.length < count);
}

/** An entry is an email address, `*@domain`, or `@login` on the forge. */
function isAmong(by: readonly string[] | undefined, name: string): boolean {
  const fits = (entry: string): boolean =>
    entry.startsWith("*@") ? name.endsWith(entry.slice(1)) && !name.startsWith("@") : entry === name;
  return by?.some((entry) => fits(entry.toLowerCase())) ?? true;
}

/** "1 of 2 approvals from a@example.com, b@example.com, for auth/login.ts" */
export function tallyText({ approved, count, by, paths }: Tally): string {
  const from = by ? ` from ${listed(by)}` : "";
  return `${approved.length} of ${counted(count, "approval")}${from}${paths ? `, for ${listed(paths, 3)}` : ""}`;
}
