// The evidence that leads a review: concerns, the tests that prove the change, and what was not checked.

import type { ComponentChildren } from "preact";
import type { Evidence, Skip, TestFindings } from "../../app/people/evidence.ts";
import type { TestSummary } from "../../run/events.ts";
import { listed, shortName } from "../../run/text.ts";
import { concernFlag, FlagLink, untestedFlag } from "../diff/flags.tsx";
import { counted, TASK_APPEARANCES } from "../parts/appearance.ts";
import { Callout, Check, Marked, Reported, ResultRow, Section } from "../parts/blocks.tsx";
import { Icon } from "../parts/icon.tsx";
import { Output } from "../run/gates.tsx";

export function Findings({ findings }: { findings: TestFindings }): ComponentChildren {
  const { concerns, output, tests, outdated } = findings;
  return (
    <>
      {concerns.length > 0 && (
        <section class="concerns stack tinted awaiting" aria-label="Concerns">
          <h3 class="across">
            <Icon name="warning" />
            {counted(concerns.length, "concern")}
          </h3>
          <ul>
            {concerns.map((concern, index) => (
              <li key={index}>
                <span class="tag awaiting">{concern.kind.replaceAll("_", " ")}</span> <code>{concern.item}</code>
                <p>
                  {concern.note}
                  {concern.outdated && <span class="muted"> (found on an earlier version)</span>}
                  {concern.accepted_by && <span class="muted"> Accepted by {shortName(concern.accepted_by)}.</span>}
                </p>
                <FlagLink flag={concernFlag(concern)} />
              </li>
            ))}
          </ul>
          {output && <Output text={output} />}
        </section>
      )}
      {outdated && (
        <section aria-label="Test results">
          <Callout lead="The tests have not run on these files.">
            They last ran on an earlier version, so nothing is known to pass.
          </Callout>
        </section>
      )}
      {tests && <Tests tests={tests} />}
      {tests && <Untested tests={tests} />}
    </>
  );
}

type TestList = "proved" | "broken" | "already_failing" | "flaky";

function Tests({ tests }: { tests: TestSummary }): ComponentChildren {
  const { counts, runner } = tests;
  const names = (list: TestList): string[] => {
    const rest = counts[list] - tests[list].length;
    return rest > 0 ? [...tests[list], `and ${rest} more`] : tests[list];
  };
  const checks = (list: TestList, tone: "done" | "failed"): ComponentChildren =>
    counts[list] > 0 && (
      <ul class="checks">
        {names(list).map((name, index) => (
          <Check key={index} tone={tone}>
            <code>{name}</code>
          </Check>
        ))}
      </ul>
    );
  const aside = (list: TestList, words: string): ComponentChildren =>
    counts[list] > 0 && <p class="muted">{`${words}, so they prove nothing: ${names(list).join(", ")}`}</p>;
  return (
    <section class="proof" aria-label="Test results">
      {counts.broken > 0 && (
        <h3 class="label failed">
          {counted(counts.broken, "test")} {counts.broken === 1 ? "fails" : "fail"} with this change
        </h3>
      )}
      {checks("broken", "failed")}
      <h3 class="label">
        {counts.proved === 0
          ? "No test proves the change"
          : `${counted(counts.proved, "test")} failed on the old code and ${counts.proved === 1 ? "passes" : "pass"} on the new`}
      </h3>
      {checks("proved", "done")}
      <p class="muted">
        {runner ? `In all, ${counted(counts.passed, "test")} passed (${runner}).` : "Only exit codes could be read."}
      </p>
      {aside("already_failing", "These failed before the change too")}
      {aside("flaky", "These pass only sometimes")}
    </section>
  );
}

function Untested({ tests: { untested = [], unjudged = [], statements } }: { tests: TestSummary }): ComponentChildren {
  const { noticed = 0, untested: missed = untested.length, not_tried = 0 } = statements ?? {};
  if (noticed + missed + not_tried + unjudged.length === 0) return null;
  return (
    <section class="proof" aria-label="Untested lines">
      {missed > 0 && <h3 class="label override">{counted(missed, "changed statement")} that no test checks</h3>}
      {untested.length > 0 && (
        <ul>
          {untested.map(untestedFlag).map((flag) => (
            <li key={flag.id}>
              <p>
                <FlagLink flag={flag} /> {flag.text}
              </p>
            </li>
          ))}
        </ul>
      )}
      <p class="muted">
        {missed > untested.length && `The first ${untested.length} are listed. `}
        {noticed + missed > 0 &&
          `The tests notice a mistake in ${noticed} of ${counted(noticed + missed + not_tried, "changed statement")}. `}
        {not_tried > 0 && `${counted(not_tried, "changed statement")} could not be tried.`}
      </p>
      {unjudged.length > 0 && (
        <p class="muted">
          tgp cannot tell whether the tests check {listed(unjudged.map(({ file, note }) => `${file} (${note})`))}.
        </p>
      )}
    </section>
  );
}

export function Skips({ skips }: { skips: Skip[] }): ComponentChildren {
  const words = ({ how, by }: Skip): string =>
    ({ override: `was overridden by ${shortName(by)}`, agent: "was skipped by the agent", when: "was skipped" })[how];
  if (skips.length === 0) return null;
  return (
    <section aria-label="Overrides and skips">
      <h3 class="label">Not checked</h3>
      {skips.map((skip, index) => (
        <Marked key={index} as={skip.how === "override" ? TASK_APPEARANCES.overridden : TASK_APPEARANCES.skipped}>
          <strong>{skip.title}</strong> {words(skip)}: {skip.reason}
          {skip.gates?.[0] && <span class="muted"> (gates overridden: {skip.gates.join(", ")})</span>}
        </Marked>
      ))}
    </section>
  );
}

/** The first task is open, since that is where a plan or a reproduction is reported. */
export function Earlier({ evidence: { earlier, unlisted } }: { evidence: Evidence }): ComponentChildren {
  if (earlier.length === 0) return null;
  return (
    <Section title="The plan and the work so far">
      <ul class="rows box gates">
        {earlier.map(({ id, title, report, gates, approved_by }, index) => {
          const passes = counted(gates.filter(({ passed }) => passed).length, "gate");
          const word = approved_by ? `Approved by ${shortName(approved_by)}` : `${passes} passed`;
          const appearance = { ...TASK_APPEARANCES.completed, word };
          return (
            <ResultRow key={id} appearance={appearance} name={title} gist={report?.result} open={index === 0}>
              {report && <Reported report={report} />}
            </ResultRow>
          );
        })}
      </ul>
      {unlisted > 0 && <p class="muted">and {counted(unlisted, "more task")}, on the board</p>}
    </Section>
  );
}
