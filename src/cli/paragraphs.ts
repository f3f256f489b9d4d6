/** Blocks of lines, with a blank line between them. An empty block leaves no gap. */
export function paragraphs(blocks: readonly string[][]): string {
  return blocks
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join("\n"))
    .join("\n\n");
}
