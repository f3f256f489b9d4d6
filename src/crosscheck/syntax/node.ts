// A syntax tree as plain objects, which need no freeing and are quick to walk.

export interface Node {
  type: string;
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

export function field(node: Node | undefined, name: string): Node | undefined {
  return node?.children.find((child) => child.field === name && child.named);
}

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
    if (node === root || enter(node)) for (const child of node.children.toReversed()) waiting.push(child);
  }
  return found;
}

/** Nearest first. */
export function ancestors(node: Node): Node[] {
  const found: Node[] = [];
  for (let above = node.parent; above; above = above.parent) found.push(above);
  return found;
}

/** A string literal without its prefix and quotes. */
export function unquoted(text: string): string {
  return /^[a-zA-Z]{0,3}(#*)("""|'''|["'`])([\s\S]*)\2\1$/.exec(text)?.[3]?.replace(/\\(["'`])/g, "$1") ?? text;
}

export interface Edit {
  start: number;
  end: number;
  text: string;
}

/** The edits must not overlap. */
export function edited(text: string, edits: Edit[]): string {
  const ordered = edits.toSorted((a, b) => a.start - b.start || a.end - b.end);
  const pieces = ordered.map((edit, index) => text.slice(ordered[index - 1]?.end ?? 0, edit.start) + edit.text);
  return pieces.join("") + text.slice(ordered.at(-1)?.end ?? 0);
}
