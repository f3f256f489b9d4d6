// Caches. One is trusted only if this very build wrote it, and it is still as it was written.

import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { crc32 } from "node:zlib";
import { BUILD } from "../build.ts";
import { writeDisposable } from "../files.ts";

// Up to this size, summing here takes less time than loading zlib does.
const SMALL_BYTES = 131_072;
const PRIME = 2n ** 64n - 59n;

export function readCacheFile<Value>(path: string): Value | undefined {
  const body = readCacheBytes(path);
  return body && JSON.parse(body.toString());
}

export function writeCacheFile(path: string, value: object): void {
  writeCacheBytes(path, Buffer.from(JSON.stringify(value)));
}

export function readCacheBytes(path: string): Buffer | undefined {
  if (!existsSync(path)) return undefined;
  try {
    const bytes = readFileSync(path);
    const end = bytes.indexOf("\n") + 1;
    const body = bytes.subarray(end);
    return bytes.toString("latin1", 0, end) === checksumOf(body) ? body : undefined;
  } catch {
    return undefined;
  }
}

export function writeCacheBytes(path: string, body: Buffer): void {
  writeDisposable(path, Buffer.concat([Buffer.from(checksumOf(body)), body]));
}

/** The file's first line. The hooks' shims compare it too, with a `read` that drops spaces at its end. */
function checksumOf(body: Buffer): string {
  if (body.length > SMALL_BYTES) return `${BUILD} ${crc32(body)}\n`;
  // The bytes as one number, modulo a prime. That runs natively, where a loop would first have to be compiled.
  return `${BUILD} ${BigInt(`0x1${body.toString("hex")}`) % PRIME}\n`;
}

interface CachedParse<Value> {
  name: string;
  text: string;
  value: Value;
}

/**
 * What `parse` gave for this very text of the file `name`, kept in `folder` if there is one.
 * Loading the parser and running it cold takes as long as starting Node, and the files seldom change.
 */
export async function cachedParse<Value>(
  folder: string | undefined,
  { name, text }: { name: string; text: string },
  parse: () => Promise<Value>,
): Promise<Value> {
  if (folder === undefined) return parse();
  const file = join(folder, name);
  const known = readCacheFile<CachedParse<Value>>(file);
  if (known?.name === name && known.text === text) return known.value;
  const value = await parse();
  writeCacheFile(file, { name, text, value });
  return value;
}
