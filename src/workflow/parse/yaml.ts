// YAML text to plain values, within the limits, keeping the way back from a value to its place in the text.

import { type Alias, Composer, type CST, isAlias, isMap, isScalar, isSeq, Lexer, Parser, type YAMLMap } from "yaml";
import { assertWithin, LIMITS } from "../../run/limits.ts";
import { oneLine } from "../../run/text.ts";
import { quoted } from "../nearest.ts";

export type Path = readonly PropertyKey[];

export interface YamlProblem {
  offset: number;
  message: string;
}

export interface YamlPosition {
  /** Offsets of the key, where there is one, and of the value. */
  key: number;
  value: number;
  /** A scalar as it was typed, such as `True`. */
  typed: string | undefined;
}

export interface Yaml {
  value: unknown;
  problems: YamlProblem[];
  /** The place of the value at `path`, or of the nearest thing around it. */
  locate: (path: Path) => YamlPosition;
}

type Targets = Map<Alias, unknown>;

const MERGE = "<<";
const SIMPLIFY = "Make the file smaller or simpler.";

export function readYaml(text: string, file: string): Yaml {
  assertFewTokens(text, file);
  const [document, second] = composer().compose(tokens(text, file), true, text.length);
  const root = document?.contents;
  const targets: Targets = new Map();
  const problems: YamlProblem[] = [];
  const [error] = document?.errors ?? [];
  if (error) problems.push({ offset: error.pos[0], message: syntaxMessage(text, error.pos[0], error.message) });
  if (second?.contents && !(isScalar(second.contents) && second.contents.value === null)) {
    problems.push({ offset: second.range[0], message: "A second YAML document starts here. A file holds one." });
  }
  const value = problems.length > 0 ? undefined : plainValue(root, file, targets, problems);
  return { value, problems, locate: (path) => locate(root, path, targets) };
}

/** Counting is quick and needs no memory, unlike parsing. A character gives at most three tokens. */
function assertFewTokens(text: string, file: string): void {
  if (text.length * 3 <= LIMITS.workflowTokens) return;
  const what = `The YAML tokens in ${file}`;
  let count = 0;
  for (const _ of new Lexer().lex(text)) assertWithin("workflowTokens", ++count, what, SIMPLIFY);
}

/** It keeps only its first error: one typo can cause a million, each with a stack trace, and the rest add nothing. */
function composer(): Composer {
  // Keys and merges are left to plainValue: the library compares each key with all before it.
  const composing = new Composer({ uniqueKeys: false, schema: "core", merge: false, resolveKnownTags: false });
  const record = Reflect.get(composing, "onError");
  let failed = false;
  Reflect.set(composing, "onError", (place: unknown, code: string, message: string, isWarning?: boolean) => {
    if (!failed && !isWarning) record(place, code, message);
    failed ||= !isWarning;
  });
  return composing;
}

/** Feeds the parser by hand, so that a file past a limit is refused before it has filled the memory. */
function* tokens(text: string, file: string): Generator<CST.Token> {
  const parser = new Parser();
  const depth = `The nesting of ${file}`;
  let aliases = 0;
  for (const lexeme of new Lexer().lex(text)) {
    if (lexeme[0] === "*") assertWithin("workflowAliases", ++aliases, `The aliases in ${file}`, SIMPLIFY);
    for (const token of parser.next(lexeme)) {
      yield token;
      if (token.type === "error") return;
    }
    // The document and a scalar are on the stack too.
    assertWithin("workflowDepth", parser.stack.length - 2, depth, SIMPLIFY);
  }
  yield* parser.end();
}

