import type { ComponentChildren } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { RunSummary } from "../../run/summary.ts";
import type { Group, RunListing } from "../../server/live/run-index.ts";
import { follow, ROUTE } from "../data/api.ts";
import { useFollowed } from "../data/loading.ts";
import { counted, runAppearance } from "../parts/appearance.ts";
import { Refused, Switch, useKeys } from "../parts/controls.tsx";
import { Frame } from "../parts/frame.tsx";
import { Chip, Icon } from "../parts/icon.tsx";
import { Ago } from "../parts/time.tsx";
import { Workflows } from "./workflows.tsx";

const PAGE = 50;
const GROUPS: [Group, string][] = [
  ["needs_person", "Needs you"],
  ["open", "In progress"],
  ["ended", "Ended"],
];

export function RunList(): ComponentChildren {
  const [asked, setAsked] = useState(askedInAddress);
  const query = new URLSearchParams({ ...asked, limit: String(asked.limit) }).toString();
  const { data, problem, fresh } = useFollowed<RunListing>(query, (listener) =>
    follow(`runs/stream?${query}`, `runs?${query}`, listener),
  );
  const list = useKeptPlace(asked, Boolean(data));
  // Until the answer comes, the rows are those of the last question.
  const answered = useRef(asked);
  if (fresh) answered.current = asked;
  const isUnanswered = !fresh && problem;
  const search = useRef<HTMLInputElement>(null);
  useKeys(({ key }) => {
    if (key === "/") search.current?.focus();
    return key === "/";
  });
  const waiting = data?.counts.needs_person;

  return (
    <Frame
      title={waiting ? `(${waiting}) Runs` : "Runs"}
      crumb={data?.repository}
      problem={problem}
      ready={Boolean(data)}
    >
      {data && (
        <main class="home" ref={list}>
          <section aria-labelledby="runs">
            <h1 id="runs">Runs</h1>
            <div class="filters">
              <label class="search">
                <Icon name="search" />
                <input
                  ref={search}
                  type="search"
                  aria-label="Search runs"
                  placeholder="Search by title, id or workflow"
                  value={asked.q}
                  onInput={(event) => setAsked({ ...asked, q: event.currentTarget.value, limit: PAGE })}
                />
                <kbd>/</kbd>
              </label>
              <Switch<string>
                label="Which runs"
                value={asked.group}
                options={[["", "All"], ...GROUPS]}
                onChange={(group) => setAsked({ ...asked, group, limit: PAGE })}
              />
            </div>
            {isUnanswered ? <Refused problem={problem} /> : <Groups listing={data} only={answered.current.group} />}
            {fresh && data.total === 0 && (
              <div class="empty">
                <h2>{asked.q || asked.group ? "No run matches" : "No runs yet"}</h2>
                <p>
                  {asked.q || asked.group
                    ? "Try other words, or all runs."
                    : "Start a workflow here, or let your agent call tgp start."}
                </p>
              </div>
            )}
            {!isUnanswered && data.total > data.runs.length && (
              <button type="button" class="more" onClick={() => setAsked({ ...asked, limit: asked.limit + 2 * PAGE })}>
                Show more of {counted(data.total, "run")}
              </button>
            )}
            {data.unreadable.slice(0, PAGE).map(({ run_id, error }) => (
              <p class="callout failed" key={run_id}>
                <strong>{run_id} cannot be read.</strong> {error.message} {error.hint}
              </p>
            ))}
          </section>
          <Workflows />
        </main>
      )}
    </Frame>
  );
}

interface Asked {
  q: string;
  group: string;
  limit: number;
}

function askedInAddress(): Asked {
  const given = new URLSearchParams(location.search);
  const group = GROUPS.find(([name]) => name === given.get("group"))?.[0] ?? "";
  return { q: given.get("q") ?? "", group, limit: Math.max(PAGE, Number.parseInt(given.get("limit") ?? "", 10) || 0) };
}

/** The question goes into the address and the scroll position into the history, so that Back and a reload find both. */
function useKeptPlace({ q, group, limit }: Asked, isShown: boolean): { current: HTMLElement | null } {
  const list = useRef<HTMLElement>(null);
  useEffect(() => {
    const query = String(
      new URLSearchParams({ ...(q && { q }), ...(group && { group }), ...(limit > PAGE && { limit: String(limit) }) }),
    );
    history.replaceState(history.state, "", `${location.pathname}${query && `?${query}`}`);
  }, [q, group, limit]);
  useLayoutEffect(() => {
    const box = list.current;
    box?.scrollTo(0, history.state?.top ?? 0);
    for (const type of ["scrollend", "click"]) {
      box?.addEventListener(type, () => history.replaceState({ top: box.scrollTop }, ""));
    }
  }, [isShown]);
  return list;
}

/** The server sends the groups one after the other. */
function Groups({ listing: { runs, counts }, only }: { listing: RunListing; only: string }): ComponentChildren {
  const rest = [...runs];
  return GROUPS.filter(([group]) => !only || group === only).map(([group, heading]) => {
    const members = rest.splice(0, counts[group]);
    return (
      members.length > 0 && (
        <section key={group} aria-label={heading}>
          <h2 class="label">
            {heading} <span class="count">{counts[group].toLocaleString("en")}</span>
          </h2>
          <ul class="rows">
            {members.map((run) => (
              <Row key={run.run_id} run={run} />
            ))}
          </ul>
        </section>
      )
    );
  });
}

function Row({ run }: { run: RunSummary }): ComponentChildren {
  const { completed, total, percent } = run.progress;
  const appearance = runAppearance(run);
  return (
    <li>
      <a class="row" href={`${ROUTE.base}/r/${run.run_id}`}>
        <span class="row-name">
          <strong>{run.title}</strong>
          <span class="muted">
            <code>{run.run_id}</code> · <Ago time={run.updated_at} />
          </span>
        </span>
        <span class="row-progress">
          <span class="meter">
            <span style={{ width: `${percent}%` }} />
          </span>
          {completed}/{total}
          <span class="unseen"> tasks</span>
        </span>
        <Chip appearance={appearance} />
      </a>
    </li>
  );
}
