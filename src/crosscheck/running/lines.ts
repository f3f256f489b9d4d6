import { closeSync, openSync, readSync } from "node:fs";

const CHUNK_BYTES = 1024 * 1024;

/** A file's lines, without holding the file. A huge line is cut. */
export function* linesOf(path: string): Generator<string> {
  const file = openSync(path, "r");
  const [buffer, decoder] = [Buffer.allocUnsafe(CHUNK_BYTES), new TextDecoder()];
  let unfinished = "";
  try {
    for (let size = readSync(file, buffer); size > 0; size = readSync(file, buffer)) {
      const lines = (unfinished + decoder.decode(buffer.subarray(0, size), { stream: true })).split(/\r?\n/);
      unfinished = (lines.pop() ?? "").slice(0, CHUNK_BYTES);
      yield* lines;
    }
    if (unfinished) yield unfinished;
  } finally {
    closeSync(file);
  }
}

/** Undefined for a line that is not JSON. */
export function jsonIn(line: string): unknown {
  try {
    return /^[[{]/.test(line) ? JSON.parse(line) : undefined;
  } catch {
    return undefined;
  }
}
