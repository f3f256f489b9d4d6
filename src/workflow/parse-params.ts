import * as z from "zod/mini";
import type { Param } from "../run/workflow.ts";
import { nameSchema } from "./names.ts";
import { quoted } from "./nearest.ts";
import { paramFault } from "./params.ts";
import { placeholdersIn } from "./placeholders.ts";
import type { Source } from "./source.ts";
import { writtenParam } from "./written.ts";
import { isRecord, type Path } from "./yaml.ts";

// `workdir` is built in too, and a param of that name moves it.
const RESERVED = ["run_id", "tgp_home", "tmp", "test_files", "params", "tasks", "commands"];

export function readParams(source: Source, written: Record<string, unknown>): Record<string, Param> {
  const params = Object.entries(written).map(([name, value]): [string, Param] => {
    const path = ["params", name];
    source.read(nameSchema, name, path);
    if (RESERVED.includes(name)) source.report(path, `${quoted(name)} is built in. Name the param otherwise.`, "key");
    return [name, readParam(source, value, path)];
  });
  return Object.fromEntries(params);
}

function readParam(source: Source, value: unknown, path: Path): Param {
  if (value === null) return { required: false };
  if (!isRecord(value)) return { required: false, default: source.read(z.string(), value, path) ?? "" };

  const param = { required: false, ...source.read(writtenParam, value, path) };
  try {
    new RegExp(param.pattern ?? "");
  } catch (error) {
    source.report([...path, "pattern"], `${error instanceof Error ? error.message : error}.`);
    return param;
  }
  const fault = param.default && placeholdersIn(param.default).length === 0 && paramFault(param, param.default);
  if (fault) source.report([...path, "default"], `The default ${fault}`);
  return param;
}
