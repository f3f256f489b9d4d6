// A syntax tree as plain objects, which need no freeing and are quick to walk.

/** What a node is, in words that serve every language. Each grammar maps its node types to these. */
export type Kind =
  | "block"
  | "function"
  | "class"
  | "import"
  | "type"
  | "decorator"
  | "if"
  | "ternary"
  | "switch"
  | "case"
  | "loop"
  | "try"
  | "catch"
  | "return"
  | "throw"
  | "jump"
  | "assign"
  | "call"
  | "arguments"
  | "binary"
  | "member"
  | "name"
  | "list"
  | "pair"
  | "string"
  | "number"
  | "constant";

export interface Node {
  type: string;
  kind: Kind | undefined;
  /** False for punctuation and keywords. */
  named: boolean;
  /** What the node is to its parent, such as "condition". */
  field: string | undefined;
  text: string;
  start: number;
  end: number;
  /** Lines count from 1. */
  line: number;
  endLine: number;
  parent: Node | undefined;
  children: Node[];
}

export const isComment = (node: Node): boolean => node.type.endsWith("comment");

export const isLiteral = ({ kind }: Node): boolean => kind === "string" || kind === "number" || kind === "constant";

/** The first child in one of these fields. */
export function field(node: Node | undefined, ...names: string[]): Node | undefined {
  return node?.children.find((child) => child.named && names.includes(child.field ?? ""));
}

/** What an assignment or a loop binds, and the value that it takes that from. */
export const targetIn = (node: Node | undefined): Node | undefined =>
  field(node, "left", "name", "pattern", "property");
export const valueIn = (node: Node | undefined): Node | undefined => field(node, "right", "value");

export function operatorOf(node: Node | undefined): string {
  const tokens = node?.kind === "binary" ? node.children.filter(({ named }) => !named) : [];
  return tokens.map(({ type }) => type).join(" ");
}

/** What a call calls, as it is written. */
export function calleeOf(call: Node): string {
  const list = call.children.findLast(({ kind, field }) => kind === "arguments" || field === "arguments");
  return call.text.slice(0, (list?.start ?? call.end) - call.start).replace(/\s+/g, "");
}

export const argumentsOf = (call: Node): Node[] => parts(call.children.findLast(({ kind }) => kind === "arguments"));

const WRAPPER =
  /^(expression_statement|parenthesized_expression|await|(await|try|as|satisfies)_expression|literal_element)$/;

/** The expression inside brackets, `await`, a cast and the like. */
export function bare(node: Node): Node {
  const isWrapper = WRAPPER.test(node.type) || (node.type === "expression_list" && parts(node).length === 1);
  const [inner] = isWrapper ? parts(node) : [];
  return inner ? bare(inner) : node;
}

/** The outermost node of which this one is the bare expression. */
export const wrapperOf = (node: Node): Node =>
  node.parent && bare(node.parent) === bare(node) ? wrapperOf(node.parent) : node;

/** The children that are neither punctuation nor comments. */
export function parts(node: Node | undefined): Node[] {
  return node?.children.filter((child) => child.named && !isComment(child)) ?? [];
}

/** The node and all below it, in the order of the text. `enter` can keep the walk out of a node's children. */
export function walk(root: Node, enter: (node: Node) => boolean = () => true): Node[] {
  const found: Node[] = [];
  const waiting = [root];
  for (let node = waiting.pop(); node; node = waiting.pop()) {
    found.push(node);
    if (node.children.length === 0 || (node !== root && !enter(node))) continue;
    for (let index = node.children.length - 1; index >= 0; index--) waiting.push(node.children[index] as Node);
  }
  return found;
}

export const literalsIn = (root: Node): Node[] => walk(root, (node) => !isLiteral(node)).filter(isLiteral);

/** Nearest first. */
export function ancestors(node: Node): Node[] {
  const found: Node[] = [];
  for (let above = node.parent; above; above = above.parent) found.push(above);
  return found;
}

/** Whether no statement of its function comes after the node. */
export function endsFunction(node: Node): boolean {
  const chain = [node, ...ancestors(node)];
  const inside = chain.slice(
    0,
    chain.findIndex(({ kind }) => kind === "function"),
  );
  return inside.every((at) => at.parent?.kind !== "block" || /switch/.test(at.type) || parts(at.parent).at(-1) === at);
}

/** A string literal without its prefix and quotes. */
export function unquoted(text: string): string {
  return /^[a-zA-Z]{0,3}(#*)("""|'''|["'`])([\s\S]*)\2\1$/.exec(text)?.[3]?.replace(/\\(["'`])/g, "$1") ?? text;
}

export interface TextEdit {
  start: number;
  end: number;
  text: string;
}

/** The edits must not overlap. */
export function edited(text: string, edits: TextEdit[]): string {
  const ordered = edits.toSorted((a, b) => a.start - b.start || a.end - b.end);
  const pieces = ordered.map((edit, index) => text.slice(ordered[index - 1]?.end ?? 0, edit.start) + edit.text);
  return pieces.join("") + text.slice(ordered.at(-1)?.end ?? 0);
}
