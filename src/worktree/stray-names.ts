// A failed report is pushed too. An untracked file that it did not claim may be private, and never be committed.

import type { Repository } from "../git/repository.ts";
import { statusOf } from "../git/status.ts";
import { fromWorkdir, latestEntries } from "../run/change.ts";
import { orError, TgpError } from "../run/errors.ts";
import type { GateResult } from "../run/events.ts";
import type { RunState } from "../run/state.ts";
import { pathDigest } from "./set-aside.ts";

const STAND_IN = /<untracked file [0-9a-f]{12}>/g;

/** The results with a digest in the place of each such file's name. */
export function withoutStrayNames(
  state: RunState,
  results: GateResult[],
  untracked: readonly string[],
  claims: ReadonlySet<string>,
): GateResult[] {
  const known = latestEntries(state.marks);
  const strays = untracked.filter((path) => !claims.has(path) && !known.has(path));
  if (strays.length === 0) return results;
  const standIns = new Map(strays.map((path) => [fromWorkdir(state.scope, path), standInFor(state, path)]));
  const item = (name: string): string => standIns.get(name) ?? name;
  // A note that names files ends in a list of them.
  const note = (text: string): string =>
    text.replace(/(?<= \().*?(?=( and \d+ more)?\)$)/s, (list) => list.split(", ").map(item).join(", "));
  const hidden = <Line extends { item: string; note: string }>(line: Line): Line => ({
    ...line,
    item: item(line.item),
    note: note(line.note),
  });
  return results.map((result) => ({
    ...result,
    checks: result.checks.map(hidden),
    concerns: result.concerns?.map(hidden),
  }));
}

/** Gives the function that puts back the names of those files that are still in this worktree, and not committed. */
export function strayNamer(repo: Repository, state: RunState): (text: string) => string {
  let names: Map<string, string> | undefined;
  return (text) =>
    text.replace(STAND_IN, (standIn) => {
      names ??= uncommittedByStandIn(repo, state);
      return names.get(standIn) ?? standIn;
    });
}

function standInFor(state: RunState, path: string): string {
  return `<untracked file ${pathDigest(state.id, path)}>`;
}

function uncommittedByStandIn(repo: Repository, state: RunState): Map<string, string> {
  const status = orError(() => statusOf(repo, "--untracked-files=all"));
  const paths =
    status instanceof TgpError ? [] : [...status.edited, ...status.untracked].map((path) => path.replace(/\/$/, ""));
  return new Map(paths.map((path) => [standInFor(state, path), fromWorkdir(state.scope, path)]));
}
