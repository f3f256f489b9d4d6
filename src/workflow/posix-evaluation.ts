// The places in a shell script where even a quoted variable is run or evaluated. A value that would matter is refused.

/** Where in a script a value stands. */
export interface ScriptPosition {
  script: string;
  /** The words of its command so far, as written, with ">" for each redirection. */
  words: string[];
  /** The start of its own word, up to any open quote. */
  word: string;
  arithmetic: boolean;
  heredoc?: boolean;
}

const BEFORE_A_COMMAND = /^(\w+=.*|!|\{|if|then|elif|else|while|until|do|time|exec|command|env|nohup|sudo)$/s;
const SHELL = /(^|\/)((ba|da|z|k)?sh|eval|trap|ssh|pwsh|powershell)$/;
const INTERPRETER = /(^|\/)((ba|da|z|k)?sh|node|deno|bun|python[\d.]*|perl|ruby|php|pwsh|powershell)$/;
const CODE_OPTION = /^(-[a-z]*[cepr]|--eval|--print|-Command)$/;
const COMPARISON = "-(eq|ne|lt|le|gt|ge)";
const ANY_ARITHMETIC = /\(\(|\$\[|\w\[|\$\{\w+:[^-=?+]|\[\[|\b(let|declare|typeset|local)\b|\$\{!/;

/** `rest` is the script after the value. */
export function assertNotEvaluated(
  slot: { name: string; value: string; variable: string },
  place: ScriptPosition,
  rest: string,
): void {
  const { name, value, variable } = slot;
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
  if (/\w\[.*(\$\(|`)/s.test(value) && ANY_ARITHMETIC.test(place.script)) {
    refuse("has a value that bash could run as code in this script's arithmetic");
  }
  if (command.length === 0 && !place.heredoc && place.word === "" && /^["']?([\s;&|)]|$)/.test(rest)) {
    if (!/^[^\n()]*\)/.test(rest) || !/\bcase\b/.test(place.script)) {
      refuse("stands where a command does, and a value is never run: use {{commands.<name>}}");
    }
  }
  const reader = readerOfCode(command, place);
  if (reader && !(SHELL.test(reader) ? /^[\p{L}\p{N}_./:@+,-]*$/u : /^[\p{L}\p{N}_./:+, -]*$/u).test(value)) {
    refuse(`is inside code for ${reader}, and holds special characters: read the variable ${variable} there`);
  }
}

function isArithmetic({ arithmetic, word, heredoc }: ScriptPosition, command: string[], rest: string): boolean {
  if (arithmetic || heredoc) return arithmetic;
  if (command[0] === "let" || (command.length === 0 && /^\w+\[[^\]]*$/.test(word))) return true;
  if (/^(declare|typeset|local)$/.test(command[0] ?? "")) return command.some((flag) => /^-\w*i/.test(flag));
  if (command[0] !== "[[") return false;
  return new RegExp(`^${COMPARISON}$`).test(command.at(-1) ?? "") || new RegExp(`^\\S*\\s+${COMPARISON}\\s`).test(rest);
}

/** The program that will read this word, or this heredoc, as its own code. */
function readerOfCode(command: string[], { heredoc }: ScriptPosition): string | undefined {
  if (/^(eval|trap|ssh)$/.test(command[0] ?? "")) return command[0];
  const index = command.findLastIndex((word) => INTERPRETER.test(word));
  if (index === -1) return undefined;
  const after = command.slice(index + 1);
  const readsInput = after.every((word, at) => /^(-|>|\d$)/.test(word) || after[at - 1] === ">") || after.includes("-");
  const takesCode = CODE_OPTION.test(after.at(-1) ?? "") && after[0]?.startsWith("-") && !after.includes("-m");
  return (heredoc ? readsInput : takesCode) ? command[index] : undefined;
}
