// Fills a gate's placeholders so that the caller's values stay text, whatever kind of key they land in.

import type { Filling } from "../../gates/gate.ts";
import { GATES } from "../../gates/registry.ts";
import { listOf } from "../../run/lists.ts";
import { PLACEHOLDER } from "../../run/text.ts";
import type { Gate } from "../../run/workflow.ts";
import type { Env } from "../../system/environment.ts";
import { literalGlob } from "../../system/find-files.ts";
import { chooseShell } from "../../system/shells.ts";
import { placeholdersIn, requiredText, TEST_FILES, type Values } from "./placeholders.ts";
import { fillScript } from "./scripts.ts";

export interface FilledGate {
  filled: Record<string, unknown>;
  /** Variables that the gate's command must be given. */
  env: Record<string, string>;
}

/** Throws an Error that says why, where a value is missing or cannot be passed safely. */
export function fillGate({ type, config }: Gate, values: Values, env: Env): FilledGate {
  const { fillings = {}, readsDiff } = GATES.get(type) ?? {};
  const filled: Record<string, unknown> = {};
  const variables: Record<string, string> = {};
  for (const [key, written] of Object.entries(config)) {
    const filling = Object.hasOwn(fillings, key) ? fillings[key] : undefined;
    if (filling === "code" && typeof written === "string") {
      const { shell } = chooseShell(typeof config.shell === "string" ? config.shell : undefined, env);
      filled[key] = fillScript(written, shell, values, variables);
    } else if (filling === "glob") {
      filled[key] = fillGlobs(written, values, readsDiff ? inWorkdir : String);
    } else {
      filled[key] = fillValue(written, values, filling);
    }
  }
  return { filled, env: variables };
}

function fillValue(written: unknown, values: Values, filling?: Filling): unknown {
  if (typeof written === "string") return fillString(written, values, filling === "regex" ? literalRegex : String);
  if (Array.isArray(written)) return written.map((entry) => fillValue(entry, values, filling));
  if (typeof written !== "object" || written === null) return written;
  return Object.fromEntries(
    Object.entries(written).map(([key, entry]) => [fillString(key, values, String), fillValue(entry, values)]),
  );
}

function fillString(written: string, values: Values, literal: (value: string) => string): string {
  return written.replace(PLACEHOLDER, (_, name: string) => literal(requiredText(name, values)));
}

/** Escapes by number, which means the same inside a class and under every flag. */
function literalRegex(value: string): string {
  // Gates read CRLF as LF.
  return value
    .replaceAll("\r\n", "\n")
    .replace(/[^\w\u0080-\uffff]/g, (character) => `\\x${character.charCodeAt(0).toString(16).padStart(2, "0")}`);
}

function fillGlobs(written: unknown, values: Values, spelled: (glob: string) => string): unknown {
  const fill = (entry: unknown): unknown[] => (typeof entry === "string" ? fillGlob(spelled(entry), values) : [entry]);
  if (Array.isArray(written)) return written.flatMap(fill);
  const globs = fill(written);
  return globs.length === 1 ? globs[0] : globs;
}

/** A diff has no path outside the workdir, so a first "/" means its top, as in .gitignore. Left as it is, the glob would match nothing. */
function inWorkdir(glob: string): string {
  if (/\\(\w|\*\*)/.test(glob)) throw new Error(`the glob ${glob} must have "/" between folders, on Windows too`);
  return glob.replace(/^(!?)\/+(.?)/, (_, not: string, next: string) => (next ? `${not}./${next}` : `${not}**`));
}

function fillGlob(written: string, values: Values): string[] {
  const names = placeholdersIn(written);
  const around = written.replace(PLACEHOLDER, "*").trim();
  if (!names.includes(TEST_FILES)) {
    // A value that is a whole entry may be a list. It also stands as it is, since a name can hold a comma.
    const [name] = names.filter((name) => name !== "item" && /^!?\*$/.test(around));
    const items = name === undefined ? [] : listOf(requiredText(name, values));
    return [
      ...new Set([
        fillString(written, values, literalGlob),
        ...items.map((item) => around.slice(0, -1) + literalGlob(item)),
      ]),
    ];
  }
  if (around === "*") return values.testFiles;
  if (around !== "!*") throw new Error(`{{${TEST_FILES}}} is a list of globs, so it must be a whole entry`);
  return values.testFiles.map((glob) => `!${glob}`);
}
