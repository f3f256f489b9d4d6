import { oneLine } from "../run/text.ts";
import type { Style } from "./reply.ts";

/** A table under a heading row. The first column is text, and the others are set flush right. */
export function columns(head: string[], rows: (string | number)[][], style: Style): string[] {
  if (rows.length === 0) return [];
  const cells = [head, ...rows].map((row) => row.map((cell) => oneLine(String(cell), 50)));
  const widths = head.map((_, column) => Math.max(...cells.map((row) => widthOf(row[column] ?? ""))));
  const padded = (cell: string, column: number): string =>
    cell[column === 0 ? "padEnd" : "padStart"]((widths[column] ?? 0) + cell.length - widthOf(cell));
  return cells.map((row) => row.map(padded).join("  ")).map((line, index) => (index === 0 ? style.bold(line) : line));
}

/** In a terminal, the letters of East Asian scripts take two cells, and a combining mark takes none. */
function widthOf(text: string): number {
  const wide = text.match(/[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{scx=Hangul}]/gu)?.length ?? 0;
  return [...text.replace(/\p{Mn}/gu, "")].length + wide;
}
