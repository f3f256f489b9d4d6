// Edits to the settings of linters, type checkers and coverage tools, and to those that make tests try again.
import { isDeepStrictEqual } from "node:util";
import { parts, walk } from "./node.ts";
import { parse } from "./parse.ts";
import { sameCode, shapeOf } from "./shape.ts";

export interface SettingsEdit {
  /** The keys whose values changed. Empty where the file is not made of keys. */
  keys: string[];
  /** What they are now. */
  values: string;
  line?: number;
}

const EVERY_KEY = /^/;

/** Each file that can hold such settings, and the keys in it that do. */
const SETTINGS: [file: RegExp, keys: RegExp][] = [
  [
    /^(\.eslintrc.*|eslint\.config\..*|\.(eslint|prettier|stylelint|biome)ignore|\.?oxlintrc.*|\.?xo[.-]config.*|\.jshint.*)$/,
    EVERY_KEY,
  ],
  [/^biome\.jsonc?$/, /^(?!\$schema|(\w+\.)?formatter\.(?!enabled|ignore|includes?))/],
  [
    /^[tj]sconfig.*\.json$/,
    /^(extends|include|exclude|files|compilerOptions\.(strict|no(?!Emit$)|allow|check|skip|exact|useUnknown|always|suppress))/,
  ],
  [/^(\.flake8|\.?ruff\.toml|\.?mypy\.ini|\.?pylintrc|pyrightconfig\.json|ty\.toml|\.bandit|\.coveragerc)$/, EVERY_KEY],
  [/^(\.?codecov\.ya?ml|\.(nyc|c8)rc.*|nyc\.config\..*|\.?tarpaulin\.toml|sonar-project\.properties)$/, EVERY_KEY],
  [
    /^(\.golangci\.\w+|staticcheck\.conf|\.?revive\.toml|\.?clippy\.toml|.*(checkstyle|spotbugs|findbugs|pmd).*\.xml)$/,
    EVERY_KEY,
  ],
  [
    /^\.pre-commit-config\.ya?ml$/,
    /(^|\.)(exclude|files|stages|id)$|args --[\w-]*(ignore|exclude|disable|skip|exit-zero)/,
  ],
  [
    /^package\.json$/,
    /^(eslint(Config|Ignore)|xo|standard|c8|nyc|jest\.\w*[cC]overage|mocha\.retries|tap\..*coverage|scripts\.(lint|type-?check|check-?types))/,
  ],
  [
    /^(pyproject\.toml|setup\.cfg|tox\.ini|pytest\.ini)$/,
    /^(tool[.:])?(ruff|black|flake8|mypy|(based)?pyright|pylint|ty|pycodestyle|bandit|coverage)\b(?!\.format\.(?!exclude)|.*(target|python).version)|^testenv[^.]*\.(set_?env|commands|ignore_\w+)|pytest.*(reruns|--cov|--no-cov|xfail_strict)/,
  ],
  [/^Cargo\.toml$/, /^(workspace\.)?lints\./],
  [
    /^(nextest\.toml|\.mocharc\..*|(vite(st)?|jest|playwright)\.(config|workspace)\..*)$/,
    /(^|\.)(\w*[cC]overage\w*|typecheck|diagnostics|retry|retries|dangerously\w+)\b/,
  ],
  [
    /^(pom\.xml|build\.gradle(\.kts)?)$/,
    /rerunFailing|maxRetries|(testFailureIgnore|ignoreFailures|failOn(Violation|Error|Warning)|-Werror|-Xlint)|(checkstyle|spotbugs|pmd|jacoco)\.skip|<minimum>/,
  ],
];

