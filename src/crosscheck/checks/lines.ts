// Compares two versions of a file by their lines.

/** Without imports, and lines that have no word. */
export function linesOnlyIn(text: string, other: string): Set<string> {
  const linesOf = (whole: string): string[] => whole.split("\n").map((line) => line.trim());
  const others = new Set(linesOf(other));
  return new Set(
    linesOf(text).filter(
      (line) => /\w/.test(line) && !others.has(line) && !/^(import|from|use|package)\b|require\(/.test(line),
    ),
  );
}

/** How much of `part` is in `whole`. */
export function share(part: Set<string>, whole: Set<string>): number {
  return [...part].filter((item) => whole.has(item)).length / (part.size || 1);
}
