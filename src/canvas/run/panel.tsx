// The side panel: the run at a glance, one task, the change, or the timeline.

import type { ComponentChildren } from "preact";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { waitsForPerson } from "../../run/state.ts";
import { shortName } from "../../run/text.ts";
import type { PageTask, PageView } from "../../server/views/page-view.ts";
import { typedFor, useDraft } from "../data/draft.ts";
import { useLoaded } from "../data/loading.ts";
import { noteSeen } from "../data/seen.ts";
import type { RunProps } from "../data/source.ts";
import { Changes } from "../diff/changes.tsx";
import { type Flag, flagsOf, type Jumping, Jumps } from "../diff/flags.tsx";
import { counted, failedAttempt, takesNotes } from "../parts/appearance.ts";
import { Scrolling } from "../parts/blocks.tsx";
import { Button, Switch, useKeys } from "../parts/controls.tsx";
import { Icon } from "../parts/icon.tsx";
import { ReviewPanel } from "../review/review.tsx";
import { Unsent } from "../review/typed.tsx";
import { Overview } from "./overview.tsx";
import type { Shown, Tab } from "./shown-task.ts";
import { TaskDetail } from "./task.tsx";
import { WholeTimeline } from "./timeline.tsx";

interface PanelProps extends RunProps {
  shown: Shown;
  sheet: boolean;
  /** It has the whole width of the page. */
  wide: boolean;
  onWide: (wide: boolean) => void;
  onClose: () => void;
}

export function Panel({ shown, sheet, wide, onWide, onClose, ...props }: PanelProps): ComponentChildren {
  const { view } = props;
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
  const tabs: [Tab, ComponentChildren][] = [
    ["overview", "Overview"],
    ["task", "Task"],
    ["changes", changes],
    ["timeline", "Timeline"],
  ];
  return (
    <section class="panel" aria-label="Details">
      <div class="panel-top across">
        <Switch class="tabs" label="What to show" value={tab} options={tabs} onChange={showTab} />
        <Button class="quiet widen" title="Full width" aria-pressed={wide} icon="widen" onClick={() => onWide(!wide)}>
          <span>Full width</span>
        </Button>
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
      <div class="panel-notices stack">
        {tab === "task" && <Stayed {...{ view, shown }} />}
        {view.activity && <Unsent view={view} />}
      </div>
      <Jumps.Provider value={useJumps(view, shown)}>
        {tab === "task" && task && (
          <Task key={Task === ReviewPanel ? `${task.task_id} ${task.turn}` : task.task_id} {...props} task={task} />
        )}
        {tab === "changes" && <RunChanges {...props} task={task} />}
        {(tab === "overview" || tab === "timeline") && (
          <Scrolling key={tab}>
            {tab === "overview" && <Overview {...props} />}
            {tab === "timeline" && <WholeTimeline {...props} />}
          </Scrolling>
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

/** Says that the shown task has been decided. It is at the top, so that a late click on the old buttons cannot hit it. */
function Stayed({ view, shown: { task, stayed, showTask } }: Pick<PanelProps, "view" | "shown">): ComponentChildren {
  if (!stayed) return null;
  const { byOther, next } = stayed;
  const event = view.events.findLast(({ type, task_id }) => task_id === task?.task_id && DECISIONS.includes(type));
  return (
    <div class={`banner across tinted ${byOther ? "awaiting" : "done"}`} role="alert">
      <p>
        <strong>{byOther ? "Decided while you had it open." : "Your decision is recorded."}</strong>{" "}
        {byOther &&
          event &&
          `“${task?.title}” was ${event.outcome === "overridden" ? `overridden by ${shortName(event.by)}` : event.headline}.`}
      </p>
      <Button text={next ? `Next: ${next.title}` : "Follow the run"} onClick={() => showTask(next?.task_id)} />
    </div>
  );
}

/** The Changes tab: the run's whole diff, open to comments. */
function RunChanges({ view, task, source, onSelect }: RunProps & { task?: PageTask }): ComponentChildren {
  const { run_id: runId } = view;
  const diff = useLoaded(view.commit, () => source.diff(view.commit));
  const waiting = task && waitsForPerson(task) ? task : undefined;
  const comments = useDraft(runId, (draft) => typedFor(draft, waiting?.task_id).comments.length);
  if (view.changed_paths === null) {
    return <p class="empty">This run works outside the repository, so it records no change.</p>;
  }
  const takesComments = Boolean(source.act) || (Boolean(view.activity) && takesNotes(view));
  const mark = source.act && diff.data?.mark;
  return (
    <>
      <Scrolling>
        <Changes
          {...{ diff, source }}
          none="No accepted report has changed a file."
          commenting={takesComments ? { runId, task: waiting?.task_id } : undefined}
          flags={failedAttempt(view) ? [] : flagsOf(view.totals)}
          onSeen={mark ? (file) => noteSeen(runId, mark, file) : undefined}
        />
      </Scrolling>
      {takesComments && (
        <p class="decision muted">
          {comments > 0 ? <strong>{counted(comments, "comment")}.</strong> : "Click a line's number to comment."}{" "}
          Comments go with your{" "}
          {waiting ? "decision on " : `next ${source.act ? "decision on this run" : "request for a change"}`}
          {waiting && <Button class="inline" text={waiting.title} onClick={() => onSelect(waiting.task_id)} />}.
        </p>
      )}
    </>
  );
}
