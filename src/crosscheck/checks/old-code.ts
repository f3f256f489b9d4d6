// How a test fails on the old code: by running, or because something that it needs does not exist there.
import { posix } from "node:path";
import { counted } from "../../run/text.ts";
import { says } from "../languages/registry.ts";
import type { Finding } from "../report.ts";
import type { Failed, Test } from "../results.ts";

/** The same errors from inside the code under test are its bugs. */
export function lacksSomething({ file }: Pick<Test, "file">, { how, message }: Failed): boolean {
  const [first = ""] = message.split("\n");
  if (how === "did_not_load") return true;
  if (how !== "error" || !(says("missingModule", first) || says("missingName", first))) return false;
  const origin = /(?:imported from |Require stack:\s+- |' from '|^\s+at )(.*)/m.exec(message)?.[1];
  return origin?.includes(posix.basename(file)) ?? true;
}

/** For a command that gives only an exit code: whether its output says that it failed before any test ran. */
export function failedToLoad({ message }: Failed): boolean {
  return says("missingModule", message) || says("compileError", message) || says("notInstalled", message);
}

export function noProof(note: string, output?: string): Finding {
  return { kind: "no_proof", item: "proof", note, output };
}

/** For tests that failed on the old code without having run it. */
export function showsNoBug(failures: { file: string; seen: Failed }[]): Finding {
  const files = [...new Set(failures.map(({ file }) => file))];
  return noProof(
    `${files.length > 1 ? `each of ${counted(files.length, "test file")}` : files[0]} fails on the old code only because it uses something that does not exist there, so it does not show the bug. Reproduce the bug through functions that existed before the fix`,
    failures[0]?.seen.message,
  );
}

export const ALL_PASS = "the new and changed tests pass on the old code too, so none shows what the change does";
