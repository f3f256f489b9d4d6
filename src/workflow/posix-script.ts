// Turns each slot in a sh or bash script into a reference to a variable, quoted to suit what surrounds it.
// No value enters the script, so a construct that is misread here gives a wrong word, and never code.
import { assertNotEvaluated, type ScriptPosition } from "./posix-evaluation.ts";

/** Marks where a value goes. No script can hold this character. */
export const SLOT = "\0";

export interface Slot {
  name: string;
  value: string;
  variable: string;
}

interface Heredoc {
  delimiter: string;
  quoted: boolean;
  stripsTabs: boolean;
  /** Where its delimiter stands in the output. */
  index: number;
  words: string[];
}

export function referToValues(script: string, slots: Slot[]): string {
  return new Scanner(script, [...slots], { script, words: [], word: "", arithmetic: false }).whole("commands");
}

const WORD_END = /[\s;&|<>()]/;
const HEREDOC = /^<<(-?)[ \t]*((?:'[^']*'|"[^"]*"|\\.|[^\s;&|<>()])+)/;

class Scanner {
  private readonly out: string[] = [];
  private heredocs: Heredoc[] = [];
  private at = 0;

  constructor(
    private readonly source: string,
    private readonly slots: Slot[],
    private place: ScriptPosition,
  ) {}

  whole(kind: "commands" | "heredoc"): string {
    if (kind === "commands") this.commands(undefined);
    else this.expanding(undefined);
    return this.out.join("");
  }

  /** Shell code, up to `closer`. */
  private commands(closer: ")" | undefined): void {
    const outer = this.place;
    const place: ScriptPosition = { ...outer, words: [], word: "", arithmetic: false, heredoc: false };
    this.place = place;
    let openCases = 0;
    while (this.at < this.source.length) {
      const start = this.at;
      const character = this.source.charAt(start);
      if (character === "#" && place.word === "") this.comment();
      else if (WORD_END.test(character)) {
        if (place.word === "case" && place.words.every((word) => /^(then|do|else|\{)$/.test(word))) openCases++;
        if (place.word === "esac" && openCases > 0) openCases--;
        if (place.word) place.words.push(place.word);
        place.word = "";
        // The bracket after a pattern of `case` closes nothing.
        if (character === closer && openCases === 0) break;
        this.operator(character);
      } else {
        this.unquoted();
        place.word += this.source.slice(start, this.at);
      }
    }
    this.copy(1);
    this.place = outer;
  }

  private operator(character: string): void {
    const { place } = this;
    const inTest = place.words.includes("[[") && !place.words.includes("]]");
    const heredoc = this.sees("<<") && !this.sees("<<<") ? HEREDOC.exec(this.source.slice(this.at)) : null;
    if (heredoc) this.openHeredoc(heredoc);
    else if (this.take("((")) this.arithmetic("(", ")", 2);
    else if (this.take("<<<") || this.take(">&") || this.take("<&")) place.words.push(">");
    else if (this.source[this.at - 1] === "=" && this.take("(")) place.words.push("(");
    else if (!inTest && this.take("(")) this.commands(")");
    else {
      this.copy(1);
      if (/[<>]/.test(character)) place.words.push(">");
      else if (/[\n;&|)]/.test(character) && !inTest) place.words = [];
      if (character === "\n") for (const waiting of this.heredocs.splice(0)) this.heredocBody(waiting);
    }
  }

  private unquoted(): void {
    if (this.take("'")) this.singleQuoted("'");
    else if (this.take("$'")) this.singleQuoted("$'");
    else if (this.take('"')) this.expanding('"');
    else this.expansion('"', '"');
  }

  private singleQuoted(opener: "'" | "$'"): void {
    while (this.at < this.source.length && !this.take("'")) {
      if (this.sees(SLOT)) this.slot(`'"`, `"${opener}`);
      else if (opener === "$'" && this.sees("\\")) this.escape();
      else this.copy(1);
    }
  }

  /** The inside of double quotes, or a heredoc. */
  private expanding(closer: '"' | undefined): void {
    while (this.at < this.source.length && !(closer && this.take(closer))) this.expansion("", "");
  }

  /** One character or construct, in a place where `$` has its meaning. */
  private expansion(open: string, close: string): void {
    if (this.sees(SLOT)) this.slot(open, close);
    else if (this.sees("\\")) this.escape();
    else if (this.take("$((")) this.arithmetic("(", ")", 2);
    else if (this.take("$[")) this.arithmetic("[", "]", 1);
    else if (this.take("$(")) this.commands(")");
    else if (this.take("${")) this.parameter(open === "");
    else if (this.take("`")) this.backticks();
    else this.copy(1);
  }

  private parameter(inQuotes: boolean): void {
    const indexed = /^[#!]?\w+(\[|:[^-=?+])/.test(this.source.slice(this.at, this.at + 100));
    const outer = this.place.arithmetic;
    this.place.arithmetic ||= indexed;
    while (this.at < this.source.length && !this.take("}")) {
      if (this.place.arithmetic) this.expansion("", "");
      else if (inQuotes && this.sees("'")) this.copy(1);
      else this.unquoted();
    }
    this.place.arithmetic = outer;
  }

  private arithmetic(opener: string, closer: string, opened: number): void {
    const outer = this.place.arithmetic;
    this.place.arithmetic = true;
    for (let depth = opened; depth > 0 && this.at < this.source.length; this.expansion("", "")) {
      depth += Number(this.sees(opener)) - Number(this.sees(closer));
    }
    this.place.arithmetic = outer;
  }

  private backticks(): void {
    const inside = /^(?:\\.|[^`\\])*/s.exec(this.source.slice(this.at))?.[0] ?? "";
    this.out.push(new Scanner(inside, this.slots, this.place).whole("commands"));
    this.at += inside.length;
    this.copy(1);
  }

  private comment(): void {
    while (this.at < this.source.length && !this.sees("\n")) {
      if (!this.sees(SLOT)) this.out.push(this.source.charAt(this.at));
      else this.slots.shift();
      this.at++;
    }
  }

  private openHeredoc([whole, dash, word = ""]: RegExpExecArray): void {
    if (word.includes(SLOT)) throw new Error("a placeholder cannot be the delimiter of a heredoc");
    const delimiter = word.replace(/['"\\]/g, "");
    const index = this.out.length;
    this.heredocs.push({
      delimiter,
      quoted: delimiter !== word,
      stripsTabs: dash === "-",
      index,
      words: this.place.words,
    });
    this.copy(whole.length);
  }

  private heredocBody({ delimiter, quoted, stripsTabs, index, words }: Heredoc): void {
    const lines = this.source.slice(this.at).split(/(?<=\n)/);
    const end = lines.findIndex((line) => line.replace(stripsTabs ? /^\t+|\n$/g : /\n$/, "") === delimiter);
    const body = (end === -1 ? lines : lines.slice(0, end)).join("");
    const closing = lines[end] ?? "";
    if (!body.includes(SLOT)) {
      this.copy(body.length + closing.length);
      return;
    }
    this.at += body.length + closing.length;
    // Nothing expands in a quoted heredoc, so it becomes an unquoted one in which all else is escaped.
    const text = quoted ? body.replace(/[\\$`]/g, "\\$&") : body;
    this.out.push(new Scanner(text, this.slots, { ...this.place, words, heredoc: true }).whole("heredoc"));
    let plain = "TGP_END";
    while (body.includes(plain)) plain += "_";
    this.out[index] = `<<${stripsTabs ? "-" : ""}${plain}`;
    this.out.push(`${plain}\n`);
  }

  private slot(open: string, close: string): void {
    const slot = this.slots.shift();
    if (!slot) throw new Error("the script holds a NUL character");
    const rest = this.source.slice(++this.at);
    assertNotEvaluated(slot, this.place, rest);
    this.out.push(`${open}\${${slot.variable}}${close}`);
  }

  /** A backslash before a slot is kept as itself, and does not escape the reference. */
  private escape(): void {
    if (this.sees(`\\${SLOT}`)) this.out.push("\\");
    this.copy(this.sees(`\\${SLOT}`) ? 1 : 2);
  }

  private sees(text: string): boolean {
    return this.source.startsWith(text, this.at);
  }

  private take(text: string): boolean {
    if (!this.sees(text)) return false;
    this.copy(text.length);
    return true;
  }

  private copy(length: number): void {
    this.out.push(this.source.slice(this.at, this.at + length));
    this.at += length;
  }
}
