// The run at a glance: what was proved, what the agent is told, and what happened last.
import type { ComponentChildren } from "preact";
import type { Caveat, PageView } from "../../server/views/page-view.ts";
import type { Source } from "../data/source.ts";
import {
  type Appearance,
  failedAttempt,
  GATE_APPEARANCES,
  hasEnded,
  nameOf,
  TASK_APPEARANCES,
} from "../parts/appearance.ts";
import { Snippet } from "../parts/controls.tsx";
import { Dot, Icon } from "../parts/icon.tsx";
import { Pairs } from "../parts/pairs.tsx";
import { Findings } from "../review/findings.tsx";
import { LatestEvents } from "./timeline.tsx";

interface OverviewProps {
  view: PageView;
  source: Source;
  onSelect: (taskId: string) => void;
}

export function Overview({ view, source, onSelect }: OverviewProps): ComponentChildren {
  const { run_id, workdir } = view;
  const params = Object.entries({ ...view.params, ...(workdir && { workdir }) }).filter(([, value]) => value !== "");
  const failed = failedAttempt(view);
  return (
    <>
      {failed && (view.totals.tests || view.totals.concerns.length > 0) && (
        <p class="muted">These results are from the last failed attempt at “{failed.title}”.</p>
      )}
      <Findings findings={view.totals} />
      <Proof view={view} onSelect={onSelect} />
      {/* `tgp run` gives its agent other words than these. */}
      {!view.branch && !view.activity?.driver && (
        <section>
          <h2 class="label">{hasEnded(view) ? "The agent was told" : "The agent is told"}</h2>
          <p class="quote instruction">{view.instruction}</p>
        </section>
      )}
      {source.act && view.state === "work" && !view.activity?.driver && !view.branch && (
        <section>
          <h2 class="label">For an agent that you run yourself</h2>
          <Snippet
            label="Copy the prompt"
            text={`Work on tgp run ${run_id}. Run \`tgp next ${run_id}\`, do only the tasks it gives you, and report each with its report_with. Go on until it tells you to stop.`}
          />
        </section>
      )}
      <section>
        <h2 class="label">Latest</h2>
        <LatestEvents {...{ view, onSelect }} />
      </section>
      <section>
        <h2 class="label">About this run</h2>
        {view.description && <p class="prose">{view.description}</p>}
        <Pairs pairs={[["record", `tgp log ${run_id}`], ...params]} />
      </section>
    </>
  );
}

function Proof({ view: { totals }, onSelect }: Omit<OverviewProps, "source">): ComponentChildren {
  const figures: [number, string, number?][] = [
    [totals.gates_passed, "Gates passed", totals.gates],
    [totals.approvals, "Approvals"],
    [totals.failed_attempts, "Failed attempts"],
  ];
  return (
    <section>
      <h2 class="label">What was proved</h2>
      <dl class="figures">
        {figures.map(([count, name, of]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>
              {count}
              {of !== undefined && <small> / {of}</small>}
            </dd>
          </div>
        ))}
      </dl>
      {totals.proofs.length > 0 && (
        <ul class="proofs">
          {totals.proofs.map((label) => (
            <li key={label} class="done">
              <Icon name="check" />
              {label}
            </li>
          ))}
          {totals.more_proofs > 0 && <li class="muted">and {totals.more_proofs} more</li>}
        </ul>
      )}
      {totals.caveats.map((caveat, index) => {
        const [appearance, words] = wordsFor(caveat);
        return (
          <p class="caveat" key={index}>
            <Dot appearance={appearance} />
            <span>
              <button type="button" class="inline" onClick={() => onSelect(caveat.task_id)}>
                {caveat.title}
              </button>{" "}
              {words}
            </span>
          </p>
        );
      })}
      {totals.more_caveats > 0 && <p class="caveat muted">and {totals.more_caveats} more, marked on the board</p>}
    </section>
  );
}

function wordsFor({ kind, text, by = "" }: Caveat): [Appearance, string] {
  switch (kind) {
    case "override":
      return [TASK_APPEARANCES.overridden, `was overridden by ${nameOf(by)}: ${text}`];
    case "skipped":
      return [TASK_APPEARANCES.skipped, `was skipped: ${text}`];
    case "stale":
      return [GATE_APPEARANCES.stale, `passed “${text}”, but files have changed since.`];
    case "waived":
      return [GATE_APPEARANCES.waived, `passed “${text}” on earlier files. A person later overrode that gate.`];
  }
}
