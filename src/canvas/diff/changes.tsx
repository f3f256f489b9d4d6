// A change: the list of its files, and then each of them.
import type { ComponentChildren } from "preact";
import { useRef, useState } from "preact/hooks";
import type { Diff } from "../../server/views/diff.ts";
import type { FileDiff } from "../../worktree/patches.ts";
import type { Loaded } from "../data/loading.ts";
import type { Source } from "../data/source.ts";
import { counted } from "../parts/appearance.ts";
import { Refused } from "../parts/controls.tsx";
import type { Commenting } from "./comments.tsx";
import { Counts, File, FileName, lineCount } from "./file.tsx";

const FILES_AT_ONCE = 1000;
/** These are drawn at once, so that the browser's search finds them. Later ones are drawn as they come near. */
const LINES_AT_ONCE = 1000;

interface ChangesProps {
  diff: Loaded<Diff>;
  /** What is said where no file changed. */
  none: string;
  source: Source;
  commenting?: Commenting;
}

export function Changes({ diff: { data, problem }, none, source, commenting }: ChangesProps): ComponentChildren {
  const [most, setMost] = useState(FILES_AT_ONCE);
  const box = useRef<HTMLDivElement>(null);
  if (problem) return <Refused problem={problem} />;
  if (!data) return <p class="muted">Reading the change…</p>;
  if (data.files.length === 0) return <p class="muted">{none}</p>;
  const files = data.files.slice(0, most);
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
      <div class="changes-layout">
        <nav class="file-list" aria-label="Changed files">
          <Total files={data.files} />
          <ul>
            {files.map((file, index) => (
              <li key={file.path}>
                <button type="button" title={file.path} onClick={() => goTo(index)}>
                  <FileName file={file} />
                  <Counts {...file} />
                </button>
              </li>
            ))}
          </ul>
        </nav>
        <div class="files">
          {files.map((file) => {
            if (room >= 0) room -= lineCount(file);
            const key = `${file.path} ${file.blobs.from} ${file.blobs.to}`;
            return <File key={key} {...{ file, source, commenting }} eager={room >= 0} />;
          })}
          {data.files.length > most && (
            <button type="button" class="more" onClick={() => setMost(most + FILES_AT_ONCE)}>
              Show more of {counted(data.files.length, "file")}
            </button>
          )}
        </div>
      </div>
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
