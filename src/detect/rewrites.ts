// A gate must not change the files that it judges. One that would can pass a trial, where there is nothing to fix yet.

const FLAG =
  /--(fix|write|apply|in-place)\b(?!-dry|[= ]false)|\b(prettier|gofmt|gofumpt|goimports|shfmt)\b[^&|;\n]* -l?w\b|\bclang-format\b[^&|;\n]* -i\b/;
// These write unless they are told not to.
const FORMATTER =
  /(?<![\w./-])(?<!install .*)(black|isort|ruff format|(cargo|go|deno|dprint)( \+\S+)? fmt)(?![\w.-])([^&|;\n]*)/g;

export function rewrites(script: string): boolean {
  const code = script.replace(/#.*|\becho\b[^&|;\n]*/g, "");
  return (
    FLAG.test(code) ||
    [...code.matchAll(FORMATTER)].some((match) => !/ (--check|--diff|-c\b|-n\b)/.test(match.at(-1) ?? ""))
  );
}

/** The text of a script or recipe, and of all that it leads to. */
export function withCallees(
  name: string,
  texts: ReadonlyMap<string, string>,
  callees: (text: string, name: string) => string[],
): string {
  const reached = new Set([name]);
  for (const caller of reached) {
    for (const callee of callees(texts.get(caller) ?? "", caller)) if (texts.has(callee)) reached.add(callee);
  }
  return [...reached].map((found) => texts.get(found)).join("\n");
}

export function rewritingNote(what: string): string {
  return `${what} rewrites files, which a gate must not do, so it was left out. Add a command that only checks to commands.lint.`;
}
