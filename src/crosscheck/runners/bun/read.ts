// Reads the JUnit report of `bun test`. In Bun 1.3 only the output above it says why a test failed, or that a file did not load.
import { resolve } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { remembered } from "../../../run/maps.ts";
import { shortened } from "../../../run/text.ts";
import { parseJunit, unescaped } from "../../../system/junit-xml.ts";
import { MESSAGE_CHARACTERS, type RunnerEvent } from "../runner.ts";

const UNHANDLED = "(unhandled error)";

export function read(lines: Iterable<string>, cwd: string): RunnerEvent[] {
  const all = [...lines];
  const start = all.findLastIndex((line) => line.startsWith("<?xml"));
  if (start === -1) return [];
  const parsed = parseJunit("bun", all.slice(start).join("\n"));
  const cases = Array.isArray(parsed) ? parsed.filter(({ title }) => title !== UNHANDLED) : [];
  const printed = failuresIn(all.slice(0, start));
  const results = cases.flatMap(({ title, owner, file: name, outcome, reason }): RunnerEvent[] => {
    // The groups are named from the innermost outwards.
    const titles = [...(owner ? unescaped(owner).split(" > ").reverse() : []), title];
    const message = shortened(reason || (printed.get(name)?.get(titles.join(" > ")) ?? ""), MESSAGE_CHARACTERS);
    const how = message.includes("test timed out") ? "timed_out" : undefined;
    const [file, hook] = [resolve(cwd, name), title === "(unnamed)"];
    const result: RunnerEvent = { type: "result", file, titles, outcome, how, message, hook };
    // A hook that fails is reported in place of the tests that it kept from running, so the file has more than was seen.
    return hook ? [result, { type: "opened", file }] : [result];
  });
  const unhandled = [...printed].flatMap(([name, failures]): RunnerEvent[] => {
    const message = failures.get(UNHANDLED)?.slice(0, MESSAGE_CHARACTERS);
    if (message === undefined) return [];
    const hasTests = cases.some(({ file }) => file === name);
    return [hasTests ? { type: "fault", message } : { type: "unloaded", files: [resolve(cwd, name)], message }];
  });
  return [...results, ...unhandled, ...(Array.isArray(parsed) ? [{ type: "finished" as const }] : [])];
}

/** By file and test. Bun prints an error, after some lines of source, above the name of its test. */
function failuresIn(lines: string[]): Map<string, Map<string, string>> {
  const files = new Map<string, Map<string, string>>();
  let [failures, said, last] = [new Map<string, string>(), [] as string[], ""];
  let rules = -1;
  for (const line of lines.map(stripVTControlCharacters)) {
    const file = /^(?:::group::)?(\S.*\.[cm]?[jt]sx?):$/.exec(line)?.[1];
    const [, mark, name] = /^(\((?:pass|fail|skip|todo)\)|[✓✗»✎]) (.*?)(?: \[[\d.]+m?s\])?$/.exec(line) ?? [];
    if (file) failures = remembered(files, file, () => new Map());
    else if (name) {
      last = name;
      if (mark === "(fail)" || mark === "✗") failures.set(name, said.join("\n").trim());
    } else if (line.startsWith("  ^ this test timed out")) failures.set(last, line.slice("  ^ ".length));
    else if (line === "# Unhandled error between tests") rules = 0;
    else if (rules >= 0 && /^-{20,}$/.test(line)) {
      if (++rules === 2) failures.set(UNHANDLED, said.join("\n").trim());
    } else {
      if (!/^ *\d+ \| |^ *\^$/.test(line)) said.push(line);
      continue;
    }
    said = [];
    if (rules === 2) rules = -1;
  }
  return files;
}
