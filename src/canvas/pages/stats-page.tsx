// What the record says of how work goes. The address holds the choice of runs, so that a view can be linked to.

import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { Stats } from "../../app/reading/stats.ts";
import { duration, percent } from "../../run/text.ts";
import { statsTables } from "../../run/views/stats-tables.ts";
import { get } from "../data/api.ts";
import { useLoaded, useNow } from "../data/loading.ts";
import { counted } from "../parts/appearance.ts";
import { Empty, Warnings } from "../parts/blocks.tsx";
import { Switch } from "../parts/controls.tsx";
import { Frame } from "../parts/frame.tsx";
import { Charts, standings } from "../stats/charts.tsx";
import { Lists, Table } from "../stats/tables.tsx";

const REFRESH_MS = 15_000;
const SPANS: [string, string][] = [
  ["7d", "7 days"],
  ["30d", "30 days"],
  ["90d", "90 days"],
  ["", "All time"],
];
const NO_MATCH = { title: "No run matches", advice: "Try a longer time, or all workflows." };
const NO_RUNS = { title: "No runs in this clone", advice: "To get the remote's: tgp sync" };

export function StatsPage(): ComponentChildren {
  const [query, setQuery] = useState(location.search);
  const [latest, setLatest] = useState(20);
  const asked = new URLSearchParams(query);
  const { data, problem } = useLoaded(`${query} ${latest} ${useNow(REFRESH_MS)}`, () =>
    get<Stats>(`stats?${asked}&latest=${latest}`),
  );
  const choose = (name: string, value: string): void => {
    if (value) asked.set(name, value);
    else asked.delete(name);
    history.replaceState(null, "", `${location.pathname}${asked.size > 0 ? `?${asked}` : ""}`);
    setQuery(location.search);
  };
  return (
    <Frame title="Statistics" problem={problem} ready={Boolean(data)}>
      {data && (
        <main class="stats">
          <header class="across">
            <h1>Statistics</h1>
            <select
              aria-label="Workflow"
              value={asked.get("workflow") ?? ""}
              onChange={(event) => choose("workflow", event.currentTarget.value)}
            >
              <option value="">All workflows</option>
              {data.all_workflows.map((name) => (
                <option key={name}>{name}</option>
              ))}
            </select>
            <Switch
              label="Which time"
              value={asked.get("since") ?? ""}
              options={SPANS}
              onChange={(span) => choose("since", span)}
            />
          </header>
          {data.since && (
            <p class="muted">
              The figures are for runs that started in this time. People, overrides, concerns and blocked runs count by
              when they happened, however old the run.
            </p>
          )}
          {data.runs + data.people.length + data.blocks.total + data.concerns.total === 0 ? (
            <Empty {...(data.all_workflows.length > 0 ? NO_MATCH : NO_RUNS)} />
          ) : (
            <Figures stats={data} onMore={() => setLatest(5 * latest)} />
          )}
          <Warnings of={data.warnings?.slice(0, 10)} tone="failed" />
        </main>
      )}
    </Frame>
  );
}

function Figures({ stats, onMore }: { stats: Stats; onMore: () => void }): ComponentChildren {
  const { runs, done, tried, first_try, rework, time, overrides, concerns } = stats;
  const { merged, not_merged, median_from_start_ms } = stats.merges;
  const timed = (ms: number): string => (done > 0 ? duration(ms) : "–");
  const totals = [
    ["Runs", runs.toLocaleString("en"), standings(stats)],
    [
      "Merged",
      `${merged.total} of ${merged.total + not_merged.total}`,
      merged.total > 0 ? `typically ${duration(median_from_start_ms)} after the start` : "finished changes",
    ],
    ["First try", percent(first_try, tried), `of ${counted(tried, "task")}`],
    [
      "Failed reports",
      rework.failed_reports.toLocaleString("en"),
      `${rework.reworks} sent back, ${counted(rework.rechecks, "recheck")}`,
    ],
    ["Working", timed(time.median_working_ms), "in the median finished run"],
    ["Waiting", timed(time.median_waiting_ms), "for a person, in the median run"],
    ["Overrides", overrides.total.toLocaleString("en"), `and ${counted(concerns.total, "concern")}`],
  ];
  return (
    <>
      <dl class="totals">
        {totals.map(([name, figure, note]) => (
          <div key={name} class="box">
            <dt class="label">{name}</dt>
            <dd>
              <strong>{figure}</strong> <span class="note">{note}</span>
            </dd>
          </div>
        ))}
      </dl>
      <div class="tiles">
        {runs > 0 && <Charts periods={stats.periods} />}
        {statsTables(stats).map((table) => (
          <Table key={table.title} {...table} />
        ))}
        <Lists {...{ stats, onMore }} />
      </div>
    </>
  );
}
