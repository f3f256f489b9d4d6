// The evidence that leads a review: concerns, the tests that prove the change, and what was not checked.
import type { ComponentChildren } from "preact";
import type { Evidence, Skip, TestFindings } from "../../app/people/evidence.ts";
import type { TestSummary } from "../../run/events.ts";
import { concernFlag, FlagLink, untestedFlag } from "../diff/flags.tsx";
import { counted, listed, nameOf, TASK_APPEARANCES } from "../parts/appearance.ts";
import { Dot, Icon } from "../parts/icon.tsx";
import { Output } from "../run/log.tsx";
import { Reported } from "../run/reported.tsx";

export function Findings({ findings }: { findings: TestFindings }): ComponentChildren {
  const { concerns, output, tests, outdated } = findings;
  return (
    <>
      {concerns.length > 0 && (
        <section class="concerns awaiting" aria-label="Concerns">
          <h3>
            <Icon name="warning" />
            {counted(concerns.length, "concern")}
          </h3>
          <ConcernList concerns={concerns} />
          {output && <Output text={output} />}
        </section>
      )}
      {outdated && (
        <section aria-label="Test results">
          <p class="callout awaiting">
            <strong>The tests have not run on these files.</strong> They last ran on an earlier version, so nothing is
            known to pass.
          </p>
        </section>
      )}
      {tests && <Tests tests={tests} />}
      {tests && <Untested tests={tests} />}
    </>
  );
}

function ConcernList({ concerns }: Pick<TestFindings, "concerns">): ComponentChildren {
  return (
    <ul>
      {concerns.map((concern, index) => {
        const { kind, item, note, accepted_by, outdated } = concern;
        const flag = concernFlag(concern);
        return (
          <li key={index}>
            <span class="tag awaiting">{kind.replaceAll("_", " ")}</span> <code>{item}</code>
            <p>
              {note}
              {outdated && <span class="muted"> (found on an earlier version)</span>}
              {accepted_by && <span class="muted"> Accepted by {nameOf(accepted_by)}.</span>}
            </p>
            {flag && <FlagLink flag={flag} />}
          </li>
        );
      })}
    </ul>
  );
}

type TestList = "proved" | "broken" | "already_failing" | "flaky";

function Tests({ tests }: { tests: TestSummary }): ComponentChildren {
  const { counts, runner } = tests;
  const names = (list: TestList): string[] => {
    const rest = counts[list] - tests[list].length;
    return rest > 0 ? [...tests[list], `and ${rest} more`] : tests[list];
  };
  const checks = (list: TestList, tone: string, icon: "check" | "cross"): ComponentChildren =>
    counts[list] > 0 && (
      <ul class="checks">
        {names(list).map((name, index) => (
          <li key={index} class={tone}>
            <Icon name={icon} />
            <code>{name}</code>
          </li>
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
      {checks("broken", "failed", "cross")}
      <h3 class="label">
        {counts.proved === 0
          ? "No test proves the change"
          : `${counted(counts.proved, "test")} failed on the old code and ${counts.proved === 1 ? "passes" : "pass"} on the new`}
      </h3>
      {checks("proved", "done", "check")}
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
        {noticed + missed + not_tried > 0 &&
          `The tests notice a mistake in ${noticed} of ${counted(noticed + missed + not_tried, "changed statement")}. `}
        {not_tried > 0 && `${not_tried} could not be tried.`}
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
  return (
    skips.length > 0 && (
      <section aria-label="Overrides and skips">
        <h3 class="label">Not checked</h3>
        {skips.map(({ title, how, reason, by, gates = [] }, index) => (
          <p class="caveat" key={index}>
            <Dot appearance={how === "override" ? TASK_APPEARANCES.overridden : TASK_APPEARANCES.skipped} />
            <span>
              <strong>{title}</strong>{" "}
              {
                { override: `was overridden by ${nameOf(by)}`, agent: "was skipped by the agent", when: "was skipped" }[
                  how
                ]
              }
              : {reason}
              {gates.length > 0 && <span class="muted"> (gates overridden: {gates.join(", ")})</span>}
            </span>
          </p>
        ))}
      </section>
    )
  );
}

/** The first task is open, since that is where a plan or a reproduction is reported. */
export function Earlier({ evidence: { earlier, unlisted } }: { evidence: Evidence }): ComponentChildren {
  return (
    earlier.length > 0 && (
      <section>
        <h3 class="label">The plan and the work so far</h3>
        <ul class="rows gates">
          {earlier.map(({ id, title, report, gates, approved_by }, index) => (
            <li key={id}>
              <details open={index === 0}>
                <summary class="gate">
                  <Dot appearance={TASK_APPEARANCES.completed} />
                  <span class="gate-name">
                    {title}
                    <small class="muted">{report?.result}</small>
                  </span>
                  <span class="gate-word done">
                    {approved_by
                      ? `Approved by ${nameOf(approved_by)}`
                      : `${counted(gates.filter(({ passed }) => passed).length, "gate")} passed`}
                  </span>
                  <Icon name="chevron" />
                </summary>
                <div class="evidence">{report && <Reported report={report} />}</div>
              </details>
            </li>
          ))}
        </ul>
        {unlisted > 0 && <p class="muted">and {counted(unlisted, "more task")}, on the board</p>}
      </section>
    )
  );
}
