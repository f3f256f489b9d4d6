import { stripVTControlCharacters } from "node:util";
import type { GateProgress } from "../app/call/context.ts";
import { oneLine } from "../run/text.ts";
import { write } from "../system/fast/output.ts";
import { tailOf } from "../system/files.ts";
import type { Style } from "./reply.ts";

const FRAMES = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
export const FRAME_MS = 100;
const LAST_LINES = 5;

/** Shows on a terminal which gate runs, for how long, and its last lines. */
export class ProgressView {
  private height = 0;
  private frame = -1;

  constructor(private readonly style: Style) {}

  show({ task, gate, elapsedMs, logFile }: GateProgress): void {
    const frame = Math.floor(elapsedMs / FRAME_MS);
    if (frame === this.frame || frame < 2) return;
    this.frame = frame;
    const output = stripVTControlCharacters(tailOf(logFile, 8192))
      .split(/[\r\n]+/)
      .filter((line) => line.trim() !== "");
    this.draw([
      `${this.style.cyan(spinner(elapsedMs))} ${task}: ${oneLine(gate, 60)}  ${this.style.dim(`${Math.floor(elapsedMs / 1000)} s`)}`,
      ...output.slice(-LAST_LINES).map((line) => this.style.dim(`  │ ${oneLine(line, 200)}`)),
    ]);
  }

  draw(lines: string[]): void {
    // Wrapping is off while it draws, so that each line takes one row and can be taken back.
    write(2, `${this.erasure()}\u001b[?7l${lines.join("\n")}\u001b[?7h\n`);
    this.height = lines.length;
  }

  clear(): void {
    if (this.height > 0) write(2, this.erasure());
    this.height = 0;
  }

  private erasure(): string {
    return this.height > 0 ? `\r\u001b[${this.height}A\u001b[J` : "";
  }
}

export function spinner(ms: number): string {
  return FRAMES.charAt(Math.floor(ms / FRAME_MS) % FRAMES.length);
}
