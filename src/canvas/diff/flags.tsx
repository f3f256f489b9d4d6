// Concerns and untested lines, shown in the diff where they apply.
import { type ComponentChildren, createContext } from "preact";
import { useContext, useLayoutEffect, useRef } from "preact/hooks";
import type { TestFindings } from "../../app/people/evidence.ts";
import type { Concern, UntestedLine } from "../../run/events.ts";
import { Button } from "../parts/controls.tsx";

export interface Flag {
  id: string;
  kind: "concern" | "untested";
  path: string;
  /** On the new side. Without it, the flag is about the whole file. */
  line?: number;
  text: string;
}

export const FLAG_LOOKS = {
  concern: { tone: "awaiting", word: "concern" },
  untested: { tone: "override", word: "untested" },
};

function flag(kind: Flag["kind"], path: string, line: number | undefined, text: string): Flag {
  return { id: JSON.stringify([kind, path, line, text]), kind, path, line, text };
}

export function concernFlag({ item, note, file, line }: Concern): Flag | undefined {
  return file === undefined ? undefined : flag("concern", file, line, `${item.replace(`${file} > `, "")}: ${note}`);
}

export function untestedFlag({ file, line, note }: UntestedLine): Flag {
  return flag("untested", file, line, note);
}

export function flagsOf({ concerns, tests }: TestFindings): Flag[] {
  const flags = [...concerns.flatMap((one) => concernFlag(one) ?? []), ...(tests?.untested ?? []).map(untestedFlag)];
  return [...new Map(flags.map((one) => [one.id, one])).values()];
}

export interface Jumping {
  /** The flag that the reviewer went to last. It is a new object for each jump. */
  target?: Flag;
  jumpTo: (flag: Flag | undefined) => void;
}

export const Jumps = createContext<Jumping>({ jumpTo: () => {} });

function placeOf({ path, line }: Flag): string {
  return line === undefined ? path : `${path}:${line}`;
}

export function FlagLink({ flag }: { flag: Flag | undefined }): ComponentChildren {
  const { jumpTo } = useContext(Jumps);
  return flag && <Button class="inline flag-link" text={placeOf(flag)} onClick={() => jumpTo({ ...flag })} />;
}

/** With `apart`, its line is not shown above it, so it says where that is. */
export function FlagNote({ flag, apart }: { flag: Flag; apart?: boolean }): ComponentChildren {
  const { target } = useContext(Jumps);
  const box = useRef<HTMLParagraphElement>(null);
  const { tone, word } = FLAG_LOOKS[flag.kind];
  useLayoutEffect(() => {
    if (target?.id !== flag.id) return undefined;
    // Its file may only now be opening.
    const frame = requestAnimationFrame(() => {
      box.current?.scrollIntoView({ block: "center" });
      box.current?.focus({ preventScroll: true });
    });
    return () => cancelAnimationFrame(frame);
  }, [target]);
  return (
    <p class={`flag ${tone}`} ref={box} tabIndex={-1}>
      <span class={`tag ${tone}`}>{word}</span> {apart && <code>{placeOf(flag)} </code>}
      {flag.text}
    </p>
  );
}
