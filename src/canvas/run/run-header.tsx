import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { duration } from "../../run/text.ts";
import type { PageView } from "../../server/views/page-view.ts";
import { useAction } from "../data/loading.ts";
import type { RunProps } from "../data/source.ts";
import { counted, hasEnded, runAppearance, taskAppearance, tasksOf } from "../parts/appearance.ts";
import { Facts, Refused } from "../parts/blocks.tsx";
import { Button, CopyButton, Dialog, Field, onSingleClick } from "../parts/controls.tsx";
import { Chip } from "../parts/icon.tsx";
import { Ago, spent } from "../parts/time.tsx";

export function RunHeader(props: RunProps & { linkable: boolean; onDetails: () => void }): ComponentChildren {
  const { view, linkable, onDetails } = props;
  const { act } = props.source;
  const { completed, total, stage, stages_total } = view.progress;
  const { busy, problem, run } = useAction(view.state);
  const [aborting, setAborting] = useState(false);
  const paused = view.state === "paused";
  return (
    <div class="head across">
      <div class="head-name">
        <div class="head-title across">
          <h1 class="clipped" title={view.title}>
            {view.title}
          </h1>
          <Chip appearance={runAppearance(view, view.activity?.stopped)} />
        </div>
        <Facts>
          <span class="wide-only">{view.template}</span>
          {view.branch && <code>{view.branch}</code>}
          {view.pull_request && (
            <span>
              <a class="outside" href={view.pull_request.url} target="_blank" rel="noreferrer">
                Pull request {view.pull_request.number}
              </a>
            </span>
          )}
          {`Stage ${stage} of ${stages_total}`}
          {`${completed.toLocaleString("en")} of ${counted(total, "task")}`}
          <span>
            Started <Ago time={view.created_at} />
          </span>
          {hasEnded(view) && `Took ${duration(Date.parse(view.updated_at) - Date.parse(view.created_at))}`}
          {view.totals.spend && `Agents used ${spent(view.totals.spend)}`}
        </Facts>
      </div>
      <div class="buttons">
        <Button class="narrow-only" text="Details" onClick={onDetails} />
        {linkable && <CopyButton text={location.origin + location.pathname} label="Copy link" icon="link" />}
        {act && (
          <Button
            icon={paused ? "play" : "pause"}
            text={paused ? "Resume" : "Pause"}
            disabled={busy}
            onClick={onSingleClick(() => run(() => act(paused ? "resume" : "pause", {})))}
          />
        )}
        {act && <Button class="danger" icon="stop" text="Abort" onClick={() => setAborting(true)} />}
      </div>
      <Refused problem={problem} />
      <Progress view={view} />
      {act && aborting && (
        <Dialog
          title="Abort this run?"
          confirm="Abort run"
          danger
          onConfirm={(fields) => act("abort", fields)}
          onClose={() => setAborting(false)}
        >
          <p class="muted">The agent is told to stop, and the run cannot be resumed. Its files stay as they are.</p>
          <Field name="Reason" optional>
            <input name="reason" autocomplete="off" />
          </Field>
        </Dialog>
      )}
    </div>
  );
}

/** One segment a task. In a long run, one for each standing. */
function Progress({ view }: { view: PageView }): ComponentChildren {
  const { completed, skipped, failed, total } = view.progress;
  const counts = { done: completed - skipped, skipped, failed, plain: total - completed - failed };
  const segments =
    total > 40
      ? Object.entries(counts).flatMap(([name, size]) => (size > 0 ? [{ name, size }] : []))
      : tasksOf(view)
          .map((task) => taskAppearance(view, task))
          .map(({ tone, icon }) => ({ name: icon === "skip" ? "skipped" : tone, size: 1 }));
  return (
    <div class="segments" role="progressbar" aria-label="Tasks done" aria-valuenow={view.progress.percent}>
      {segments.map(({ name, size }, index) => (
        <span key={index} class={name} style={{ flexGrow: size }} />
      ))}
    </div>
  );
}
