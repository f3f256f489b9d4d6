// The latest merges, blocked runs, overrides and concerns, each with a link to its run.
import type { ComponentChildren } from "preact";
import type { Latest, Stats } from "../../app/reading/stats.ts";
import { ROUTE } from "../data/api.ts";
import { nameOf } from "../parts/appearance.ts";
import { Ago } from "../parts/time.tsx";
import { Tile } from "./charts.tsx";
import { CAUSES } from "./tables.tsx";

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
              <span class="muted">
                {facts(item)} · <Ago time={item.at} />
              </span>
            </a>
          </li>
        ))}
      </ul>
      {total > latest.length && (
        <button type="button" class="more" onClick={onMore}>
          Show more
        </button>
      )}
    </Tile>
  );
}
