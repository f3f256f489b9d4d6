// Reads a shell script: its simple commands, so that a quoted mention is not taken for a call, and what surrounds each slot.
// It never fails. Agents also write zsh and PowerShell, where a strict parser of bash would skip commands.

export interface ShellCommand {
  /** Without their quotes. A substitution stays in its word as written. */
  words: string[];
  /** The targets of its output redirections. */
  writes: string[];
  /** Its here-documents and here-strings. */
  input: string;
  /** The command whose output is piped into it. */
  from?: ShellCommand;
}

export type Dialect = "posix" | "powershell";

/** Marks where a value goes. No script can hold this character. */
export const SLOT = "\0";

interface Surroundings {
  /** The words of the command so far. */
  words: string[];
  /** The start of the word, as written, up to any open quote. */
  word: string;
  /** "data" is a redirection's file or an array's element. */
  role: "word" | "data" | "input" | "delimiter" | "comment";
  arithmetic: boolean;
}

export interface SlotPosition extends Surroundings {
  at: number;
  /** The quotes that are open. A here-document counts as double quotes. */
  quotes: "" | '"' | "'" | "$'";
  afterBackslash: boolean;
}

type Span = [start: number, end: number];

/** Where a here-document's parts stand. `closing` is its last line, and is empty if the script ends first. */
type DocumentSpans = Record<"delimiter" | "body" | "closing", Span>;

