// A task's gates, each with the checks that it made and its command's output.
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { HumanGate } from "../../run/views/human-task.ts";
import type { Source } from "../data/source.ts";
import { counted, gateAppearance, runningFor } from "../parts/appearance.ts";
import { Dot, Icon } from "../parts/icon.tsx";
import { Since } from "../parts/time.tsx";
import { Log, Output } from "./log.tsx";
import type { TaskProps } from "./task-parts.tsx";

export function Gates({ view, task, source }: TaskProps): ComponentChildren {
  const running = runningFor(view, task);
  return (
    <section>
      <h3 class="label">Gates</h3>
      {/* The recheck that follows a task's last report runs gates that are not the task's own. */}
      {running && !task.gates.some(({ label }) => label === running.gate) && (
        <Log source={source} name={running.log} live />
      )}
      <ul class="rows gates">
        {task.gates.map((gate, index) => {
          const appearance = gateAppearance(view, task, gate);
          const live = running?.gate === gate.label ? running : undefined;
          const remark = remarkOn(gate);
          const line = (
            <>
              <Dot appearance={appearance} />
              <span class="gate-name">
                {gate.label}
                {!live && gate.checks.length > 0 && <small class="muted">{gist(gate)}</small>}
              </span>
              <span class={`gate-word ${appearance.tone}`}>
                {appearance.word}
                {live && (
                  <>
                    {" · "}
                    <Since time={live.since} />
                  </>
                )}
              </span>
            </>
          );
          return (
            <li key={index}>
              {live || gate.checks.length > 0 || remark ? (
                <details open={Boolean(live) || gate.standing === "failed"}>
                  <summary class="gate">
                    {line}
                    <Icon name="chevron" />
                  </summary>
                  <div class="evidence">
                    {live ? <Log source={source} name={live.log} live /> : <Evidence {...{ gate, source, remark }} />}
                  </div>
                </details>
              ) : (
                <div class="gate bare">{line}</div>
              )}
            </li>
          );
        })}
      </ul>
    </section>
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

function Evidence({
  gate,
  source,
  remark,
}: {
  gate: HumanGate;
  source: Source;
  remark: string | undefined;
}): ComponentChildren {
  const [whole, showWhole] = useState(false);
  return (
    <>
      {remark && <p class="muted">{remark}</p>}
      <ul class="checks">
        {gate.checks.map(({ item, ok, note }, index) => (
          <li key={index} class={ok ? "done" : "failed"}>
            <Icon name={ok ? "check" : "cross"} />
            <span class="unseen">{ok ? "Passed:" : "Failed:"}</span>
            <span>
              <code>{item}</code> <span class="muted">{note}</span>
            </span>
          </li>
        ))}
        {gate.concerns?.map(({ item, note }) => (
          <li key={item + note} class="awaiting">
            <Icon name="warning" />
            <span>
              Concern: <code>{item}</code> <span class="muted">{note}</span>
            </span>
          </li>
        ))}
        {gate.more_checks && <li class="muted">and {counted(gate.more_checks, "more check")}</li>}
      </ul>
      {gate.log && whole ? <Log source={source} name={gate.log} /> : gate.output && <Output text={gate.output} />}
      {gate.hint && (
        <p>
          <strong>Hint:</strong> {gate.hint}
        </p>
      )}
      {gate.log && !whole && (
        <button type="button" class="inline" onClick={() => showWhole(true)}>
          Show the log
        </button>
      )}
    </>
  );
}
