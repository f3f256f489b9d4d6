// What tox would run in its default environment. tox itself would install everything anew, and hide the single tests.
import { parse } from "smol-toml";
import * as z from "zod/mini";
import type { ProjectFiles } from "./project-files.ts";

export interface Tox {
  from: string;
  commands: string[];
  /** As NAME=value, those that decide what Python imports. */
  variables: string[];
}

const VARIABLE = /^(DJANGO_SETTINGS_MODULE|PYTHONPATH)=[\w./:-]+$/;

const argument = z.union([z.string(), z.object({ default: z.catch(z.array(z.string()), []) })]);
const environment = z.object({
  commands: z.array(z.array(argument)),
  set_env: z.catch(z.record(z.string(), z.unknown()), {}),
});
const settings = z.object({ env_run_base: z.optional(environment), legacy_tox_ini: z.optional(z.string()) });
const pyproject = z.object({ tool: z.object({ tox: settings }) });

export function tox(files: ProjectFiles): Tox | undefined {
  const sources = {
    "tox.ini": fromIni,
    "setup.cfg": fromIni,
    "pyproject.toml": (text: string) => fromToml(pyproject.safeParse(tomlOf(text)).data?.tool.tox),
    "tox.toml": (text: string) => fromToml(settings.safeParse(tomlOf(text)).data),
  };
  for (const [from, read] of Object.entries(sources)) {
    const { commands, variables } = read(files.text(from));
    if (commands.length === 0) continue;
    const assigned = variables.map((line) => filledIn(line).replace(/\s*=\s*/, "="));
    return { from, commands: commands.map(filledIn), variables: assigned.filter((line) => VARIABLE.test(line)) };
  }
  return undefined;
}

/** Empty where the text is not TOML. */
export function tomlOf(text: string): unknown {
  try {
    return parse(text);
  } catch {
    return {};
  }
}

function fromIni(text: string): Omit<Tox, "from"> {
  const sections = text
    .replace(/\s*\\\r?\n\s*/g, " ")
    .replaceAll("\r", "")
    .split(/^(?=\[)/m);
  const section = sections.find((part) => part.startsWith("[testenv]")) ?? "";
  const linesOf = (key: string): string[] =>
    (new RegExp(`^${key} *[=:](.*(?:\\n(?:[ \\t#].*|$))*)`, "m").exec(section)?.[1] ?? "")
      .split("\n")
      .map((line) => line.replace(/(^|\s)#.*/, "").trim())
      .filter(Boolean);
  return { commands: linesOf("commands"), variables: linesOf("set_?env") };
}

function fromToml(found: z.infer<typeof settings> | undefined): Omit<Tox, "from"> {
  if (!found?.env_run_base) return fromIni(found?.legacy_tox_ini ?? "");
  const { commands, set_env } = found.env_run_base;
  const quoted = (word: string): string => (/\s/.test(word) ? JSON.stringify(word) : word);
  return {
    commands: commands.map((words) =>
      words
        .flatMap((word) => (typeof word === "string" ? word : word.default))
        .map(quoted)
        .join(" "),
    ),
    variables: Object.entries(set_env).map(([name, value]) => `${name}=${value}`),
  };
}

function filledIn(line: string): string {
  return line
    .replace(/\{(toxinidir|tox_root)\}/g, ".")
    .replace(/\{env_?python\}/g, "python")
    .replace(/\{env_?bin_?dir\}\//g, "")
    .replace(/ ?\{(?:posargs|tty)(?::([^{}]*))?\}/g, (whole, value) =>
      value && !whole.includes("{tty") ? ` ${value}` : "",
    )
    .trim();
}
