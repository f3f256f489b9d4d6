// The keys that say whether, and for what, a task or a gate applies.
import type * as z from "zod/mini";
import { paramIn } from "../run/rules/fan-out.ts";
import type { ForEach, When } from "../run/workflow.ts";
import { globSchema } from "./names.ts";
import type { Source } from "./source.ts";
import type { writtenForEach, writtenWhen } from "./written.ts";
import type { Path } from "./yaml.ts";

export function readWhen(source: Source, when: z.infer<typeof writtenWhen>, path: Path): When | undefined {
  const { changed, param, output, task, equals } = when;
  const keys = Object.keys(when).length;
  if (keys === 1 && changed) return { changed };
  if (keys === 2 && equals !== undefined && param !== undefined) return { param, equals };
  if (keys === 2 && equals !== undefined && output !== undefined) return { output, equals };
  if (keys === 2 && (equals === "completed" || equals === "skipped") && task !== undefined) return { task, equals };
  const forms = "{changed: [globs]}, {param: name, equals: value} or {output: task.key, equals: value}";
  source.report(path, `"when" must be ${forms}, or {task: id, equals: completed or skipped}.`);
  return undefined;
}

export function readForEach(source: Source, written: z.infer<typeof writtenForEach>, path: Path): ForEach | undefined {
  const form = typeof written === "string" ? fromPlaceholder(written) : written;
  const { files, param, output } = form;
  if (Object.values(form).filter((value) => value !== undefined).length === 1) {
    if (param !== undefined) return { param };
    if (output !== undefined) return { output };
    const globs = [files ?? []].flat();
    for (const glob of globs) if (paramIn(glob) === undefined) source.read(globSchema, glob, [...path, "files"]);
    if (globs.length > 0) return { files: globs };
  }
  source.report(path, '"for_each" must be {files: glob}, {param: name} or {output: task.key}.');
  return undefined;
}

function fromPlaceholder(text: string): { files?: undefined; param?: string; output?: string } {
  const [, id, key] = /^\{\{\s*tasks\.([\w-]+)\.outputs\.([\w-]+)\s*\}\}$/.exec(text) ?? [];
  return id ? { output: `${id}.${key}` } : { param: paramIn(text) };
}
