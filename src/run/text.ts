// Callers' text, made safe for a terminal or a commit message.

// Control characters, and the marks that reorder text on screen.
// biome-ignore lint/suspicious/noControlCharactersInRegex: finding them is the point
const UNPRINTABLE = /[\u0000-\u0008\u000b-\u001f\u007f-\u009f\u2028\u2029\u202a-\u202e\u2066-\u2069]/g;

/** Keeps line breaks and tabs, and spells out every other control character. */
export function printable(text: string): string {
  return text
    .replaceAll("\r\n", "\n")
    .replace(UNPRINTABLE, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

export function oneLine(text: string, most = Number.POSITIVE_INFINITY): string {
  return shortened(printable(text).replace(/\s+/g, " ").trim(), most);
}

export function shortened(text: string, most: number): string {
  return text.length > most ? `${text.slice(0, most - 1).replace(/[\ud800-\udbff]$/, "")}…` : text;
}

export function indented(text: string, indent: string): string {
  return printable(text)
    .trimEnd()
    .replace(/^(?=.)/gm, indent);
}

export function listed(names: readonly string[], most = 10): string {
  const rest = names.length - most;
  return names.slice(0, most).join(", ") + (rest > 0 ? ` and ${rest} more` : "");
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

export function percent(part: number, whole: number): string {
  return whole === 0 ? "-" : `${Math.round((100 * part) / whole)}%`;
}

/** "4 s", "12 min", "3 h 5 min", "6 days". */
export function duration(ms: number): string {
  const seconds = Math.max(0, Math.round(ms / 1000));
  const [minutes, hours] = [Math.floor(seconds / 60), Math.floor(seconds / 3600)];
  if (hours >= 48) return `${Math.floor(hours / 24)} days`;
  if (hours >= 1) return hours < 10 && minutes % 60 > 0 ? `${hours} h ${minutes % 60} min` : `${hours} h`;
  return minutes >= 1 ? `${minutes} min` : `${seconds} s`;
}

export function dollars(cost: number | undefined): string {
  return cost === undefined ? "-" : `$${cost.toFixed(2)}`;
}

/** A git identity, without its address. */
export function shortName(name: string): string {
  return oneLine(name).replace(/ <[^<>]*>$/, "");
}

export function moreGates(count: number | undefined): string[] {
  return count ? [`and ${counted(count, "gate")} of other items`] : [];
}

/** `{{name}}`, with the name as its group. Go's `{{.Name}}` and the `${{ x }}` of CI files are not placeholders. */
export const PLACEHOLDER = /(?<!\$)\{\{[ \t]*([A-Za-z_][\w-]*(?:\.[\w-]+)*)[ \t]*\}\}/g;
