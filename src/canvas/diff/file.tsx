// One file of a change, under a heading that stays in view.
import type { ComponentChildren } from "preact";
import { useContext, useEffect, useMemo, useRef, useState } from "preact/hooks";
import type { FileDiff } from "../../worktree/patches.ts";
import { useAction } from "../data/loading.ts";
import { useSeen } from "../data/seen.ts";
import type { RunSource } from "../data/source.ts";
import { counted } from "../parts/appearance.ts";
import { Refused } from "../parts/blocks.tsx";
import { Button } from "../parts/controls.tsx";
import { Icon } from "../parts/icon.tsx";
import { FlagNote, Jumps } from "./flags.tsx";
import { Lines, type MarkedFile } from "./lines.tsx";

/** By their exact names: any other file with "lock" in its name may be one that a person wrote. */
const LOCK_FILES = new Set(
  `package-lock.json npm-shrinkwrap.json yarn.lock pnpm-lock.yaml bun.lock deno.lock Cargo.lock go.sum poetry.lock
  uv.lock pdm.lock pixi.lock Pipfile.lock Gemfile.lock composer.lock mix.lock pubspec.lock Podfile.lock flake.lock
  Package.resolved packages.lock.json gradle.lockfile`.split(/\s+/),
);
const LONG_FILE = 3000;
const LINE_PIXELS = 20;
const UNREAD: Record<NonNullable<FileDiff["unread"]>, [tag: string, why: string]> = {
  missing: ["not here", "Its content is not here. A run's record holds paths and object ids, and no files."],
  large: ["too large", "Its change is too large to show."],
  binary: ["binary", "It is a binary file."],
  omitted: ["not loaded", "The change is too large to load at once."],
};
const STATUS_TONES = { added: "done", deleted: "failed", renamed: "override", modified: "plain" };

interface FileProps extends MarkedFile {
  /** Its lines are drawn before it comes into view. */
  eager: boolean;
  source: RunSource;
}

export function File({ file, eager, source, commenting, commented, flags, onSeen }: FileProps): ComponentChildren {
  const { path, mode, unread, notes = [] } = file;
  const isLock = LOCK_FILES.has(path.slice(path.lastIndexOf("/") + 1));
  const isLong = file.added + file.removed > LONG_FILE;
  const [open, setOpen] = useState(flags.length + commented.length > 0 || !(unread || isLock || isLong));
  const box = useRef<HTMLDetailsElement>(null);
  const { target } = useContext(Jumps);
  const isTarget = flags.some(({ id }) => id === target?.id);
  useEffect(() => setOpen((was) => was || isTarget), [target]);
  const near = useNear(box, isTarget);
  // The same diff with every line of the file, once more context is asked for.
  const [whole, setWhole] = useState<FileDiff>();
  const { busy, problem, run } = useAction();
  const { compare } = source;
  const loadWhole =
    compare && !whole && !busy
      ? () => void run(async () => setWhole((await compare([{ path, ...file.blobs }], { whole: true })).files[0]))
      : undefined;
  const isWhole = Boolean(whole && !(whole.unread && file.hunks));
  const shown = (isWhole && whole) || file;
  // Its heading says all that there is to show.
  const hasNoLines = !shown.hunks && (!shown.unread || shown.unread === "binary");
  useSeen(() => [...(box.current?.querySelectorAll("summary") ?? [])], hasNoLines ? onSeen : undefined);
  const tags = [
    ...notes,
    mode?.from && mode.to && `mode ${mode.from} → ${mode.to}`,
    shown.unread && UNREAD[shown.unread][0],
    !open && (isLock ? "lock file, folded" : isLong && "long, folded"),
    commented.length && counted(commented.length, "comment"),
  ];

  // With hundreds of files open, a comment or an event of the run must not draw all their lines again.
  const body = useMemo(() => {
    if (!shown.hunks) {
      return [
        ...flags.map((flag) => <FlagNote key={flag.id} flag={flag} apart />),
        <NoLines key="why" file={shown} onLoad={loadWhole} />,
      ];
    }
    if (!near && !eager) return <div style={{ height: LINE_PIXELS * lineCount(shown) }} />;
    return <Lines {...{ isWhole, near, commenting, commented, flags, onSeen }} file={shown} onMore={loadWhole} />;
  }, [whole, near, busy, JSON.stringify([commenting, commented, flags]), Boolean(onSeen)]);
  return (
    <details class="file" ref={box} open={open} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary class="across">
        <Icon name="chevron" />
        <span class="file-facts across">
          <FileName file={file} />
          {file.status !== "modified" && <span class={`tag ${STATUS_TONES[file.status]}`}>{file.status}</span>}
          {tags.filter(Boolean).map((tag) => (
            <span key={tag} class="tag running">
              {tag}
            </span>
          ))}
        </span>
        <Counts {...file} />
      </summary>
      <Refused problem={problem} />
      {whole && !isWhole && <p class="muted">The file is too large to show more of its lines.</p>}
      {open && body}
    </details>
  );
}

export function lineCount({ hunks }: FileDiff): number {
  return hunks.split("\n").length;
}

export function FileName({ file: { path, was, status } }: { file: FileDiff }): ComponentChildren {
  return (
    <code class={`file-name ${STATUS_TONES[status]}`} data-status={status.charAt(0)}>
      {was && <span class="muted">{was} → </span>}
      {path}
    </code>
  );
}

export function Counts({ added, removed }: Pick<FileDiff, "added" | "removed">): ComponentChildren {
  return (
    <span class="counts">
      {added > 0 && <span class="done">+{added}</span>} {removed > 0 && <span class="failed">−{removed}</span>}
    </span>
  );
}

function NoLines({ file: { unread, status }, onLoad }: { file: FileDiff; onLoad?: () => void }): ComponentChildren {
  const unchanged = status === "added" || status === "deleted" ? "The file is empty." : "Its content is the same.";
  return (
    <p class="muted">
      {unread ? UNREAD[unread][1] : unchanged}{" "}
      {unread === "omitted" && onLoad && <Button class="inline" text="Load this file" onClick={onLoad} />}
    </p>
  );
}

/** True from when the element first comes within two screens of view, or is about to be jumped to. */
function useNear(element: { current: HTMLElement | null }, isTarget: boolean): boolean {
  const [near, setNear] = useState(false);
  useEffect(() => {
    if (near || !element.current) return undefined;
    let root = element.current.parentElement;
    while (root && getComputedStyle(root).overflowY !== "auto") root = root.parentElement;
    const observer = new IntersectionObserver((seen) => seen.some((one) => one.isIntersecting) && setNear(true), {
      root,
      rootMargin: "200% 0px",
    });
    observer.observe(element.current);
    return () => observer.disconnect();
  }, [near]);
  return near || isTarget;
}
