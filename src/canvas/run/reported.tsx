import type { ComponentChildren } from "preact";
import type { Report } from "../../run/events.ts";
import { TASK_APPEARANCES } from "../parts/appearance.ts";
import { Dot } from "../parts/icon.tsx";
import { Pairs } from "../parts/pairs.tsx";

export function Reported({ report }: { report: Report }): ComponentChildren {
  const { result, outputs, artifacts, changed_files, approved, blocking = [], findings = [] } = report;
  const verdicts = [
    ...(approved === undefined ? [] : [{ ok: approved, word: "Verdict", text: approved ? "approves" : "disapproves" }]),
    ...blocking.map((text) => ({ ok: false, word: "Blocking", text })),
    ...findings.map(({ requirement, met }) => ({ ok: met, word: met ? "Met" : "Not met", text: requirement })),
  ];
  const listed = (name: string, paths: string[]): [string, string][] =>
    paths.length > 0 ? [[name, paths.join("\n")]] : [];
  return (
    <>
      <p class="quote">{result}</p>
      {verdicts.map(({ ok, word, text }, index) => (
        <p class="caveat" key={index}>
          <Dot appearance={ok ? TASK_APPEARANCES.completed : TASK_APPEARANCES.failed} />
          <span>
            <strong>{word}:</strong> {text}
          </span>
        </p>
      ))}
      <Pairs
        pairs={[...Object.entries(outputs), ...listed("artifacts", artifacts), ...listed("files named", changed_files)]}
      />
    </>
  );
}
