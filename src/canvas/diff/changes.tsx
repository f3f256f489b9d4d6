// A change: the list of its files, and then each of them.
import type { ComponentChildren } from "preact";
import { useContext, useRef, useState } from "preact/hooks";
import type { Diff } from "../../server/views/diff.ts";
import type { FileDiff } from "../../worktree/patches.ts";
import { typedFor, useDraft } from "../data/draft.ts";
import type { Loaded } from "../data/loading.ts";
import type { RunSource } from "../data/source.ts";
import { counted } from "../parts/appearance.ts";
import { Refused } from "../parts/blocks.tsx";
import { Button, useKeys } from "../parts/controls.tsx";
import { Icon } from "../parts/icon.tsx";
import type { Commenting } from "./comments.tsx";
import { Counts, File, FileName, lineCount } from "./file.tsx";
import { FLAG_LOOKS, type Flag, FlagNote, Jumps } from "./flags.tsx";

const FILES_AT_ONCE = 1000;
/** These are drawn at once, so that the browser's search finds them. Later ones are drawn as they come near. */
const LINES_AT_ONCE = 1000;

interface ChangesProps {
  diff: Loaded<Diff | undefined>;
  /** What is said where no file changed. */
  none: string;
  source: RunSource;
  commenting?: Commenting;
  flags?: Flag[];
  /** Is told of each file once all its changed lines have been on the screen. */
  onSeen?: (file: FileDiff) => void;
}

export function Changes({ diff, none, source, commenting, flags = [], onSeen }: ChangesProps): ComponentChildren {
  const { data, problem } = diff;
  const [most, setMost] = useState(FILES_AT_ONCE);
  const box = useRef<HTMLDivElement>(null);
  const { target } = useContext(Jumps);
  const commented = useDraft(commenting?.runId ?? "", (draft) =>
    typedFor(draft, commenting?.task).comments.map(({ text: _text, ...line }) => line),
  );
  if (problem) return <Refused problem={problem} />;
  if (!data) return <p class="muted">Reading the change…</p>;
  if (data.files.length === 0) return <p class="muted">{none}</p>;
  const files = data.files.slice(0, Math.max(most, data.files.findIndex(({ path }) => path === target?.path) + 1));
  const flagsIn = ({ path, was }: FileDiff): Flag[] =>
    flags.filter((flag) => flag.path === path || flag.path === was).sort((a, b) => (a.line ?? 0) - (b.line ?? 0));
  const inFiles = data.files.flatMap(flagsIn);
  const elsewhere = flags.filter((flag) => !inFiles.includes(flag));
  const goTo = (index: number): void => {
    const file = box.current?.querySelectorAll<HTMLDetailsElement>(".file")[index];
    if (!file) return;
    file.open = true;
    file.scrollIntoView();
    file.querySelector("summary")?.focus({ preventScroll: true });
  };
  let room = LINES_AT_ONCE;
  return (
    <div class="changes" ref={box}>
      <div class="changes-layout stack">
        <nav class="file-list" aria-label="Changed files">
          <Total files={data.files} />
          <ul>
            {files.map((file, index) => (
              <li key={file.path}>
                <Button class="flat" title={file.path} onClick={() => goTo(index)}>
                  <FileName file={file} />
                  <FlagCount flags={flagsIn(file)} />
                  <Counts {...file} />
                </Button>
              </li>
            ))}
          </ul>
        </nav>
        <div class="files stack">
          {files.map((file) => {
            if (room >= 0) room -= lineCount(file);
            const { path, blobs } = file;
            return (
              <File
                key={`${path} ${blobs.from} ${blobs.to}`}
                {...{ file, source, commenting }}
                eager={room >= 0}
                flags={flagsIn(file)}
                commented={commented.filter(
                  (one) => one.path === path && one.blob === blobs[one.removed ? "from" : "to"],
                )}
                onSeen={onSeen && (() => onSeen(file))}
              />
            );
          })}
          {elsewhere.map((flag) => (
            <FlagNote key={flag.id} flag={flag} apart />
          ))}
          {data.files.length > files.length && (
            <Button
              class="more"
              text={`Show more of ${counted(data.files.length, "file")}`}
              onClick={() => setMost(files.length + FILES_AT_ONCE)}
            />
          )}
        </div>
      </div>
      <NextFlag flags={[...inFiles, ...elsewhere]} />
    </div>
  );
}

function Total({ files }: { files: FileDiff[] }): ComponentChildren {
  const sum = (side: "added" | "removed"): number => files.reduce((lines, file) => lines + file[side], 0);
  const unread = files.filter((file) => file.unread).length;
  return (
    <p class="muted">
      {counted(files.length, "file")} changed <Counts added={sum("added")} removed={sum("removed")} />
      {unread > 0 && ` · ${unread} without lines to show`}
    </p>
  );
}

function FlagCount({ flags }: { flags: Flag[] }): ComponentChildren {
  const { tone } = FLAG_LOOKS[flags.some(({ kind }) => kind === "concern") ? "concern" : "untested"];
  if (flags.length === 0) return null;
  return (
    <span class={`tag ${tone}`}>
      <Icon name="warning" />
      {flags.length}
      <span class="unseen"> to check</span>
    </span>
  );
}

/** Goes round the flags in the order of the diff: with its button or `n`, and backwards with `p`. */
function NextFlag({ flags }: { flags: Flag[] }): ComponentChildren {
  const { target, jumpTo } = useContext(Jumps);
  const button = useRef<HTMLButtonElement>(null);
  const at = flags.findIndex(({ id }) => id === target?.id);
  const step = (by: number): boolean => {
    const next = flags.at((at === -1 ? Math.min(by, 0) : at + by) % flags.length);
    if (next) jumpTo({ ...next });
    return Boolean(next);
  };
  useKeys(
    ({ key, ctrlKey, metaKey, altKey }) =>
      !(ctrlKey || metaKey || altKey) && (key === "n" || key === "p") && step(key === "n" ? 1 : -1),
    button,
  );
  if (flags.length === 0) return null;
  return (
    <button type="button" class="next-flag" ref={button} aria-keyshortcuts="n" onClick={() => step(1)}>
      <Icon name="warning" />
      Next line to check
      <span class="muted">{at === -1 ? flags.length : `${at + 1} of ${flags.length}`}</span>
      <kbd>n</kbd>
    </button>
  );
}
