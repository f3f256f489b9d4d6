import {
  closeSync,
  existsSync,
  fstatSync,
  lstatSync,
  mkdirSync,
  openSync,
  readFileSync,
  readSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { dirname } from "node:path";
import { block } from "./clock.ts";

const RENAME_PAUSE_MS = 20;
const RENAME_TIMEOUT_MS = 2000;

export function errorCode(error: unknown): string | undefined {
  return error instanceof Error && "code" in error ? String(error.code) : undefined;
}

/** UTF-8 text without its byte order mark. */
export function decodeText(bytes: Uint8Array): string {
  return new TextDecoder().decode(bytes);
}

export function readIfThere(path: string, encoding: BufferEncoding = "utf8"): string | undefined {
  try {
    return readFileSync(path, encoding);
  } catch (error) {
    if (["ENOENT", "ENOTDIR", "EISDIR"].includes(errorCode(error) ?? "")) return undefined;
    throw error;
  }
}

/** The first bytes of a file or of stdin (0), which may be a pipe that never ends. */
export function readUpTo(source: string | 0, most: number): Buffer {
  const file = source === 0 ? 0 : openSync(source, "r");
  const buffer = Buffer.allocUnsafe(most);
  let size = 0;
  try {
    while (size < most) {
      const count = readSome(file, buffer, size);
      if (count === 0) break;
      size += count;
    }
    return buffer.subarray(0, size);
  } finally {
    if (source !== 0) closeSync(file);
  }
}

function readSome(file: number, buffer: Buffer, offset: number): number {
  for (;;) {
    try {
      return readSync(file, buffer, offset, buffer.length - offset, null);
    } catch (error) {
      if (errorCode(error) === "EOF") return 0;
      if (errorCode(error) !== "EAGAIN") throw error;
      block(1);
    }
  }
}

/** The whole lines among a file's last bytes; nothing if it is not there. */
export function tailOf(path: string, bytes: number): string {
  if (!existsSync(path)) return "";
  const file = openSync(path, "r");
  try {
    const { size } = fstatSync(file);
    const buffer = Buffer.alloc(Math.min(size, bytes));
    const text = buffer.toString("utf8", 0, readSync(file, buffer, 0, buffer.length, size - buffer.length));
    return size > bytes ? text.replace(/^[^\n]*\n?/, "") : text;
  } finally {
    closeSync(file);
  }
}

/** Reads a file that tgp itself wrote and can do without: a damaged one counts as missing. */
export function readDisposable<Value>(path: string): Value | undefined {
  try {
    // Most of these are missing most of the time, and an exception takes far longer than asking.
    return existsSync(path) ? (JSON.parse(readFileSync(path, "utf8")) ?? undefined) : undefined;
  } catch {
    return undefined;
  }
}

/** On Windows a virus scanner or an indexer holds a new file for a moment, and the rename is then refused. */
export function rename(from: string, to: string): void {
  for (let waited = 0; ; waited += RENAME_PAUSE_MS) {
    try {
      renameSync(from, to);
      return;
    } catch (error) {
      const isHeld = process.platform === "win32" && ["EPERM", "EACCES", "EBUSY"].includes(errorCode(error) ?? "");
      if (!isHeld || waited >= RENAME_TIMEOUT_MS) throw error;
      block(RENAME_PAUSE_MS);
    }
  }
}

/** Readers see the old content or the new, never a part. */
export function writeWhole(path: string, content: string | Uint8Array, mode?: number): void {
  const draft = `${path}.${process.pid}.tmp`;
  try {
    try {
      writeFileSync(draft, content, { mode });
    } catch (error) {
      if (errorCode(error) !== "ENOENT") throw error;
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(draft, content, { mode });
    }
    rename(draft, path);
  } catch (error) {
    try {
      rmSync(draft, { force: true });
    } catch {
      // Ignore a failed clean-up, so that the caller sees the original error.
    }
    throw error;
  }
}

/** Writes a file that tgp can do without, so that reading works in a read-only git folder. */
export function writeDisposable(path: string, content: string | Uint8Array): void {
  try {
    writeWhole(path, content);
  } catch {}
}

/** Also a link that leads nowhere. */
export function isThere(path: string): boolean {
  try {
    return Boolean(lstatSync(path));
  } catch {
    return false;
  }
}
