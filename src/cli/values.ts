// From the words of one option to its value.
import { resolve } from "node:path";
import type { Field } from "../app/table/fields.ts";
import { TgpError } from "../run/errors.ts";
import { assertWithin, LIMITS } from "../run/limits.ts";
import { decodeText, errorCode, readUpTo } from "../system/files.ts";

/** `file` is set where the value is to be read from one. */
export function readValue(field: Field, typed: unknown, file: unknown, cwd: string): unknown {
  if (typeof file === "string") return readText(file, cwd, field.file === "only" ? "reportBytes" : "textBytes");
  if (typed === undefined) return undefined;
  const flag = field.cli.split(" ")[0];
  if (field.kind === "number") {
    if (/^\d+(\.\d+)?$/.test(String(typed))) return Number(typed);
    throw new TgpError("USAGE", `${flag} takes a number, and got "${typed}".`, `Write it as: ${field.cli}`);
  }
  if (field.kind !== "pairs" || !Array.isArray(typed)) return typed;
  const pairs = typed.map(String).map((pair) => {
    const equals = pair.indexOf("=");
    if (equals > 0) return [pair.slice(0, equals), pair.slice(equals + 1)];
    throw new TgpError(
      flag === "--output" ? "BAD_OUTPUT" : "USAGE",
      `${flag} takes key=value, and got "${pair}".`,
      `Write it as: ${field.cli}`,
    );
  });
  // A key that is given more than once is a list.
  const values = new Map<string, string[]>();
  for (const [key = "", value = ""] of pairs) values.set(key, [...(values.get(key) ?? []), value]);
  return Object.fromEntries([...values].map(([key, all]) => [key, all.length > 1 ? JSON.stringify(all) : all[0]]));
}

export function readText(file: string, cwd: string, limit: "reportBytes" | "textBytes"): string {
  let bytes: Buffer;
  try {
    bytes = readUpTo(file === "-" ? 0 : resolve(cwd, file), LIMITS[limit] + 1);
  } catch (error) {
    throw new TgpError(
      "FILE_NOT_FOUND",
      `Cannot read ${file} (${errorCode(error)}).`,
      "Check the path, or give - to read stdin.",
    );
  }
  assertWithin(
    limit,
    bytes.length,
    `${file === "-" ? "Standard input" : file} holds at least`,
    "Put the bulk in another file, and name that as an artifact.",
  );
  return decodeText(bytes).replaceAll("\r\n", "\n");
}
