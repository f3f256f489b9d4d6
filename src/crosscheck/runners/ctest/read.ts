// Reads what ctest's stand-in saved.
import { join } from "node:path";
import * as z from "zod/mini";
import { parseJunit } from "../../../system/junit-xml.ts";
import { jsonIn } from "../../running/lines.ts";
import { MESSAGE_CHARACTERS, type RunnerEvent } from "../runner.ts";

const sourcesSchema = z.catch(z.array(z.tuple([z.string(), z.array(z.string())])), []);

export function read(lines: Iterable<string>, cwd: string): RunnerEvent[] {
  const [first = "", ...report] = lines;
  const sources = new Map(sourcesSchema.parse(jsonIn(first)));
  const cases = parseJunit("ctest", report.join("\n"));
  if (!Array.isArray(cases)) return [];
  const results = cases.flatMap(({ title, outcome, reason, output }): RunnerEvent[] => {
    const message = failureIn(`${output ?? ""}\n${reason}`) || "It failed, and printed nothing.";
    const own = sources.get(title) ?? [];
    // A program that crashes rarely says so, and the report need not either.
    const how = reason === "Timeout" ? "timed_out" : /fail|assert|expect/i.test(output ?? "") ? "assertion" : "error";
    const result = { type: "result", outcome, how, message } as const;
    // A test that only runs the project's own program is written in the build's files.
    return own.length > 0
      ? own.map((file) => ({ ...result, file, titles: [title] }))
      : [{ ...result, file: join(cwd, "CMakeLists.txt"), titles: [title], inline: true }];
  });
  return [...results, { type: "finished" }];
}

/** One test of ctest's is often a program of many, most of which pass. */
function failureIn(output: string): string {
  const lines = output.trim().split("\n");
  const first = lines.findIndex((line) => /fail|error|assert/i.test(line) && !/pass|\bok\b|\bRUN\b/i.test(line));
  return lines
    .slice(first === -1 ? -20 : first)
    .join("\n")
    .slice(0, MESSAGE_CHARACTERS);
}
