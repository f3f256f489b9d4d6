// What a variable in a test stands for, so that renaming one changes nothing and giving it another value does.
import {
  ancestors,
  argumentsOf,
  bare,
  calleeOf,
  field,
  isLiteral,
  type Node,
  parts,
  targetIn,
  unquoted,
  valueIn,
  walk,
} from "./node.ts";
import { perSource, type Source } from "./parse.ts";
import { shapeOf } from "./shape.ts";

interface Binding {
  /** The block or function in which the name holds. */
  scope: Node;
  from: number;
  /** Which of several names it is. */
  index: number;
  /** A parameter or a loop's variable has none. */
  value?: Node;
}

const bindingsIn = perSource((source) => {
  const bindings = new Map<string, Binding[]>();
  const bind = (targets: Node | undefined, binding: Omit<Binding, "index">): void => {
    if (!targets || targets.kind === "member") return;
    const names = walk(targets, (node) => node.kind !== "type" && node.kind !== "member" && node.field !== "value");
    for (const [index, { text }] of names.filter(({ kind }) => kind === "name").entries()) {
      bindings.set(text, [...(bindings.get(text) ?? []), { ...binding, index }]);
    }
  };
  for (const node of walk(source.root)) {
    const scope = (): Node =>
      ancestors(node).find(({ kind }) => kind === "function" || kind === "class") ?? source.root;
    if (node.kind === "assign") bind(targetIn(node), { scope: scope(), from: node.end, value: valueIn(node) });
    else if (node.kind === "loop" || node.type === "range_clause")
      bind(targetIn(node), { scope: scope(), from: node.start });
    else if (node.type === "for_in_clause") bind(targetIn(node), { scope: node.parent ?? node, from: 0 });
    else if (node.type === "as_pattern") bind(field(node, "alias"), { scope: scope(), from: node.start });
    else if (node.kind === "function") bind(field(node, "parameters", "parameter"), { scope: node, from: node.start });
  }
  return bindings;
});

function bindingOf(name: Node, source: Source): Binding | undefined {
  const isLabel = ["attribute", "field", "name", "key", "macro"].includes(name.field ?? "");
  if (name.kind !== "name" || isLabel) return undefined;
  const visible = (bindingsIn(source).get(name.text) ?? [])
    .filter(
      ({ scope, from }) =>
        scope.start <= name.start && name.end <= scope.end && (from <= name.start || scope.kind !== "function"),
    )
    .filter(({ value }) => !value || name.start < value.start || name.start >= value.end);
  const innermost = Math.max(...visible.map(({ scope }) => scope.start));
  return visible.findLast(({ scope }) => scope.start === innermost);
}

