// The statistics' tables and lists.
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { Latest, Stats } from "../../app/reading/stats.ts";
import type { Block } from "../../run/views/tally.ts";
import { ROUTE } from "../data/api.ts";
import { nameOf } from "../parts/appearance.ts";
import { Button } from "../parts/controls.tsx";
import { Ago, duration } from "../parts/time.tsx";
import { Bar, type Legend, percent, type Segments, Tile } from "./charts.tsx";

const FIRST_ROWS = 8;

const CAUSES: Record<Block["cause"], string> = {
  gates: "Gates failed at every attempt",
  rejected: "A person rejected it too often",
  verdict: "A review by an agent was against it",
  malformed: "The agent's reports were malformed",
  gave_up: "The agent gave up",
};

export function Tables({
  stats: { gates, tasks, workflows, agents, people, blocks },
}: {
  stats: Stats;
}): ComponentChildren {
  return (
    <>
      <Table
        title="Gates that fail most"
        none="No gate has failed."
        rows={gates.filter(({ failed }) => failed > 0)}
        cells={({ label, failed, evaluated }) => ({ Gate: label, Failed: failed, Rate: percent(failed, evaluated) })}
        bar={({ failed }) => ({ failed })}
      />
      <Table
        title="Tasks redone most"
        none="No task was redone."
        rows={tasks.filter(({ failed_reports, reworks }) => failed_reports + reworks > 0)}
        cells={(task) => ({
          Task: `${task.workflow} / ${task.task}`,
          Failed: task.failed_reports,
          "Sent back": task.reworks,
          "First try": percent(task.first_try, task.tried),
        })}
        bar={({ failed_reports, reworks }) => ({ failed: failed_reports, running: reworks })}
        legend={{ failed: "failed", running: "sent back" }}
      />
      <Table
        title="The median finished run"
        none="No run has finished."
        rows={workflows.filter(({ done }) => done > 0)}
        cells={(one) => ({
          Workflow: one.workflow,
          Runs: one.done,
          Working: duration(one.median_working_ms),
          Waiting: duration(one.median_waiting_ms),
        })}
        bar={(one) => ({ working: one.median_working_ms, awaiting: one.median_waiting_ms })}
        legend={{ working: "working", awaiting: "waiting for a person" }}
      />
      <Table
        title="Why runs were blocked"
        none="No run was blocked."
        rows={blocks.causes}
        cells={({ cause, count }) => ({ Cause: CAUSES[cause], Times: count })}
        bar={({ count }) => ({ failed: count })}
      />
      <Table
        title="Agents"
        none="No agent has reported."
        rows={agents}
        cells={({ agent, tasks, passed, first_try, ms, cost_usd }) => ({
          Agent: agent,
          Tasks: tasks,
          Passed: percent(passed, tasks),
          "First try": percent(first_try, tasks),
          Time: duration(ms),
          Cost: cost_usd === undefined ? "–" : `$${cost_usd.toFixed(2)}`,
        })}
      />
      <Table
        title="People"
        none="No person has acted."
        rows={people}
        cells={(one) => ({
          Person: nameOf(one.name),
          Approved: one.approvals,
          Rejected: one.rejections,
          Overrode: one.overrides,
          Concerns: one.concerns,
        })}
      />
    </>
  );
}

interface TableProps<Row> {
  title: string;
  /** What is said where there are no rows. */
  none: string;
  rows: Row[];
  /** By the column's heading. The first names the row. */
  cells: (row: Row) => Record<string, string | number>;
  bar?: (row: Row) => Segments;
  legend?: Legend;
}

function Table<Row>({ title, none, rows, cells, bar, legend }: TableProps<Row>): ComponentChildren {
  const [isWhole, setWhole] = useState(false);
  const lengthOf = (row: Row): number => Object.values(bar?.(row) ?? {}).reduce((sum, size) => sum + size, 0);
  const most = rows.reduce((longest, row) => Math.max(longest, lengthOf(row)), 0);
  return (
    <Tile {...{ title, legend }}>
      {rows[0] ? (
        <table>
          <thead>
            <tr>
              {Object.keys(cells(rows[0])).map((name) => (
                <th key={name} scope="col" class="label">
                  {name}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {(isWhole ? rows : rows.slice(0, FIRST_ROWS)).map((row, place) => {
              const [name, ...figures] = Object.values(cells(row));
              return (
                <tr key={place}>
                  <th scope="row">
                    {name}
                    {bar && <Bar segments={bar(row)} most={most} />}
                  </th>
                  {figures.map((cell, column) => (
                    <td key={column}>{cell.toLocaleString("en")}</td>
                  ))}
                </tr>
              );
            })}
          </tbody>
        </table>
      ) : (
        <p class="muted">{none}</p>
      )}
      {!isWhole && rows.length > FIRST_ROWS && (
        <Button class="more" text={`Show all ${rows.length}`} onClick={() => setWhole(true)} />
      )}
    </Tile>
  );
}

/** The latest merges, blocked runs, overrides and concerns, each with a link to its run. */
export function Lists({ stats, onMore }: { stats: Stats; onMore: () => void }): ComponentChildren {
  const { merges, blocks, overrides, concerns } = stats;
  return (
    <>
      <List title="Finished, but not merged" items={merges.not_merged} onMore={onMore} facts={() => "finished"} />
      <List title="Merged" items={merges.merged} onMore={onMore} facts={({ commit }) => `in commit ${commit}`} />
      <List
        title="Blocked runs"
        items={blocks}
        onMore={onMore}
        words={({ cause, detail }) => `${CAUSES[cause]}${detail && `: ${detail}`}`}
        facts={({ task }) => task}
      />
      <List
        title="Overrides"
        items={overrides}
        onMore={onMore}
        words={({ reason }) => reason}
        facts={({ task, gates, by }) => `${task}${gates.length > 0 ? ` (${gates.join(", ")})` : ""}, by ${nameOf(by)}`}
      />
      <List
        title="Concerns"
        items={concerns}
        onMore={onMore}
        words={({ item, note }) => `${item}: ${note}`}
        facts={({ accepted_by }) => (accepted_by === undefined ? "not accepted" : `accepted by ${nameOf(accepted_by)}`)}
      />
    </>
  );
}

interface ListProps<Item> {
  title: string;
  items: Latest<Item>;
  words?: (item: Item) => string;
  facts: (item: Item) => string;
  onMore: () => void;
}

function List<Item extends { at: string }>({ title, items, words, facts, onMore }: ListProps<Item>): ComponentChildren {
  const { total, latest } = items;
  if (total === 0) return undefined;
  return (
    <Tile title={total > latest.length ? `${title}: the latest ${latest.length} of ${total}` : title}>
      <ul class="latest">
        {latest.map((item, place) => (
          <li key={place}>
            <a href={`${ROUTE.base}/r/${item.run_id}`}>
              <strong>{item.title}</strong>
              {words?.(item)}
              <span class="note">
                {facts(item)} · <Ago time={item.at} />
              </span>
            </a>
          </li>
        ))}
      </ul>
      {total > latest.length && <Button class="more" text="Show more" onClick={onMore} />}
    </Tile>
  );
}
