// Turns each slot in a sh or bash script into a reference to a variable, quoted to suit what surrounds it.
// No value enters the script, so a construct that is misread here gives a wrong word, and never code.
import { ShellScript, SLOT, type SlotPosition } from "../../system/shell-script.ts";

export interface Slot {
  name: string;
  value: string;
  variable: string;
}

const BEFORE_A_COMMAND = /^(\w+=.*|!|\{|if|then|elif|else|while|until|do|time|exec|command|env|nohup|sudo)$/s;
const SHELL = /(^|\/)((ba|da|z|k)?sh|eval|trap|ssh|pwsh|powershell)$/;
const INTERPRETER = /(^|\/)((ba|da|z|k)?sh|node|deno|bun|python[\d.]*|perl|ruby|php|pwsh|powershell)$/;
const CODE_OPTION = /^(-[a-z]*[cepr]|--eval|--print|-Command)$/;
const COMPARISON = "-(eq|ne|lt|le|gt|ge)";
const ANY_ARITHMETIC = /\(\(|\$\[|\w\[|\$\{\w+:[^-=?+]|\[\[|\b(let|declare|typeset|local)\b|\$\{!/;

export function referToValues(script: string, slots: Slot[]): string {
  const { slots: places, quotedDocuments } = new ShellScript(script, "posix");
  const characters = script.split("");
  const replace = ([start, end]: [number, number], text: string): void => {
    if (start < end) characters.fill("", start, end)[start] = text;
  };
  // Nothing expands in a quoted here-document, so it becomes an unquoted one in which all else is escaped.
  for (const { delimiter, body, closing } of quotedDocuments) {
    if (!script.slice(...body).includes(SLOT)) continue;
    let name = "TGP_END";
    while (script.includes(name)) name += "_";
    replace(delimiter, name);
    replace(closing, `${name}\n`);
    for (let at = body[0]; at < body[1]; at++) characters[at] = script.charAt(at).replace(/[\\$`]/, "\\$&");
  }
  for (const [index, slot] of slots.entries()) {
    const place = places[index];
    if (!place || place.role === "delimiter") throw new Error(`{{${slot.name}}} stands where no value can be put`);
    if (place.role !== "comment") assertNotEvaluated(slot, place, script);
    characters[place.at] = place.role === "comment" ? "" : reference(slot, place);
  }
  return characters.join("");
}

/** A backslash before a slot is kept as itself, and does not escape the reference. */
function reference({ variable }: Slot, { quotes, arithmetic, afterBackslash }: SlotPosition): string {
  const [before, bare] = [afterBackslash ? "\\" : "", `\${${variable}}`];
  if (quotes.endsWith("'")) return `${before}'"${bare}"${quotes}`;
  return quotes || arithmetic ? before + bare : `${before}"${bare}"`;
}

/** There are places where even a quoted variable is run or evaluated. A value that would matter there is refused. */
function assertNotEvaluated({ name, value, variable }: Slot, place: SlotPosition, script: string): void {
  const rest = script.slice(place.at + 1);
  const refuse = (why: string): never => {
    throw new Error(`{{${name}}} ${why}`);
  };
  const first = place.words.findIndex((word) => !BEFORE_A_COMMAND.test(word));
  const command = first === -1 ? [] : place.words.slice(first);

  if (isArithmetic(place, command, rest)) {
    if (!/^\s*-?\d+\s*$/.test(value)) refuse("is used in arithmetic, and its value is not a whole number");
    return;
  }
  // Bash runs the commands in a subscript, also when the text reaches arithmetic through another variable.
  if (/\w\[.*(\$\(|`)/s.test(value) && ANY_ARITHMETIC.test(script)) {
    refuse("has a value that bash could run as code in this script's arithmetic");
  }
  if (command.length === 0 && place.role === "word" && place.word === "" && /^["']?([\s;&|)]|$)/.test(rest)) {
    if (!/^[^\n()]*\)/.test(rest) || !/\bcase\b/.test(script)) {
      refuse("stands where a command does, and a value is never run: use {{commands.<name>}}");
    }
  }
  const reader = readerOfCode(command, place);
  if (reader && !(SHELL.test(reader) ? /^[\p{L}\p{N}_./:@+,-]*$/u : /^[\p{L}\p{N}_./:+, -]*$/u).test(value)) {
    refuse(`is inside code for ${reader}, and holds special characters: read the variable ${variable} there`);
  }
}

function isArithmetic({ arithmetic, word, role }: SlotPosition, command: string[], rest: string): boolean {
  if (arithmetic || role === "input") return arithmetic;
  if (command[0] === "let" || (command.length === 0 && /^\w+\[[^\]]*$/.test(word))) return true;
  if (/^(declare|typeset|local)$/.test(command[0] ?? "")) return command.some((flag) => /^-\w*i/.test(flag));
  if (command[0] !== "[[") return false;
  return new RegExp(`^${COMPARISON}$`).test(command.at(-1) ?? "") || new RegExp(`^\\S*\\s+${COMPARISON}\\s`).test(rest);
}

/** The program that will read this word, or this input, as its own code. */
function readerOfCode(command: string[], { role }: SlotPosition): string | undefined {
  if (/^(eval|trap|ssh)$/.test(command[0] ?? "")) return command[0];
  const index = command.findLastIndex((word) => INTERPRETER.test(word));
  if (index === -1) return undefined;
  const after = command.slice(index + 1);
  const readsInput = after.every((word) => word.startsWith("-")) || after.includes("-");
  const takesCode = CODE_OPTION.test(after.at(-1) ?? "") && after[0]?.startsWith("-") && !after.includes("-m");
  return (role === "input" ? readsInput : role === "word" && takesCode) ? command[index] : undefined;
}
