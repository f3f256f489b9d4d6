// A task that waits for a person: the evidence, the change, and the ruling.
import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Review } from "../../app/people/review.ts";
import type { FileDiff } from "../../worktree/patches.ts";
import { type Loaded, useLoaded } from "../data/loading.ts";
import { Changes } from "../diff/changes.tsx";
import { type Commenting, isAt } from "../diff/comments.tsx";
import { counted, listed } from "../parts/appearance.ts";
import { Refused, Switch } from "../parts/controls.tsx";
import { Gates } from "../run/gates.tsx";
import { Brief, PanelBody, TaskHead, type TaskProps, TaskReport, TaskTimeline } from "../run/task-parts.tsx";
import { Decision } from "./decision.tsx";
import { type Drafting, draftOf } from "./draft.ts";
import { Earlier, Findings, Skips } from "./findings.tsx";

const WORKTREE_POLL_MS = 2000;
// A capture holds up the server, so in a large worktree it may take at most a tenth of the time.
const WORKTREE_REST = 9;

type Scope = "run" | "since" | "task" | "unreported";

/** It is made anew for each report. */
export function ReviewPanel(props: TaskProps): ComponentChildren {
  const { view, task, source } = props;
  const drafting = source.act && draftOf(view.run_id, task);
  const loaded = useLoaded(view.commit, () =>
    source.review(task.task_id, source.act ? { since: drafting?.draft.since } : { at: view.commit }),
  );
  // The run may have moved on between the page's snapshot and this answer.
  const review = loaded.data?.asked === task.turn ? loaded.data : undefined;
  useEffect(() => {
    if (review && drafting && !drafting.replaced) drafting.change({ mark: review.mark });
  }, [review?.mark, Boolean(drafting?.replaced)]);
  const unreported = useUnreported(props) ?? review?.unreported ?? [];
  const [scope, setScope] = useState<Scope>("run");
  const show = (wanted: Scope): void => {
    setScope(wanted);
    document.getElementById("review-changes")?.scrollIntoView();
  };

  return (
    <>
      <PanelBody>
        <TaskHead {...{ view, task }} />
        <Refused problem={loaded.problem} />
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
          <ReviewChanges {...{ ...props, review, unreported, drafting, scope }} onScope={setScope} />
        )}
        <Gates {...props} />
        <Brief task={task} />
        <TaskTimeline {...props} />
      </PanelBody>
      {source.act && (
        <Decision {...props} act={source.act} review={review}>
          {unreported.length > 0 && (
            <p class="callout awaiting" role="alert">
              <strong>{counted(unreported.length, "file")} changed after this report:</strong>{" "}
              {listed(unreported.map(({ path }) => path))}. No gate has seen that, and approving does not cover it.{" "}
              <button type="button" class="inline" onClick={() => show("unreported")}>
                Show the edits
              </button>
            </p>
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

interface ReviewChangesProps extends TaskProps {
  review: Review | undefined;
  unreported: FileDiff[];
  drafting: Drafting | undefined;
  scope: Scope;
  onScope: (scope: Scope) => void;
}

function ReviewChanges(props: ReviewChangesProps): ComponentChildren {
  const { view, task, source, review, unreported, drafting, onScope } = props;
  const since = review?.since;
  const offered: [Scope, string, unknown][] = [
    ["run", "Whole run", true],
    ["since", since?.ruling ? `Since it was ${since.ruling.type}` : "Since I last looked", since],
    ["task", "This task", true],
    ["unreported", "After the report", unreported.length > 0],
  ];
  const options = offered.filter(([, , isOffered]) => isOffered).map(([name, words]): [Scope, string] => [name, words]);
  const scope = options.some(([name]) => name === props.scope) ? props.scope : "run";
  const own = useLoaded(String(scope === "task"), async () =>
    scope === "task" ? source.diff(view.commit, { task: task.task_id }) : undefined,
  );
  const diffs: Record<Scope, [Loaded<{ files: FileDiff[] }>, none: string]> = {
    run: [{ data: review }, "The run has changed no file."],
    since: [{ data: since }, "No file has changed since then."],
    task: [own, "This task changed no file."],
    unreported: [{ data: { files: unreported } }, ""],
  };
  const [diff, none] = diffs[scope];
  const commenting: Commenting | undefined =
    drafting && !drafting.replaced && scope !== "unreported"
      ? {
          comments: drafting.draft.comments,
          newSideOnly: scope !== "run",
          save(comment) {
            // The lines may have been drawn before other files got their comments.
            const others = draftOf(view.run_id, task).draft.comments.filter((other) => !isAt(other, comment));
            drafting.change({ comments: comment.text ? [...others, comment] : others });
          },
        }
      : undefined;
  return (
    <section id="review-changes">
      <div class="section-top">
        <h3 class="label">Changes</h3>
        <Switch label="Which changes" value={scope} options={options} onChange={onScope} />
      </div>
      <Changes key={scope} {...{ diff, none, source, commenting }} />
    </section>
  );
}
