// The run list, kept current without reading thousands of refs for each change.
import { basename, dirname } from "node:path";
import type { Repository } from "../../git/repository.ts";
import { passed } from "../../run/state.ts";
import { oneLine } from "../../run/text.ts";
import { type RunSummary, type Standing, summarize } from "../../run/views/summary.ts";
import { readUnstarted, type Unstarted } from "../../store/activity.ts";
import { type Catalog, readCatalog, readWholeCatalog } from "../../store/catalog.ts";
import { readTip } from "../../store/refs.ts";
import { loadRun } from "../../store/runs.ts";
import { driverOf, type Stop, stopOf } from "../views/activity.ts";
import { refsStamp } from "./watch.ts";

export const GROUPS = ["needs_person", "open", "ended"] as const;
export type Group = (typeof GROUPS)[number];

export interface ListQuery {
  /** Words that the id, the title, the branch, the workflow or the state must hold, whatever their case and accents. */
  q: string;
  group?: Group;
  limit: number;
}

export interface ListedRun extends RunSummary {
  stopped?: Stop;
  /** The first task that has failed, and why. */
  failed?: { task: string; error: string };
  archived?: true;
}

export interface RunListing {
  /** The name of the repository's folder. */
  repository: string;
  runs: ListedRun[];
  /** Titles that `tgp run` could start no run for. */
  unstarted: Unstarted[];
  /** How many match the query. */
  total: number;
  /** How many of each group match its words. */
  counts: Record<Group, number>;
  unreadable: Catalog["unreadable"];
}

// Past this many changed runs, one read of all the refs is quicker than a git call for each.
const FEW = 10;
// After this long, nobody looks for why the driver of a finished run stopped.
const RECENT_MS = 7 * 86_400_000;

export class RunIndex {
  private runs = new Map<string, RunSummary>();
  /** Read for the first search, since only a search lists them. */
  private archived: ListedRun[] | undefined;
  private readonly failures = new WeakMap<RunSummary, ListedRun["failed"]>();
  private unreadable: Catalog["unreadable"] = [];
  private changed: Set<string> | "all" = "all";
  private stamp = "";
  private reading: Promise<void> = Promise.resolve();

  constructor(private readonly repo: Repository) {}

  /** Without an id, any run may have changed. */
  invalidate(id?: string): void {
    if (id === undefined || this.changed === "all" || this.changed.size >= FEW) this.changed = "all";
    else this.changed.add(id);
  }

  /** For a caller who may have changed a run before the watcher has noticed. */
  invalidateIfMoved(): void {
    const stamp = refsStamp(this.repo);
    if (stamp !== this.stamp) this.invalidate();
    this.stamp = stamp;
  }

  /** What needs a person first, then what is open, and in each group the latest change first. */
  async list({ q, group, limit }: ListQuery): Promise<RunListing> {
    const catchUp = (): Promise<void> => this.catchUp();
    this.reading = this.reading.then(catchUp, catchUp);
    await this.reading;
    const words = folded(q).split(/\s+/).filter(Boolean);
    const matches = (text: () => string): boolean => {
      const plain = words.length > 0 ? folded(text()) : "";
      return words.every((word) => plain.includes(word));
    };
    if (words.length > 0) this.archived ??= await this.readArchived();
    const archived = words.length > 0 ? (this.archived ?? []).filter(({ run_id }) => !this.runs.has(run_id)) : [];
    const groups: Record<Group, ListedRun[]> = { needs_person: [], open: [], ended: [] };
    for (const run of [...[...this.runs.values()].map((one) => this.withStop(one)), ...archived]) {
      if (matches(() => searchText(run))) groups[groupOf(run)].push(run);
    }
    const runs = (group ? [group] : GROUPS).flatMap((name) => groups[name].sort(byLatestChange));
    const unstarted = (group ?? "needs_person") === "needs_person" ? readUnstarted(this.repo) : [];
    const { commonDir, root } = this.repo;
    const counts = { needs_person: groups.needs_person.length, open: groups.open.length, ended: groups.ended.length };
    return {
      repository: basename(basename(commonDir) === ".git" ? dirname(commonDir) : root),
      runs: await Promise.all(runs.slice(0, limit).map((run) => this.withFailure(run))),
      unstarted: unstarted.filter(({ title }) => matches(() => `${title} not started failed stopped`)),
      total: runs.length,
      counts,
      unreadable: this.unreadable,
    };
  }

  private withStop(run: RunSummary): ListedRun {
    const isRecentBranch = run.state === "done" && run.branch && Date.now() - Date.parse(run.updated_at) < RECENT_MS;
    const stopped =
      groupOf(run) !== "ended" || isRecentBranch ? stopOf(driverOf(this.repo, run.run_id), run) : undefined;
    return stopped ? { ...run, stopped } : run;
  }

  private async withFailure(run: ListedRun): Promise<ListedRun> {
    const known = this.runs.get(run.run_id);
    if (!known || !(run.state === "blocked" || (run.needs_person && run.progress.failed > 0))) return run;
    if (!this.failures.has(known)) {
      const task = (await loadRun(this.repo, run.run_id)).state.tasks.find(({ status }) => status === "failed");
      const gates = task?.evaluated?.results.filter((result) => passed(result) === false) ?? [];
      const checks = gates.flatMap(({ checks }) => checks.filter(({ ok }) => !ok));
      const error = [task?.error, ...checks.slice(0, 1).map(({ item, note }) => `${item}: ${note}`)].join(" ");
      this.failures.set(known, task && { task: task.id, error: oneLine(error, 400) });
    }
    return { ...run, failed: this.failures.get(known) };
  }

  private async readArchived(): Promise<ListedRun[]> {
    const { runs } = await readWholeCatalog(this.repo);
    return runs.flatMap(({ summary, archived }) => (archived ? { ...summary, archived } : []));
  }

  private async catchUp(): Promise<void> {
    const { changed } = this;
    this.changed = new Set();
    if (changed === "all" || changed.size > 0) this.archived = undefined;
    if (changed !== "all" && this.unreadable.every(({ run_id }) => !changed.has(run_id))) {
      try {
        for (const id of changed) {
          const tip = readTip(this.repo, id);
          if (tip) this.runs.set(id, summarize((await loadRun(this.repo, id, tip)).state));
          else this.runs.delete(id);
        }
        return;
      } catch {
        // It is damaged, and the catalog says how.
      }
    }
    const { runs, unreadable } = await readCatalog(this.repo).catch((error) => {
      this.changed = "all";
      throw error;
    });
    this.runs = new Map(runs.map(({ summary }) => [summary.run_id, summary]));
    this.unreadable = unreadable;
  }
}

/** How the page words a state, where that is not its name. */
const SHOWN_AS: Partial<Record<Standing, string>> = {
  work: "in progress running",
  awaiting_approval: "awaiting approval",
  blocked: "failed stopped",
};

function searchText(run: ListedRun): string {
  const needs = groupOf(run) === "needs_person" ? "needs you a person" : "";
  const state = run.stopped ? "failed stopped" : `${run.state} ${SHOWN_AS[run.state] ?? ""}`;
  return [run.run_id, run.title, run.branch, run.template, state, needs, run.archived && "archived"].join(" ");
}

function folded(text: string): string {
  return text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
}

function groupOf({ needs_person, state, stopped }: ListedRun): Group {
  if (needs_person || stopped || state === "paused") return "needs_person";
  return state === "done" || state === "aborted" ? "ended" : "open";
}

function byLatestChange(a: RunSummary, b: RunSummary): number {
  return a.updated_at < b.updated_at ? 1 : -Number(a.updated_at > b.updated_at);
}
