// One line about every run, so that listing thousands reads one file.

import type { Repository } from "../git/repository.ts";
import { runChange } from "../run/change.ts";
import type { RunState } from "../run/state.ts";
import { type RunSummary, summarize } from "../run/views/summary.ts";
import { shortKey } from "../system/fast/ids.ts";
import { archivedTips } from "./archive.ts";
import { listTips } from "./refs.ts";
import { type Indexed, readIndex, type TipIndex } from "./tip-index.ts";

interface Line {
  summary: RunSummary;
  /** The worktree that holds it, or last held it. */
  worktree: string | null;
  /** A hash of each path that a finished run changed, with spaces between. */
  paths: string;
  archived?: true;
}

export type CatalogEntry = Indexed<Line>;
export type Catalog = Omit<TipIndex<Line, never>, "shared">;

/** The runs that have a ref. */
export function readCatalog(repo: Repository): Promise<Catalog> {
  return readCatalogOf(repo, "catalog", listTips(repo));
}

/** Of exactly these runs, given as id to tip. `file` names the cache. */
export function readCatalogOf(repo: Repository, file: string, tips: ReadonlyMap<string, string>): Promise<Catalog> {
  return readIndex(repo, { file, fromState: lineFor }, tips);
}

/** The archived runs too. */
export async function readWholeCatalog(repo: Repository): Promise<Catalog> {
  const live = await readCatalog(repo);
  const tips = archivedTips(repo);
  for (const { id } of live.runs) tips.delete(id);
  if (tips.size === 0) return live;
  const fromState = (state: RunState): Line => ({ ...lineFor(state), archived: true });
  const old = await readIndex(repo, { file: "catalog-archived", fromState }, tips);
  return {
    runs: [...live.runs, ...old.runs].sort((a, b) => b.created - a.created),
    unreadable: [...live.unreadable, ...old.unreadable],
  };
}

export function hasEnded({ summary }: CatalogEntry): boolean {
  return summary.state === "done" || summary.state === "aborted";
}

function lineFor(state: RunState): Line {
  const change = state.status === "done" ? runChange(state.marks) : [];
  return {
    summary: summarize(state),
    worktree: state.worktree,
    paths: change.map(({ path }) => shortKey(path)).join(" "),
  };
}

/** The finished runs that may have changed one of these paths, newest first. Only loading one tells for sure. */
export function runsLikelyTouching({ runs }: Catalog, paths: readonly string[]): CatalogEntry[] {
  const keys = new Set(paths.map(shortKey));
  return runs.filter((run) => run.paths.split(" ").some((key) => keys.has(key)));
}
