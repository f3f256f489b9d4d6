import { closeSync, openSync, writeFileSync } from "node:fs";
import { LIMITS } from "../run/limits.ts";

const TAIL_BYTES = 1024 * 1024;
const NOTICE_BYTES = 100;

/** A command's output, written as it comes. Past the limit it keeps the beginning and the end. */
export class CommandLog {
  private readonly fd: number;
  private readonly tailBytes: number;
  private room: number;
  private tail: Buffer[] = [];
  private held = 0;
  private dropped = 0;

  constructor(path: string, limit: number = LIMITS.logBytes - NOTICE_BYTES) {
    this.fd = openSync(path, "w");
    this.tailBytes = Math.min(TAIL_BYTES, Math.floor(limit / 4));
    this.room = limit - this.tailBytes;
  }

  write(bytes: Buffer): void {
    const head = bytes.subarray(0, this.room);
    this.room -= head.length;
    this.append(head);
    if (head.length === bytes.length) return;
    this.tail.push(bytes.subarray(head.length));
    this.held += bytes.length - head.length;
    if (this.held > 2 * this.tailBytes) this.trimTail();
  }

  close(): void {
    this.trimTail();
    if (this.dropped > 0) this.append(`\n[tgp: the log is over its limit; ${this.dropped} bytes are left out here]\n`);
    this.append(Buffer.concat(this.tail));
    closeSync(this.fd);
  }

  private trimTail(): void {
    const kept = Buffer.concat(this.tail).subarray(-this.tailBytes);
    this.dropped += this.held - kept.length;
    this.held = kept.length;
    this.tail = [kept];
  }

  private append(content: Buffer | string): void {
    try {
      if (content.length > 0) writeFileSync(this.fd, content);
    } catch {
      // A full disk loses the log. The verdict does not rest on it.
    }
  }
}
