// The run list, kept current without reading thousands of refs for each change.
import type { Repository } from "../../git/repository.ts";
import { type RunSummary, type Standing, summarize } from "../../run/summary.ts";
import { type Catalog, readCatalog } from "../../store/catalog.ts";
import { readTip } from "../../store/refs.ts";
import { loadRun } from "../../store/runs.ts";
import { refsStamp } from "./watch.ts";

export const GROUPS = ["needs_person", "open", "ended"] as const;
export type Group = (typeof GROUPS)[number];

export interface ListQuery {
  /** Words that the id, the title, the workflow or the state must hold, whatever their case and accents. */
  q: string;
  group?: Group;
  limit: number;
}

export interface RunListing {
  /** The name of the repository's folder. */
  repository: string;
  runs: RunSummary[];
  /** How many match the query. */
  total: number;
  /** How many of each group match its words. */
  counts: Record<Group, number>;
  unreadable: Catalog["unreadable"];
}

// Past this many changed runs, one read of all the refs is quicker than a git call for each.
const FEW = 10;

export class RunIndex {
  private runs = new Map<string, RunSummary>();
  private unreadable: Catalog["unreadable"] = [];
  private changed: Set<string> | "all" = "all";
  private stamp = "";
  private reading: Promise<void> = Promise.resolve();

  constructor(
    private readonly repo: Repository,
    private readonly name: string,
  ) {}

  /** Without an id, any run may have changed. */
  invalidate(id?: string): void {
    if (id === undefined || this.changed === "all" || this.changed.size >= FEW) this.changed = "all";
    else this.changed.add(id);
  }

  /** For a caller who may have changed a run before the watcher has heard of it. */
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
    const groups: Record<Group, RunSummary[]> = { needs_person: [], open: [], ended: [] };
    for (const run of this.runs.values()) {
      const text = words.length > 0 ? searchText(run) : "";
      if (words.every((word) => text.includes(word))) groups[groupOf(run)].push(run);
    }
    const runs = (group ? [group] : GROUPS).flatMap((name) => groups[name].sort(byLatestChange));
    const counts = { needs_person: groups.needs_person.length, open: groups.open.length, ended: groups.ended.length };
    return {
      repository: this.name,
      runs: runs.slice(0, limit),
      total: runs.length,
      counts,
      unreadable: this.unreadable,
    };
  }

  private async catchUp(): Promise<void> {
    const { changed } = this;
    this.changed = new Set();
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
};

function searchText(run: RunSummary): string {
  const needs = groupOf(run) === "needs_person" ? "needs you a person" : "";
  return folded([run.run_id, run.title, run.template, run.state, SHOWN_AS[run.state], needs].join(" "));
}

function folded(text: string): string {
  return text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
}

function groupOf({ needs_person, state }: RunSummary): Group {
  if (needs_person || state === "paused") return "needs_person";
  return state === "done" || state === "aborted" ? "ended" : "open";
}

function byLatestChange(a: RunSummary, b: RunSummary): number {
  return a.updated_at < b.updated_at ? 1 : -Number(a.updated_at > b.updated_at);
}
