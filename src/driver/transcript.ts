// What an agent was told and what it said, up to the limit of a command's log.
import { appendFileSync, mkdirSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { LIMITS } from "../run/limits.ts";
import { printable } from "../run/text.ts";

const NOTICE = "[tgp: the transcript is over its limit; the rest is left out]\n";

export class Transcript {
  private room: number;

  constructor(readonly file: string) {
    this.room = LIMITS.logBytes - NOTICE.length - (statSync(file, { throwIfNoEntry: false })?.size ?? 0);
  }

  get isFull(): boolean {
    return this.room <= 0;
  }

  /** `text` is masked already. */
  write(text: string): void {
    if (this.isFull) return;
    const bytes = Buffer.from(`${printable(text)}\n`).subarray(0, this.room);
    this.room -= bytes.length;
    try {
      mkdirSync(dirname(this.file), { recursive: true });
      appendFileSync(this.file, this.isFull ? Buffer.concat([bytes, Buffer.from(NOTICE)]) : bytes, { mode: 0o600 });
    } catch {
      // The work goes on without its transcript.
    }
  }
}
