// What a person must know before anything else.
import type { ComponentChildren } from "preact";
import type { HumanTask } from "../../run/human-task.ts";
import type { PageView } from "../../server/views/page-view.ts";
import { type Appearance, currentTasks, hasEnded, TASK_APPEARANCES } from "../parts/appearance.ts";
import { Dot } from "../parts/icon.tsx";
import { Moment, Since } from "../parts/time.tsx";
import { draftOf } from "../review/draft.ts";
import { Driver } from "./driver.tsx";

interface BannersProps {
  view: PageView;
  past: boolean;
  warnings: string[];
  onSelect: (taskId: string) => void;
  onLatest: () => void;
}

const CLOCK: Appearance = { tone: "plain", icon: "clock", word: "" };

export function Banners({ view, past, warnings, onSelect, onLatest }: BannersProps): ComponentChildren {
  if (past) {
    return (
      <Banner appearance={CLOCK} heading="Looking back" action={["Back to latest", onLatest]}>
        The run as it stood at <Moment time={view.updated_at} />.
      </Banner>
    );
  }
  const open = hasEnded(view) ? [] : currentTasks(view);
  const failed = open.filter(({ status }) => status === "failed");
  const awaiting = open.filter(({ status }) => status === "awaiting_approval");
  const { activity } = view;
  // An export has no activity, and nobody rules in it.
  const isReplaced = activity && awaiting.filter((task) => draftOf(view.run_id, task).replaced).length > 0;
  const isHeld = ({ task_id, status }: HumanTask): boolean =>
    status === "in_progress" && !activity?.expired.includes(task_id);
  const unclaimed = activity && !activity.driver && view.state === "work" && !open.some(isHeld);
  const idle = activity?.idle_since;
  const named = ([first, ...more]: HumanTask[]): string =>
    `“${first?.title}”${more.length > 0 ? ` and ${more.length} more` : ""}`;
  const show =
    ([first]: HumanTask[]) =>
    () =>
      first && onSelect(first.task_id);
  return (
    <>
      {failed.length > 0 && (
        <Banner
          appearance={TASK_APPEARANCES.failed}
          heading={view.state === "blocked" ? "Blocked" : "A task failed"}
          action={["Decide", show(failed)]}
        >
          {named(failed)} failed. The agent cannot go past it until you retry or skip it.
        </Banner>
      )}
      {awaiting.length > 0 && (
        <Banner
          appearance={TASK_APPEARANCES.awaiting_approval}
          heading={isReplaced ? "Reported again" : "Needs your approval"}
          action={["Review", show(awaiting)]}
        >
          {named(awaiting)} {awaiting.length > 1 ? "are" : "is"} ready for you.
        </Banner>
      )}
      {view.state === "paused" && (
        <Banner appearance={TASK_APPEARANCES.paused} heading="Paused">
          The agent can report nothing until you resume the run.
        </Banner>
      )}
      {view.state === "aborted" && (
        <Banner appearance={TASK_APPEARANCES.stopped} heading="Aborted">
          {view.abort_reason || "No reason was given."}
        </Banner>
      )}
      {activity?.driver && <Driver driver={activity.driver} />}
      {unclaimed && (
        <Banner appearance={CLOCK} heading="Waiting for an agent">
          {activity.expired.length > 0 ? "The agent's lease has run out." : "Nobody has claimed the open work."} An
          agent takes it with <code>tgp next {view.run_id}</code>
        </Banner>
      )}
      {idle && !unclaimed && (
        <Banner appearance={CLOCK} heading="Agent idle">
          <span aria-live="off">
            No call for <Since time={idle} />. It may be deep in its work, or it may have stopped.
          </span>
        </Banner>
      )}
      {warnings.map((warning) => (
        <p class="callout awaiting" key={warning}>
          {warning}
        </p>
      ))}
    </>
  );
}

interface BannerProps {
  appearance: Appearance;
  heading: string;
  action?: [words: string, act: () => void];
  children: ComponentChildren;
}

function Banner({ appearance, heading, action, children }: BannerProps): ComponentChildren {
  return (
    <div class={`banner ${appearance.tone}`}>
      <Dot appearance={appearance} />
      <p>
        <strong>{heading}</strong> <span>{children}</span>
      </p>
      {action && (
        <button type="button" onClick={action[1]}>
          {action[0]}
        </button>
      )}
    </div>
  );
}
