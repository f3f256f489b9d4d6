// The diff of a review: all of it, or only a part.
import type { ComponentChildren } from "preact";
import { useContext, useMemo } from "preact/hooks";
import type { Review } from "../../app/people/review.ts";
import type { Diff } from "../../server/views/diff.ts";
import type { FileDiff } from "../../worktree/patches.ts";
import { type Loaded, useLoaded } from "../data/loading.ts";
import { noteSeen, seenBefore, unseenPart } from "../data/seen.ts";
import { Changes } from "../diff/changes.tsx";
import { flagsOf, Jumps } from "../diff/flags.tsx";
import { nameOf } from "../parts/appearance.ts";
import { Switch } from "../parts/controls.tsx";
import type { TaskProps } from "../run/task-parts.tsx";

export type Scope = "run" | "since" | "task" | "unreported";

interface ReviewChangesProps extends TaskProps {
  review: Review | undefined;
  unreported: FileDiff[];
  scope: Scope;
  onScope: (scope: Scope) => void;
}

export function ReviewChanges(props: ReviewChangesProps): ComponentChildren {
  const { view, task, source, review, unreported, onScope } = props;
  const { target, jumpTo } = useContext(Jumps);
  const mark = source.act && review?.mark;
  const seen = useMemo(() => seenBefore(view.run_id, mark ?? 0), [mark]);
  // A browser that has shown nothing of the run can only offer what is new since someone's decision, and says whose.
  const decided = seen.size === 0 ? review?.since : undefined;
  const offered: [Scope, string, unknown][] = [
    ["run", "Whole run", true],
    ["since", "Since I last looked", seen.size > 0],
    ["since", `Since ${nameOf(decided?.ruling.by ?? "")} ${decided?.ruling.type} it`, decided],
    ["task", "This task", true],
    ["unreported", "After the report", unreported.length > 0],
  ];
  const options = offered.filter(([, , isOffered]) => isOffered).map(([name, words]): [Scope, string] => [name, words]);
  const wanted = options.some(([name]) => name === props.scope) ? props.scope : "run";
  const part = useLoaded(`${wanted} ${Boolean(review)}`, async () => {
    if (wanted === "task") return source.diff(view.commit, { task: task.task_id });
    return wanted === "since" ? (decided ?? unseenPart(source, review?.files ?? [], seen)) : undefined;
  });
  const diffs: Record<Scope, [Loaded<Diff>, none: string]> = {
    run: [{ data: review }, "The run has changed no file."],
    since: [part.fresh ? part : {}, "No file has changed since then."],
    task: [part.fresh ? part : {}, "This task changed no file."],
    unreported: [{ data: { files: unreported } }, ""],
  };
  const hasTarget = wanted !== "unreported" && diffs[wanted][0].data?.files.some(({ path }) => path === target?.path);
  const scope = target && !hasTarget ? "run" : wanted;
  const [diff, none] = diffs[scope];
  const isReported = scope !== "unreported";
  // Only these two leave the person knowing a file's whole change.
  const showsAll = scope === "run" || (scope === "since" && !decided);
  const onSeen = ({ path }: FileDiff): void => {
    const whole = review?.files.find((file) => file.path === path);
    if (whole && mark) noteSeen(view.run_id, mark, whole);
  };
  return (
    <section id="review-changes">
      <div class="section-top">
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
