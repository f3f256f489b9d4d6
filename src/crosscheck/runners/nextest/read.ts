// Reads cargo's description of the workspace, and then the JSON events of nextest.
import * as z from "zod/mini";
import { jsonIn } from "../../running/lines.ts";
import { nameOf } from "../cargo/read.ts";
import { MESSAGE_CHARACTERS, type RunnerEvent } from "../runner.ts";

const target = z.object({ name: z.string(), src_path: z.string(), kind: z.array(z.string()) });
const metadata = z.object({ packages: z.array(z.object({ name: z.string(), targets: z.array(target) })) });
const suite = z.object({ nextest: z.object({ crate: z.string(), test_binary: z.string(), kind: z.string() }) });
const test = z.object({
  event: z.string(),
  name: z.string(),
  stdout: z.optional(z.string()),
  reason: z.optional(z.string()),
});

const OUTCOMES: Record<string, "passed" | "failed" | "skipped"> = {
  ok: "passed",
  failed: "failed",
  ignored: "skipped",
};

export function read(lines: Iterable<string>, cwd: string): RunnerEvent[] {
  const events: RunnerEvent[] = [];
  const [targets, texts] = [new Map<string, z.infer<typeof target>>(), new Map<string, string>()];
  let packages: z.infer<typeof metadata>["packages"] | undefined;
  for (const line of lines) {
    // "3/5 tests run" is a run that was cancelled.
    if (/Summary.*\[.*\] \S*\d+\S* tests? run/.test(line) && !/\d\S*\/\S*\d+\S* tests? run/.test(line))
      events.push({ type: "finished" });
    const json = jsonIn(line);
    if (!json) continue;
    packages ??= metadata.safeParse(json).data?.packages;
    const program = suite.safeParse(json).data?.nextest;
    if (program) {
      // A library and a program of one package can have the same name.
      const named = packages
        ?.find(({ name }) => name === program.crate)
        ?.targets.filter(({ name }) => name === program.test_binary);
      const found = named?.find(({ kind }) => kind.includes(program.kind)) ?? named?.[0];
      if (found) targets.set(`${program.crate}::${program.test_binary}`, found);
    }
    const { event = "", name = "", stdout, reason } = test.safeParse(json).data ?? {};
    const [, binary, path] = /^(.*?)\$(.*?)(?:#\d+)?$/.exec(name) ?? [];
    if (!binary || !path) continue;
    const [named, outcome] = [nameOf(path, targets.get(binary), cwd, texts), OUTCOMES[event]];
    const message = (stdout || reason || "")
      .replace(/^note: run with.*/m, "")
      .trim()
      .slice(0, MESSAGE_CHARACTERS);
    const how = reason === "time limit exceeded" ? "timed_out" : undefined;
    events.push(outcome ? { type: "result", ...named, outcome, how, message } : { type: "began", ...named });
  }
  return events;
}
