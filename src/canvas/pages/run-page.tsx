import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";
import { waitsForPerson } from "../../run/state.ts";
import type { PageView, Window } from "../../server/views/page-view.ts";
import { useFollowed, useLoaded } from "../data/loading.ts";
import type { RunSource } from "../data/source.ts";
import { hasEnded, runAppearance, tasksOf } from "../parts/appearance.ts";
import { Refused } from "../parts/blocks.tsx";
import { Frame } from "../parts/frame.tsx";
import { Banners } from "../run/banners.tsx";
import { Board, History } from "../run/board.tsx";
import { Panel } from "../run/panel.tsx";
import { RunHeader } from "../run/run-header.tsx";
import { useSheet, useShownTask } from "../run/shown-task.ts";

const TASKS_AT_ONCE = 60;

export function RunPage({ source }: { source: RunSource }): ComponentChildren {
  const [window, setWindow] = useState<Window>({ tasks: TASKS_AT_ONCE });
  // The window only adds to what is shown, so the data of an earlier one is still this run's.
  const { data, problem } = useFollowed<PageView>(JSON.stringify(window), (listener) =>
    source.follow(window, listener),
  );
  const title = data ? `${runAppearance(data, data.activity?.stopped).word}: ${data.title}` : "Run";
  return (
    <Frame title={title} crumb={data?.run_id} exported={!source.act} problem={problem} ready={Boolean(data)}>
      {data && <Run latest={data} {...{ source, window }} onWindow={setWindow} />}
    </Frame>
  );
}

interface FollowedRun {
  latest: PageView;
  source: RunSource;
  window: Window;
  onWindow: (window: Window) => void;
}

function Run({ latest, source, window, onWindow }: FollowedRun): ComponentChildren {
  const [step, goTo] = useState<number>();
  const past = useLoaded(JSON.stringify([step, window]), async () => step && source.at?.(step, window));
  const view = (step && past.data) || latest;
  // The past cannot be acted on.
  const act = !step && !hasEnded(view) ? source.act : undefined;
  const shown = useShownTask(view, Boolean(act));
  const { task, tab, wanted } = shown;
  const [wide, setWide] = useState(false);
  const [sheet, setSheet] = useSheet();
  const isLeftOut = wanted !== undefined && task?.task_id !== wanted;
  useEffect(() => {
    if (isLeftOut) onWindow({ ...window, task: wanted });
  }, [isLeftOut, wanted]);
  const select = (taskId: string, reveal = true): void => {
    shown.showTask(taskId);
    if (reveal) setSheet(true);
  };

  // A reply's warnings are about the run as it was, so they go once something new waits for a person.
  const waiting = tasksOf(latest).flatMap((one) => (waitsForPerson(one) ? [one.turn] : []));
  const [reply, setReply] = useState<{ warnings?: string[]; waiting: typeof waiting }>();
  const isOutdated = waiting.some((turn) => !reply?.waiting.includes(turn));
  useEffect(() => void (isOutdated && setReply(undefined)), [isOutdated, reply]);
  const warnings = (!isOutdated && reply?.warnings) || [];

  const acting: RunSource = {
    ...source,
    act:
      act &&
      (async (path, body) => {
        const answer = await act(path, body);
        setReply({ warnings: answer.warnings, waiting });
        if (path.startsWith("tasks/")) {
          shown.decided();
          setSheet(false);
        }
        return answer;
      }),
  };
  const reviewing = tab === "changes" || (tab === "task" && task && waitsForPerson(task));
  const props = { view, source: acting, onSelect: select };

  return (
    <main class={`run${reviewing ? " reviewing" : ""}${sheet ? " sheet" : ""}${wide ? " wide" : ""}`}>
      <RunHeader
        {...props}
        linkable={Boolean(source.act)}
        onDetails={() => {
          shown.showTab("overview");
          setSheet(true);
        }}
      />
      <div class="floor">
        <div class="banners stack" aria-live="polite">
          <Refused problem={past.problem} />
          <Banners
            {...{ ...props, warnings }}
            past={view !== latest}
            hasActed={reply !== undefined}
            onLatest={() => goTo(undefined)}
          />
        </div>
        <Board
          {...props}
          selected={tab === "task" ? task?.task_id : undefined}
          onMore={() => onWindow({ ...window, tasks: 3 * window.tasks })}
        >
          {source.at && <History steps={latest.step} chosen={past.problem ? undefined : step} onChange={goTo} />}
        </Board>
      </div>
      <Panel
        {...{ ...props, shown, sheet, wide }}
        onWide={setWide}
        onClose={() => {
          shown.showTask();
          setSheet(false);
        }}
      />
    </main>
  );
}
