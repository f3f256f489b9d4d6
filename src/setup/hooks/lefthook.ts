// Lefthook replaces any hook file that it did not write, so tgp goes into its config, by one `extends` entry.

import { extname, join } from "node:path";
import { TgpError } from "../../run/errors.ts";
import { isThere } from "../../system/files.ts";
import { type FileChange, lineBreakOf, planBytes, readBytes } from "../file-changes.ts";
import { HOOK_NAMES, type HookName, REMOVED, RUNNER } from "./scripts.ts";

const PART = ".tgp/hooks/lefthook.yml";
// Past a byte order mark, as `readBytes` shows one.
const LINE_START = "^(?:\xef\xbb\xbf)?";
const CONFIGS = ["", "-local"].flatMap((local) =>
  ["yml", "yaml", "json", "jsonc", "toml"].flatMap((extension) =>
    ["", ".", ".config/"].map((prefix) => `${prefix}lefthook${local}.${extension}`),
  ),
);

export interface LefthookConfig {
  path: string;
  text: string;
}

/** The project's lefthook config. The example that lefthook leaves behind, all comments, is none. */
export function findLefthookConfig(root: string): LefthookConfig | undefined {
  return CONFIGS.filter((path) => isThere(join(root, path)))
    .map((path) => ({ path, text: readBytes(join(root, path)) ?? "" }))
    .find(({ text }) => /^\s*[^#\s]/m.test(text));
}

export function namesHook(config: string, name: HookName): boolean {
  return new RegExp(`(?<![\\w-])${name}\\b`).test(config.replace(/^\s*#.*/gm, ""));
}

/**
 * The hooks that go through lefthook. It is slow and wordy, so those that only touch the message stay out of it
 * unless it has them anyway. `written` are the hooks whose file is lefthook's.
 */
export function hooksViaLefthook(root: string, config: LefthookConfig, written: HookName[]): HookName[] {
  const text = `${config.text}\n${readBytes(join(root, PART)) ?? ""}`;
  const has = (name: HookName): boolean => written.includes(name) || namesHook(text, name);
  return HOOK_NAMES.filter(
    (name) => name === "pre-commit" || name === "pre-push" || has(name) || has("prepare-commit-msg"),
  );
}

export function planLefthook({ path, text }: LefthookConfig, hooks: readonly HookName[]): FileChange[] {
  const commands = hooks.map((name) =>
    [
      `${name}:`,
      "  commands:",
      "    tgp:",
      `      files: echo ${RUNNER}`,
      // Older versions do not quote what they put for {0}.
      `      run: sh {files} ${name}${name === "pre-commit" ? "" : " '{1}' '{2}' '{3}'"}`,
      ...(name === "pre-push" ? ["      use_stdin: true"] : []),
    ].join("\n"),
  );
  const header =
    "# Managed by `tgp hooks install`.\n# The script comes through `files`, or lefthook would skip it whenever it sees no changed file.\n";
  return [
    { path: PART, content: `${header}${commands.join("\n")}\n`, reason: "tgp's hooks, as lefthook commands" },
    planBytes(path, text.includes(PART) ? text : withEntry(path, text), `extends ${PART}`),
  ];
}

export function planLefthookRemoval(config: LefthookConfig | undefined): FileChange[] {
  const part = { path: PART, content: null, reason: REMOVED };
  if (!config?.text.includes(PART)) return [part];
  const entry = `["']?${PART.replaceAll(".", "\\.")}["']?`;
  // What withEntry adds, and what a formatter makes of it.
  const forms = [
    `extends(?::| =) \\[${entry}\\] # tgp\\r?\\n`,
    `\\s*"extends": \\[${entry}\\],`,
    `^ *- ${entry}.*\\r?\\n`,
    `${entry}, ?`,
    `(?:, ?)?${entry}`,
  ];
  const form = forms.map((source) => new RegExp(source, "m")).find((pattern) => pattern.test(config.text)) ?? "";
  return [planBytes(config.path, config.text.replace(form, ""), REMOVED), part];
}

/** Only inserts text, so that taking it out again restores every byte. */
function withEntry(path: string, text: string): string {
  for (const [place, insertion] of insertionsFor(path, text)) {
    const found = new RegExp(place, "m").exec(text);
    if (!found) continue;
    const end = found.index + found[0].length;
    return text.slice(0, end) + insertion(found) + text.slice(end);
  }
  throw new TgpError(
    "CONFIG_INVALID",
    `tgp cannot tell where in ${path} to add its hooks.`,
    `Add ${PART} to the list under "extends" there, then run the same command again.`,
  );
}

/** A pattern, and what goes right after its match. */
type Insertion = [place: string, insertion: (found: RegExpExecArray) => string];

function insertionsFor(path: string, text: string): Insertion[] {
  const eol = lineBreakOf(text);
  const isJson = extname(path).startsWith(".json");
  // Without quotes, it suits any formatter's choice of them.
  const entry = /\.ya?ml$/.test(path) ? PART : `"${PART}"`;
  const key = isJson ? '"extends"\\s*:' : `${LINE_START}["']?extends["']? *[:=]`;
  if (new RegExp(key, "m").test(text)) {
    // Into an empty list in brackets, a list in brackets, or a list of lines.
    return [
      [`${key}\\s*\\[(?=\\s*\\])`, () => entry],
      [`${key}\\s*\\[\\s*`, () => `${entry}, `],
      [`${key}(?:\\s*(?:#.*)?\\r?\\n)+?(?=( *)- )`, ([, indent]) => `${indent}- ${PART}${eol}`],
    ];
  }
  if (isJson) return [['\\{(?=(\\s*)["/])', ([, space]) => `${space}"extends": [${entry}],`]];
  if (extname(path) === ".toml") return [[LINE_START, () => `extends = [${entry}] # tgp${eol}`]];
  return [[`${LINE_START}(?=(?:#.*\\r?\\n)*[\\w"'])`, () => `extends: [${entry}] # tgp${eol}`]];
}
