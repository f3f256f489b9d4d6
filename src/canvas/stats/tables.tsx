// The statistics' tables and lists.

import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { Latest, Stats } from "../../app/reading/stats.ts";
import { shortName } from "../../run/text.ts";
import { BLOCK_CAUSES, type StatsTable } from "../../run/views/stats-tables.ts";
import { ROUTE } from "../data/api.ts";
import { Button } from "../parts/controls.tsx";
import { Ago } from "../parts/time.tsx";
import { Bar, Tile } from "./charts.tsx";

const FIRST_ROWS = 8;

export function Table({ title, head, rows, legend }: StatsTable): ComponentChildren {
  const [isWhole, setWhole] = useState(false);
  const lengths = rows.map(({ bar = {} }) => Object.values(bar).reduce((sum, size) => sum + size, 0));
  const most = lengths.reduce((longest, length) => Math.max(longest, length), 0);
  return (
    <Tile {...{ title, legend }}>
      <table>
        <thead>
          <tr>
            {head.map((name) => (
              <th key={name} scope="col" class="label">
                {name}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {(isWhole ? rows : rows.slice(0, FIRST_ROWS)).map(({ cells: [name, ...figures], bar }, place) => (
            <tr key={place}>
              <th scope="row">
                {name}
                {bar && <Bar segments={bar} most={most} />}
              </th>
              {figures.map((cell, column) => (
                <td key={column}>{cell.toLocaleString("en")}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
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
        words={({ cause, detail }) => `${BLOCK_CAUSES[cause]}${detail && `: ${detail}`}`}
        facts={({ task }) => task}
      />
      <List
        title="Overrides"
        items={overrides}
        onMore={onMore}
        words={({ reason }) => reason}
        facts={({ task, gates, by }) =>
          `${task}${gates.length > 0 ? ` (${gates.join(", ")})` : ""}, by ${shortName(by)}`
        }
      />
      <List
        title="Concerns"
        items={concerns}
        onMore={onMore}
        words={({ item, note }) => `${item}: ${note}`}
        facts={({ accepted_by }) =>
          accepted_by === undefined ? "not accepted" : `accepted by ${shortName(accepted_by)}`
        }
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
