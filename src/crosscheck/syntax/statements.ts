// Parts a file into statements, and finds those that a change added or altered.
import { diffArrays } from "diff";
import { grouped } from "../../run/maps.ts";
import { ancestors, bare, endsFunction, field, isComment, type Node, parts, targetIn, walk } from "./node.ts";
import { inlineTestsIn, perSource, type Source } from "./parse.ts";
import { shapeOf } from "./shape.ts";

export interface Statement {
  source: Source;
  node: Node;
  /** The statement without its types, and without the statements inside it. */
  head: string;
  /** The named functions and classes that it lies in. */
  scope: string;
}

export interface Changed extends Statement {
  /** The statement that it took the place of. */
  twin?: Statement;
  /** The function or class that it lies in, or decorates, is new. */
  isInNewScope: boolean;
}

/** A branch, a loop or a `catch` is a statement too, and so is each one inside it. */
export function isStatement(node: Node): boolean {
  const { parent, kind } = node;
  if (!parent || !node.named || kind === "block" || node.type.endsWith("comment")) return false;
  if (node.type === "else_clause" || node.type === "finally_clause" || node.field === "source") return false;
  if (kind === "if" || kind === "case" || kind === "catch" || kind === "decorator") return true;
  if (parent.kind === "block" || parent.type === "else_clause") return true;
  if (parent.kind === "function") return node.field === "body" && nameOf(parent) !== undefined;
  if (parent.type === "match_arm") return node.field === "value";
  const isBody = ["body", "consequence", "alternative"].includes(node.field ?? "");
  return isBody && ["if", "loop", "case"].includes(parent.kind ?? "");
}

/** The name of a function or class: its own, or that of what it is assigned to. */
export function nameOf(node: Node): string | undefined {
  if (node.kind !== "function" && node.kind !== "class") return undefined;
  const own = field(node, "name") ?? (node.type === "impl_item" ? field(node, "type") : undefined);
  const holder = node.parent?.kind === "assign" ? targetIn(node.parent) : field(node.parent, "key");
  return (own ?? holder)?.text;
}

/** The nodes of the statement itself, and not of those inside it. */
export function ownNodes(statement: Node): Node[] {
  const isInner = (node: Node): boolean => node !== statement && (node.kind === "block" || isStatement(node));
  return walk(statement, (node) => !isInner(node)).filter((node) => !isInner(node));
}

export function headOf(statement: Node, source: Source, from: Node = statement): string {
  const spell = (node: Node): string | undefined => {
    if (node !== statement && (node.kind === "block" || isStatement(node))) return "";
    if (node.kind === "type") return source.grammar.readsType?.(node) ? shapeOf(node, source.grammar) : "";
    // Adding or removing a type adds or removes these tokens. But a colon says which end of a slice is meant, and `readonly` makes a parameter a field.
    const isTyping =
      /^(->|:|\?|final|readonly)$/.test(node.type) &&
      !/^(slice.* :|.*_parameter readonly)$/.test(`${node.parent?.type} ${node.type}`);
    if (isTyping || /^(else|finally)(_clause)?$/.test(node.type)) return "";
    if (node.type === "modifiers")
      return node.children.flatMap(({ named, type }) => (named || type === "final" ? [] : type)).join(" ");
    const [inner] = /^(as|satisfies|non_null)_expression$/.test(node.type) ? parts(node) : [];
    if (inner) return shapeOf(inner, source.grammar, spell);
    // With its type left out, a parameter is the same as one that never had any.
    if (!/^(typed|required|optional)_(default_)?parameter$|^default_parameter$/.test(node.type)) return undefined;
    return node.children
      .filter(({ named, type }) => (named && !type.endsWith("comment")) || type === "readonly")
      .map((part) => shapeOf(part, source.grammar, spell))
      .filter(Boolean)
      .join(" = ");
  };
  return shapeOf(from, source.grammar, spell);
}

export const statementsOf = perSource((source): Statement[] => {
  const tests = inlineTestsIn(source);
  const isTest = ({ start, end }: Node): boolean => tests.some((test) => test.start <= start && end <= test.end);
  const { grammar } = source;
  const isLeftOut = (node: Node): boolean =>
    node.kind === "type" ||
    // An import that binds no name is there for what it does.
    (node.kind === "import" && parts(node)[0]?.kind !== "string") ||
    (node.parent?.kind === "block" && grammar.inert.test(bare(node).text)) ||
    grammar.isProse(node);
  // Some comments are orders to the compiler. A `try` does nothing itself, unlike its `catch`.
  const isRun = (node: Node): boolean =>
    isComment(node) ||
    (isStatement(node) &&
      !/^(try|empty)_statement$/.test(node.type) &&
      !grammar.inert.test(node.text) &&
      !isLastReturn(node));
  return (source.path.endsWith(".pyi") ? [] : walk(source.root, (node) => !isLeftOut(node)))
    .filter((node) => isRun(node) && !isLeftOut(node) && !isTest(node))
    .filter((node) => bare(node) === node || !isStatement(bare(node)))
    .map((node) => {
      const names = [decoratedBy(node) ?? node, ...ancestors(node)].flatMap((above) => nameOf(above) ?? []);
      return { source, node, head: headOf(node, source), scope: names.reverse().join(".") };
    });
});

/** It gives nothing back, and the function would end there anyway. */
const isLastReturn = (node: Node): boolean =>
  /^return;?$/.test(node.text) &&
  endsFunction(node) &&
  !ancestors(node).some(({ kind }) => /^(loop|switch|try)$/.test(kind ?? ""));

