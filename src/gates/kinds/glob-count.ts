import { relative } from "node:path";
import * as z from "zod/mini";
import { counted, listed } from "../../run/text.ts";
import { findMatches } from "../../system/find-files.ts";
import { existingFolder } from "../files.ts";
import { defineGate } from "../gate.ts";
import { inOrder, nonEmptyList, numberOf, optional, required, shown, shownRange, text, wholeNumber } from "../keys.ts";

export const globCount = defineGate({
  name: "glob_count",
  summary: "The number of matching files is in range; with no bound, there is at least one.",
  config: () =>
    z
      .strictObject({
        pattern: required(nonEmptyList(), "A glob, or a list of globs."),
        cwd: optional(text(), "The folder to look in. Default: the workdir."),
        min: optional(wholeNumber(), "The fewest matches."),
        max: optional(wholeNumber(), "The most matches."),
        eq: optional(wholeNumber(), "The exact number of matches."),
        include_dirs: optional(z.boolean(), "Count folders too. Default: `false`."),
      })
      .check(inOrder("min", "max"), inOrder("min", "eq"), inOrder("eq", "max")),
  fillings: { pattern: "glob" },
  label: (written) => `files matching ${shown(written.pattern)}: ${wanted(written)}`,
  check: async (keys, { workdir }) => {
    const { pattern, min, max, eq } = keys;
    const cwd = existingFolder(workdir, keys.cwd);
    const found = await findMatches(pattern, cwd, keys.include_dirs ?? false);
    const count = found.length;
    const least = numberOf(min, max === undefined && eq === undefined ? 1 : 0);
    const ok = count >= least && count <= numberOf(max, count) && count === numberOf(eq, count);
    const note = `${counted(count, "path")} found, expected ${wanted(keys)}`;
    const output = ok || count === 0 ? undefined : listing(found, cwd);
    // The glob may hold an escaped absolute path, which could not be recognised and taken out later.
    return { checks: [{ item: "matches", ok, note }], output };
  },
});

function wanted({ min, max, eq }: Record<string, unknown>): string {
  if (eq !== undefined) return `exactly ${eq}`;
  return shownRange(max === undefined ? (min ?? 1) : min, max);
}

function listing(found: string[], cwd: string): string {
  const names = found.map((path) => relative(cwd, path));
  return `Found: ${listed(names, 30)}`;
}
