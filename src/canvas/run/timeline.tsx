// A run's events, the latest first.
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { TimelineEntry } from "../../run/views/timeline.ts";
import type { PageTask } from "../../server/views/page-view.ts";
import { useLoaded } from "../data/loading.ts";
import type { RunProps } from "../data/source.ts";
import { type Appearance, counted, TASK_APPEARANCES } from "../parts/appearance.ts";
import { Refused } from "../parts/blocks.tsx";
import { Button } from "../parts/controls.tsx";
import { Dot } from "../parts/icon.tsx";
import { Moment } from "../parts/time.tsx";

const AT_ONCE = 100;
const { completed, failed, awaiting_approval, skipped, overridden, paused, pending } = TASK_APPEARANCES;
const AGAIN: Appearance = { ...overridden, icon: "redo" };
const BY_OUTCOME = { passed: completed, failed, overridden };
const BY_TYPE: Partial<Record<TimelineEntry["type"], Appearance>> = {
  awaiting_approval,
  paused,
  task_skipped: skipped,
  rework: { ...overridden, icon: "back" },
  handed_back: { ...overridden, icon: "back" },
  retry: AGAIN,
  recheck_opened: AGAIN,
};
/** A short list leaves these out: each follows from another. */
const ROUTINE: TimelineEntry["type"][] = ["stage_opened", "task_reported", "task_completed", "lease_renewed"];

export function LatestEvents({ view, onSelect }: RunProps): ComponentChildren {
  return <Events events={view.events.filter(({ type }) => !ROUTINE.includes(type)).slice(-5)} onSelect={onSelect} />;
}

/** With a task, only that one's events. */
export function WholeTimeline({ view, source, task, onSelect }: RunProps & { task?: PageTask }): ComponentChildren {
  const { commit } = view;
  const [limit, setLimit] = useState(AT_ONCE);
  const { data, problem } = useLoaded(`${commit} ${limit}`, () => source.timeline(commit, limit, task?.task_id));
  return (
    <>
      <Refused problem={problem} />
      {data && <Events events={data.events} onSelect={task ? undefined : onSelect} detailed />}
      {data && data.total > limit && (
        <Button
          class="more"
          text={`Show more of ${counted(data.total, "event")}`}
          onClick={() => setLimit(limit + 2 * AT_ONCE)}
        />
      )}
    </>
  );
}

/** With `onSelect`, each event names its task. */
function Events(props: Partial<RunProps> & { events: TimelineEntry[]; detailed?: boolean }): ComponentChildren {
  const { events, detailed, onSelect } = props;
  return (
    <ol class="timeline">
      {events.toReversed().map(({ seq, type, at, task_id, headline, details, outcome }) => (
        <li key={seq}>
          <Dot appearance={outcome ? BY_OUTCOME[outcome] : (BY_TYPE[type] ?? pending)} />
          <div class="told">
            {task_id && onSelect && <Button class="inline" text={task_id} onClick={() => onSelect(task_id)} />}{" "}
            {headline}
            {detailed && details.length > 0 && <pre>{outdented(details)}</pre>}
          </div>
          <Moment time={at} />
        </li>
      ))}
    </ol>
  );
}

/** Details are indented for a commit message. */
function outdented(lines: string[]): string {
  const depth = lines.reduce((least, line) => (line.trim() ? Math.min(least, line.search(/\S/)) : least), 4);
  return lines.map((line) => line.slice(depth)).join("\n");
}
