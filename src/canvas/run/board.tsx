// The stages from top to bottom, with their lanes side by side.
import type { ComponentChildren } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { PageStage } from "../../server/views/page-view.ts";
import type { RunProps } from "../data/source.ts";
import { counted, currentTask, TASK_APPEARANCES, tasksOf } from "../parts/appearance.ts";
import { Button, useKeys } from "../parts/controls.tsx";
import { Dot, Icon } from "../parts/icon.tsx";
import { Card } from "./card.tsx";

interface BoardProps extends RunProps {
  selected: string | undefined;
  /** Asks for more of the tasks that are left out. */
  onMore: () => void;
  /** Goes in the bar below the board. */
  children: ComponentChildren;
}

const { completed, in_progress, awaiting_approval, failed, overridden, pending, locked } = TASK_APPEARANCES;
const failedOrStopped = { ...failed, word: "Failed or stopped" };
const LEGEND = [completed, in_progress, awaiting_approval, failedOrStopped, overridden, pending, locked];
const HANDS_OFF_MS = 5000;
const STEPS: Record<string, number> = { j: 1, k: -1, ArrowDown: 1, ArrowRight: 1, ArrowUp: -1, ArrowLeft: -1 };

export function Board({ selected, onMore, children, ...props }: BoardProps): ComponentChildren {
  const { view, onSelect } = props;
  const scroller = useRef<HTMLDivElement>(null);
  const [zoom, zoomBy, resetZoom] = useZoom(scroller);
  const current = currentTask(view);
  const touched = useAutoScroll(scroller, current?.task_id);
  // The board is one stop for the Tab key, and the arrows move within it.
  const stop = selected ?? current?.task_id;

  useKeys(({ key, target, ctrlKey, metaKey, altKey }) => {
    if (ctrlKey || metaKey || altKey) {
      if (key === "0") resetZoom();
      return false;
    }
    const card = target instanceof HTMLElement ? target.dataset.task : undefined;
    const ids = tasksOf(view).map(({ task_id }) => task_id);
    const step = card || key.length === 1 ? STEPS[key] : undefined;
    const next = step && ids[ids.indexOf(card ?? stop ?? "") + step];
    if (!next) return false;
    touched();
    onSelect(next, false);
    scroller.current?.querySelector<HTMLElement>(`[data-task="${CSS.escape(next)}"]`)?.focus();
    return true;
  });

  const leftOut = (count: number, noun: string): ComponentChildren =>
    count > 0 && <Button class="left-out" text={`Show more of ${counted(count, noun)}`} onClick={onMore} />;
  return (
    <section class="board" aria-label="Stages">
      <ul class="legend" aria-label="Legend">
        {LEGEND.map((appearance) => (
          <li key={appearance.word} class="across">
            <Dot appearance={appearance} />
            {appearance.word}
          </li>
        ))}
      </ul>
      <div class="scroller" ref={scroller}>
        {leftOut(view.left_out.before, "earlier task")}
        <ol class="stages" style={{ zoom }}>
          {view.stages.map(({ stage, title, locked, tasks, more, settled }) => (
            <li key={stage} class={locked ? "stage locked" : "stage"}>
              {stage > 1 && <Icon name="down" />}
              <StageName {...{ stage, title, tasks, more, settled }} />
              <div class="lanes">
                {tasks.map((task) => (
                  <Card
                    key={task.task_id}
                    {...{ ...props, task }}
                    selected={task.task_id === selected}
                    stop={task.task_id === stop}
                  />
                ))}
              </div>
              {leftOut(more, "other task")}
            </li>
          ))}
        </ol>
        {leftOut(view.left_out.after, "later task")}
      </div>
      <div class="tools across note">
        {children}
        <div class="zoom">
          <Button class="quiet square" aria-label="Zoom out" icon="minus" onClick={() => zoomBy(1 / 1.2)} />
          <Button
            class="quiet"
            title="Reset the zoom (Ctrl+0)"
            text={`${Math.round(zoom * 100)}%`}
            onClick={resetZoom}
          />
          <Button class="quiet square" aria-label="Zoom in" icon="plus" onClick={() => zoomBy(1.2)} />
        </div>
      </div>
    </section>
  );
}

