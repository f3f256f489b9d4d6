// Text from a run, a commit or a path, made safe for the Markdown of a forge.
import { oneLine } from "../run/text.ts";

/** A zero-width space keeps a forge from making a mention, a link or an emoji of it afterwards. */
export function text(value: string): string {
  return oneLine(value)
    .replace(/[\\`*_[\]|~$]|^[-+=#]|(?<=^\d+)[.)]|#$/g, "\\$&")
    .replace(/[&<>]/g, (character) => ({ "&": "&amp;", "<": "&lt;" })[character] ?? "&gt;")
    .replace(/@|#(?=\d)|:(?=\/\/|\w+:)|\bwww(?=\.)/gi, "$&&#8203;");
}

export function code(value: string): string {
  return /^[\p{L}\p{N}_./@=+-]+$/u.test(value) ? `\`${value}\`` : `<code>${text(value)}</code>`;
}
