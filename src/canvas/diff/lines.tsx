// The lines of one file's diff, with the gaps between them.
import { type ComponentChildren, Fragment } from "preact";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import type { FileDiff } from "../../worktree/patches.ts";
import { ROUTE } from "../data/api.ts";
import { type CommentedLine, isOnLine } from "../data/draft.ts";
import { useSeen } from "../data/seen.ts";
import { Button } from "../parts/controls.tsx";
import { type Commenting, LineComment } from "./comments.tsx";
import { FLAG_LOOKS, type Flag, FlagNote } from "./flags.tsx";
import { type Colouring, type DiffRow, type Gap, pieces, rowsOf, withGaps } from "./rows.ts";

const LINE_CLASSES: Record<string, string> = { "+": "line done", "-": "line failed" };
const LINES_A_CLICK = 20;

/** A file of a change, with what is marked on it. */
export interface MarkedFile {
  file: FileDiff;
  commenting?: Commenting;
  commented: CommentedLine[];
  flags: Flag[];
  onSeen?: () => void;
}

interface LinesProps extends MarkedFile {
  /** `file` holds every line, not only those near a change. */
  isWhole: boolean;
  /** It is in view, or nearly. */
  near: boolean;
  onMore?: () => void;
}

export function Lines(props: LinesProps): ComponentChildren {
  const { file, isWhole, near, onMore, commenting, commented, flags, onSeen } = props;
  const { path, blobs } = file;
  const box = useRef<HTMLDivElement>(null);
  const rows = useMemo(() => rowsOf(file), [file]);
  const colours = useHighlighted(path, rows, near);
  useSeen(() => [...(box.current?.querySelectorAll(".line:is(.done, .failed)") ?? [])], onSeen);
  const [asked, setAsked] = useState<[from: number, to: number][]>([]);
  const [editing, edit] = useState<CommentedLine>();
  const reveal = ({ from, to }: Gap): void => {
    const below: typeof asked = from > 1 ? [[from, from + LINES_A_CLICK - 1]] : [];
    const above: typeof asked = to === undefined ? [] : [[to - LINES_A_CLICK + 1, to]];
    setAsked([...asked, ...below, ...above]);
    onMore?.();
  };
  const lineOf = ({ sign, old, now }: DiffRow): CommentedLine =>
    sign === "-"
      ? { path, line: old, removed: true, blob: blobs.from }
      : { path, line: now, removed: false, blob: blobs.to };
  const hasComment = (row: DiffRow): boolean => commented.some((one) => isOnLine(one, lineOf(row)));
  const flagsOn = (row: DiffRow): Flag[] => (isNewSide(row) ? flags.filter(({ line }) => line === row.now) : []);
  // A flagged line is shown with its neighbours.
  const isWanted = (row: DiffRow): boolean =>
    asked.some(([from, to]) => from <= row.now && row.now <= to) ||
    flags.some(({ line }) => line !== undefined && Math.abs(line - row.now) <= 2) ||
    hasComment(row);
  const isAbsent = (line: number | undefined): boolean => !rows.some((row) => isNewSide(row) && row.now === line);
  const needsMore = [...flags, ...commented.filter(({ removed }) => !removed)].some(
    ({ line }) => line && isAbsent(line),
  );
  useEffect(() => void (needsMore && near && onMore?.()), [needsMore, near]);
  const canReveal = isWhole || onMore;
  const first = rows.find(({ sign }) => sign === "+" || sign === "-");

  return (
    <div class="lines" ref={box}>
      {flags.map((flag) => isAbsent(flag.line) && <FlagNote key={flag.id} flag={flag} apart />)}
      {withGaps(rows, isWhole, isWanted).map((row) => {
        if ("from" in row) {
          return (
            <Button
              key={`gap ${row.from}`}
              class="hunk flat"
              icon="unfold"
              disabled={!canReveal}
              onClick={() => reveal(row)}
            >
              {row.to === undefined ? "Show the lines below" : `Show lines ${row.from} to ${row.to}`}
              <span class="clipped">{row.heading}</span>
            </Button>
          );
        }
        const key = `${row.sign} ${row.old} ${row.now}`;
        if (row.sign === "\\") return <div key={key} class="hunk flat">{`\\${row.text}`}</div>;
        const [line, flagged] = [lineOf(row), flagsOn(row)];
        const isEditing = isOnLine(editing, line);
        const takesComments = commenting && !(line.removed && commenting.newSideOnly);
        return (
          <Fragment key={key}>
            <Line
              row={row}
              spans={colours?.get(row)}
              stop={row === first}
              onComment={takesComments ? () => edit(line) : undefined}
              flag={flagged[0]}
            />
            {takesComments && (isEditing || hasComment(row)) && (
              <LineComment {...{ line, commenting }} editing={isEditing} onEdit={edit} />
            )}
            {flagged.map((flag) => (
              <FlagNote key={flag.id} flag={flag} />
            ))}
          </Fragment>
        );
      })}
    </div>
  );
}

function isNewSide({ sign }: DiffRow): boolean {
  return sign === "+" || sign === " ";
}

interface LineProps {
  flag: Flag | undefined;
  row: DiffRow;
  spans: Colouring[] | undefined;
  /** The Tab key stops here, and the arrows go on to the other lines. */
  stop: boolean;
  onComment: (() => void) | undefined;
}

function Line({ row, spans = [], stop, flag, onComment }: LineProps): ComponentChildren {
  const { sign, text, old, now, spelled } = row;
  return (
    <div class={LINE_CLASSES[sign] ?? "line"}>
      {flag && <span class={`flagged ${FLAG_LOOKS[flag.kind].tone}`} />}
      <span class="number">{sign !== "+" && old}</span>
      <span class="number">{sign !== "-" && now}</span>
      <span class="sign">{sign}</span>
      <span class="code">
        {pieces(text, [...spans, ...spelled]).map(([piece, classes], index) =>
          classes ? (
            <span key={index} class={classes}>
              {piece}
            </span>
          ) : (
            piece
          ),
        )}
      </span>
      {onComment && (
        <Button
          class="add-comment flat"
          aria-label={sign === "-" ? `Comment on removed line ${old}` : `Comment on line ${now}`}
          tabIndex={stop ? 0 : -1}
          onClick={onComment}
          onKeyDown={moveByArrows}
        />
      )}
    </div>
  );
}

function moveByArrows(event: KeyboardEvent & { currentTarget: HTMLButtonElement }): void {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step) return;
  event.preventDefault();
  const buttons = [...(event.currentTarget.closest(".lines")?.querySelectorAll<HTMLElement>(".add-comment") ?? [])];
  buttons[buttons.indexOf(event.currentTarget) + step]?.focus();
}

let highlighter: Worker | undefined;

/** The lines are shown plain until the worker answers, and for good if it cannot be loaded. */
function useHighlighted(
  path: string,
  rows: DiffRow[],
  wanted: boolean,
): Map<DiffRow, Colouring[] | undefined> | undefined {
  const [colours, setColours] = useState<Map<DiffRow, Colouring[] | undefined>>();
  useEffect(() => {
    if (!wanted) return undefined;
    highlighter ??= new Worker(`${ROUTE.base}/highlighter.js`);
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = ({ data }: MessageEvent<Colouring[][]>) =>
      setColours(new Map(rows.map((row, at) => [row, data[at]])));
    highlighter.postMessage({ path, rows }, [port2]);
    return () => port1.close();
  }, [rows, wanted]);
  return colours;
}