/** A stage that is only its one task shows only its number, and the recheck has none. */
function StageName({ stage, title, tasks, more, settled }: Omit<PageStage, "locked">): ComponentChildren {
  const [first] = tasks;
  if (first?.task_id === "recheck") return <h2 class="stage-name note">Files changed after these gates passed</h2>;
  const lanes = tasks.length + more;
  if (lanes > 1 || (title && title !== first?.title)) {
    return (
      <h2 class="stage-name note">
        {title && !first?.item ? `${stage} · ${title}` : `Stage ${stage}`}
        {lanes > 1 && ` · ${settled} of ${lanes} done`}
      </h2>
    );
  }
  return (
    <h2 class="stage-number note">
      <span class="unseen">Stage </span>
      {stage}
    </h2>
  );
}

type Scroller = { current: HTMLElement | null };

function useZoom(scroller: Scroller): [zoom: number, by: (factor: number) => void, reset: () => void] {
  const [zoom, setZoom] = useState(1);
  const middle = useRef(0);
  const change = (to: (zoom: number) => number): void => {
    const box = scroller.current;
    if (box) middle.current = (box.scrollTop + box.clientHeight / 2) / box.scrollHeight;
    setZoom((before) => Math.min(1.6, Math.max(0.3, to(before))));
  };
  // What was in the middle stays there.
  useLayoutEffect(() => {
    const box = scroller.current;
    if (box && middle.current) box.scrollTop = middle.current * box.scrollHeight - box.clientHeight / 2;
  }, [zoom]);
  useEffect(() => {
    const onWheel = (event: WheelEvent): void => {
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      change((before) => before * Math.exp(Math.max(-25, Math.min(25, -event.deltaY)) / 200));
    };
    scroller.current?.addEventListener("wheel", onWheel, { passive: false });
  }, []);
  return [zoom, (factor) => change((before) => before * factor), () => change(() => 1)];
}

/** Brings the open task into view, unless the person has just scrolled. The result says that they have. */
function useAutoScroll(scroller: Scroller, taskId = ""): () => void {
  const lastTouch = useRef(0);
  const opened = useRef(false);
  const touched = (): void => {
    lastTouch.current = Date.now();
  };
  useEffect(() => {
    // A scroll event would not tell the person's scrolling from this hook's.
    for (const type of ["wheel", "touchmove", "pointerdown", "keydown"]) {
      scroller.current?.addEventListener(type, touched, { passive: true });
    }
  }, []);
  useLayoutEffect(() => {
    const box = scroller.current;
    const row = box?.querySelector(`[data-task="${CSS.escape(taskId)}"]`)?.getBoundingClientRect();
    if (!box || !row || Date.now() - lastTouch.current < HANDS_OFF_MS) return;
    const top = row.top - box.getBoundingClientRect().top - Math.max(0, box.clientHeight - row.height) / 2;
    const glides = opened.current && !matchMedia("(prefers-reduced-motion)").matches;
    box.scrollBy({ top, behavior: glides ? "smooth" : "instant" });
    opened.current = true;
  }, [taskId]);
  return touched;
}

interface HistoryProps {
  steps: number;
  /** Undefined for the latest, which then follows the run. */
  chosen: number | undefined;
  onChange: (step: number | undefined) => void;
}

/** The slider through a run's commits. */
export function History({ steps, chosen, onChange }: HistoryProps): ComponentChildren {
  const step = chosen ?? steps;
  const words = `Step ${step} of ${steps}`;
  return (
    <div class="history across">
      <Icon name="clock" />
      <input
        type="range"
        aria-label="History of the run"
        aria-valuetext={words}
        min={1}
        max={steps}
        value={step}
        style={{ "--reached": `${(100 * (step - 1)) / Math.max(1, steps - 1)}%` }}
        disabled={steps < 2}
        onInput={({ currentTarget: { valueAsNumber } }) => onChange(valueAsNumber < steps ? valueAsNumber : undefined)}
      />
      <span>{words}</span>
    </div>
  );
}
