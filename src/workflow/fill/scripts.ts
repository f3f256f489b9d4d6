// Values in a gate's script. The project's commands are pasted as code; nothing else ever is.
import { PLACEHOLDER } from "../../run/text.ts";
import { SLOT } from "../../system/shell-script.ts";
import type { Shell } from "../../system/shells.ts";
import { isCommand, requiredText, type Values } from "./placeholders.ts";
import { referToValues, type Slot } from "./posix-script.ts";

/** Gives the script to run, and adds each value to `variables`. */
export function fillScript(written: string, shell: Shell, values: Values, variables: Record<string, string>): string {
  const slots: Slot[] = [];
  const script = written.replace(PLACEHOLDER, (_, name: string) => {
    const value = requiredText(name, values);
    if (isCommand(name)) return value;
    if (value.includes(SLOT)) throw new Error(`{{${name}}} holds a NUL character, which no command can be given`);
    const variable = slots.find((slot) => slot.name === name)?.variable ?? freeVariable(name, variables);
    variables[variable] = value;
    slots.push({ name, value, variable });
    return SLOT;
  });
  if (slots.length === 0) return script;
  const parts = script.split(SLOT);
  if (parts.length !== slots.length + 1) throw new Error("the script holds a NUL character");
  if (shell === "bash" || shell === "sh") return referToValues(script, slots);
  return slots.reduce((before, slot, index) => {
    const text = shell === "node" ? forNode(slot.value, before) : forWindowsShell(slot, shell, before);
    return before + text + parts[index + 1];
  }, parts[0] ?? "");
}

function freeVariable(name: string, taken: Record<string, string>): string {
  let variable = `TGP_VALUE_${name.replace(/\W/g, "_").toUpperCase()}`;
  while (Object.hasOwn(taken, variable)) variable += "_";
  return variable;
}

/** Escapes a value for any string literal. Used outside one, it is a syntax error and never code, unless it is a number. */
function forNode(value: string, before: string): string {
  const endsInEscape = /(?<!\\)(\\\\)*\\$/.test(before);
  if (/^-?\d+(\.\d+)?$/.test(value)) return endsInEscape ? `\\${value}` : value;
  // An empty value would turn `process.exit({{code}})` into a pass. A line continuation is empty in a literal only.
  const nothing = /\/\/.*$/.test(before) ? "" : "\\\n";
  const escaped = value === "" ? nothing : value.replace(/^.|[^A-Za-z\d]/gs, escapeByNumber);
  // String.raw leaves escapes as they are.
  if (/String\.raw\s*`[^`]*$/.test(before)) return `\${"${escaped}"}`;
  return endsInEscape ? `\\${escaped}` : escaped;
}

function escapeByNumber(character: string): string {
  const hex = character.charCodeAt(0).toString(16);
  return hex.length <= 2 ? `\\x${hex.padStart(2, "0")}` : `\\u${hex.padStart(4, "0")}`;
}

/** These shells have no quoting that holds everywhere, so only a value that needs none is pasted. */
function forWindowsShell({ name, value, variable }: Slot, shell: Shell, before: string): string {
  const use = shell === "cmd" ? `"%${variable}%"` : `$env:${variable}`;
  const line = before.slice(before.lastIndexOf("\n") + 1);
  if (/(^|[&|;({])\s*$/.test(line) && !/[\\/]/.test(value)) {
    throw new Error(`{{${name}}} stands where a command does, and a value is never run: use {{commands.<name>}}`);
  }
  const closed = line.replace(shell === "cmd" ? /"[^"]*"/g : /"[^"]*"|'[^']*'/g, "");
  const quoted = (shell === "cmd" ? /"/ : /["']/).test(closed) && !closed.includes("$(");
  if ((quoted ? /^[\p{L}\p{N}_.:/\\~+ -]*$/u : /^[\p{L}\p{N}_.:/\\~+-]*$/u).test(value)) return value;
  throw new Error(`{{${name}}} holds characters that are special to ${shell}: write ${use} in its place`);
}
