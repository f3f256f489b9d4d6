// Which statements get no mutant, and whether a change to one may pass with nobody asked. It may only where the
// statement does nothing when the program runs, or where other statements stand for it.
import { assignmentIn } from "./faults.ts";
import { ancestors, bare, calleeOf, field, type Node, parts, targetIn, valueIn, walk } from "./node.ts";
import type { Source } from "./parse.ts";
import { type Changed, isStatement, nameOf, ownNodes, type Statement } from "./statements.ts";

const LOGGING =
  /^(console\.(log|debug|info|warn|error|trace)|((\w+\.)*_*(\w*[lL]og(ger|ging)?|LOG(GER)?|slog)(\(.*\))?\.|(log|tracing)::)(trace|debug|info|warn|error|exception|critical|log|print|fine|severe)\w*!?|(trace|debug|info|warn|error)!|debug(log)?)$/i;
const VERSION = /^\W*v?\d+\.\d+[\w.+-]*\W*$/;

export const isLogging = (node: Node): boolean => node.kind === "call" && LOGGING.test(calleeOf(node));

/** Logging, version strings and the like. They do something, but no test should have to notice it. */
export function isQuiet({ node: statement, source }: Pick<Statement, "node" | "source">): boolean {
  const node = bare(statement);
  if (isLogging(node) || source.grammar.quiet.test(node.text)) return true;
  if (node.kind === "if" || node.kind === "loop") {
    const inner = walk(node, (below) => !isStatement(below)).filter((below) => below !== node && isStatement(below));
    return inner.length > 0 && inner.every((below) => isQuiet({ node: below, source }));
  }
  const assignment = assignmentIn(statement);
  if (!assignment) return false;
  const [name, value] = [targetIn(assignment)?.text ?? "", valueIn(assignment)?.text ?? ""];
  return (
    isOnlyDeclared(statement) || (/version/i.test(name) && VERSION.test(value)) || /^[\w.]*getLogger\(/i.test(value)
  );
}

/** A name that is to be given its value later. */
function isOnlyDeclared(statement: Node): boolean {
  const assignment = assignmentIn(statement);
  const [name, value] = [targetIn(assignment)?.text ?? "", valueIn(assignment)];
  if (!assignment || !value) return assignment !== undefined;
  if (!/^(null|undefined|None)$/.test(value.text) || assignment.type === "assignment_expression") return false;
  const scope = ancestors(statement).find(({ kind, parent }) => kind === "function" || kind === "class" || !parent);
  const isFirstMention = scope && !walk(scope).some(({ text, start }) => start < statement.start && text === name);
  return isFirstMention === true && (!/[.[]/.test(name) || nameOf(scope) === "__init__");
}

const HOUSEKEEPING =
  /(^|\.)(close|release|dispose|flush|r?(un)?lock|unref|grow|reserve|ensureCapacity|shrink_to_fit|clear(Timeout|Interval))$/i;
const CANNOT_HAPPEN = /unreachable|impossible|assertNever|(never|not|n't|cannot) (get here|happen|occur|be reached)/i;

/** Whether the node is part of tidying up, as when a field is cleared or a lock released. No test may be able to see that. */
export function isTidying(node: Node): boolean {
  const statement = statementAt(node);
  const assignment = assignmentIn(statement);
  if (assignment) {
    const isKept = /assignment/.test(assignment.type) && targetIn(assignment)?.text.includes(".") === true;
    return isKept && /^(null|nil|None|undefined|noop)$/.test(valueIn(assignment)?.text ?? "");
  }
  const call = statement.type === "defer_statement" ? parts(statement)[0] : bare(statement);
  return call?.kind === "call" && HOUSEKEEPING.test(calleeOf(call));
}

/** Whether the node's statement, or the line above that, says that it is never run. */
export function isSaidUnreachable(node: Node, { text }: Source): boolean {
  const { line } = statementAt(node);
  return CANNOT_HAPPEN.test(text.split("\n", line).slice(-2).join(" "));
}

const statementAt = (node: Node): Node => [node, ...ancestors(node)].find(isStatement) ?? node;

/** The function that a statement declares. */
export const functionIn = (statement: Node): Node | undefined =>
  ownNodes(statement).find((node) => node.kind === "function" && nameOf(node));

/** A declaration has no mutant. It counts as tested if a changed statement lies inside it or uses it, since that one has. */
export function coverIn(changed: Changed[]): (statement: Changed) => boolean {
  const holders = new Set(changed.flatMap(({ node }) => ancestors(node)));
  const uses = new Map<string, number>();
  for (const { node } of changed) for (const word of new Set(wordsIn(node))) uses.set(word, (uses.get(word) ?? 0) + 1);
  const isUsed = (name: string | undefined): boolean => (uses.get(name ?? "") ?? 0) > 1;

  return ({ node, twin, source, isInNewScope }) => {
    // In Java, the statements of a case follow its label.
    const holdsChanges =
      node.type === "switch_label"
        ? changed.some((other) => other.node.parent === node.parent && other.node.kind !== "case")
        : holders.has(node);
    if (functionIn(node)) return holdsChanges && (!twin || keywordsOf(node) === keywordsOf(twin.node));
    if (node.kind === "case") return holdsChanges && !twin;
    if (node.kind === "decorator") return isInNewScope && source.grammar.quiet.test(node.text);
    // A field's tag is read at run time, and `with` runs code of its own.
    if (node.type === "with_statement" || ownNodes(node).some(({ kind }) => kind === "string" || kind === "call"))
      return false;
    const name = declaredName(node);
    const isRedeclared = twin && declaredName(twin.node) === name && !valueIn(assignmentIn(twin.node));
    const isDeclaration = isOnlyDeclared(node) || (!assignmentIn(node) && !isQuiet({ node, source }));
    return isDeclaration && !isRedeclared && (holdsChanges || isUsed(name));
  };
}

const wordsIn = (statement: Node): string[] =>
  ownNodes(statement).flatMap(({ type, text }) => (type.endsWith("identifier") ? text : []));

const declaredName = (statement: Node): string | undefined =>
  (targetIn(assignmentIn(statement)) ?? ownNodes(statement).find((node) => node.field === "name"))?.text.replace(
    /^.*\./,
    "",
  );

/** What a function's head says apart from its parameters and its result, such as `async` or `synchronized`. */
function keywordsOf(statement: Node): string {
  const declared = functionIn(statement);
  const words = [
    declared,
    field(declared, "receiver"),
    ...parts(declared).filter(({ type }) => type.endsWith("modifiers")),
  ];
  return words
    .flatMap((node) => node?.children ?? [])
    .filter(({ named, type }) => !named && /^(\*|(?!function|def|fn|public|private|protected|final)[a-z]+)$/.test(type))
    .map(({ type }) => type)
    .join();
}
