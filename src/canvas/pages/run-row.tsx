// One title in the run list: its branch, its state and, if it has stopped, why.
import type { ComponentChildren } from "preact";
import type { ListedRun } from "../../server/live/run-index.ts";
import type { Unstarted } from "../../store/activity.ts";
import { ROUTE } from "../data/api.ts";
import { runAppearance, TASK_APPEARANCES } from "../parts/appearance.ts";
import { Chip } from "../parts/icon.tsx";
import { Ago } from "../parts/time.tsx";

export function Row({ run, onHand }: { run: ListedRun; onHand: (run: ListedRun) => void }): ComponentChildren {
  const { run_id, title, branch, pull_request, progress, failed, stopped } = run;
  return (
    <li>
      <a class="row" href={`${ROUTE.base}/r/${run_id}`}>
        <span class="row-name">
          <strong>{title}</strong>
          <span class="muted">
            <code>{branch ?? run_id}</code>
            {pull_request && ` · pull request ${pull_request.number}`} · <Ago time={run.updated_at} />
            {run.archived && " · archived"}
          </span>
        </span>
        <span class="row-progress">
          <span class="meter">
            <span style={{ width: `${progress.percent}%` }} />
          </span>
          {progress.completed}/{progress.total}
          <span class="unseen"> tasks</span>
        </span>
        <Chip appearance={runAppearance(run, stopped)} />
      </a>
      {(failed || stopped) && (
        <div class="row-why failed">
          <p>{failed ? `${failed.task}: ${failed.error}` : stopped?.message}</p>
          <button type="button" onClick={() => onHand(run)}>
            {failed ? "Retry…" : "Go on…"}
          </button>
        </div>
      )}
    </li>
  );
}

export function UnstartedRow({ unstarted: { title, at, message, hint } }: { unstarted: Unstarted }): ComponentChildren {
  return (
    <li>
      <div class="row">
        <span class="row-name">
          <strong>{title}</strong>
          <span class="muted">
            <Ago time={new Date(at).toISOString()} />
          </span>
        </span>
        <span />
        <Chip appearance={{ ...TASK_APPEARANCES.stopped, word: "Not started" }} />
      </div>
      <div class="row-why failed">
        <p class="prose">
          {message}
          <span class="hint">{hint}</span>
        </p>
      </div>
    </li>
  );
}
