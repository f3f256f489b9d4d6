// What a person must know before anything else.

import type { ComponentChildren, RenderableProps } from "preact";
import { useState } from "preact/hooks";
import { duration } from "../../run/text.ts";
import type { HumanTask } from "../../run/views/human-task.ts";
import type { RunListing } from "../../server/live/run-index.ts";
import type { LocalActivity } from "../../server/views/activity.ts";
import { get, ROUTE } from "../data/api.ts";
import { askedAbout, useDraft } from "../data/draft.ts";
import { useLoaded, useNow } from "../data/loading.ts";
import type { RunProps } from "../data/source.ts";
import { type Appearance, currentTasks, hasEnded, TASK_APPEARANCES, takesNotes } from "../parts/appearance.ts";
import { Warnings } from "../parts/blocks.tsx";
import { Button } from "../parts/controls.tsx";
import { Dot } from "../parts/icon.tsx";
import { Moment, Since, spent } from "../parts/time.tsx";
import { HandOver } from "../review/hand-over.tsx";
import { Output } from "./gates.tsx";

interface BannersProps extends RunProps {
  past: boolean;
  warnings: string[];
  /** This person has just decided something here. */
  hasActed: boolean;
  onLatest: () => void;
}

const CLOCK: Appearance = { tone: "plain", icon: "clock", word: "" };

export function Banners({ view, past, warnings, hasActed, onSelect, onLatest }: BannersProps): ComponentChildren {
  const open = hasEnded(view) ? [] : currentTasks(view);
  const failed = open.filter(({ status }) => status === "failed");
  const awaiting = open.filter(({ status }) => status === "awaiting_approval");
  const isReplaced = useDraft(view.run_id, (draft) => awaiting.some((task) => askedAbout(draft, task) === "replaced"));
  const [handing, setHanding] = useState(false);
  if (past) {
    return (
      <Banner appearance={CLOCK} heading="Looking back" action={["Back to latest", onLatest]}>
        The run as it stood at <Moment time={view.updated_at} />.
      </Banner>
    );
  }
  const { activity } = view;
  const isHeld = ({ task_id, status }: HumanTask): boolean =>
    status === "in_progress" && !activity?.expired.includes(task_id);
  const unclaimed = activity && !activity.driver && view.state === "work" && !open.some(isHeld);
  const handOver = (words: string): BannerProps["action"] => [words, () => setHanding(true)];
  const idle = activity?.idle_since;
  const named = ([first, ...more]: HumanTask[]): string =>
    `“${first?.title}”${more.length > 0 ? ` and ${more.length} more` : ""}`;
  const show = (tasks: HumanTask[]) => () => tasks[0] && onSelect(tasks[0].task_id);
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
      {activity?.stopped && (
        <Banner appearance={TASK_APPEARANCES.stopped} heading="Stopped" action={handOver("Go on…")}>
          {activity.stopped.message}
          {activity.stopped.hint && <span class="hint">{activity.stopped.hint}</span>}
        </Banner>
      )}
      {activity?.driver && <Driver driver={activity.driver} />}
      {unclaimed && (
        <Banner appearance={CLOCK} heading="Waiting for an agent" action={handOver("Hand to an agent…")}>
          {activity.expired.length > 0 ? "The last agent has not been heard from in time." : "Nobody is working on it."}{" "}
          In a terminal:{" "}
          <code>
            tgp {view.branch ? "run" : "next"} {view.run_id}
          </code>
        </Banner>
      )}
      {activity && takesNotes(view) && !activity.driver && (
        <Banner appearance={TASK_APPEARANCES.completed} heading="Finished" action={handOver("Ask for a change…")}>
          Its branch is <code>{view.branch}</code>.
        </Banner>
      )}
      {hasActed && failed.length + awaiting.length === 0 && <NextRun after={view.run_id} />}
      {handing && <HandOver run={{ ...view, stopped: activity?.stopped }} onClose={() => setHanding(false)} />}
      {idle && !unclaimed && (
        <Banner appearance={CLOCK} heading="Agent idle" action={handOver("Hand to an agent…")}>
          <span aria-live="off">
            No call for <Since time={idle} />. It may be deep in its work, or it may have stopped.
          </span>
        </Banner>
      )}
      <Warnings of={warnings} />
    </>
  );
}

function NextRun({ after }: { after: string }): ComponentChildren {
  const { data } = useLoaded("", () => get<RunListing>("runs?group=needs_person&limit=2"));
  const next = data?.runs.find(({ run_id }) => run_id !== after);
  if (!next) return null;
  return (
    <Banner
      appearance={TASK_APPEARANCES.awaiting_approval}
      heading="Another run needs you"
      action={["Open it", () => location.assign(`${ROUTE.base}/r/${next.run_id}`)]}
    >
      {next.title}
    </Banner>
  );
}

interface BannerProps {
  appearance: Appearance;
  heading: string;
  action?: [words: string, act: () => void];
}

function Banner({ appearance, heading, action, children }: RenderableProps<BannerProps>): ComponentChildren {
  return (
    <div class={`banner across tinted ${appearance.tone}`}>
      <Dot appearance={appearance} />
      <p>
        <strong>{heading}</strong> <span>{children}</span>
      </p>
      {action && <Button text={action[0]} onClick={action[1]} />}
    </div>
  );
}

/** What `tgp run` is doing. */
function Driver({ driver }: { driver: NonNullable<LocalActivity["driver"]> }): ComponentChildren {
  const { agent, task, phase, since, gate, lines, usage, retry } = driver;
  const now = useNow(1000);
  const output = lines.length > 0 && <Output text={lines.join("\n")} follows />;
  if (phase === "waiting") return null;
  // The banner above says why.
  if (phase === "stopped") return output;
  const heading = {
    agent: `${agent} is working on ${task}`,
    gates: (gate ?? task) ? `Checking ${gate ?? task}` : "Starting",
    queued: "Waiting for another run's gates to finish",
    retrying: `${agent} failed, and will be tried again${retry ? ` in ${duration(retry.at - now)}` : ""}`,
  }[phase];
  // The time of a turn is added to the usage only when the turn ends.
  const inAll = { ...usage, ms: usage.ms + (phase === "agent" ? Math.max(0, now - since) : 0) };
  return (
    <section class="driver stack tinted running" aria-label="Agent activity" aria-live="off">
      <p class="across">
        <Dot appearance={TASK_APPEARANCES.in_progress} />
        <strong>{heading}</strong>
        <span class="muted facts">
          <span>{duration(now - since)}</span>
          <span>In all {spent(inAll)}</span>
        </span>
      </p>
      {phase === "retrying" && retry && <p class="prose">{retry.cause}</p>}
      {output}
    </section>
  );
}
