// A command's output.
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { useAction, useLoaded, useNow } from "../data/loading.ts";
import type { Source } from "../data/source.ts";
import { Refused } from "../parts/controls.tsx";

const KIB = 1024;
const TAIL_BYTES = 256 * KIB;

export function Log({ source, name, live }: { source: Source; name: string; live?: boolean }): ComponentChildren {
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
          <button type="button" class="inline" disabled={download.busy} onClick={() => download.run(save)}>
            Download the whole log
          </button>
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
