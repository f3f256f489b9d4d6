// Which versions of which files this person has really had on the screen. "Since I last looked" leaves out only those.
import { useEffect, useRef } from "preact/hooks";
import type { Diff } from "../../server/views/diff.ts";
import type { FileDiff } from "../../worktree/patches.ts";
import type { RunSource } from "./source.ts";
import { recall, remember } from "./storage.ts";

export interface SeenFile extends Pick<FileDiff, "path" | "was" | "mode" | "blobs"> {
  run: string;
  /** The report at which it was shown, by the number of its mark. */
  mark: number;
}

const KEY = "tgp.seen";
/** A file that is forgotten is only shown once more. */
const MOST_KEPT = 3000;

const read = (): SeenFile[] => JSON.parse(recall(KEY) ?? "[]");

export function noteSeen(run: string, mark: number, { path, was, mode, blobs }: FileDiff): void {
  const others = read().filter((file) => file.run !== run || file.mark !== mark || file.path !== path);
  remember(KEY, JSON.stringify([...others, { run, mark, path, was, mode, blobs }].slice(-MOST_KEPT)));
}

/** By path, the last version that was shown before the report with this mark. */
export function seenBefore(run: string, mark: number): Map<string, SeenFile> {
  const earlier = read().filter((file) => file.run === run && file.mark < mark);
  return new Map(earlier.sort((a, b) => a.mark - b.mark).map((file) => [file.path, file]));
}

/** The part of the change `files` that is not in `seen`. A file that cannot be compared with what was seen is given whole. */
export async function unseenPart(source: RunSource, files: FileDiff[], seen: Map<string, SeenFile>): Promise<Diff> {
  const footing = ({ was, mode, blobs }: SeenFile | FileDiff): string => JSON.stringify([was, mode, blobs.from]);
  const earlier = (file: FileDiff): SeenFile | undefined => {
    const before = seen.get(file.path);
    return before && footing(before) === footing(file) ? before : undefined;
  };
  const changed = files.filter((file) => !earlier(file) || earlier(file)?.blobs.to !== file.blobs.to);
  const paths = new Set(files.flatMap(({ path, was = path }) => [path, was]));
  const undone = [...seen.values()].filter(({ path }) => !paths.has(path));
  const pairs = [
    ...changed.flatMap((file) =>
      earlier(file) ? { ...file.blobs, path: file.path, from: earlier(file)?.blobs.to } : [],
    ),
    ...undone.map(({ path, was, blobs }) => ({ path, from: blobs.to, to: was ? undefined : blobs.from })),
  ];
  const compared = pairs.length > 0 ? ((await source.compare?.(pairs))?.files ?? []) : [];
  const steps = new Map(compared.filter(({ unread }) => unread !== "missing").map((file) => [file.path, file]));
  return {
    files: [
      ...changed.map((file) => steps.get(file.path) ?? file),
      ...undone.flatMap(({ path }) => steps.get(path) ?? []),
    ],
  };
}

const SIGNS_OF_A_PERSON = ["pointermove", "pointerdown", "keydown", "wheel", "touchmove"];

/**
 * Calls `onSeen` once each element that `find` gives has been on the screen while someone was using the page.
 * Being drawn is not enough: the tab may be in the background, the panel closed, or the desk empty.
 */
export function useSeen(find: () => Element[], onSeen: (() => void) | undefined): void {
  const latest = useRef(onSeen);
  latest.current = onSeen;
  useEffect(() => {
    const unseen = new Set(onSeen ? find() : []);
    if (unseen.size === 0) return undefined;
    const inView = new Set<Element>();
    const observer = new IntersectionObserver((entries) => {
      for (const { target, isIntersecting } of entries) inView[isIntersecting ? "add" : "delete"](target);
    });
    const ended = new AbortController();
    const end = (): void => {
      observer.disconnect();
      ended.abort();
    };
    const look = ({ type, target }: Event): void => {
      for (const element of document.hidden ? [] : inView) {
        // The board scrolls by itself, so only the scrolling of these lines counts.
        if (type !== "scroll" || (target instanceof Node && target.contains(element))) unseen.delete(element);
      }
      if (unseen.size > 0) return;
      end();
      latest.current?.();
    };
    for (const element of unseen) observer.observe(element);
    for (const type of [...SIGNS_OF_A_PERSON, "scroll"]) {
      addEventListener(type, look, { capture: true, passive: true, signal: ended.signal });
    }
    return end;
  }, [Boolean(onSeen)]);
}
