// Which source a build's output, or a class, was made from.

import { posix } from "node:path";
import { grouped } from "../../run/maps.ts";
import { isSource } from "../languages/registry.ts";

const LAYOUT = /(?<=^|\/)(src|lib|dist|build|out|esm|cjs)\//g;

/** The same for src/a/b.ts and dist/a/b.js. */
function stemOf(path: string): string {
  return path.replace(LAYOUT, "").replace(/(\.d)?\.[cm]?[jt]sx?(\.map)?$/, "");
}

export function nameWithoutEnding(path: string): string {
  return posix.parse(path).name;
}

/** Gives the one of `tracked` that a name stands for, or else the name. */
export function sourceFinder(tracked: ReadonlySet<string>): (name: string) => string {
  let byName: Map<string, string[]> | undefined;
  return (name) => {
    if (tracked.has(name)) return name;
    byName ??= grouped(
      [...tracked].filter((path) => isSource(path)),
      nameWithoutEnding,
    );
    const compiled = byName.get(nameWithoutEnding(name))?.find((path) => stemOf(path) === stemOf(name));
    if (compiled) return compiled;
    // A class, such as com.example.SlugTest$Inner or tests.test_slug.TestDigits.
    const parts = name.replace(/\$.*/, "").split(".");
    for (; parts.length > 0; parts.pop()) {
      const end = `/${parts.join("/")}`;
      const found = byName.get(parts.at(-1) ?? "")?.find((path) => `/${path.replace(/\.\w+$/, "")}`.endsWith(end));
      if (found) return found;
    }
    return name;
  };
}
