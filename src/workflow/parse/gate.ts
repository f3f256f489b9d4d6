import * as z from "zod/mini";
import { GATES } from "../../gates/registry.ts";
import { paramIn } from "../../run/rules/fan-out.ts";
import type { ForEach, Gate, When } from "../../run/workflow.ts";
import { commandsIn } from "../fill/placeholders.ts";
import { USE } from "../gate-sets.ts";
import type { Source } from "./source.ts";
import {
  globSchema,
  type writtenForEach,
  writtenGate,
  writtenGateSpec,
  writtenUse,
  type writtenWhen,
} from "./written.ts";
import { isRecord, type Path } from "./yaml.ts";

export interface PlacedGate {
  gate: Gate;
  path: Path;
  /** Where its own keys are: the gate itself, or its `config`. */
  keysPath: Path;
  /** The label as written. A default one only repeats the keys. */
  label: string | undefined;
}

interface Form {
  type: string | undefined;
  typePath: Path;
  keys: Record<string, unknown>;
  keysPath: Path;
  outer?: z.infer<typeof writtenGate>;
}

const COMMON_KEYS = Object.keys(writtenGate.shape);

export function readGate(source: Source, value: unknown, path: Path, inLastStage: boolean): PlacedGate | undefined {
  if (isRecord(value) && "use" in value) return readUse(source, value, path);
  const form = readForm(source, value, path);
  if (form?.type === undefined) return undefined;
  const { type, keysPath } = form;
  const kind = GATES.get(type);
  if (!kind) {
    source.unknown(form.typePath, "gate", type, () => [...GATES.keys()]);
    return undefined;
  }

  const keys = { ...kind.defaults, ...form.keys };
  const { label, hint, hold, when: condition } = { ...source.read(writtenGate, keys, keysPath), ...form.outer };
  const own = Object.keys(keys).filter((key) => !COMMON_KEYS.includes(key));
  const config = Object.fromEntries(own.sort().map((key) => [key, keys[key]]));
  const problemsBefore = source.problemCount;
  source.read(kind.config, config, keysPath, COMMON_KEYS);
  const valid = source.problemCount === problemsBefore;

  const commands = commandsIn(config);
  const when = condition && readWhen(source, condition, [...path, "when"]);
  const gate: Gate = {
    type,
    label: label || (valid ? kind.label(config) : type),
    ...(hint && { hint }),
    hold: hold ?? (valid && kind.holds?.(config, inLastStage)) ?? false,
    config,
    ...(commands.length > 0 && { commands }),
    ...(kind.readsDiff && { reads_diff: true }),
    ...(when && { when }),
  };
  return { gate, path, keysPath, label };
}

/** It stands for the set until `withGateSets` has the project's config at hand. */
function readUse(source: Source, value: unknown, path: Path): PlacedGate | undefined {
  const written = source.read(writtenUse, value, path);
  if (!written) return undefined;
  const when = written.when && readWhen(source, written.when, [...path, "when"]);
  const gate = { type: USE, label: written.use, hold: false, config: { set: written.use }, ...(when && { when }) };
  return { gate, path, keysPath: path, label: undefined };
}

function readForm(source: Source, value: unknown, path: Path): Form | undefined {
  if (typeof value === "string") return { type: value, typePath: path, keys: {}, keysPath: path };
  if (isRecord(value) && "type" in value) {
    const { type, ...keys } = value;
    const typePath = [...path, "type"];
    return { type: source.read(z.string(), type, typePath), typePath, keys, keysPath: path };
  }
  if (isRecord(value) && "gate" in value) {
    const spec = source.read(writtenGateSpec, value, path);
    if (!spec) return undefined;
    const { gate, config = {}, ...outer } = spec;
    return { type: gate, typePath: [...path, "gate"], keys: config, keysPath: [...path, "config"], outer };
  }
  source.report(path, "A gate must be a name, {type: name, ...keys} or {gate: name, config: {...keys}}.");
  return undefined;
}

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