const MOST_NESTING = 50;
const REDIRECTION = /(?:\d{1,2}|&|\*)?(<<<|<<-?|>>|>[|&]?|<[&>]?)(?!\()/y;
const SEPARATOR = /\|\||\|&?|[;&()\n]/y;
const WORD_END = /[\s;&|()<>]/;
const KEYWORD = /^(!|\{|if|then|elif|else|while|until|do|time)$/;
const WITH_INDEX = /[#!]?\w+(?=\[|:[^-=?+])/y;

export function shellCommands(script: string, dialect: Dialect): ShellCommand[] {
  return new ShellScript(script.replaceAll("\r\n", "\n"), dialect).commands.filter(isWritten);
}

function isWritten({ words, writes }: ShellCommand): boolean {
  return words.length + writes.length > 0;
}

export class ShellScript {
  readonly commands: ShellCommand[] = [];
  readonly slots: SlotPosition[] = [];
  /** The here-documents in which nothing expands. */
  readonly quotedDocuments: DocumentSpans[] = [];
  private at = 0;
  private depth = 0;
  private around: Surroundings = { words: [], word: "", role: "word", arithmetic: false };
  /** The here-documents whose text begins on the next line. */
  private readonly announced: { command: ShellCommand; delimiter: Span; stripsTabs: boolean }[] = [];
  private readonly escape: string;

  constructor(
    private text: string,
    private readonly dialect: Dialect,
  ) {
    this.escape = dialect === "posix" ? "\\" : "`";
    this.list(false);
  }

  /** Reads commands to the end of the text, or to the parenthesis that closes them. */
  private list(isEnclosed: boolean, arithmetic = false, from?: ShellCommand): void {
    let command = this.begin(from);
    let [openCases, inTest] = [0, false];
    while (this.at < this.text.length) {
      const start = this.at;
      this.around = { words: command.words, word: "", role: "word", arithmetic };
      if (this.take(`${this.escape}\n`) || this.match(inTest ? /[\s&|()<>]+/y : /[^\S\n]+/y)) continue;
      if (this.comment() || this.redirection(command)) continue;
      const separator = this.match(SEPARATOR)?.[0];
      if (separator === undefined) {
        const word = this.word();
        const written = this.text.slice(start, this.at);
        const isKeyword = (name: string): boolean =>
          written === name && command.words.every((one) => KEYWORD.test(one));
        if (isKeyword("case")) openCases++;
        if (isKeyword("esac") && openCases > 0) openCases--;
        inTest = isKeyword("[[") || (inTest && written !== "]]");
        command.words.push(word);
        continue;
      }
      // The parenthesis after a pattern of `case` closes nothing.
      if (separator === ")" && isEnclosed && openCases === 0) return;
      if (separator === "(") this.nested(() => this.list(true, arithmetic || this.sees("("), command.from));
      if (separator === "\n") this.documents();
      if (separator === "|" || separator === "|&") command = this.begin(command);
      else if (isWritten(command)) command = this.begin();
      inTest = false;
    }
  }

  private begin(from?: ShellCommand): ShellCommand {
    const command: ShellCommand = { words: [], writes: [], input: "", from };
    this.commands.push(command);
    return command;
  }

  private comment(): boolean {
    if (!this.sees("#")) return false;
    this.around = { ...this.around, role: "comment" };
    this.literal(this.endOf(/[^\n]*/y), "");
    return true;
  }

  private redirection(command: ShellCommand): boolean {
    const operator = this.match(REDIRECTION)?.[1];
    if (!operator) return false;
    const isDocument = /^<<-?$/.test(operator) && !this.around.arithmetic;
    this.around.role = isDocument ? "delimiter" : operator === "<<<" ? "input" : "data";
    this.match(/[^\S\n]+/y);
    const start = this.at;
    const target = this.word();
    if (isDocument) this.announced.push({ command, delimiter: [start, this.at], stripsTabs: operator === "<<-" });
    else if (operator === "<<<") command.input += `${target}\n`;
    else if (operator.includes(">")) command.writes.push(target);
    return true;
  }

  private documents(): void {
    for (const { command, delimiter, stripsTabs } of this.announced.splice(0)) {
      const written = this.text.slice(...delimiter);
      const name = written.replace(/['"\\]/g, "");
      const body: Span = [this.at, this.at];
      for (let line = this.match(/[^\n]+\n?|\n/y); line; line = this.match(/[^\n]+\n?|\n/y)) {
        if (line[0].replace(stripsTabs ? /^\t+|\n/g : /\n/, "") === name) break;
        body[1] = this.at;
      }
      const closing: Span = [body[1], this.at];
      command.input += this.text.slice(...body);
      this.around = { words: command.words, word: "", role: "input", arithmetic: false };
      this.at = body[0];
      if (name === written) this.nested(() => this.expanding(), body[1]);
      else {
        this.literal(body[1], '"');
        this.quotedDocuments.push({ delimiter, body, closing });
      }
      this.at = closing[1];
    }
  }

  private word(): string {
    const start = this.at;
    if (this.match(/[<>]\(/y)) this.nested(() => this.list(true));
    let word = this.text.slice(start, this.at);
    while (this.at < this.text.length && !WORD_END.test(this.text.charAt(this.at))) {
      this.around.word = this.text.slice(start, this.at);
      word += this.unquoted();
    }
    const isArray = this.dialect === "posix" && !this.around.arithmetic && word.endsWith("=") && this.take("(");
    if (isArray) this.nested(() => this.elements());
    return word;
  }

  private elements(): void {
    while (this.at < this.text.length && !this.take(")")) {
      this.around.role = "data";
      if (!this.match(/[\s;&|(]|[<>](?!\()/y) && !this.comment()) this.word();
    }
  }

  /** One character or construct, in a place where quotes have their meaning. Gives the text that it stands for. */
  private unquoted(): string {
    const hereString = this.dialect === "powershell" && this.match(/@(['"])\n([\s\S]*?)(?:\n\1@|$)/y);
    if (hereString) return hereString[2] ?? "";
    if (this.take('"')) return this.expanding('"');
    let text = "";
    if (this.take("'")) text = this.literal(this.endOf(/[^']*/y), "'");
    else if (this.take("$'")) {
      while (this.at < this.text.length && !this.sees("'")) {
        text += this.sees("\\") ? this.escaped("$'") : this.literal(this.at + 1, "$'");
      }
      text = text.replaceAll("\\n", "\n");
    } else return this.expansion("");
    this.take("'");
    return text;
  }

  /** The inside of double quotes, or a here-document. */
  private expanding(closer?: '"'): string {
    let text = "";
    while (this.at < this.text.length && !(closer && this.take(closer))) text += this.expansion('"');
    return text;
  }

  /** One character or construct, in a place where `$` has its meaning. */
  private expansion(quotes: "" | '"'): string {
    const start = this.at;
    if (this.sees(this.escape)) return this.escaped(quotes);
    if (this.take("$(")) this.nested(() => this.list(true, this.sees("(")));
    else if (this.take("$[")) this.nested(() => this.bracketed("]", true, quotes));
    else if (this.take("${")) this.nested(() => this.bracketed("}", this.match(WITH_INDEX) !== null, quotes));
    else if (this.take("`")) {
      this.nested(() => this.list(false), this.endOf(/(?:\\.|[^`\\])*/sy));
      this.take("`");
    } else this.literal(this.at + 1, quotes);
    return this.text.slice(start, this.at);
  }

  private bracketed(closer: "]" | "}", arithmetic: boolean, quotes: "" | '"'): void {
    this.around.arithmetic ||= arithmetic;
    while (this.at < this.text.length && !this.take(closer)) {
      if (closer === "]" && this.take("[")) this.nested(() => this.bracketed(closer, true, quotes));
      else if (quotes && this.sees("'")) this.at++;
      else this.unquoted();
    }
  }

  private escaped(quotes: SlotPosition["quotes"]): string {
    this.at++;
    const next = this.literal(this.at + 1, quotes, true);
    if (next === "\n") return "";
    // Before a letter the backslash is kept, for the sake of Windows paths.
    return /[\w.]/.test(next) && this.dialect === "posix" ? `\\${next}` : next;
  }

  /** Takes the text up to `end` as it is, and notes the slots in it. */
  private literal(end: number, quotes: SlotPosition["quotes"], afterBackslash = false): string {
    const text = this.text.slice(this.at, end);
    for (let offset = text.indexOf(SLOT); offset >= 0; offset = text.indexOf(SLOT, offset + 1)) {
      this.slots.push({ ...this.around, words: [...this.around.words], at: this.at + offset, quotes, afterBackslash });
    }
    this.at += text.length;
    return text;
  }

  /** Reads a construct inside another, which cannot go past `end`. What is nested too deeply is read as if it were not. */
  private nested(read: () => void, end = this.text.length): void {
    if (this.depth >= MOST_NESTING) return;
    const { text, around } = this;
    [this.text, this.around] = [text.slice(0, end), { ...around }];
    this.depth++;
    read();
    this.depth--;
    [this.text, this.around] = [text, around];
  }

  private sees(literal: string): boolean {
    return this.text.startsWith(literal, this.at);
  }

  private take(literal: string): boolean {
    const found = this.sees(literal);
    if (found) this.at += literal.length;
    return found;
  }

  private match(sticky: RegExp): RegExpExecArray | null {
    sticky.lastIndex = this.at;
    const found = sticky.exec(this.text);
    if (found) this.at = sticky.lastIndex;
    return found;
  }

  /** Where a match that begins here would end. */
  private endOf(sticky: RegExp): number {
    sticky.lastIndex = this.at;
    return this.at + (sticky.exec(this.text)?.[0].length ?? 0);
  }
}
