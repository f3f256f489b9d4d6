// The parts that a task's panel and a review share.
import type { ComponentChildren } from "preact";
import type { Tally } from "../../run/rules/approvers.ts";
import type { HumanTask } from "../../run/views/human-task.ts";
import type { PageTask, PageView } from "../../server/views/page-view.ts";
import type { Source } from "../data/source.ts";
import { automaticGates, counted, isMet, nameOf, tallyWords, taskAppearance } from "../parts/appearance.ts";
import { Chip } from "../parts/icon.tsx";
import { spent } from "../parts/time.tsx";
import { Reported } from "./reported.tsx";
import { WholeTimeline } from "./timeline.tsx";

export interface TaskProps {
  view: PageView;
  task: PageTask;
  source: Source;
}

export function PanelBody({ children }: { children: ComponentChildren }): ComponentChildren {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it
    <div class="panel-body" tabIndex={0}>
      {children}
    </div>
  );
}

export function TaskHead({ view, task }: Omit<TaskProps, "source">): ComponentChildren {
  const automatic = automaticGates(task);
  const passed = automatic.filter(({ standing }) => standing === "passed").length;
  const worker = task.spend?.agents.join(", ") ?? (task.worker === "agent" ? undefined : task.worker);
  return (
    <section>
      <div class="task-title">
        <h2>{task.title}</h2>
        <Chip appearance={taskAppearance(view, task)} />
      </div>
      <p class="muted facts">
        <code>{task.task_id}</code>
        {task.stage <= view.progress.stages_total && <span>Stage {task.stage}</span>}
        {worker && <span>Worked by {worker}</span>}
        {task.spend && <span>{spent(task.spend)}</span>}
        {task.status === "awaiting_approval" && automatic.length > 0 && (
          <span>
            {passed} of {counted(automatic.length, "automatic gate")} passed
          </span>
        )}
        {task.rework && task.rework.used > 0 && (
          <span>
            Sent back {task.rework.used} of {counted(task.rework.max, "time")}
          </span>
        )}
        {task.attempts > 0 && !task.rework?.on_retry && (
          <span>
            {task.attempts} of {task.max_attempts} attempts failed
          </span>
        )}
      </p>
      <Notices task={task} />
    </section>
  );
}

export function Brief({ task: { description, done_when } }: { task: HumanTask }): ComponentChildren {
  return (
    (description || done_when) && (
      <section>
        <h3 class="label">The task</h3>
        {description && <p class="prose">{description}</p>}
        {done_when && (
          <p class="prose">
            <strong>Done when:</strong> {done_when}
          </p>
        )}
      </section>
    )
  );
}

export function TaskReport({ task: { report } }: { task: HumanTask }): ComponentChildren {
  return (
    report && (
      <section>
        <h3 class="label">The agent reports</h3>
        <Reported report={report} />
      </section>
    )
  );
}

export function TaskTimeline({ view, task, source }: TaskProps): ComponentChildren {
  return (
    task.turn && (
      <section>
        <h3 class="label">Timeline</h3>
        <WholeTimeline {...{ view, source }} taskId={task.task_id} />
      </section>
    )
  );
}

function Notices({ task: { status, approval, error, feedback, skipped } }: { task: HumanTask }): ComponentChildren {
  const skips = {
    override: `Overridden by ${nameOf(skipped?.by ?? "")}. This is not a pass.`,
    agent: "Skipped by the agent.",
    when: "Skipped by its condition:",
  };
  const givenFor = ({ approved }: Tally): string =>
    (approval?.given ?? [])
      .filter(({ name }) => approved.includes(name.toLowerCase()))
      .map(({ name, signed }) => `${name} (${signed ? "signed" : "not signed"})`)
      .join(", ");
  // Concerns have a section of their own.
  const asked =
    status === "awaiting_approval" ? (approval?.reasons ?? []).filter(({ kind }) => kind !== "concern") : [];
  const notices = [
    ...asked.map(({ kind, text }) => (kind === "manual" ? ["awaiting", text, ""] : ["awaiting", "", text])),
    ...(approval?.tallies ?? []).map((tally) => [isMet(tally) ? "done" : "plain", tallyWords(tally), givenFor(tally)]),
    approval?.by && !approval.tallies && ["done", `Approved by ${nameOf(approval.by)}.`, approval.note],
    skipped && [
      skipped.how === "override" ? "override" : "plain",
      skips[skipped.how],
      skipped.reason + (skipped.gates?.length ? ` (gates overridden: ${skipped.gates.join(", ")})` : ""),
    ],
    error && ["failed", "", error],
    feedback && ["override", "Sent back:", feedback],
  ];
  return notices.map(
    (notice, index) =>
      notice && (
        <p key={index} class={`callout ${notice[0]}`}>
          {notice[1] && <strong>{notice[1]} </strong>}
          {notice[2]}
        </p>
      ),
  );
}
