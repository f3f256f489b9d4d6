// The text of a file that others also edit.
import { readIfThere } from "../system/files.ts";
import type { FileChange } from "./plan.ts";

/** One character a byte, so that an edit and its undoing keep every other byte, whatever the file's encoding. */
export function readBytes(path: string): string | undefined {
  return readIfThere(path, "latin1");
}

/** The change that would write such text, or with null remove the file. */
export function planBytes(path: string, content: string | null, reason: string, executable?: boolean): FileChange {
  return { path, content, reason, executable, encoding: "latin1" };
}

export function lineBreakOf(text: string): string {
  return text.includes("\r\n") ? "\r\n" : "\n";
}