const ruleFor = (path: string): RegExp | undefined =>
  SETTINGS.find(([file]) => file.test(path.replace(/^.*\//, "")))?.[1];

/** Nothing where only comments, layout or other tools' keys differ. */
export async function settingsEdit(path: string, before: string, after: string): Promise<SettingsEdit | undefined> {
  const rule = ruleFor(path);
  if (!rule) return undefined;
  if (rule === EVERY_KEY && /\.[cm]?[jt]s$/.test(path))
    return (await sameCode(path, before, after))
      ? undefined
      : { keys: [], values: after, line: firstNewLine(before, after) };
  const [old, current] = [await entriesOf(path, before), await entriesOf(path, after)];
  const keys = [...new Set([...current.keys(), ...old.keys()])].filter(
    (key) => rule.test(key) && !isAsStrict(key, old.get(key), current.get(key)),
  );
  if (keys.length === 0) return undefined;
  const names = [...new Set(keys.map((key) => key.replace(/\.\d+(?=\.|$)/g, "")))];
  return {
    keys: names.filter((name) => /^[\w.:@/ -]+$/.test(name) && (old.get(name) ?? current.get(name)) !== ""),
    values: JSON.stringify(keys.map((key) => [key, current.get(key)])),
    line: firstNewLine(before, after, names[0]?.split(".").at(-1)),
  };
}

const TARGET = / ?(--(target|python)-version[= ]|-t (?=py))\S+/g;

/** Whether a setting is the same, or can only find more faults: a longer list of rules, a new error or a new hook. */
function isAsStrict(key: string, old: unknown, now: unknown): boolean {
  if (typeof old === "string" && typeof now === "string" && old.replace(TARGET, "") === now.replace(TARGET, ""))
    return true;
  if (/\.(select|extend-select|enable|enable_error_code)$/.test(key) && Array.isArray(old) && Array.isArray(now))
    return old.every((rule) => now.includes(rule));
  if (/(^|\.)(rules|lints)\./.test(key) && /^(error|deny|forbid)$/.test(`${now}`) && !Array.isArray(old)) return true;
  if (/^compilerOptions\.(strict|no(Implicit(?!UseStrict)|Unused|Unchecked|Fallthrough))\w*$/.test(key) && now === true)
    return true;
  return (/\.hooks\.[^.]+\.id$/.test(key) && old === undefined) || isDeepStrictEqual(old, now);
}

function firstNewLine(before: string, after: string, word = ""): number | undefined {
  const old = new Set(before.split("\n").map((line) => line.trim()));
  const lines = after.split("\n").map((line) => line.trim());
  const from = Math.max(
    0,
    lines.findIndex((line) => line.includes(word)),
  );
  const index = lines.findIndex((line, at) => at >= from && !old.has(line));
  return index === -1 ? undefined : index + 1;
}

/** Each value by its dotted key. A file that cannot be parsed is taken line by line. */
async function entriesOf(path: string, written: string): Promise<Map<string, unknown>> {
  const text = written.replace(/^\uFEFF/, "");
  try {
    if (/\.jsonc?$/.test(path) || /^\s*\{/.test(text)) return flattened((await import("jsonc-parser")).parse(text));
    if (path.endsWith(".toml")) return flattened((await import("smol-toml")).parse(text));
    if (/\.ya?ml$/.test(path)) return flattened((await import("yaml")).parse(text, { logLevel: "error" }));
  } catch {}
  const source = await parse(path, text);
  if (!source) return lineEntries(text);
  const pairs = walk(source.root).filter((node) => node.kind === "pair" && parts(node)[1]?.type !== "object");
  const keyOf = (node: typeof source.root | undefined): string[] =>
    node
      ? [...keyOf(node.parent), ...(node.kind === "pair" ? [parts(node)[0]?.text.replace(/["']/g, "") ?? ""] : [])]
      : [];
  return new Map(pairs.map((pair) => [keyOf(pair).join("."), shapeOf(parts(pair)[1] ?? pair, source.grammar)]));
}

function flattened(value: unknown, key = "", entries = new Map<string, unknown>()): Map<string, unknown> {
  const isTable = (item: unknown): item is object => typeof item === "object" && item !== null;
  if (isTable(value) && (!Array.isArray(value) || value.some(isTable))) {
    for (const [name, item] of Object.entries(value)) {
      // An entry of a list is known by its name, where it has one, since another may be put before it.
      const part = (Array.isArray(value) && (item?.id ?? item?.repo?.split?.("/").at(-1))) || name;
      flattened(item, key ? `${key}.${part}` : part, entries);
    }
  } else if (/\.(addopts|args)$/.test(key)) addOptions(entries, key, [value].flat().join(" "));
  else if (key) entries.set(key, value);
  return entries;
}

/** A tool may have its options in one string, of which only some matter here. */
function addOptions(entries: Map<string, unknown>, key: string, options: string): void {
  for (const [, name, value] of options.matchAll(/(--[\w-]+)[= ]?([^-\s]\S*)?/g))
    entries.set(`${key} ${name}`, value ?? true);
}

/** For INI files, and for lists such as an ignore file, whose lines are keys without a value. */
function lineEntries(text: string): Map<string, unknown> {
  const entries = new Map<string, string>();
  let [section, key] = ["", ""];
  for (const line of text
    .replace(/<!--[\s\S]*?-->/g, "")
    .split(/\r?\n/)
    .filter((each) => !/^\s*([#;]|\/\/|$)/.test(each))) {
    const [, heading, name, value = ""] = /^\[(.*)\]\s*$|^([\w.-]+)\s*[=:](.*)/.exec(line) ?? [];
    if (heading) [section, key] = [`${heading}.`, ""];
    else if (name) key = section + name;
    if (heading) continue;
    if (key && (name || /^\s/.test(line)))
      entries.set(key, `${name ? "" : entries.get(key)} ${name ? value : line}`.replace(/\s+/g, " ").trim());
    else entries.set(section + line.trim(), "");
  }
  const all = new Map<string, unknown>(entries);
  for (const [name, options] of entries) if (name.endsWith(".addopts")) addOptions(all, name, options);
  return all;
}
