import * as z from "zod/mini";
import { shortened } from "../../run/text.ts";
import { locate, readJson } from "../files.ts";
import { defineGate, failed, orNothing, passed } from "../gate.ts";
import { list, listOf, optional, required, shown, text } from "../keys.ts";

export const jsonHasKeys = defineGate({
  name: "json_has_keys",
  summary: "The file is valid JSON, has every key, and holds the expected values.",
  config: () =>
    z.strictObject({
      path: required(text(), "The JSON file."),
      keys: optional(list(), "Keys that must be there. Dots lead into objects and arrays: `items.0.name`."),
      equals: optional(
        z.record(z.string(), z.unknown()),
        'Keys with the values that they must have. A number or a boolean equals its text: `3` and `"3"`.',
      ),
    }),
  label: ({ path, keys, equals }) => {
    const names = new Set([keys ?? [], Object.keys(equals ?? {})].flat());
    return `${shown(path)} is JSON${names.size > 0 ? ` with ${shown([...names])}` : ""}`;
  },
  check: ({ path, keys, equals = {} }, { workdir }) => {
    const file = locate(workdir, path);
    const document = readJson(file);
    const differences: string[] = [];
    const checks = [...new Set([...listOf(keys), ...Object.keys(equals)])].map((key) => {
      const item = `${file.item}: ${key}`;
      const value = valueAt(document, key);
      if (value === undefined) return failed(item, "is missing");
      if (!Object.hasOwn(equals, key)) return passed(item, "is there");
      if (looselyEqual(value, equals[key])) return passed(item, "has the expected value");
      differences.push(`${key} is ${quoted(value)}, expected ${quoted(equals[key])}`);
      return failed(item, "does not have the expected value");
    });
    return { checks: orNothing(checks, file.item, "is valid JSON"), output: differences.join("\n") || undefined };
  },
});

function quoted(value: unknown): string {
  return shortened(JSON.stringify(value), 200);
}

/** A key may itself hold dots, as in `dependencies.socket.io`. */
function valueAt(value: unknown, path: string): unknown {
  if (!isContainer(value)) return undefined;
  if (Object.hasOwn(value, path)) return value[path];
  for (const { index } of path.matchAll(/\./g)) {
    const key = path.slice(0, index);
    const found = Object.hasOwn(value, key) ? valueAt(value[key], path.slice(index + 1)) : undefined;
    if (found !== undefined) return found;
  }
  return undefined;
}

function isContainer(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null;
}

function looselyEqual(a: unknown, b: unknown): boolean {
  if (isContainer(a) && isContainer(b)) {
    const keys = Object.keys(a);
    if (Array.isArray(a) !== Array.isArray(b) || keys.length !== Object.keys(b).length) return false;
    return keys.every((key) => Object.hasOwn(b, key) && looselyEqual(a[key], b[key]));
  }
  // An accent may be saved as one character or as two.
  if (typeof a === "string" && typeof b === "string") return a.normalize() === b.normalize();
  return a === b || spells(a, b) || spells(b, a);
}

function spells(written: unknown, value: unknown): boolean {
  if (typeof written !== "string") return false;
  if (typeof value === "boolean") return written === String(value);
  return /^\s*-?\d+(\.\d+)?(e[+-]?\d+)?\s*$/i.test(written) && Number(written) === value;
}
