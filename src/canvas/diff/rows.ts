// Unified hunks as the rows of a table.
import type { VisibleHunks } from "../../worktree/visible-text.ts";

/** A stretch of a row's text, and the classes that it is drawn with. */
export type Colouring = [start: number, end: number, classes: string];

export interface DiffRow {
  /** "@" opens a hunk, and a backslash is git's remark on the line above. */
  sign: string;
  text: string;
  /** The line's number on each side. Where a side lacks the line, that of its next one. */
  old: number;
  now: number;
  /** Where hidden characters are spelled out. */
  spelled: Colouring[];
}

export function rowsOf({ hunks, spelled = [] }: VisibleHunks): DiffRow[] {
  let [old, now, offset, next] = [0, 0, 0, 0];
  return (hunks ? hunks.split("\n") : []).map((line) => {
    const sign = line.charAt(0);
    const [, from, to] = /^@@ -(\d+)\S* \+(\d+)/.exec(line) ?? [];
    if (from) [old, now] = [Number(from), Number(to)];
    const start = offset + (sign === "@" ? 0 : 1);
    offset += line.length + 1;
    const row: DiffRow = { sign, text: hunks.slice(start, offset - 1), old, now, spelled: [] };
    for (let span = spelled[next]; span && span[0] < offset; span = spelled[++next]) {
      row.spelled.push([span[0] - start, span[1] - start, "spelled"]);
    }
    if (sign === " " || sign === "-") old++;
    if (sign === " " || sign === "+") now++;
    return row;
  });
}

/** The text cut wherever a span begins or ends. Spans only colour: every character comes from `text`. */
export function pieces(text: string, spans: Colouring[]): [text: string, classes: string][] {
  const cuts = [...new Set([0, text.length, ...spans.flatMap((span) => [span[0], span[1]])])].sort((a, b) => a - b);
  return cuts.slice(1).map((end, index) => {
    const start = cuts[index] ?? 0;
    const classes = spans.filter((span) => span[0] <= start && end <= span[1]).map((span) => span[2]);
    return [text.slice(start, end), classes.join(" ")];
  });
}

/** Lines of the new side that are not shown. Without `to`, it runs to the end of the file. */
export interface Gap {
  from: number;
  to?: number;
  /** Git's guess at the function that the next line is in. */
  heading?: string;
}

const CONTEXT = 3;

/** The rows near a change and those that are wanted, with a gap wherever lines are left out. */
export function withGaps(rows: DiffRow[], isWhole: boolean, isWanted: (row: DiffRow) => boolean): (DiffRow | Gap)[] {
  const isChange = ({ sign }: DiffRow): boolean => sign === "+" || sign === "-";
  const isNearChange = (index: number): boolean =>
    rows.slice(Math.max(0, index - CONTEXT), index + CONTEXT + 1).some(isChange);
  const shown: (DiffRow | Gap)[] = [];
  let [next, heading] = [1, ""];
  for (const [index, row] of rows.entries()) {
    if (row.sign === "@") heading = row.text.replace(/^@@[^@]*@@/, "");
    const isHidden = row.sign === "\\" ? shown.at(-1) !== rows[index - 1] : !isNearChange(index) && !isWanted(row);
    if (row.sign === "@" || (isWhole && isHidden)) continue;
    if (row.now > next) shown.push({ from: next, to: row.now - 1, heading });
    shown.push(row);
    next = row.now + Number(row.sign === " " || row.sign === "+");
  }
  const mayGoOn = isWhole ? shown.at(-1) !== rows.at(-1) : rows.slice(-CONTEXT).every(({ sign }) => sign === " ");
  return mayGoOn ? [...shown, { from: next }] : shown;
}
