// `next` loads this file, so it imports nothing heavy.
import { PLACEHOLDER } from "../../run/text.ts";

export interface Values {
  /** The caller's text: `workdir`, `run_id`, params, results and outputs. */
  text: (name: string) => string | undefined;
  commands: Record<string, string | null>;
  testFiles: string[];
}

export const TEST_FILES = "test_files";

export function placeholdersIn(text: string): string[] {
  return [...text.matchAll(PLACEHOLDER)].map(([, name = ""]) => name);
}

/** For display. A value is never expanded again, and a name without one stays as written. */
export function fillText(text: string, values: Values): string {
  return text.replace(PLACEHOLDER, (written, name: string) => textOf(name, values) ?? written);
}

export function textOf(name: string, values: Values): string | undefined {
  if (name === TEST_FILES) return values.testFiles.join(", ");
  if (!isCommand(name)) return values.text(name);
  const key = name.slice(name.indexOf(".") + 1);
  return Object.hasOwn(values.commands, key) ? (values.commands[key] ?? undefined) : undefined;
}

export function isCommand(name: string): boolean {
  return name.startsWith("commands.");
}

/** For a gate, which cannot be evaluated without the value. */
export function requiredText(name: string, values: Values): string {
  const text = textOf(name, values);
  if (text !== undefined) return text;
  const task = /^tasks\.([^.]+)\./.exec(name)?.[1];
  const ofOthers = isCommand(name) ? "the project's config does not set this command" : "no such param was given";
  throw new Error(`{{${name}}} has no value: ${task ? `task ${task} was skipped, or did not report it` : ofOthers}`);
}

/** The names of the `{{commands.x}}` anywhere in a value, in order. */
export function commandsIn(value: unknown): string[] {
  const names = new Set<string>();
  const visit = (part: unknown): void => {
    if (typeof part === "object" && part !== null) Object.entries(part).flat().forEach(visit);
    if (typeof part !== "string" || !part.includes("commands.")) return;
    for (const name of placeholdersIn(part)) if (isCommand(name)) names.add(name.slice("commands.".length));
  };
  visit(value);
  return [...names].sort();
}
