// The part of a command's output that explains its failure, picked out as the output streams by.
import { stripVTControlCharacters } from "node:util";
import { counted, printable, shortened } from "../run/text.ts";

interface Line {
  number: number;
  text: string;
}

const FAILURE = new RegExp(
  [
    /^\s*(not ok \d|(--- )?FAIL(ED|URES?)?\b|\(fail\) |[●✕✖✗✘×] (?!Console)|\d+\) \S)/, // TAP, go, jest, vitest, mocha
    /^(E {3}|_{3,} .+ _{3,}$|Traceback |ERROR\b)/, // pytest, unittest
    /^(panic: |---- .+ ----$|thread .+ panicked)/, // go, cargo
    /(^\s*|: |- |\d\s+)(fatal )?error(\[\w+\]| [A-Z]+\d+)?(:| {2})/, // compilers and linters
    /^\s*[\w.]{0,80}(Error|Exception)( \[\w+\])?(:|$)/,
    /^\S{1,200}\.\w+:\d+:\d+: /,
  ]
    .map(({ source }) => source)
    .join("|"),
);

const LONGEST_LINE = 300;
const LINES_BEFORE = 2;
const LINES_AFTER = 14;
const FAILURE_CHARACTERS = 2800;
const TAIL_CHARACTERS = 1200;
const TAIL_LINES = 200;

export class Excerpt {
  private readonly decoder = new TextDecoder();
  private unfinished = "";
  private count = 0;
  private characters = 0;
  private recent: Line[] = [];
  private readonly failures: Line[] = [];
  private room = FAILURE_CHARACTERS;
  private following = 0;

  write(bytes: Buffer): void {
    const lines = (this.unfinished + this.decoder.decode(bytes, { stream: true })).split("\n");
    const last = lines.pop() ?? "";
    // A line may never end. Its start is shown, or else what follows its last carriage return.
    this.unfinished = last.length > 8000 ? last.slice(0, 4000) + last.slice(-4000) : last;
    for (const line of lines) this.take(line);
  }

  /** The first failures with the lines around them, and then the end. A short output comes whole. */
  text(): string {
    this.take(this.unfinished);
    this.unfinished = "";
    const tail: Line[] = [];
    const isShort = this.characters <= TAIL_CHARACTERS + FAILURE_CHARACTERS;
    let room = TAIL_CHARACTERS + (isShort || this.failures.length === 0 ? FAILURE_CHARACTERS : 0);
    const lastFailure = this.failures.at(-1)?.number ?? 0;
    for (const line of this.recent.slice(-TAIL_LINES).reverse()) {
      if (line.number <= lastFailure && this.failures.includes(line)) continue;
      room -= line.text.length + 1;
      if (room < 0) break;
      tail.push(line);
    }
    const lines = [...this.failures, ...tail].sort((a, b) => a.number - b.number);
    return lines
      .map(({ number, text }, index) => {
        const gap = number - (lines[index - 1]?.number ?? 0) - 1;
        return (gap > 0 ? `[${counted(gap, "line")} left out]\n` : "") + printable(text);
      })
      .join("\n");
  }

  private take(raw: string): void {
    const text = visible(raw);
    // Frames inside the test runner and the runtime explain nothing.
    if (text === "" || /^\s*(at |❯ )?(\S+ )*\(?(node:|\S*node_modules[\\/])\S*:\d+:\d+\)?( \{)?$/.test(text)) return;
    const line = { number: ++this.count, text };
    this.characters += text.length + 1;
    if (this.room > 0) {
      if (FAILURE.test(text)) {
        const last = this.failures.at(-1)?.number ?? 0;
        for (const earlier of this.recent.slice(-LINES_BEFORE)) if (earlier.number > last) this.keep(earlier);
        this.following = LINES_AFTER + 1;
      }
      if (this.following-- > 0) this.keep(line);
    }
    if (this.recent.push(line) > 2 * TAIL_LINES) this.recent = this.recent.slice(-TAIL_LINES);
  }

  private keep(line: Line): void {
    this.failures.push(line);
    this.room -= line.text.length + 1;
  }
}

/** What a terminal would be left showing of a line. */
function visible(raw: string): string {
  const line = raw.trimEnd();
  const last = line.slice(line.lastIndexOf("\r") + 1).slice(0, 4000);
  return shortened(last.includes("\x1b") ? stripVTControlCharacters(last).trimEnd() : last, LONGEST_LINE);
}

/** The lines of an excerpt that hold its first failure, or else its last lines. */
export function failureIn(excerpt: string, most: number): string {
  const lines = excerpt.trim().split("\n");
  const first = lines.findIndex((line) => FAILURE.test(line));
  const start = Math.min(first === -1 ? lines.length : first, lines.length - most);
  return lines.slice(Math.max(0, start)).slice(0, most).join("\n");
}
