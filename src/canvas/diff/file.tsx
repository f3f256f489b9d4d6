// One file of a change, under a heading that stays in view.
import type { ComponentChildren } from "preact";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import type { FileDiff } from "../../worktree/patches.ts";
import { useAction } from "../data/loading.ts";
import type { Source } from "../data/source.ts";
import { counted } from "../parts/appearance.ts";
import { Refused } from "../parts/controls.tsx";
import { Icon } from "../parts/icon.tsx";
import type { Commenting } from "./comments.tsx";
import { Lines } from "./lines.tsx";

const LOCK_FILE = /(^|\/)([^/]+[.-]lock(\.json|\.yaml|file|b)?|npm-shrinkwrap\.json|go\.sum|Package\.resolved)$/;
const LONG_FILE = 3000;
const LINE_PIXELS = 20;
const UNREAD: Record<NonNullable<FileDiff["unread"]>, [tag: string, why: string]> = {
  missing: ["not here", "Its content is not here. A run's record holds paths and object ids, and no files."],
  large: ["too large", "It is too large to show."],
  binary: ["binary", "It is a binary file."],
  omitted: ["not loaded", "The change is too large to load at once."],
};
const STATUS_TONES = { added: "done", deleted: "failed", renamed: "override", modified: "plain" };

interface FileProps {
  file: FileDiff;
  /** Its lines are drawn before it comes into view. */
  eager: boolean;
  source: Source;
  commenting?: Commenting;
}

export function File({ file, eager, source, commenting }: FileProps): ComponentChildren {
  const { path, mode, unread, notes = [] } = file;
  const isLock = LOCK_FILE.test(path);
  const isLong = file.added + file.removed > LONG_FILE;
  const [open, setOpen] = useState(!unread && !isLock && !isLong);
  const box = useRef<HTMLDetailsElement>(null);
  const near = useNear(box);
  // The same diff with every line of the file, once more context is asked for.
  const [whole, setWhole] = useState<FileDiff>();
  const { problem, run } = useAction();
  const read = source.wholeFile;
  const loadWhole = read && (() => whole || run(async () => setWhole((await read(file.blobs)).files[0])));
  const shown = whole ?? file;
  const comments = commenting?.comments.filter((comment) => comment.path === path);
  const tags = [
    ...notes,
    mode?.from && mode.to && `mode ${mode.from} → ${mode.to}`,
    shown.unread && UNREAD[shown.unread][0],
    !open && (isLock ? "lock file, folded" : isLong && "long, folded"),
    comments?.length && counted(comments.length, "comment"),
  ];

  // With hundreds of files open, a comment or an event of the run must not draw all their lines again.
  const body = useMemo(() => {
    if (!shown.hunks) return <NoLines file={shown} onLoad={loadWhole} />;
    if (!near && !eager) return <div style={{ height: LINE_PIXELS * lineCount(shown) }} />;
    return <Lines {...{ path, commenting, near }} file={shown} isWhole={Boolean(whole)} onMore={loadWhole} />;
  }, [whole, near, JSON.stringify(comments)]);
  return (
    <details class="file" ref={box} open={open} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <Icon name="chevron" />
        <span class="file-facts">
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
      {unread === "omitted" && onLoad && (
        <button type="button" class="inline" onClick={onLoad}>
          Load this file
        </button>
      )}
    </p>
  );
}

/** True from when the element first comes within two screens of view. */
function useNear(element: { current: HTMLElement | null }): boolean {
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
  return near;
}
