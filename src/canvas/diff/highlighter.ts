// The worker that finds syntax colours and changed words for the rows of one file.
// It is built as a file of its own, which the page asks for when it first shows a diff.
import { diffWordsWithSpace } from "diff";
import { common, createLowlight } from "lowlight";
import type { Colouring, DiffRow } from "./rows.ts";

const lowlight = createLowlight(common);
type Node = ReturnType<typeof lowlight.highlight>["children"][number];

/** Longer lines are minified code or data, where colour does not help and costs much. */
const LONGEST_LINE = 1000;
/** Two lines that share less than this are different lines, not one that was edited. */
const LEAST_SHARED = 0.4;

addEventListener("message", ({ data, ports: [reply] }: MessageEvent<{ path: string; rows: DiffRow[] }>) =>
  reply?.postMessage(highlight(data.path, data.rows)),
);

/** The spans of each row. */
function highlight(path: string, rows: DiffRow[]): Colouring[][] {
  const spans = new Map<DiffRow, Colouring[]>();
  const language = path.replace(/^.*[./]/, "").toLowerCase();
  for (const hunk of lowlight.registered(language) ? stretches(rows, ({ sign }) => sign !== "@") : []) {
    // Each side is read as one text, so that a comment or a string may span lines.
    for (const side of ["-", "+"]) {
      const lines = hunk.filter(({ sign, text }) => (sign === side || sign === " ") && text.length <= LONGEST_LINE);
      const coloured = syntaxSpans(language, lines);
      for (const [index, row] of lines.entries()) spans.set(row, coloured[index] ?? []);
    }
  }
  for (const block of stretches(rows, ({ sign }) => sign !== "@" && sign !== " ")) {
    for (const [row, words] of editedLines(block)) spans.set(row, [...(spans.get(row) ?? []), ...words]);
  }
  return rows.map((row) => spans.get(row) ?? []);
}

function stretches(rows: DiffRow[], belongs: (row: DiffRow) => boolean): DiffRow[][] {
  const found: DiffRow[][] = [[]];
  for (const row of rows) {
    if (belongs(row)) found.at(-1)?.push(row);
    else found.push([]);
  }
  return found.filter((stretch) => stretch.length > 0);
}

function syntaxSpans(language: string, lines: DiffRow[]): Colouring[][] {
  const spans: Colouring[][] = [[]];
  let column = 0;
  const visit = (node: Node, classes: string): void => {
    if (node.type === "element") {
      for (const child of node.children) visit(child, [node.properties.className].flat().join(" "));
    } else if (node.type === "text") {
      for (const [index, part] of node.value.split("\n").entries()) {
        if (index > 0) spans.push([]);
        const start = index > 0 ? 0 : column;
        column = start + part.length;
        if (classes && part) spans.at(-1)?.push([start, column, classes]);
      }
    }
  };
  for (const node of lowlight.highlight(language, lines.map(({ text }) => text).join("\n")).children) visit(node, "");
  return spans;
}

/** Pairs each removed line with the first of the next few added ones that is like it. */
function* editedLines(block: DiffRow[]): Generator<[DiffRow, Colouring[]]> {
  const side = (wanted: string): DiffRow[] =>
    block.filter(({ sign, text }) => sign === wanted && text.length <= LONGEST_LINE);
  const added = side("+");
  for (const removed of side("-")) {
    for (const [index, candidate] of added.slice(0, 4).entries()) {
      const words = changedWords(removed.text, candidate.text);
      if (!words) continue;
      yield [removed, words.old];
      yield [candidate, words.now];
      added.splice(0, index + 1);
      break;
    }
  }
}

function changedWords(before: string, after: string): Record<"old" | "now", Colouring[]> | undefined {
  const words: Record<"old" | "now", Colouring[]> = { old: [], now: [] };
  let [old, now, shared] = [0, 0, 0];
  for (const { value, added, removed } of diffWordsWithSpace(before, after)) {
    if (removed) words.old.push([old, old + value.length, "word"]);
    else if (added) words.now.push([now, now + value.length, "word"]);
    else shared += value.replace(/\s/g, "").length;
    if (!added) old += value.length;
    if (!removed) now += value.length;
  }
  const longest = Math.max(...[before, after].map((line) => line.replace(/\s/g, "").length));
  return shared >= LEAST_SHARED * longest ? words : undefined;
}
