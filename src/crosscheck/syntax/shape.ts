// Compares code without regard to its comments and formatting.
import type { Grammar } from "./grammar.ts";
import { type Node, parts, unquoted } from "./node.ts";
import { parse } from "./parse.ts";

/** Whether two versions of a file differ only in comments and formatting. False where tgp cannot tell. */
export async function sameCode(path: string, a: string, b: string): Promise<boolean> {
  if (a === b) return true;
  const [first, second] = [await parse(path, a), await parse(path, b)];
  if (!first || !second || first.errors.length + second.errors.length > 0) return false;
  return shapeOf(first.root, first.grammar) === shapeOf(second.root, second.grammar);
}

/** Equal for two nodes that differ only in comments and formatting. `spell` can stand in for any node's shape. */
export function shapeOf(node: Node, grammar: Grammar, spell?: (node: Node) => string | undefined): string {
  const spelled = spell?.(node);
  if (spelled !== undefined) return spelled;
  if (node.kind === "string") {
    const prefix = /^[a-zA-Z]*/.exec(node.text)?.[0].toLowerCase().replace("u", "");
    const isTemplate = node.text.startsWith("`") && /\$\{|\\/.test(node.text);
    // In Go, Rust and Java, 'a' is a character and "a" is a string.
    const quote = isTemplate ? "`" : /^(char|rune)/.test(node.type) ? "'" : "";
    return `${prefix}${quote}${JSON.stringify(unquoted(node.text).replaceAll("\r\n", "\n"))}`;
  }
  if (node.type === "jsx_element") return withTextBetween(node, (child) => shapeOf(child, grammar, spell));
  if (node.children.length === 0) return node.parent ? node.text.trim() : "";
  const inner = parts(node);
  // The tree already says what the brackets say.
  const isBracketed = node.type === "parenthesized_expression" || isLoneParameter(node);
  if (isBracketed && inner.length === 1 && inner[0]) return shapeOf(inner[0], grammar, spell);

  const kept = node.children.filter((child) => !grammar.isProse(child));
  const shapes = kept
    .filter((child, index) => !isOptional(child, kept[index + 1], grammar))
    .map((child) => shapeOf(child, grammar, spell))
    .filter(Boolean);
  if (shapes.length === 0 && !node.parent) return "";
  return node.type === "required_parameter" && shapes.length === 1
    ? shapes.join()
    : `${node.type}(${shapes.join(" ")})`;
}

/** In JSX, spaces beside a line break are layout. Any others are shown, though the parser leaves some out of its tree. */
function withTextBetween({ children, text, start }: Node, shape: (child: Node) => string): string {
  const tags = children.filter(({ type }) => type !== "jsx_text" && type !== "html_character_reference");
  const shapes = tags.map((tag, index) => {
    const between = text.slice((tags[index - 1]?.end ?? start) - start, tag.start - start);
    const lines = between.split(/[ \t\r]*\n[ \t\r\n]*/).filter(Boolean);
    return JSON.stringify(lines.join(" ")) + shape(tag);
  });
  return shapes.join("");
}

function isLoneParameter(node: Node): boolean {
  return node.type === "formal_parameters" && node.parent?.type === "arrow_function";
}

function isOptional(node: Node, next: Node | undefined, grammar: Grammar): boolean {
  if (node.type === "line_continuation") return true;
  if (node.named) return false;
  // In Python, `a[1,]` is not `a[1]`.
  if (node.type === ",") return node.parent?.type !== "subscript" && (!next || ")]}>".includes(next.type));
  // In the head of a loop, a semicolon says which part is which.
  return grammar.optional.includes(node.type) && !node.parent?.type.startsWith("for_");
}
