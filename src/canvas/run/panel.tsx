// The side panel: the run at a glance, one task, the change, or the timeline.
import type { ComponentChildren } from "preact";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import type { PageTask, PageView } from "../../server/views/page-view.ts";
import type { Source } from "../data/source.ts";
import { type Flag, type Jumping, Jumps } from "../diff/flags.tsx";
import { failedAttempt } from "../parts/appearance.ts";
import { Switch, useKeys } from "../parts/controls.tsx";
import { Icon } from "../parts/icon.tsx";
import { ReviewPanel } from "../review/review.tsx";
import { Unsent } from "../review/typed.tsx";
import { Overview } from "./overview.tsx";
import { RunChanges } from "./run-changes.tsx";
import type { Shown, Tab } from "./shown-task.ts";
import { TaskDetail } from "./task-detail.tsx";
import { PanelBody } from "./task-parts.tsx";
import { WholeTimeline } from "./timeline.tsx";

interface PanelProps {
  view: PageView;
  shown: Shown;
  sheet: boolean;
  /** It has the whole width of the page. */
  wide: boolean;
  onWide: (wide: boolean) => void;
  source: Source;
  onSelect: (taskId: string) => void;
  onClose: () => void;
}

export function Panel({ view, shown, sheet, wide, source, onWide, onSelect, onClose }: PanelProps): ComponentChildren {
  const { task, tab, showTab } = shown;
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

  const Task = task?.status === "awaiting_approval" ? ReviewPanel : TaskDetail;
  const changes = <>Changes {Boolean(view.changed_files) && <span class="count">{view.changed_files}</span>}</>;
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
          onChange={showTab}
        />
        <button type="button" class="quiet widen" title="Full width" aria-pressed={wide} onClick={() => onWide(!wide)}>
          <Icon name="widen" />
          <span>Full width</span>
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
      <div class="panel-notices">
        {tab === "task" && <Stayed {...{ view, shown }} />}
        {view.activity && <Unsent view={view} />}
      </div>
      <Jumps.Provider value={useJumps(view, shown)}>
        {tab === "task" && task && (
          <Task
            key={Task === ReviewPanel ? `${task.task_id} ${task.turn}` : task.task_id}
            {...{ view, task, source }}
          />
        )}
        {tab === "changes" && <RunChanges {...{ view, task, source, onSelect }} />}
        {(tab === "overview" || tab === "timeline") && (
          <PanelBody key={tab}>
            {tab === "overview" && <Overview {...{ view, source, onSelect }} />}
            {tab === "timeline" && <WholeTimeline {...{ view, source, onSelect }} />}
          </PanelBody>
        )}
      </Jumps.Provider>
    </section>
  );
}

/** A jump holds for the diff in which it was made. Overview has no diff, so a jump from there goes to the one that its findings are for. */
function useJumps(view: PageView, { task, tab, showTab, showTask }: Shown): Jumping {
  const placeOf = (of: PageTask | undefined): string => `${of?.task_id} ${of?.turn}`;
  const [jump, setJump] = useState<{ target?: Flag; place: string }>();
  const here = tab === "task" ? placeOf(task) : tab;
  const failed = failedAttempt(view);
  const target = jump?.place === here ? jump.target : undefined;
  useEffect(() => setJump((last) => (last?.place === here ? last : undefined)), [here]);
  const jumpTo = (flag: Flag | undefined): void => {
    if (tab !== "overview") setJump({ target: flag, place: here });
    else if (failed) {
      setJump({ target: flag, place: placeOf(failed) });
      showTask(failed.task_id);
    } else {
      setJump({ target: flag, place: "changes" });
      showTab("changes");
    }
  };
  return useMemo(() => ({ target, jumpTo }), [target, here, placeOf(failed)]);
}

const DECISIONS = ["approved", "rejected", "retry", "task_skipped"];

/** It stands at the top, far from where the buttons were. */
function Stayed({ view, shown: { task, stayed, showTask } }: Pick<PanelProps, "view" | "shown">): ComponentChildren {
  if (!stayed) return null;
  const { byOther, next } = stayed;
  const event = view.events.findLast(({ type, task_id }) => task_id === task?.task_id && DECISIONS.includes(type));
  return (
    <div class={`banner ${byOther ? "awaiting" : "done"}`} role="alert">
      <p>
        <strong>{byOther ? "Decided while you had it open." : "Your decision is recorded."}</strong>{" "}
        {byOther && event && `“${task?.title}” was ${event.headline.replace("OVERRIDDEN", "overridden")}.`}
      </p>
      <button type="button" onClick={() => showTask(next?.task_id)}>
        {next ? `Next: ${next.title}` : "Follow the run"}
      </button>
    </div>
  );
}
