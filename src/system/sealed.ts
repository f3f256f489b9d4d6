// Caches. One is trusted only if this very build wrote it, and it is still as it was written.
import { readFileSync } from "node:fs";
import { BUILD } from "./build.ts";
import { writeDisposable } from "./files.ts";

export function readSealed<Value>(path: string): Value | undefined {
  try {
    const bytes = readFileSync(path);
    const end = bytes.indexOf("\n") + 1;
    const body = bytes.subarray(end);
    return bytes.toString("latin1", 0, end) === sealOf(body) ? JSON.parse(body.toString()) : undefined;
  } catch {
    return undefined;
  }
}

export function writeSealed(path: string, value: object): void {
  const body = Buffer.from(JSON.stringify(value));
  writeDisposable(path, Buffer.concat([Buffer.from(sealOf(body)), body]));
}

function sealOf(body: Buffer): string {
  return `${BUILD} ${process.getBuiltinModule("node:zlib").crc32(body)}\n`;
}
