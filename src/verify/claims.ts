import { ledger, runChange, sameEntry } from "../run/change.ts";
import type { Mark } from "../run/events.ts";
import { markAt } from "../run/state.ts";
import type { Version } from "./contents.ts";

export interface Claim extends Version {
  /** The run changed it. Otherwise it is an edit that lay in the worktree while the gates ran. */
  own: boolean;
  /** What the run started from, where that was not the base's. */
  start?: Version;
  /** It was restated across a rename. */
  moved?: true;
}

export type Claims = Map<string, Claim>;

export function recordedClaims(marks: readonly Mark[]): Claims {
  const starts = new Map<string, Version>();
  for (const { path, to, base } of markAt(marks, 0).carried) if (!sameEntry(to, base)) starts.set(path, { to, base });
  for (const { path, was } of marks.flatMap((mark) => mark.carried)) {
    const start = was !== undefined && starts.get(was);
    if (start) starts.set(path, start);
  }
  const claims: Claims = new Map();
  for (const { path, to, base } of ledger(marks).values()) {
    if (!sameEntry(to, base)) claims.set(path, { to, base, own: false });
  }
  for (const { path, to, base } of runChange(marks)) claims.set(path, { to, base, own: true, start: starts.get(path) });
  return claims;
}
