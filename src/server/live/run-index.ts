// The list of runs. Their refs may be thousands, so they are read again only after one has moved.
import { basename, dirname } from "node:path";
import type { Repository } from "../../git/repository.ts";
import { passed } from "../../run/state.ts";
import { oneLine } from "../../run/text.ts";
import type { RunSummary, Standing } from "../../run/views/summary.ts";
import { readUnstarted, type Unstarted } from "../../store/activity.ts";
import { type Catalog, type CatalogEntry, readCatalog, readWholeCatalog } from "../../store/catalog.ts";
import { loadRun } from "../../store/runs.ts";
import { driverOf, type StopReason, stopOf } from "../views/activity.ts";
import { refsStamp } from "./watch.ts";

export const GROUPS = ["needs_person", "open", "ended"] as const;
export type Group = (typeof GROUPS)[number];

export interface ListQuery {
  /** Words that the id, the title, the branch, the workflow or the state must hold, whatever their case and accents. */
  q: string;
  group?: Group;
  limit: number;
}

export interface RunListItem extends RunSummary {
  stopped?: StopReason;
  /** The first task that has failed, and why. */
  failed?: { task: string; error: string };
  archived?: true;
}

export interface RunListing {
  /** The name of the repository's folder. */
  repository: string;
  runs: RunListItem[];
  /** Titles that `tgp run` could start no run for. */
  unstarted: Unstarted[];
  /** How many match the query. */
  total: number;
  /** How many of each group match its words. */
  counts: Record<Group, number>;
  unreadable: Catalog["unreadable"];
}

// After this long, nobody looks for why the driver of a finished run stopped.
const RECENT_MS = 7 * 86_400_000;

export class RunIndex {
  private catalog: Promise<Catalog> | undefined;
  /** Read for the first search, since only a search lists them. */
  private archived: Promise<RunListItem[]> | undefined;
  private stamp = "";

  constructor(private readonly repo: Repository) {}

  invalidate(): void {
    this.catalog = this.archived = undefined;
  }

  /** For a caller who may have changed a run before the watcher has noticed. */
  invalidateIfMoved(): void {
    const stamp = refsStamp(this.repo);
    if (stamp !== this.stamp) this.invalidate();
    this.stamp = stamp;
  }

  /** What needs a person first, then what is open, and in each group the latest change first. */
  async list({ q, group, limit }: ListQuery): Promise<RunListing> {
    this.catalog ??= this.unlessItFails(readCatalog(this.repo));
    const { runs: entries, unreadable } = await this.catalog;
    const words = folded(q).split(/\s+/).filter(Boolean);
    const matches = (text: () => string): boolean => {
      const plain = words.length > 0 ? folded(text()) : "";
      return words.every((word) => plain.includes(word));
    };
    if (words.length > 0) this.archived ??= this.unlessItFails(this.readArchived());
    const archived = (words.length > 0 && (await this.archived)) || [];
    const groups: Record<Group, RunListItem[]> = { needs_person: [], open: [], ended: [] };
    for (const run of [...entries.map(({ summary }) => this.withStop(summary)), ...archived]) {
      if (matches(() => searchText(run))) groups[groupOf(run)].push(run);
    }
    const runs = (group ? [group] : GROUPS).flatMap((name) => groups[name].sort(byLatestChange));
    const unstarted = (group ?? "needs_person") === "needs_person" ? readUnstarted(this.repo) : [];
    const { commonDir, root } = this.repo;
    const counts = { needs_person: groups.needs_person.length, open: groups.open.length, ended: groups.ended.length };
    return {
      repository: basename(basename(commonDir) === ".git" ? dirname(commonDir) : root),
      runs: await Promise.all(runs.slice(0, limit).map((run) => this.withFailure(run, entries))),
      unstarted: unstarted.filter(({ title }) => matches(() => `${title} not started failed stopped`)),
      total: runs.length,
      counts,
      unreadable,
    };
  }

  private withStop(run: RunSummary): RunListItem {
    const isRecentBranch = run.state === "done" && run.branch && Date.now() - Date.parse(run.updated_at) < RECENT_MS;
    const stopped =
      groupOf(run) !== "ended" || isRecentBranch ? stopOf(driverOf(this.repo, run.run_id), run) : undefined;
    return stopped ? { ...run, stopped } : run;
  }

  private async withFailure(run: RunListItem, entries: CatalogEntry[]): Promise<RunListItem> {
    const hasFailed = run.state === "blocked" || (run.needs_person && run.progress.failed > 0);
    const entry = hasFailed && entries.find(({ id }) => id === run.run_id);
    if (!entry) return run;
    const task = (await loadRun(this.repo, entry.id, entry.tip)).state.tasks.find(({ status }) => status === "failed");
    const gates = task?.evaluated?.results.filter((result) => passed(result) === false) ?? [];
    const checks = gates.flatMap(({ checks }) => checks.filter(({ ok }) => !ok));
    const error = [task?.error, ...checks.slice(0, 1).map(({ item, note }) => `${item}: ${note}`)].join(" ");
    return { ...run, failed: task && { task: task.id, error: oneLine(error, 400) } };
  }

  private async readArchived(): Promise<RunListItem[]> {
    const { runs } = await readWholeCatalog(this.repo);
    return runs.flatMap(({ summary, archived }) => (archived ? { ...summary, archived } : []));
  }

  /** A read that fails is not kept. */
  private unlessItFails<Value>(reading: Promise<Value>): Promise<Value> {
    reading.catch(() => this.invalidate());
    return reading;
  }
}

/** How the page words a state, where that is not its name. */
const SHOWN_AS: Partial<Record<Standing, string>> = {
  work: "in progress running",
  awaiting_approval: "awaiting approval",
  blocked: "failed stopped",
};

function searchText(run: RunListItem): string {
  const needs = groupOf(run) === "needs_person" ? "needs you a person" : "";
  const state = run.stopped ? "failed stopped" : `${run.state} ${SHOWN_AS[run.state] ?? ""}`;
  return [run.run_id, run.title, run.branch, run.template, state, needs, run.archived && "archived"].join(" ");
}

function folded(text: string): string {
  return text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
}

function groupOf({ needs_person, state, stopped }: RunListItem): Group {
  if (needs_person || stopped || state === "paused") return "needs_person";
  return state === "done" || state === "aborted" ? "ended" : "open";
}

function byLatestChange(a: RunSummary, b: RunSummary): number {
  return a.updated_at < b.updated_at ? 1 : -Number(a.updated_at > b.updated_at);
}
