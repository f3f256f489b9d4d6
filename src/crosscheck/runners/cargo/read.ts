// Reads the output of `cargo test`.
import { existsSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { stripVTControlCharacters } from "node:util";
import * as z from "zod/mini";
import { remembered } from "../../../run/maps.ts";
import { readIfThere } from "../../../system/files.ts";
import { jsonIn } from "../../running/lines.ts";
import { MESSAGE_CHARACTERS, type RunnerEvent } from "../runner.ts";

const artifact = z.object({
  executable: z.string(),
  target: z.object({ src_path: z.string(), kind: z.array(z.string()) }),
});
type Target = z.infer<typeof artifact>["target"];
type Result = Extract<RunnerEvent, { type: "result" }>;

/** With --verbose, cargo shows the command in place of the source. */
const HEADING = /^ +(?:Running (?:[^`].*[\\/]([^\\/]+)\)|`(?:[^`]*?[\\/]deps[\\/])([^\s\\/`']+).*)|(Doc-tests) \S+)$/;

export function read(lines: Iterable<string>, cwd: string): RunnerEvent[] {
  const targets = new Map<string, Target>();
  const events: RunnerEvent[] = [];
  const texts = new Map<string, string>();
  let target: Target | undefined;
  let failed = new Map<string, Result>();
  let explained: Result | undefined;
  // `open` is the test whose name has been printed, and its outcome not yet.
  let [open, isBuilt, programs] = ["", false, 0];
  const named = (name: string) => nameOf(name, target, cwd, texts);
  for (const raw of lines) {
    const built = raw.startsWith('{"reason"') ? artifact.safeParse(jsonIn(raw)).data : undefined;
    if (built) targets.set(basename(built.executable), built.target);
    isBuilt ||= raw.startsWith('{"reason":"build-finished","success":true') || /^ +Finished /.test(raw);
    const line = raw.includes("\x1b") ? stripVTControlCharacters(raw) : raw;
    const [, shown, verbose, isDoc] = HEADING.exec(line) ?? [];
    if (isDoc || shown || targets.has(verbose ?? "")) {
      [target, failed, explained] = [targets.get(shown ?? verbose ?? ""), new Map(), undefined];
    }
    if (/^running \d+ tests?$/.test(line) && !explained) programs++;
    if (line.startsWith("test result: ")) [programs, explained] = [programs - 1, undefined];

    // What a test prints uncaptured can come between its name and its outcome.
    const [, started, rest = line] =
      /^test (.+?)(?: - (?:should panic|compile(?: fail)?))? \.\.\. ?(.*)/.exec(line) ?? [];
    const name = explained ? "" : (started ?? open);
    const word = /^(ok$|FAILED$|ignored\b)/.exec(rest)?.[1];
    open = word ? "" : name;
    const test = name && (word || started) ? named(name) : undefined;
    if (test && word) {
      const outcome = word === "ok" ? "passed" : word === "FAILED" ? "failed" : "skipped";
      const result: Result = { type: "result", ...test, outcome, message: "" };
      events.push(result);
      if (outcome === "failed") failed.set(name, result);
    } else if (test) events.push({ type: "began", ...test });

    const heading = /^---- (.+) stdout ----$/.exec(line)?.[1];
    if (heading || line === "failures:") explained = failed.get(heading ?? "");
    else if (
      explained &&
      (explained.message ?? "").length < MESSAGE_CHARACTERS &&
      !/^(note: (run with|Some details)|stack backtrace:|\s+\d+: |\s+at |$)/.test(line)
    ) {
      explained.message += `${line}\n`;
      if (line.includes("Couldn't compile the test")) explained.how = "did_not_load";
    }
  }
  return isBuilt && programs === 0 ? [...events, { type: "finished" }] : events;
}

export function nameOf(
  name: string,
  target: Target | undefined,
  cwd: string,
  texts: Map<string, string>,
): Pick<Result, "file" | "titles" | "inline"> {
  const [, source, item] = /^(.+?) - (.*?) ?\(line \d+\)$/.exec(name) ?? [];
  if (source) {
    // The path starts at the workspace's root, which may lie above.
    const file = ["", "..", "../..", "../../.."].map((up) => resolve(cwd, up, source)).find(existsSync);
    return { file: file ?? resolve(cwd, source), titles: [`${item} (doc)`.trim()], inline: true };
  }
  // A result is never dropped, even where its source is not known.
  if (!target) return { file: join(cwd, "Cargo.toml"), titles: [name], inline: true };
  return { file: moduleFile(target.src_path, name, texts), titles: [name], inline: !target.kind.includes("test") };
}

/** The file of the innermost module on a test's path that has one. */
function moduleFile(crateRoot: string, name: string, texts: Map<string, string>): string {
  let [file, folder] = [crateRoot, dirname(crateRoot)];
  for (const module of name.split("::").slice(0, -1)) {
    folder = join(folder, module.replace(/^r#/, ""));
    const isInline = new RegExp(`\\bmod ${module.replace(/\W/g, ".")}\\s*\\{`).test(
      remembered(texts, file, () => readIfThere(file) ?? ""),
    );
    if (!isInline) file = [`${folder}.rs`, join(folder, "mod.rs")].find(existsSync) ?? file;
  }
  return file;
}
