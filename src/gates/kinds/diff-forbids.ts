import * as z from "zod/mini";
import { counted, listed, oneLine } from "../../run/text.ts";
import { pathMatcher } from "../../system/find-files.ts";
import { withinRegexTime } from "../../system/regex.ts";
import { asCheckedOut, changeOf, EARLIER_LOST, lineChanges } from "../change.ts";
import { defineGate, failed, orNothing, passed } from "../gate.ts";
import { nonEmptyList, optional, patternCompiles, patternKeys, regexOf, shown } from "../keys.ts";

const MOST_QUOTED = 20;

export const diffForbids = defineGate({
  name: "diff_forbids",
  summary: "No line that the stage added matches the pattern.",
  config: () =>
    z
      .strictObject({
        ...patternKeys("one added line"),
        paths: optional(nonEmptyList(), "Globs for the files to read. Default: every changed file."),
      })
      .check(patternCompiles()),
  fillings: { pattern: "regex", paths: "glob" },
  readsDiff: true,
  holds: () => true,
  label: ({ pattern, flags = "", paths }) =>
    `no added line${paths ? ` in ${shown(paths)}` : ""} matches /${shown(pattern)}/${flags}`,
  check: async (keys, context) => {
    const change = changeOf(context);
    const matches = await pathMatcher(keys.paths ?? "**", context.workdir);
    const watched = change.own.filter(({ path }) => matches(path));
    const deleted = new Set(watched.filter(({ to }) => !to).map(({ path }) => path));
    const files = lineChanges(change, asCheckedOut(change, watched)).filter(({ path }) => !deleted.has(path));
    const regex = regexOf(keys);
    const hits = withinRegexTime("the added lines", () =>
      // In UTF-16, a NUL stands beside each letter and would hide any word.
      files.map(({ added }) => added.filter(({ text }) => regex.test(text) || regex.test(text.replace(/[\0\r]/g, "")))),
    );
    const checks = files.map(({ path, added, unread, earlierLost }, index) => {
      if (unread) return failed(path, unread);
      const lines = (hits[index] ?? []).map(({ line }) => String(line));
      if (earlierLost) {
        const found = `has forbidden text at line ${listed(lines)}, and ${EARLIER_LOST}`;
        return lines.length === 0 ? passed(path, "has no forbidden line at all") : failed(path, found);
      }
      if (lines.length === 0) return passed(path, `${counted(added.length, "line")} added, none forbidden`);
      return failed(path, `adds forbidden text at line ${listed(lines)}`);
    });
    const quoted = files.flatMap(({ path }, index) =>
      (hits[index] ?? []).slice(0, MOST_QUOTED).map(({ line, text }) => `${path}:${line}: ${oneLine(text, 160)}`),
    );
    return {
      checks: orNothing(checks, "diff", "no line was added to these files"),
      output: quoted.slice(0, MOST_QUOTED).join("\n") || undefined,
    };
  },
});
