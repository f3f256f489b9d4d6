// The run at a glance: what was proved, what the agent is told, and what happened last.

import type { ComponentChildren } from "preact";
import { shortName } from "../../run/text.ts";
import type { Caveat } from "../../server/views/page-view.ts";
import type { RunProps } from "../data/source.ts";
import { type Appearance, failedAttempt, GATE_APPEARANCES, hasEnded, TASK_APPEARANCES } from "../parts/appearance.ts";
import { Check, Marked, Pairs, Section } from "../parts/blocks.tsx";
import { Button, Snippet } from "../parts/controls.tsx";
import { Findings } from "../review/findings.tsx";
import { LatestEvents } from "./timeline.tsx";

export function Overview(props: RunProps): ComponentChildren {
  const { view, source } = props;
  const { run_id, workdir } = view;
  const params = Object.entries({ ...view.params, ...(workdir && { workdir }) }).filter(([, value]) => value !== "");
  const failed = failedAttempt(view);
  return (
    <>
      {failed && (view.totals.tests || view.totals.concerns.length > 0) && (
        <p class="muted">These results are from the last failed attempt at “{failed.title}”.</p>
      )}
      <Findings findings={view.totals} />
      <Proof {...props} />
      {/* `tgp run` gives its agent other words than these. */}
      {!view.branch && !view.activity?.driver && (
        <Section title={hasEnded(view) ? "The agent was told" : "The agent is told"}>
          <p class="quote instruction">{view.instruction}</p>
        </Section>
      )}
      {source.act && view.state === "work" && !view.activity?.driver && !view.branch && (
        <Section title="For an agent that you run yourself">
          <Snippet
            label="Copy the prompt"
            text={`Work on tgp run ${run_id}. Run \`tgp next ${run_id}\`, do only the tasks it gives you, and report each with its report_with. Go on until it tells you to stop.`}
          />
        </Section>
      )}
      <Section title="Latest">
        <LatestEvents {...props} />
      </Section>
      <Section title="About this run">
        {view.description && <p class="prose">{view.description}</p>}
        <Pairs pairs={[["record", `tgp log ${run_id}`], ...params]} />
      </Section>
    </>
  );
}

function Proof({ view: { totals }, onSelect }: RunProps): ComponentChildren {
  const figures: [number, string, number?][] = [
    [totals.gates_passed, "Gates passed", totals.gates],
    [totals.approvals, "Approvals"],
    [totals.failed_attempts, "Failed attempts"],
  ];
  return (
    <Section title="What was proved">
      <dl class="figures box">
        {figures.map(([count, name, of]) => (
          <div key={name}>
            <dt class="note">{name}</dt>
            <dd>
              {count}
              {of !== undefined && <small> / {of}</small>}
            </dd>
          </div>
        ))}
      </dl>
      {totals.proofs.length > 0 && (
        <ul class="checks proofs">
          {totals.proofs.map((label) => (
            <Check key={label} tone="done">
              {label}
            </Check>
          ))}
          {totals.more_proofs > 0 && <li class="muted">and {totals.more_proofs} more</li>}
        </ul>
      )}
      {totals.caveats.map((caveat, index) => {
        const [appearance, words] = wordsFor(caveat);
        return (
          <Marked key={index} as={appearance}>
            <Button class="inline" text={caveat.title} onClick={() => onSelect(caveat.task_id)} /> {words}
          </Marked>
        );
      })}
      {totals.more_caveats > 0 && <p class="caveat muted">and {totals.more_caveats} more, marked on the board</p>}
    </Section>
  );
}

function wordsFor({ kind, text, by = "" }: Caveat): [Appearance, string] {
  switch (kind) {
    case "override":
      return [TASK_APPEARANCES.overridden, `was overridden by ${shortName(by)}: ${text}`];
    case "skipped":
      return [TASK_APPEARANCES.skipped, `was skipped: ${text}`];
    case "stale":
      return [GATE_APPEARANCES.stale, `passed “${text}”, but files have changed since.`];
    case "waived":
      return [GATE_APPEARANCES.waived, `passed “${text}” on earlier files. A person later overrode that gate.`];
  }
}
