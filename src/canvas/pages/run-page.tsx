import type { ComponentChildren } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { PageTask, PageView, Window } from "../../server/views/page-view.ts";
import { useFollowed, useLoaded } from "../data/loading.ts";
import type { Source } from "../data/source.ts";
import { currentTask, currentTasks, hasEnded, runAppearance, runningFor, tasksOf } from "../parts/appearance.ts";
import { Refused } from "../parts/controls.tsx";
import { Frame } from "../parts/frame.tsx";
import { useDrafts } from "../review/draft.ts";
import { Banners } from "../run/banners.tsx";
import { Board } from "../run/board.tsx";
import { History } from "../run/history.tsx";
import { Panel, type Tab } from "../run/panel.tsx";
import { RunHeader } from "../run/run-header.tsx";

const TASKS_AT_ONCE = 60;

export function RunPage({ source }: { source: Source }): ComponentChildren {
  const [window, setWindow] = useState<Window>({ tasks: TASKS_AT_ONCE });
  // The window only adds to what is shown, so the data of an earlier one is still this run's.
  const { data, problem } = useFollowed<PageView>(JSON.stringify(window), (listener) =>
    source.follow(window, listener),
  );
  const title = data ? `${runAppearance(data).word}: ${data.title}` : "Run";
  return (
    <Frame title={title} crumb={data?.run_id} exported={!source.act} problem={problem} ready={Boolean(data)}>
      {data && <Run latest={data} {...{ source, window }} onWindow={setWindow} />}
    </Frame>
  );
}

interface RunProps {
  latest: PageView;
  source: Source;
  window: Window;
  onWindow: (window: Window) => void;
}

function Run({ latest, source, window, onWindow }: RunProps): ComponentChildren {
  useDrafts();
  const [step, goTo] = useState<number>();
  const past = useLoaded(JSON.stringify([step, window]), async () => step && source.at?.(step, window));
  const view = (step && past.data) || latest;
  // What the person chose. Until they do, the panel follows whatever is most pressing.
  const [choice, choose] = useState<{ tab: Tab; taskId?: string }>();
  const [wide, setWide] = useState(false);
  // On a narrow screen the panel is a sheet over the board.
  const [sheet, setSheet] = useState(false);
  const [warnings, setWarnings] = useState<string[]>([]);

  const shown = useRef<string | undefined>(undefined);
  const pressing = pressingTask(view, shown.current);
  shown.current = pressing?.task_id;
  const chosen = tasksOf(view).find(({ task_id }) => task_id === choice?.taskId);
  const isLeftOut = choice?.taskId !== undefined && !chosen;
  useEffect(() => {
    if (isLeftOut) onWindow({ ...window, task: choice.taskId });
  }, [isLeftOut, choice?.taskId]);
  const task = chosen ?? pressing ?? currentTask(view);
  const tab = choice?.tab ?? (pressing ? "task" : "overview");
  const select = (taskId: string, reveal = true): void => {
    choose({ tab: "task", taskId });
    if (reveal) setSheet(true);
  };
  const release = (): void => {
    choose(undefined);
    setSheet(false);
  };
  useEffect(() => setWarnings([]), [step]);

  const { act } = source;
  const acting: Source = {
    ...source,
    // The past cannot be acted on.
    act:
      act && !step && !hasEnded(view)
        ? async (path, body) => {
            const reply = await act(path, body);
            setWarnings(reply.warnings ?? []);
            if (path.startsWith("tasks/")) release();
            return reply;
          }
        : undefined,
  };
  const reviewing = tab === "changes" || (tab === "task" && task?.status === "awaiting_approval");

  return (
    <main class={`run${reviewing ? " reviewing" : ""}${sheet ? " sheet" : ""}${wide ? " wide" : ""}`}>
      <RunHeader
        view={view}
        source={acting}
        linkable={Boolean(act)}
        onDetails={() => {
          choose({ tab: "overview" });
          setSheet(true);
        }}
      />
      <div class="floor">
        <div class="banners" aria-live="polite">
          <Refused problem={past.problem} />
          <Banners
            view={view}
            past={view !== latest}
            warnings={warnings}
            onSelect={select}
            onLatest={() => goTo(undefined)}
          />
        </div>
        <Board
          view={view}
          selected={tab === "task" ? task?.task_id : undefined}
          onSelect={select}
          onMore={() => onWindow({ ...window, tasks: 3 * window.tasks })}
        >
          {source.at && <History steps={latest.step} chosen={past.problem ? undefined : step} onChange={goTo} />}
        </Board>
      </div>
      <Panel
        {...{ view, task, tab, sheet, wide }}
        onWide={setWide}
        source={acting}
        onTab={(name) => choose({ tab: name, taskId: choice?.taskId })}
        onSelect={select}
        onClose={release}
      />
    </main>
  );
}

/** One that is being reviewed stays, whatever the other lanes do. */
function pressingTask(view: PageView, shown: string | undefined): PageTask | undefined {
  const tasks = hasEnded(view) ? [] : currentTasks(view);
  return (
    tasks.find(({ task_id, status }) => task_id === shown && status === "awaiting_approval") ??
    tasks.find(({ status }) => status === "failed") ??
    tasks.find(({ status }) => status === "awaiting_approval") ??
    tasks.find((task) => runningFor(view, task)) ??
    tasks.find(({ status, gates }) => status === "in_progress" && gates.some(({ standing }) => standing === "failed"))
  );
}