/** The value of a variable, unless that is a function or a module. */
function valueBehind(node: Node, source: Source): Node | undefined {
  const written = bindingOf(node, source)?.value;
  const value = written && bare(written);
  return value && value.kind !== "function" && !/^(require|import)\(/.test(value.text) ? value : undefined;
}

/** Follows variables back to the expression that they hold. */
export function resolved(node: Node, source: Source, depth = 0): Node {
  const value = depth < MAX_DEPTH ? valueBehind(bare(node), source) : undefined;
  return value ? resolved(value, source, depth + 1) : bare(node);
}

const MAX_DEPTH = 3;

/** The shape of an expression with each variable replaced by its value, down to `depth` steps. */
export function meaningOf(node: Node, source: Source, depth = MAX_DEPTH): string {
  const spell = (part: Node): string | undefined => {
    if (part.kind === "type" || part.type === "mutable_specifier") return "";
    if (bare(part) !== part && part.type !== "await_expression") return shapeOf(bare(part), source.grammar, spell);
    if (part.type === "optional_chain") return ".";
    if (/^(arrow_function|function_expression)$/.test(part.type))
      return parts(part)
        .map((inner) => shapeOf(inner, source.grammar, spell))
        .join(" => ");
    if (part.type === "non_null_expression") return shapeOf(parts(part)[0] ?? part, source.grammar, spell);
    if (part.kind === "number" || isPlainText(part)) return literalOf(part);
    if (part.text.startsWith("String.raw`") && part.kind === "call") return literalOf(part.children.at(-1) ?? part);
    if (part.field === "key" && part.type === "property_identifier") return `"${part.text}"`;
    // Inside a macro there are only tokens, so Rust is compared token by token.
    if (source.path.endsWith(".rs") && part.children.length > 0) {
      const tokens = part.children.filter((child) => child.type !== "," && !source.grammar.isProse(child));
      return tokens
        .map((token) => shapeOf(token, source.grammar, spell))
        .filter(Boolean)
        .join(" ");
    }
    const binding = bindingOf(part, source);
    if (!binding) return undefined;
    const value = valueBehind(part, source);
    if (!binding.value) return "$";
    if (!value) return part.text;
    // The rows of a table are compared one by one.
    if (depth === 0 || tablesIn(source).has(value)) return "$";
    return `${meaningOf(value, source, depth - 1)}${binding.index ? `#${binding.index}` : ""}`;
  };
  return shapeOf(node, source.grammar, spell);
}

/** The same for a value however it is spelled, in any language. */
export function literalOf(node: Node): string {
  if (node.kind === "string") {
    const text = unquoted(node.text).replaceAll("\r\n", "\n");
    const isRaw = /^b?r/i.test(node.text) || node.type.startsWith("raw") || node.parent?.text.startsWith("String.raw`");
    return JSON.stringify(
      isRaw || node.type === "regex" ? text : text.replace(/\\(u[\da-f]{4}|x[\da-f]{2}|[\\nrt])/gi, unescaped),
    );
  }
  if (node.kind !== "number") return node.text.toLowerCase().replace(/^(none|nil|undefined)$/, "null");
  const digits = node.text.replaceAll("_", "");
  const value = Number(/^0x/i.test(digits) ? digits : digits.replace(/([uif](\d+|size)|[lfdn])$/i, ""));
  const isNegative = /unary/.test(node.parent?.type ?? "") && node.parent?.text.startsWith("-");
  return Number.isNaN(value) ? digits : `${isNegative ? -value : value}`;
}

function unescaped(_: string, code: string): string {
  return code.length > 1
    ? String.fromCharCode(Number.parseInt(code.slice(1), 16))
    : ({ n: "\n", r: "\r", t: "\t" }[code] ?? code);
}

const isPlainText = ({ kind, children }: Node): boolean =>
  kind === "string" && !children.some(({ type }) => /interpolation|substitution/.test(type));

/** The nodes of an expression, and of the values of its variables. */
export function reachOf(node: Node, source: Source, depth = MAX_DEPTH): Node[] {
  return walk(node, (part) => !isLiteral(part)).flatMap((part) => {
    const value = depth > 0 ? valueBehind(part, source) : undefined;
    return value && !tablesIn(source).has(value) ? reachOf(value, source, depth - 1) : part;
  });
}

export const literalsOf = (node: Node, source: Source): string[] =>
  reachOf(node, source).filter(isLiteral).map(literalOf);

/** The list, array or map that is written out where a loop or a parametrised test takes its cases from. */
export function tableOf(written: Node, source: Source): Node | undefined {
  const node = resolved(written, source);
  if (node.kind === "list") return node;
  if (node.type === "composite_literal" || node.type === "array_creation_expression")
    return field(node, "body", "value");
  if (node.type === "macro_invocation") return node.children.at(-1);
  const isView = /(^|\.)(entries|items|values|keys|iter|into_iter|enumerate|zip|sorted|copied|cloned)$/.test(
    calleeOf(node),
  );
  if (node.kind === "call" && /\b(asList|of)$/.test(calleeOf(node))) return field(node, "arguments");
  if (node.type !== "reference_expression" && !(node.kind === "call" && isView)) return undefined;
  const inner = argumentsOf(node)[0] ?? receiverOf(node) ?? field(node, "value");
  return inner && tableOf(inner, source);
}

/** What a method is called on. */
function receiverOf(call: Node): Node | undefined {
  return field(call, "object") ?? field(field(call, "function"), "object", "value", "operand");
}

/** The expression that a loop or a parametrised test goes through. */
export function casesFor(node: Node): Node | undefined {
  if (node.kind === "loop") return valueIn(node) ?? valueIn(parts(node).find(({ type }) => type === "range_clause"));
  const name = node.kind === "call" ? /\.(\w+)$/.exec(calleeOf(node))?.[1] : undefined;
  if (name === "parametrize") return argumentsOf(node)[1];
  if (name === "each" || name === "for" || name === "expand") return argumentsOf(node)[0];
  return name === "forEach" || name === "for_each" ? receiverOf(node) : undefined;
}

const tablesIn = perSource((source) => {
  const tables = walk(source.root).flatMap((node) => {
    const written = casesFor(node);
    return (written && tableOf(written, source)) ?? [];
  });
  return new Set(tables.flatMap((table) => (table.field === "body" && table.parent ? [table, table.parent] : table)));
});
