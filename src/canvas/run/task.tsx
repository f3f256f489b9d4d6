// One task in the panel: what was asked, what was reported, the evidence, and its controls.
// A review is built from the same parts.

import type { ComponentChildren } from "preact";
import { type Tally, tallyText } from "../../run/rules/approvers.ts";
import { shortName } from "../../run/text.ts";
import type { HumanTask } from "../../run/views/human-task.ts";
import { useLoaded } from "../data/loading.ts";
import type { TaskProps } from "../data/source.ts";
import { Changes } from "../diff/changes.tsx";
import { flagsOf } from "../diff/flags.tsx";
import { counted, isMet, isOpen, TASK_APPEARANCES, taskAppearance } from "../parts/appearance.ts";
import { Callout, Facts, Reported, Scrolling, Section } from "../parts/blocks.tsx";
import { Chip } from "../parts/icon.tsx";
import { spent } from "../parts/time.tsx";
import { Decision } from "../review/decision.tsx";
import { Findings } from "../review/findings.tsx";
import { Gates } from "./gates.tsx";
import { WholeTimeline } from "./timeline.tsx";

export function TaskDetail(props: TaskProps): ComponentChildren {
  const { view, task, source } = props;
  const attempt =
    isOpen(task) && (task.status === "failed" || task.gates.some(({ standing }) => standing === "failed"));
  const hasChange =
    view.changed_paths !== null && (attempt || task.status === "completed" || task.skipped?.how === "override");
  const loaded = useLoaded(`${hasChange} ${task.turn}`, async () =>
    hasChange ? source.diff(view.commit, { task: task.task_id, attempt }) : undefined,
  );
  const diff = loaded.fresh ? loaded : { data: undefined };
  const attemptTitle = diff.data?.is_worktree ? "Unreported edits in the worktree" : "Changes in the failed attempt";
  return (
    <>
      <Scrolling>
        <TaskHead {...props} />
        {task.attempt && <Findings findings={task.attempt} />}
        {task.report ? <TaskReport task={task} /> : <Brief task={task} />}
        <Gates {...props} />
        {hasChange && (
          <Section title={attempt ? attemptTitle : "Changes"}>
            <Changes
              {...{ diff, source }}
              none={`This ${attempt ? "attempt" : "task"} changed no file.`}
              flags={task.attempt && !diff.data?.is_worktree ? flagsOf(task.attempt) : []}
              commenting={
                source.act && attempt ? { runId: view.run_id, task: task.task_id, newSideOnly: true } : undefined
              }
            />
          </Section>
        )}
        {task.report && <Brief task={task} />}
        <TaskTimeline {...props} />
      </Scrolling>
      {source.act && isOpen(task) && taskAppearance(view, task) !== TASK_APPEARANCES.locked && (
        <Decision {...props} act={source.act} files={diff.data?.files} />
      )}
    </>
  );
}

export function TaskHead({ view, task }: TaskProps): ComponentChildren {
  const { stage, spend, rework, attempts } = task;
  const automatic = task.gates.filter(({ type, standing }) => type !== "manual" && standing !== "left_out");
  const passed = automatic.filter(({ standing }) => standing === "passed").length;
  const showsGates = task.status === "awaiting_approval" && automatic.length > 0;
  const worker = spend?.agents.join(", ") ?? (task.worker === "agent" ? undefined : task.worker);
  return (
    <section>
      <div class="task-title section-top across">
        <h2>{task.title}</h2>
        <Chip appearance={taskAppearance(view, task)} />
      </div>
      <Facts>
        <code>{task.task_id}</code>
        {stage <= view.progress.stages_total && `Stage ${stage}`}
        {worker && `Worked by ${worker}`}
        {spend && spent(spend)}
        {showsGates && `${passed} of ${counted(automatic.length, "automatic gate")} passed`}
        {rework && rework.used > 0 && `Sent back ${rework.used} of ${counted(rework.max, "time")}`}
        {attempts > 0 && !rework?.on_retry && `${attempts} of ${task.max_attempts} attempts failed`}
      </Facts>
      <Notices task={task} />
    </section>
  );
}

export function Brief({ task: { description, done_when } }: { task: HumanTask }): ComponentChildren {
  if (!description && !done_when) return null;
  return (
    <Section title="The task">
      {description && <p class="prose">{description}</p>}
      {done_when && (
        <p class="prose">
          <strong>Done when:</strong> {done_when}
        </p>
      )}
    </Section>
  );
}

export function TaskReport({ task: { report } }: { task: HumanTask }): ComponentChildren {
  return (
    report && (
      <Section title="The agent reports">
        <Reported report={report} />
      </Section>
    )
  );
}

export function TaskTimeline(props: TaskProps): ComponentChildren {
  return (
    props.task.turn && (
      <Section title="Timeline">
        <WholeTimeline {...props} />
      </Section>
    )
  );
}

function Notices({ task: { status, approval, error, feedback, skipped } }: { task: HumanTask }): ComponentChildren {
  const skips = {
    override: `Overridden by ${shortName(skipped?.by ?? "")}. This is not a pass.`,
    agent: "Skipped by the agent.",
    when: "Skipped by its condition:",
  };
  const givenFor = ({ approved }: Tally): string =>
    (approval?.given ?? [])
      .filter(({ name }) => approved.includes(name.toLowerCase()))
      .map(({ name, signed }) => `${name} (${signed ? "signed" : "not signed"})`)
      .join(", ");
  const excused = skipped?.gates?.length ? ` (gates overridden: ${skipped.gates.join(", ")})` : "";
  // Concerns have a section of their own.
  const asked =
    status === "awaiting_approval" ? (approval?.reasons ?? []).filter(({ kind }) => kind !== "concern") : [];
  return (
    <>
      {asked.map(({ kind, text }) => (
        <Callout key={text}>{kind === "manual" ? <strong>{text}</strong> : text}</Callout>
      ))}
      {approval?.tallies?.map((tally, index) => (
        <Callout key={index} tone={isMet(tally) ? "done" : "plain"} lead={tallyText(tally)}>
          {givenFor(tally)}
        </Callout>
      ))}
      {approval?.by && !approval.tallies && (
        <Callout tone="done" lead={`Approved by ${shortName(approval.by)}.`}>
          {approval.note}
        </Callout>
      )}
      {skipped && (
        <Callout tone={skipped.how === "override" ? "override" : "plain"} lead={skips[skipped.how]}>
          {skipped.reason + excused}
        </Callout>
      )}
      {error && <Callout tone="failed">{error}</Callout>}
      {feedback && (
        <Callout tone="override" lead="Sent back:">
          {feedback}
        </Callout>
      )}
    </>
  );
}
