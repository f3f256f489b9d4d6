// A task's gates, each with the checks that it made and its command's output.
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { HumanGate } from "../../run/views/human-task.ts";
import { useAction, useLoaded, useNow } from "../data/loading.ts";
import type { RunSource, TaskProps } from "../data/source.ts";
import { counted, gateAppearance, runningFor } from "../parts/appearance.ts";
import { Check, Refused, ResultRow, Section } from "../parts/blocks.tsx";
import { Button } from "../parts/controls.tsx";
import { Since } from "../parts/time.tsx";

export function Gates({ view, task, source }: TaskProps): ComponentChildren {
  const running = runningFor(view, task);
  const log = running && <Log source={source} name={running.log} live />;
  return (
    <Section title="Gates">
      {/* The recheck that follows a task's last report runs gates that are not the task's own. */}
      {!task.gates.some(({ label }) => label === running?.gate) && log}
      <ul class="rows box gates">
        {task.gates.map((gate, index) => {
          const appearance = gateAppearance(view, task, gate);
          const live = running?.gate === gate.label ? running : undefined;
          const hasChecks = gate.checks.length > 0;
          return (
            <ResultRow
              key={index}
              appearance={appearance}
              name={gate.label}
              gist={!live && hasChecks ? gist(gate) : undefined}
              word={live && [`${appearance.word} · `, <Since key="since" time={live.since} />]}
              open={Boolean(live) || gate.standing === "failed"}
            >
              {live ? log : (hasChecks || remarkOn(gate)) && <Evidence {...{ gate, source }} />}
            </ResultRow>
          );
        })}
      </ul>
    </Section>
  );
}

function gist({ checks, more_checks = 0 }: HumanGate): string {
  const telling = checks.find(({ ok }) => !ok) ?? checks[0];
  const others = checks.length - 1 + more_checks;
  return `${telling?.item}: ${telling?.note}${others > 0 ? `, and ${counted(others, "more check")}` : ""}`;
}

function remarkOn({ standing, rechecked }: HumanGate): string | undefined {
  if (standing === "stale") {
    return "It passed, but files have changed since. It proves nothing of them until it runs again.";
  }
  if (standing === "waived") return "It says nothing of the later files, on which a person overrode it.";
  if (standing === "left_out") return "Its condition is false, or the project's config sets its command to null.";
  return rechecked && "Files changed after this, and the recheck proved it again.";
}

function Evidence({ gate, source }: { gate: HumanGate; source: RunSource }): ComponentChildren {
  const remark = remarkOn(gate);
  const [whole, showWhole] = useState(false);
  return (
    <>
      {remark && <p class="muted">{remark}</p>}
      <ul class="checks">
        {gate.checks.map(({ item, ok, note }, index) => (
          <Check key={index} tone={ok ? "done" : "failed"}>
            <code>{item}</code> <span class="muted">{note}</span>
          </Check>
        ))}
        {gate.concerns?.map(({ item, note }) => (
          <Check key={item + note} tone="awaiting">
            Concern: <code>{item}</code> <span class="muted">{note}</span>
          </Check>
        ))}
        {gate.more_checks && <li class="muted">and {counted(gate.more_checks, "more check")}</li>}
      </ul>
      {gate.log && whole ? <Log source={source} name={gate.log} /> : gate.output && <Output text={gate.output} />}
      {gate.hint && (
        <p>
          <strong>Hint:</strong> {gate.hint}
        </p>
      )}
      {gate.log && !whole && <Button class="inline" text="Show the log" onClick={() => showWhole(true)} />}
    </>
  );
}

const KIB = 1024;
const TAIL_BYTES = 256 * KIB;

/** A command's output. */
function Log({ source, name, live }: { source: RunSource; name: string; live?: boolean }): ComponentChildren {
  const { data, problem } = useLoaded(`${name} ${useNow(live ? 700 : 0)}`, () => source.log(name, TAIL_BYTES));
  const download = useAction();
  if (problem && !live) return <p class="muted">{`${problem.message} ${problem.hint}`}</p>;
  const save = async (): Promise<void> => {
    const href = URL.createObjectURL(new Blob([(await source.log(name)).text]));
    Object.assign(document.createElement("a"), { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  };
  return (
    <>
      {data && data.size === undefined && <p class="muted">Only an excerpt of this log is here.</p>}
      {data?.size !== undefined && data.size > TAIL_BYTES && (
        <p class="muted">
          The log is cut: this is the last {TAIL_BYTES / KIB} KB of {Math.ceil(data.size / KIB).toLocaleString("en")}{" "}
          KB.{" "}
          <Button
            class="inline"
            disabled={download.busy}
            text="Download the whole log"
            onClick={() => download.run(save)}
          />
        </p>
      )}
      <Refused problem={download.problem} />
      <Output text={data?.text || (live || !data ? "Waiting for output…" : "The command printed nothing.")} follows />
    </>
  );
}

/** With `follows` it stays at the end as text is added, unless the person has scrolled up. */
export function Output({ text, follows }: { text: string; follows?: boolean }): ComponentChildren {
  const box = useRef<HTMLPreElement>(null);
  const atEnd = useRef(true);
  useLayoutEffect(() => {
    if (follows && atEnd.current) box.current?.scrollTo(0, box.current.scrollHeight);
  }, [text]);
  return (
    <pre
      ref={box}
      class="output"
      // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it
      tabIndex={0}
      onScroll={({ currentTarget: { scrollTop, scrollHeight, clientHeight } }) => {
        atEnd.current = scrollHeight - scrollTop - clientHeight < 24;
      }}
    >
      {text.trimEnd()}
    </pre>
  );
}
