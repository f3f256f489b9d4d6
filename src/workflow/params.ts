import { TgpError } from "../run/errors.ts";
import { assertWithin } from "../run/limits.ts";
import { listed, oneLine } from "../run/text.ts";
import type { Param, Workflow } from "../run/workflow.ts";
import { withinRegexTime } from "../system/regex.ts";
import { quoted, suggestion } from "./nearest.ts";

/** A value for each of the workflow's params. Defaults keep their placeholders, so that a run stores no local path. */
export function resolveParams(workflow: Workflow, given: Record<string, string>): Record<string, string> {
  const values = new Map(Object.entries(given));
  const declared = Object.entries(workflow.params);
  for (const [name, value] of values) {
    const param = Object.hasOwn(workflow.params, name) && workflow.params[name];
    if (!param) {
      const hint = declared.length > 0 ? suggestion(name, Object.keys(workflow.params)) : "It takes no params.";
      throw new TgpError("UNKNOWN_PARAM", `Workflow ${workflow.id} has no param ${quoted(name)}.`, hint);
    }
    assertWithin("textBytes", Buffer.byteLength(value), `The param ${name}`, "Put it in a file, and give the path.");
    const fault = value === "" && param.required ? undefined : paramFault(param, value);
    if (fault) throw new TgpError("BAD_PARAM", `The param ${name} ${fault}`, "Start again with a value that fits.");
  }

  const resolve = (name: string, param: Param): string => values.get(name) ?? param.default ?? "";
  const missing = declared.filter(([name, param]) => param.required && resolve(name, param).trim() === "");
  if (missing.length > 0) {
    const names = missing.map(([name, { description }]) => (description ? `${name} (${oneLine(description)})` : name));
    const hint = `Start again with --param ${missing[0]?.[0]}=<value>, or over MCP with it in params.`;
    throw new TgpError("PARAM_REQUIRED", `Workflow ${workflow.id} needs a value for ${listed(names)}.`, hint);
  }
  return Object.fromEntries(declared.map(([name, param]) => [name, resolve(name, param)]));
}

/** Why the param cannot take this value, as the end of a sentence. */
export function paramFault({ choices, pattern }: Param, value: string): string | undefined {
  if (choices && !choices.includes(value)) return `must be one of ${listed(choices, 30)}, not ${quoted(value)}.`;
  if (pattern === undefined || withinRegexTime("a param", () => new RegExp(`^(?:${pattern})$`).test(value))) {
    return undefined;
  }
  return `must match /${oneLine(pattern)}/ as a whole, and ${quoted(value)} does not.`;
}
