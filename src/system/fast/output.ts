import { fstatSync, writeSync } from "node:fs";
import { isatty } from "node:tty";
import { block } from "../clock.ts";
import { errorCode } from "../files.ts";

/** Writes to stdout (1) or stderr (2) at once. Setting up `process.stdout` would take a tenth of a short command. */
export function write(descriptor: 1 | 2, text: string): void {
  // A Windows console needs the stream to show anything but ASCII.
  if (process.platform === "win32") return void (descriptor === 1 ? process.stdout : process.stderr).write(text);
  const bytes = Buffer.from(text);
  for (let sent = 0; sent < bytes.length; ) {
    try {
      sent += writeSync(descriptor, bytes, sent);
    } catch (error) {
      // The reader has gone, or the terminal was closed.
      if (errorCode(error) === "EPIPE" || (errorCode(error) === "EIO" && fstatSync(descriptor).isCharacterDevice()))
        return;
      if (errorCode(error) !== "EAGAIN") throw error;
      block(1);
    }
  }
}

export function isTerminal(descriptor: 0 | 1 | 2): boolean {
  // A pipe or a file is told without node:tty, which is slow to load. Windows cannot be asked that way.
  return (process.platform === "win32" || fstatSync(descriptor).isCharacterDevice()) && isatty(descriptor);
}
