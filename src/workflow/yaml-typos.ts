// The usual typos in YAML that is typed or pasted, each with a message that says how to fix it.
import { oneLine } from "../run/text.ts";

export const QUOTE_PLACEHOLDER = "Put quotes around a value that starts with {{, or that holds it inside [ ] or { }.";
const RETYPE_SPACE = "There is a no-break or invisible space here, as in text copied from a page. Type it again.";

/** The library's error, and its likely cause. */
export function syntaxMessage(text: string, offset: number, message: string): string {
  const [rest = ""] = text.slice(offset, offset + 1000).split("\n");
  const line = text.slice(text.lastIndexOf("\n", offset - 1) + 1, offset) + rest;
  const said = `This is not valid YAML: ${oneLine(message, 200)}.`;
  if (line.startsWith("```")) return "Take out the ``` lines around the YAML.";
  if (/^(<{7}|={7}|>{7})/m.test(text)) return `${said} The file has the markers of a merge conflict.`;
  if (/[\u00a0\u200b]/.test(line)) return RETYPE_SPACE;
  if (/^ *\t/.test(line)) return `${said} Indent with spaces.`;
  if (/escape sequence/.test(message)) return `${said} Put a value with backslashes in single quotes.`;
  if (/(^|[^"'])\{\{/.test(line)) return `${said} ${QUOTE_PLACEHOLDER}`;
  if (line.split(/:(?: |$)/, 3).length > 2) return `${said} Put quotes around a value that holds a colon and a space.`;
  return said;
}

/** An unquoted key or value that is valid YAML, but not what it looks like. As a glob it would match nothing. */
export function pastingTypo(typed: string): string | undefined {
  if (/^[\u00a0\u200b]|[\u00a0\u200b]$/.test(typed)) return RETYPE_SPACE;
  return /^[“‘„][^“”‘’]*[”’“]$/.test(typed) ? "Use straight quotes: YAML takes curly ones for text." : undefined;
}
