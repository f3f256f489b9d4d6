// A task that waits for a person: the evidence, the change, and the decision.

import type { ComponentChildren } from "preact";
import { useContext, useEffect, useMemo, useState } from "preact/hooks";
import type { Review } from "../../app/people/review.ts";
import { listed, shortName } from "../../run/text.ts";
import type { Diff } from "../../server/views/diff.ts";
import type { FileDiff } from "../../worktree/patches.ts";
import { type Loaded, useLoaded } from "../data/loading.ts";
import { noteSeen, seenBefore, unseenPart } from "../data/seen.ts";
import type { TaskProps } from "../data/source.ts";
import { Changes } from "../diff/changes.tsx";
import { flagsOf, Jumps } from "../diff/flags.tsx";
import { counted } from "../parts/appearance.ts";
import { Callout, Refused, Scrolling } from "../parts/blocks.tsx";
import { Button, Switch } from "../parts/controls.tsx";
import { Gates } from "../run/gates.tsx";
import { Brief, TaskHead, TaskReport, TaskTimeline } from "../run/task.tsx";
import { Decision } from "./decision.tsx";
import { Earlier, Findings, Skips } from "./findings.tsx";

const WORKTREE_POLL_MS = 2000;
// A capture holds up the server, so in a large worktree it may take at most a tenth of the time.
const WORKTREE_REST = 9;

/** It is made anew for each report. */
export function ReviewPanel(props: TaskProps): ComponentChildren {
  const { view, task, source } = props;
  const loaded = useLoaded(view.commit, () => source.review(task.task_id, source.act ? {} : { at: view.commit }));
  // The run may have moved on between the page's snapshot and this answer.
  const review = loaded.data?.asked === task.turn ? loaded.data : undefined;
  const { jumpTo } = useContext(Jumps);
  const unreported = useUnreported(props) ?? review?.unreported ?? [];
  const [scope, setScope] = useState<Scope>("run");
  const show = (wanted: Scope): void => {
    jumpTo(undefined);
    setScope(wanted);
    document.getElementById("review-changes")?.scrollIntoView();
  };

  return (
    <>
      <Scrolling>
        <TaskHead {...props} />
        <Refused problem={loaded.problem} />
        {review?.uncovered && (
          <section>
            <Callout tone="failed">{review.uncovered}</Callout>
          </section>
        )}
        <div class="lead">
          {review && (
            <>
              <Findings findings={review} />
              <Skips skips={review.skips} />
              <Earlier evidence={review} />
            </>
          )}
          <TaskReport task={task} />
        </div>
        {view.changed_paths !== null && !loaded.problem && (
          <ReviewChanges {...{ ...props, review, unreported, scope }} onScope={setScope} />
        )}
        <Gates {...props} />
        <Brief task={task} />
        <TaskTimeline {...props} />
      </Scrolling>
      {source.act && (
        <Decision {...props} act={source.act} files={review?.files}>
          {unreported.length > 0 && (
            <Callout lead={`${counted(unreported.length, "file")} changed after this report:`} alert>
              {listed(unreported.map(({ path }) => path))}. No gate has seen that, and approving does not cover it.{" "}
              <Button class="inline" text="Show the edits" onClick={() => show("unreported")} />
            </Callout>
          )}
        </Decision>
      )}
    </>
  );
}

/** Nothing tells the server when a file is saved, so the page asks while it is looked at. */
function useUnreported({ task, source }: TaskProps): FileDiff[] | undefined {
  const read = source.act && source.unreported;
  const [files, setFiles] = useState<FileDiff[]>();
  useEffect(() => {
    let wanted = true;
    const look = async (): Promise<void> => {
      if (!wanted || !read) return;
      const began = Date.now();
      const now = document.hidden ? undefined : await read(task.task_id).catch(() => undefined);
      if (now) setFiles((before) => (JSON.stringify(before) === JSON.stringify(now.files) ? before : now.files));
      setTimeout(look, Math.max(WORKTREE_POLL_MS, WORKTREE_REST * (Date.now() - began)));
    };
    setTimeout(look, WORKTREE_POLL_MS);
    return () => {
      wanted = false;
    };
  }, [Boolean(read)]);
  return read && files;
}

export type Scope = "run" | "since" | "task" | "unreported";

interface ReviewChangesProps extends TaskProps {
  review: Review | undefined;
  unreported: FileDiff[];
  scope: Scope;
  onScope: (scope: Scope) => void;
}

/** The diff of a review: all of it, or only a part. */
function ReviewChanges(props: ReviewChangesProps): ComponentChildren {
  const { view, task, source, review, unreported, onScope } = props;
  const { target, jumpTo } = useContext(Jumps);
  const mark = source.act && review?.mark;
  const seen = useMemo(() => seenBefore(view.run_id, mark ?? 0), [mark]);
  // A browser that has shown nothing of the run can only offer what is new since someone's decision, and says whose.
  const decided = seen.size === 0 ? review?.since : undefined;
  const offered: [Scope, string, unknown][] = [
    ["run", "Whole run", true],
    ["since", "Since I last looked", seen.size > 0],
    ["since", `Since ${shortName(decided?.ruling.by ?? "")} ${decided?.ruling.type} it`, decided],
    ["task", "This task", true],
    ["unreported", "After the report", unreported.length > 0],
  ];
  const options = offered.filter(([, , isOffered]) => isOffered).map(([name, words]): [Scope, string] => [name, words]);
  const wanted = options.some(([name]) => name === props.scope) ? props.scope : "run";
  const part = useLoaded(`${wanted} ${Boolean(review)}`, async () => {
    if (wanted === "task") return source.diff(view.commit, { task: task.task_id });
    return wanted === "since" ? (decided ?? unseenPart(source, review?.files ?? [], seen)) : undefined;
  });
  const diffs: Record<Scope, [Loaded<Diff | undefined>, none: string]> = {
    run: [{ data: review }, "The run has changed no file."],
    since: [part.fresh ? part : {}, "No file has changed since then."],
    task: [part.fresh ? part : {}, "This task changed no file."],
    unreported: [{ data: { files: unreported } }, ""],
  };
  const hasTarget = wanted !== "unreported" && diffs[wanted][0].data?.files.some(({ path }) => path === target?.path);
  const scope = target && !hasTarget ? "run" : wanted;
  const [diff, none] = diffs[scope];
  const isReported = scope !== "unreported";
  // A file counts as seen only in these two views, since the others show just a part of its change.
  const showsAll = scope === "run" || (scope === "since" && !decided);
  const onSeen = ({ path }: FileDiff): void => {
    const whole = review?.files.find((file) => file.path === path);
    if (whole && mark) noteSeen(view.run_id, mark, whole);
  };
  return (
    <section id="review-changes">
      <div class="section-top across">
        <h3 class="label">Changes</h3>
        <Switch
          label="Which changes"
          value={scope}
          options={options}
          onChange={(chosen) => {
            jumpTo(undefined);
            onScope(chosen);
          }}
        />
      </div>
      <Changes
        key={scope}
        {...{ diff, none, source }}
        commenting={
          source.act && isReported
            ? { runId: view.run_id, task: task.task_id, newSideOnly: scope !== "run" }
            : undefined
        }
        flags={review && isReported ? flagsOf(review) : []}
        onSeen={source.act && showsAll ? onSeen : undefined}
      />
    </section>
  );
}
