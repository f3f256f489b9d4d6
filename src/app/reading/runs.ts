import type { Repository } from "../../git/repository.ts";
import type { RunSummary } from "../../run/views/summary.ts";
import type { Override } from "../../run/views/tally.ts";
import { archivedTips } from "../../store/archive.ts";
import { type Catalog, type CatalogEntry, hasEnded, readCatalog, readWholeCatalog } from "../../store/catalog.ts";
import { type Caller, openContext } from "../call/context.ts";
import { pastTime } from "../call/typed-text.ts";
import type { Input } from "../table/commands.ts";

export interface ListedRun extends RunSummary {
  archived?: true;
  /** Given where runs are chosen by who acted or by their overrides. */
  overrides?: Override[];
}

export interface RunList {
  runs: ListedRun[];
  /** How many match. */
  total: number;
  /** How many archived runs were not looked at. */
  archived?: number;
  warnings?: string[];
}

const NEWEST = 50;

export async function listRuns(caller: Caller, input: Input<"runs">): Promise<RunList> {
  const { repo } = openContext(caller).context;
  const wanted = filterFor(input);
  const catalog = await (input.all ? readWholeCatalog(repo) : readCatalog(repo));
  const listed = catalog.runs
    .filter(wanted)
    .map(({ summary, archived }) => (archived ? { ...summary, archived } : summary));
  const runs = input.by === undefined && !input.overridden ? listed : await byActs(repo, listed, input);
  return {
    runs: input.all ? runs : runs.slice(0, NEWEST),
    total: runs.length,
    archived: input.all ? undefined : onlyArchived(repo, catalog) || undefined,
    warnings: leftOutWarnings(catalog.unreadable),
  };
}

export function leftOutWarnings(unreadable: Catalog["unreadable"]): string[] | undefined {
  if (unreadable.length === 0) return undefined;
  return unreadable.map(({ run_id, error }) => `${run_id} is left out (${error.code}). ${error.message} ${error.hint}`);
}

function filterFor({ state, template, since }: Input<"runs">): (run: CatalogEntry) => boolean {
  const from = since === undefined ? Number.NEGATIVE_INFINITY : pastTime(since, "--since");
  const isInState = (run: CatalogEntry): boolean =>
    state === undefined || (state === "open" ? !hasEnded(run) : run.summary.state === state);
  return (run) =>
    run.created >= from && isInState(run) && (template === undefined || run.summary.template === template);
}

/** With both `by` and `overridden`, the override must be that person's. */
async function byActs(
  repo: Repository,
  runs: ListedRun[],
  { by = "", overridden }: Input<"runs">,
): Promise<ListedRun[]> {
  const { runs: tallied, shared } = await (await import("../../store/tally-index.ts")).readTallies(repo);
  const tallies = new Map(tallied.map((run) => [run.id, run]));
  const plain = (name: string): string => name.trim().normalize().toLowerCase();
  const isMeant = (name: string | undefined): boolean => name !== undefined && plain(name).includes(plain(by));
  return runs.flatMap((run) => {
    const { acts = [], agents = [], overrides } = tallies.get(run.run_id) ?? {};
    const actors = overridden
      ? (overrides ?? []).map((override) => override.by)
      : [...acts.map(([place]) => shared[place]?.person?.name), ...agents.map(({ agent }) => agent)];
    return actors.some(isMeant) ? { ...run, overrides } : [];
  });
}

function onlyArchived(repo: Repository, { runs }: Catalog): number {
  const tips = archivedTips(repo);
  if (tips.size > 0) for (const { id } of runs) tips.delete(id);
  return tips.size;
}
