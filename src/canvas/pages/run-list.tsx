// The list of runs, with its search.
import type { ComponentChildren } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Group, RunListItem, RunListing } from "../../server/live/run-index.ts";
import type { Unstarted } from "../../store/activity.ts";
import { follow, ROUTE } from "../data/api.ts";
import { useFollowed } from "../data/loading.ts";
import { counted, runAppearance, TASK_APPEARANCES } from "../parts/appearance.ts";
import { Callout, Empty, Refused } from "../parts/blocks.tsx";
import { Button, Switch, useKeys } from "../parts/controls.tsx";
import { Frame } from "../parts/frame.tsx";
import { Chip, Icon } from "../parts/icon.tsx";
import { Ago } from "../parts/time.tsx";
import { HandOver } from "../review/hand-over.tsx";
import { Workflows } from "./workflows.tsx";

const PAGE = 50;
const GROUPS: [Group, string][] = [
  ["needs_person", "Needs you"],
  ["open", "In progress"],
  ["ended", "Ended"],
];
const NO_MATCH = { title: "No run matches", advice: "Try other words, or all runs." };
const NO_RUNS = { title: "No runs yet", advice: "Start a workflow here, or let your agent call tgp start." };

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
  const waiting = data && data.counts.needs_person + data.unstarted.length;
  // It is kept as it was clicked, so that the dialog stays about that run however the list moves.
  const [chosen, choose] = useState<RunListItem>();

  return (
    <Frame
      title={waiting ? `(${waiting}) Runs` : "Runs"}
      crumb={data?.repository}
      problem={problem}
      ready={Boolean(data)}
    >
      {data && (
        <main class="home" ref={list}>
          <Workflows />
          <section aria-labelledby="runs">
            <h1 id="runs">Runs</h1>
            <div class="filters">
              <label class="search">
                <Icon name="search" />
                <input
                  ref={search}
                  type="search"
                  aria-label="Search runs"
                  placeholder="Search by title, branch or state"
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
            {isUnanswered ? (
              <Refused problem={problem} />
            ) : (
              <Groups listing={data} only={answered.current.group} onHandOver={choose} />
            )}
            {fresh && data.total + data.unstarted.length === 0 && (
              <Empty {...(asked.q || asked.group ? NO_MATCH : NO_RUNS)} />
            )}
            {!isUnanswered && data.total > data.runs.length && (
              <Button
                class="more"
                text={`Show more of ${counted(data.total, "run")}`}
                onClick={() => setAsked({ ...asked, limit: asked.limit + 2 * PAGE })}
              />
            )}
            {data.unreadable.slice(0, PAGE).map(({ run_id, error }) => (
              <Callout tone="failed" key={run_id} lead={`${run_id} cannot be read.`}>
                {error.message} {error.hint}
              </Callout>
            ))}
          </section>
          {chosen && <HandOver run={chosen} onClose={() => choose(undefined)} />}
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

interface GroupsProps {
  listing: RunListing;
  only: string;
  onHandOver: (run: RunListItem) => void;
}

/** The server sends the groups one after the other. */
function Groups({ listing: { runs, counts, unstarted }, only, onHandOver }: GroupsProps): ComponentChildren {
  const rest = [...runs];
  return GROUPS.filter(([group]) => !only || group === only).map(([group, heading]) => {
    const members = rest.splice(0, counts[group]);
    const titles = group === "needs_person" ? unstarted : [];
    if (members.length + titles.length === 0) return null;
    return (
      <section key={group} aria-label={heading}>
        <h2 class="label">
          {heading} <span class="count">{(counts[group] + titles.length).toLocaleString("en")}</span>
        </h2>
        <ul class="rows box">
          {members.map((run) => (
            <Row key={run.run_id} {...{ run, onHandOver }} />
          ))}
          {titles.map((one) => (
            <UnstartedRow key={one.title} unstarted={one} />
          ))}
        </ul>
      </section>
    );
  });
}

/** One title in the run list: its branch, its state and, if it has stopped, why. */
function Row({ run, onHandOver }: { run: RunListItem; onHandOver: (run: RunListItem) => void }): ComponentChildren {
  const { run_id, title, branch, pull_request, progress, failed, stopped } = run;
  return (
    <li>
      <a class="row" href={`${ROUTE.base}/r/${run_id}`}>
        <span class="row-name">
          <strong>{title}</strong>
          <span class="muted">
            <code>{branch ?? run_id}</code>
            {pull_request && ` · pull request ${pull_request.number}`} · <Ago time={run.updated_at} />
            {run.archived && " · archived"}
          </span>
        </span>
        <span class="row-progress across note">
          <span class="meter">
            <span style={{ width: `${progress.percent}%` }} />
          </span>
          {progress.completed}/{progress.total}
          <span class="unseen"> tasks</span>
        </span>
        <Chip appearance={runAppearance(run, stopped)} />
      </a>
      {(failed || stopped) && (
        <div class="row-why failed">
          <p>{failed ? `${failed.task}: ${failed.error}` : stopped?.message}</p>
          <Button text={failed ? "Retry…" : "Go on…"} onClick={() => onHandOver(run)} />
        </div>
      )}
    </li>
  );
}

function UnstartedRow({ unstarted: { title, at, message, hint } }: { unstarted: Unstarted }): ComponentChildren {
  return (
    <li>
      <div class="row">
        <span class="row-name">
          <strong>{title}</strong>
          <span class="muted">
            <Ago time={new Date(at).toISOString()} />
          </span>
        </span>
        <span />
        <Chip appearance={{ ...TASK_APPEARANCES.stopped, word: "Not started" }} />
      </div>
      <div class="row-why failed">
        <p class="prose">
          {message}
          <span class="hint">{hint}</span>
        </p>
      </div>
    </li>
  );
}
