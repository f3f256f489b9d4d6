// The side panel: the run at a glance, one task, the change, or the timeline.
import type { ComponentChildren } from "preact";
import { useEffect, useRef } from "preact/hooks";
import type { PageTask, PageView } from "../../server/views/page-view.ts";
import { useLoaded } from "../data/loading.ts";
import type { Source } from "../data/source.ts";
import { Changes } from "../diff/changes.tsx";
import { Switch, useKeys } from "../parts/controls.tsx";
import { Icon } from "../parts/icon.tsx";
import { ReviewPanel } from "../review/review.tsx";
import { Overview } from "./overview.tsx";
import { TaskDetail } from "./task-detail.tsx";
import { PanelBody } from "./task-parts.tsx";
import { WholeTimeline } from "./timeline.tsx";

export type Tab = "overview" | "task" | "changes" | "timeline";

interface PanelProps {
  view: PageView;
  task: PageTask | undefined;
  tab: Tab;
  sheet: boolean;
  /** It has the whole width of the page. */
  wide: boolean;
  onWide: (wide: boolean) => void;
  source: Source;
  onTab: (tab: Tab) => void;
  onSelect: (taskId: string) => void;
  onClose: () => void;
}

export function Panel(props: PanelProps): ComponentChildren {
  const { view, task, tab, sheet, wide, source, onWide, onTab, onSelect, onClose } = props;
  const close = useRef<HTMLButtonElement>(null);
  useKeys(({ key }) => {
    if (key === "Escape") onClose();
    return key === "Escape";
  });
  // The button shows only while the panel covers the board, and only then takes the focus.
  useEffect(() => {
    const before = document.activeElement;
    if (!sheet || !close.current?.offsetParent) return undefined;
    close.current.focus();
    return () => before instanceof HTMLElement && before.focus();
  }, [sheet]);

  const changes = <>Changes {Boolean(view.changed_paths) && <span class="count">{view.changed_paths}</span>}</>;
  const Task = task?.status === "awaiting_approval" ? ReviewPanel : TaskDetail;
  return (
    <section class="panel" aria-label="Details">
      <div class="panel-top">
        <Switch<Tab>
          class="tabs"
          label="What to show"
          value={tab}
          options={[
            ["overview", "Overview"],
            ["task", "Task"],
            ["changes", changes],
            ["timeline", "Timeline"],
          ]}
          onChange={onTab}
        />
        <button type="button" class="quiet widen" aria-pressed={wide} onClick={() => onWide(!wide)}>
          <Icon name="widen" />
          Full width
        </button>
        <button
          type="button"
          ref={close}
          class="quiet square narrow-only"
          aria-label="Close the details"
          onClick={onClose}
        >
          <Icon name="cross" />
        </button>
      </div>
      {tab === "task" && task ? (
        <Task key={Task === ReviewPanel ? `${task.task_id} ${task.turn}` : task.task_id} {...{ view, task, source }} />
      ) : (
        <PanelBody key={tab}>
          {tab === "overview" && <Overview {...{ view, onSelect }} canHandOver={Boolean(source.act)} />}
          {tab === "changes" && <RunChanges {...{ view, source }} />}
          {tab === "timeline" && <WholeTimeline {...{ view, source, onSelect }} />}
        </PanelBody>
      )}
    </section>
  );
}

function RunChanges({ view, source }: { view: PageView; source: Source }): ComponentChildren {
  const diff = useLoaded(view.commit, () => source.diff(view.commit));
  if (view.changed_paths === null) {
    return <p class="empty">This run works outside the repository, so it records no change.</p>;
  }
  return <Changes diff={diff} source={source} none="No accepted report has changed a file." />;
}
