// The pieces of text and evidence that the panels are built from.
import { type ComponentChildren, type RenderableProps, toChildArray } from "preact";

import type { Report } from "../../run/events.ts";
import type { ApiProblem } from "../data/api.ts";
import { type Appearance, TASK_APPEARANCES, type Tone } from "./appearance.ts";
import { Dot, Icon } from "./icon.tsx";

export function Section({ title, children }: RenderableProps<{ title: string }>): ComponentChildren {
  return (
    <section>
      <h2 class="label">{title}</h2>
      {children}
    </section>
  );
}

/** With `alert`, a screen reader announces it at once. */
export function Callout(props: RenderableProps<{ tone?: Tone; lead?: string; alert?: boolean }>): ComponentChildren {
  const { tone = "awaiting", lead, alert, children } = props;
  return (
    <p class={`callout tinted ${tone}`} role={alert ? "alert" : undefined}>
      {lead && <strong>{lead} </strong>}
      {children}
    </p>
  );
}

export function Warnings({ of = [], tone }: { of: string[] | undefined; tone?: Tone }): ComponentChildren {
  return of.map((warning) => (
    <Callout key={warning} tone={tone}>
      {warning}
    </Callout>
  ));
}

export function Refused({ problem }: { problem: ApiProblem | undefined }): ComponentChildren {
  return (
    problem && (
      <Callout tone="failed" lead={problem.message} alert>
        {problem.hint}
      </Callout>
    )
  );
}

export function Empty({ title, advice }: { title: string; advice: string }): ComponentChildren {
  return (
    <div class="empty">
      <h2>{title}</h2>
      <p>{advice}</p>
    </div>
  );
}

/** Short facts on one line, with dots between them. Those that are empty are left out. */
export function Facts({ children }: { children: ComponentChildren }): ComponentChildren {
  const facts = toChildArray(children).filter(Boolean);
  return (
    <p class="muted facts">{facts.map((fact) => (typeof fact === "object" ? fact : <span key={fact}>{fact}</span>))}</p>
  );
}

/** A sentence behind a dot that says what kind of news it is. */
export function Marked({ as, children }: RenderableProps<{ as: Appearance }>): ComponentChildren {
  return (
    <p class="caveat">
      <Dot appearance={as} />
      <span>{children}</span>
    </p>
  );
}

const CHECK_LOOKS = { done: ["check", "Passed:"], failed: ["cross", "Failed:"], awaiting: ["warning", ""] } as const;

/** An item of a list with the class "checks". */
export function Check({ tone, children }: RenderableProps<{ tone: keyof typeof CHECK_LOOKS }>): ComponentChildren {
  const [icon, word] = CHECK_LOOKS[tone];
  return (
    <li class={tone}>
      <Icon name={icon} />
      <span class="unseen">{word}</span>
      <span>{children}</span>
    </li>
  );
}

interface ResultRowProps {
  appearance: Appearance;
  name: string;
  /** Shown below the name while the evidence is folded. */
  gist?: string;
  /** In place of the appearance's word. */
  word?: ComponentChildren;
  open: boolean;
}

/** A gate or a task in a list. Its children are its evidence, which can be unfolded. */
export function ResultRow(props: RenderableProps<ResultRowProps>): ComponentChildren {
  const { appearance, name, gist, word, open, children } = props;
  const line = (
    <>
      <Dot appearance={appearance} />
      <span class="gate-name">
        {name}
        {gist && <small class="note clipped">{gist}</small>}
      </span>
      <span class={`standing ${appearance.tone}`}>{word ?? appearance.word}</span>
    </>
  );
  if (!children) return <li class="gate across bare">{line}</li>;
  return (
    <li>
      <details open={open}>
        <summary class="gate across">
          {line}
          <Icon name="chevron" />
        </summary>
        <div class="evidence stack">{children}</div>
      </details>
    </li>
  );
}

export function Pairs({ pairs }: { pairs: string[][] }): ComponentChildren {
  if (pairs.length === 0) return null;
  return (
    <dl class="pairs">
      {pairs.flatMap(([name, value]) => [
        <dt key={name}>{name}</dt>,
        <dd key={`${name} value`}>
          <code>{value}</code>
        </dd>,
      ])}
    </dl>
  );
}

export function Reported({ report }: { report: Report }): ComponentChildren {
  const { result, outputs, artifacts, changed_files, approved, blocking = [], findings = [] } = report;
  const verdicts = [
    ...(approved === undefined ? [] : [{ ok: approved, word: "Verdict", text: approved ? "approves" : "disapproves" }]),
    ...blocking.map((text) => ({ ok: false, word: "Blocking", text })),
    ...findings.map(({ requirement, met }) => ({ ok: met, word: met ? "Met" : "Not met", text: requirement })),
  ];
  const files = Object.entries({ artifacts: artifacts.join("\n"), "files named": changed_files.join("\n") });
  return (
    <>
      <p class="quote">{result}</p>
      {verdicts.map(({ ok, word, text }, index) => (
        <Marked key={index} as={ok ? TASK_APPEARANCES.completed : TASK_APPEARANCES.failed}>
          <strong>{word}:</strong> {text}
        </Marked>
      ))}
      <Pairs pairs={[...Object.entries(outputs), ...files.filter(([, paths]) => paths)]} />
    </>
  );
}

/** A box that scrolls. */
export function Scrolling(props: RenderableProps<{ class?: string }>): ComponentChildren {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls, so the keyboard must reach it
    <div class={props.class ?? "panel-body"} tabIndex={0}>
      {props.children}
    </div>
  );
}