function plainValue(root: unknown, file: string, targets: Targets, problems: YamlProblem[]): unknown {
  const anchors = new Map<string, unknown>();
  const expanded = `${file} with its aliases expanded`;
  const [size, nesting] = [`The values in ${expanded}`, `The nesting of ${expanded}`];
  let [values, characters] = [0, 0];
  const refuse = (node: unknown, message: string): null => {
    problems.push({ offset: offsetOf(node), message });
    return null;
  };
  return convert(root, 0, false);

  function convert(node: unknown, depth: number, copying: boolean): unknown {
    assertWithin("workflowTokens", ++values, size, SIMPLIFY);
    assertWithin("workflowDepth", depth - 1, nesting, SIMPLIFY);
    if (isAlias(node)) {
      if (!copying) targets.set(node, anchors.get(node.source));
      const target = targets.get(node);
      if (target) return convert(target, depth, true);
      return refuse(node, `No anchor is named ${quoted(node.source)}. Put quotes around a value that starts with *.`);
    }
    if (!isScalar(node) && !isSeq(node) && !isMap(node)) return null;
    if (node.anchor && !copying) anchors.set(node.anchor, node);
    // YAML would drop the "!" of `! grep x` or `!docs/**` without a word, and so turn its meaning round.
    if (node.tag && !node.tag.startsWith("tag:yaml.org,2002:")) {
      return refuse(node, "Put quotes around a value that starts with !, or YAML takes it for a tag.");
    }
    if (isSeq(node)) return node.items.map((item) => convert(item, depth + 1, copying));
    if (isMap(node)) return mapping(node, depth + 1, copying);
    const typo = node.type === "PLAIN" && pastingTypo(node.source ?? "");
    if (typo) return refuse(node, typo);
    characters += node.source?.length ?? 0;
    assertWithin("workflowBytes", characters, expanded, SIMPLIFY);
    // As numbers, 1.10 and 007 would lose digits, and .inf could not be stored as JSON.
    const lossy = typeof node.value === "number" && JSON.stringify(node.value) !== node.source;
    return lossy ? node.source : node.value;
  }

  function mapping(node: YAMLMap, depth: number, copying: boolean): Record<string, unknown> {
    const own: Record<string, unknown> = {};
    const merged: object[] = [];
    for (const { key, value } of node.items) {
      const name = keyName(key);
      const converted = convert(value, depth, copying);
      const typo = name && pastingTypo(name);
      if (name === undefined) refuse(node, isMap(key) ? QUOTE_PLACEHOLDER : "A key must be a plain name.");
      else if (typo) refuse(key, typo);
      else if (name === "__proto__") refuse(key, '"__proto__" cannot be a key.');
      else if (Object.hasOwn(own, name)) refuse(key, `The key ${quoted(name)} is given twice.`);
      else if (name !== MERGE) own[name] = converted;
      else {
        for (const source of [converted].flat()) {
          if (isRecord(source)) merged.push(source);
          else refuse(value, "<< takes an alias of a mapping, or a list of them.");
        }
      }
    }
    return merged.length > 0 ? Object.assign({}, ...merged.reverse(), own) : own;
  }
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function locate(root: unknown, path: Path, targets: Targets): YamlPosition {
  const resolved = (node: unknown): unknown => (isAlias(node) ? targets.get(node) : node);
  const child = (parent: unknown, step: PropertyKey): { key: unknown; value: unknown } | undefined => {
    if (isSeq(parent)) {
      const item = parent.items[Number(step)];
      return item ? { key: item, value: item } : undefined;
    }
    if (!isMap(parent)) return undefined;
    const own = parent.items.find(({ key }) => keyName(key) === step);
    if (own) return own;
    const merges = parent.items.filter(({ key }) => keyName(key) === MERGE).map(({ value }) => resolved(value));
    const sources = merges.flatMap((merge) => (isSeq(merge) ? merge.items : [merge]));
    return sources.map((source) => child(resolved(source), step)).find(Boolean);
  };

  let here = { key: root, value: root };
  for (const step of path) {
    const next = child(resolved(here.value), step);
    if (!next) return { key: offsetOf(here.value), value: offsetOf(here.value), typed: undefined };
    here = next;
  }
  const scalar = resolved(here.value);
  const typed = isScalar(scalar) ? scalar.source : undefined;
  return { key: offsetOf(here.key), value: offsetOf(typed === "" ? here.key : (here.value ?? here.key)), typed };
}

function keyName(key: unknown): string | undefined {
  return isScalar(key) ? key.source : undefined;
}

function offsetOf(node: unknown): number {
  return (isScalar(node) || isSeq(node) || isMap(node) || isAlias(node) ? node.range?.[0] : 0) ?? 0;
}

// The usual typos in YAML that is typed or pasted, each with a message that says how to fix it.

const QUOTE_PLACEHOLDER = "Put quotes around a value that starts with {{, or that holds it inside [ ] or { }.";
const RETYPE_SPACE = "There is a no-break or invisible space here, as in text copied from a page. Type it again.";

/** The library's error, and its likely cause. */
function syntaxMessage(text: string, offset: number, message: string): string {
  const [rest = ""] = text.slice(offset, offset + 1000).split("\n");
  const line = text.slice(text.lastIndexOf("\n", offset - 1) + 1, offset) + rest;
  const said = `This is not valid YAML: ${oneLine(message, 200)}.`;
  if (line.startsWith("```")) return "Take out the ``` lines around the YAML.";
  if (/^(<{7}|={7}|>{7})/m.test(text)) return `${said} The file has the markers of a merge conflict.`;
  if (/[\u00a0\u200b]/.test(line)) return RETYPE_SPACE;
  if (/^ *\t/.test(line)) return `${said} Indent with spaces.`;
  if (/escape sequence/.test(message)) return `${said} Put a value with backslashes in single quotes.`;
  if (/(^|[^"'])\{\{/.test(line)) return `${said} ${QUOTE_PLACEHOLDER}`;
  if (line.split(/:(?: |$)/, 3).length > 2) return `${said} Put quotes around a value that holds a colon and a space.`;
  return said;
}

/** An unquoted key or value that is valid YAML, but not what it looks like. As a glob it would match nothing. */
function pastingTypo(typed: string): string | undefined {
  if (/^[\u00a0\u200b]|[\u00a0\u200b]$/.test(typed)) return RETYPE_SPACE;
  return /^[“‘„][^“”‘’]*[”’“]$/.test(typed) ? "Use straight quotes: YAML takes curly ones for text." : undefined;
}