/** What follows a decorator, in the languages where that does not hold it. */
export const decoratedBy = (node: Node): Node | undefined =>
  node.kind === "decorator"
    ? parts(node.parent).find(({ kind, start }) => kind !== "decorator" && start > node.start)
    : undefined;

/**
 * The statements of `after` that `before` lacks. A function may move to any place in any of the files. Inside a
 * function, order and nesting count.
 */
export function changedStatements(before: Statement[], after: Statement[]): Changed[] {
  const keyOf = ({ source, scope }: Statement): string => `${source.path}\0${scope}`;
  const [old, current] = [grouped(before, keyOf), grouped(after, keyOf)];
  const vanished = [...old].filter(([key]) => !current.has(key)).map(([, statements]) => statements);
  const byScope = new Map(vanished.map((statements) => [statements[0]?.scope, statements]));
  byScope.delete("");

  // A constant that only moved has not changed, unless it replaces another of the same name.
  const nameIn = ({ node }: Statement): string | undefined =>
    ancestors(node).every(({ kind }) => kind === "block" || kind === "class")
      ? targetIn(ownNodes(node).find(({ kind }) => kind === "assign"))?.text
      : undefined;
  const constantOf = ({ scope, head }: Statement): string => `${scope}\0${head}`;
  const [was, is] = [grouped(before.filter(nameIn), constantOf), grouped(after.filter(nameIn), constantOf)];
  const hasMoved = (statement: Changed): boolean =>
    nameIn(statement) !== undefined &&
    !(statement.twin && nameIn(statement.twin) === nameIn(statement)) &&
    (was.get(constantOf(statement))?.length ?? 0) >= (is.get(constantOf(statement))?.length ?? 0);

  return [...current]
    .flatMap(([key, statements]) => {
      const earlier = old.get(key) ?? byScope.get(statements[0]?.scope);
      return changedAmong(earlier ?? [], statements).map((statement) => ({ ...statement, isInNewScope: !earlier }));
    })
    .filter((statement) => !hasMoved(statement));
}

/** Past this many differences, all the statements of a function count as changed. */
const MAX_EDITS = 2000;

function changedAmong(before: Statement[], after: Statement[]): Omit<Changed, "isInNewScope">[] {
  const heads = (statements: Statement[]): string[] => statements.map(({ head }) => head);
  const hunks = diffArrays(heads(before), heads(after), { maxEditLength: MAX_EDITS });
  if (!hunks) return after;
  const same = new Map<Node, Node>();
  const changed: Omit<Changed, "isInNewScope">[] = [];
  let [at, from, removed]: [number, number, Statement[]] = [0, 0, []];
  for (const { added, removed: isRemoved, count } of hunks) {
    const [gone, come] = [before.slice(from, from + count), after.slice(at, at + count)];
    if (isRemoved) removed = gone;
    else if (added) changed.push(...come.map((statement) => ({ ...statement, twin: takeTwin(statement, removed) })));
    else for (const [index, { node }] of come.entries()) same.set(node, gone[index]?.node ?? node);
    if (!isRemoved) [at, removed] = [at + count, []];
    if (!added) from += count;
  }

  // A statement that went into another branch has changed, though it reads the same.
  const kept = new Set(same.values());
  const placeOf = (node: Node, isKnown: (node: Node) => boolean): [Node | undefined, string] => {
    const chain = [node, ...ancestors(node)];
    const index = chain.findIndex((above, depth) => depth > 0 && isKnown(above));
    const way = chain.slice(1, index).filter(({ type }) => /^(else|finally)_clause$/.test(type));
    return [chain[index], `${chain[index - 1]?.field === "alternative"} ${way.at(-1)?.type}`];
  };
  const moved = after.filter(({ node }) => {
    const old = same.get(node);
    if (!old) return false;
    const [[holder, branch], [oldHolder, oldBranch]] = [
      placeOf(node, (above) => same.has(above)),
      placeOf(old, (above) => kept.has(above)),
    ];
    const [handler, oldHandler] = [handlerOf(node, same), handlerOf(old, kept)];
    if ((handler && same.get(handler)) !== oldHandler) return true;
    return (holder && same.get(holder)) !== oldHolder || branch !== oldBranch;
  });
  return [...changed, ...moved].sort((a, b) => a.node.start - b.node.start);
}

/** The nearest unchanged `catch` that guards the node. It shows a statement that was moved into or out of a `try`. */
function handlerOf(node: Node, unchanged: { has: (node: Node) => boolean }): Node | undefined {
  const bodies = ancestors(node).filter(({ field, parent }) => field === "body" && parent?.kind === "try");
  return bodies.flatMap((body) => parts(body.parent)).find((part) => part.kind === "catch" && unchanged.has(part));
}

/** The value of a block or of a short function. */
const isValue = ({ type, kind }: Node): boolean =>
  /(expression|identifier)$/.test(type) && !/if|loop|switch/.test(kind ?? "");

function takeTwin(statement: Statement, removed: Statement[]): Statement | undefined {
  const wordsOf = ({ node }: Statement): Set<string> =>
    new Set(ownNodes(node).flatMap(({ children, text }) => (children.length === 0 ? text : [])));
  const words = wordsOf(statement);
  const scored = removed
    .slice(0, 20)
    .filter(({ node }) => node.type === statement.node.type || (isValue(node) && isValue(statement.node)))
    .map((other) => {
      const others = wordsOf(other);
      const shared = [...others].filter((word) => words.has(word)).length;
      return { other, score: shared / Math.max(words.size, others.size, 1) };
    });
  const best = scored.sort((a, b) => b.score - a.score)[0];
  return best && best.score >= 0.25 ? removed.splice(removed.indexOf(best.other), 1)[0] : undefined;
}
