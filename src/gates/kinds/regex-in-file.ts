import * as z from "zod/mini";
import { counted } from "../../run/text.ts";
import { withinRegexTime } from "../../system/regex.ts";
import { encodingRemark, locate, readText } from "../files.ts";
import { defineGate, failed, passed } from "../gate.ts";
import {
  numberOf,
  optional,
  patternCompiles,
  patternKeys,
  regexOf,
  required,
  shown,
  text,
  wholeNumber,
} from "../keys.ts";

export const regexInFile = defineGate({
  name: "regex_in_file",
  summary: "The pattern matches the file often enough.",
  config: () =>
    z
      .strictObject({
        path: required(text(), "The text file. CRLF is read as LF, and a byte order mark is ignored."),
        ...patternKeys("the file's text"),
        min_matches: optional(wholeNumber(), "The fewest matches. Default: 1."),
      })
      .check(patternCompiles()),
  fillings: { pattern: "regex" },
  label: ({ path, pattern, flags = "", min_matches }) =>
    `${shown(path)} matches /${shown(pattern)}/${flags}${min_matches ? ` at least ${min_matches} times` : ""}`,
  check: (keys, { workdir }) => {
    const file = locate(workdir, keys.path);
    const content = readText(file);
    const regex = regexOf(keys);
    const least = numberOf(keys.min_matches, 1);
    const count = withinRegexTime(file.item, () => {
      const found = countUpTo(least, regex, content);
      // An accent may be saved as one character or as two.
      const composed = found < least ? content.normalize() : content;
      return composed === content ? found : Math.max(found, countUpTo(least, regex, composed));
    });
    if (count >= least) return { checks: [passed(file.item, `matches at least ${counted(least, "time")}`)] };
    const byLine = new RegExp(regex, `${regex.flags.replace("m", "")}m`);
    const lacksFlag = !regex.multiline && withinRegexTime(file.item, () => countUpTo(least, byLine, content)) >= least;
    const remark = lacksFlag
      ? "; without flags: m, ^ and $ match only at the ends of the file"
      : encodingRemark(content);
    const note = `matches ${counted(count, "time")}, expected at least ${least}${remark}`;
    return { checks: [failed(file.item, note)] };
  },
});

function countUpTo(most: number, regex: RegExp, content: string): number {
  const matches = content.matchAll(new RegExp(regex, `${regex.flags}g`));
  let found = 0;
  while (found < most && !matches.next().done) found++;
  return found;
}
