// The ways to break one statement, best first. A wrong value is better than a throw, which even a test that asserts
// nothing would notice.
import { literalOf } from "./bindings.ts";
import type { Fault } from "./grammar.ts";
import { ancestors, bare, field, isLiteral, type Node, operatorOf, parts, valueIn } from "./node.ts";
import { type Changed, headOf, ownNodes } from "./statements.ts";

/** Where no switch can stand, as in a constant, the text itself is replaced. */
export interface Replacement {
  how: "replace" | "restore";
  node: Node;
  text: string;
}

export type Way = Fault | Replacement;

export const LOGICAL = /^(&&|\|\||and|or)$/;
const COMPARISON = /^([=!]==?|[<>]=?|in|not in|is|is not|instanceof)$/;

/** The smallest part of a statement that holds all of its edit, and what stood there. `around` is set where several nodes differ. */
export function editIn({ node, source, twin }: Changed): { part: Node; old: Node; around?: Node } | undefined {
  if (!twin) return undefined;
  const head = (part: Node): string => headOf(node, source, part);
  const oldHead = (part: Node): string => headOf(twin.node, twin.source, part);
  const visible = (of: Node, spell: typeof head): Node[] =>
    of.children.filter((child) => !/^[,;]$/.test(child.type) && !source.grammar.isProse(child) && spell(child) !== "");

  let [part, old] = [node, twin.node];
  while (part.type === old.type && !isLiteral(part)) {
    const [now, before] = [visible(part, head), visible(old, oldHead)];
    const isSame = (a?: Node, b?: Node): boolean => Boolean(a && b && head(a) === oldHead(b));
    if (part.kind === "binary" && now.some((operand) => isSame(operand, old))) break;
    while (isSame(now[0], before[0])) for (const list of [now, before]) list.shift();
    while (isSame(now.at(-1), before.at(-1))) for (const list of [now, before]) list.pop();
    const [first] = now;
    if (!first) return undefined;
    if (now.length > 1 || !before[0] || before.length > 1)
      return { part, old, around: (before.length === 0 && now.find(({ named }) => named)) || part };
    [part, old] = [first, before[0]];
  }
  return { part, old };
}

/** Faults in just the part that changed. Tests may well notice the rest of the statement, and never that part. */
export function narrowFaults(statement: Changed): Way[] {
  const [{ node, source, twin }, edit] = [statement, editIn(statement)];
  if (!edit || !twin) return [];
  const { part, old, around } = edit;
  if (around) return faultsAround(around, node);
  const isOld = (operand: Node): boolean => headOf(node, source, operand) === headOf(twin.node, twin.source, old);
  const added = part.kind === "binary" ? parts(part).filter((operand) => !isOld(operand)) : [];
  const [operand] = added.length === 1 ? added : [];
  if (operand && LOGICAL.test(operatorOf(part))) return faultsAround(operand, node);
  // Another number or operator is never the same behaviour, so some test should tell it from the old one.
  const isOperator = !part.named && part.parent?.kind === "binary";
  const isValue = isLiteral(part) && part.kind === old.kind && (part.kind !== "string" || isPlainValue(part, node));
  const restore: Replacement[] =
    (isOperator || isValue || operand) && !isRespelled(part, old)
      ? [{ how: "restore", node: part, text: old.text }]
      : [];
  return [...restore, ...faultsAround(part, node)];
}

/** As `1_000` for `1000`, `===` for `==`, or `is None` for `== None`. */
function isRespelled(part: Node, old: Node): boolean {
  if (part.kind === "number")
    return literalOf(part) === literalOf(old) && /[.ef]/i.test(part.text) === /[.ef]/i.test(old.text);
  const edit = `${old.text} to ${part.text}`;
  return (
    /^(== to ===|!= to !==)$/.test(edit) ||
    (/^(== to is|!= to is not)$/.test(edit) && parts(part.parent)[1]?.text === "None")
  );
}

/** Not the wording of an error, nor a template or a pattern, which can be written in many ways. */
function isPlainValue(text: Node, statement: Node): boolean {
  return !/^(f|`|\/)|\\/.test(text.text) && !/\b(throw|raise|panic|Err)|Error/.test(statement.text);
}

/** Breaks the nearest expression around `part` that is a whole value, such as an argument or an entry of a table. */
function faultsAround(part: Node, statement: Node): Way[] {
  const chain = [part, ...ancestors(part)];
  return chain.slice(0, chain.indexOf(statement)).flatMap((node): Way[] => {
    if (!node.named || holdsStatements(node)) return [];
    if (statement.kind === "case" && isLiteral(node)) return otherLiteral(node);
    const operator = operatorOf(node.parent);
    const isOperand = LOGICAL.test(operator) && isCondition(node, statement);
    return isOperand ? [{ how: /&&|and/.test(operator) ? "true" : "false", node }] : valueFaults(node);
  });
}

/** Gives a wrong value to an argument, an entry, a default, or one of two values. */
export function valueFaults(node: Node): Way[] {
  const { parent } = node;
  if (node.kind === "pair") return wrongValue(field(node, "value"));
  if (!parent || /spread|splat|pattern|comment|generator/.test(node.type)) return [];
  const isDefault = /_parameter$|assignment_pattern$/.test(parent.type) && node === valueIn(parent);
  const isEntry = parent.kind === "list" && !/^(object|dictionary|field_init)/.test(parent.type);
  const isOneOfSeveral = /^(arguments|ternary)$/.test(parent.kind ?? "") || parent.type === "sequence_expression";
  const isFallback = operatorOf(parent) === "??" && node.field === "right";
  return isDefault || isEntry || isOneOfSeveral || isFallback ? wrongValue(node) : [];
}

function isCondition(node: Node, statement: Node): boolean {
  const inCondition = [node, ...ancestors(node)].some(
    (above) => above.field === "condition" && above.start >= statement.start,
  );
  return inCondition || COMPARISON.test(operatorOf(bare(node)));
}

const holdsStatements = (node: Node): boolean => bare(node).kind === "function" || bare(node).kind === "class";

export function wrongValue(node: Node | undefined): Way[] {
  if (!node || holdsStatements(node)) return [];
  const value = bare(node);
  if (value.kind === "assign") return wrongValue(valueIn(value));
  const negated: Fault[] = COMPARISON.test(operatorOf(value)) ? [{ how: "negate", node: value }] : [];
  return [{ how: "wrong", node }, ...negated, ...otherLiteral(value)];
}

function otherLiteral(node: Node | undefined): Replacement[] {
  if (!node || !isLiteral(node)) return [];
  const { kind, text } = node;
  if (kind === "constant") {
    return /^(true|false)$/.test(text) ? [{ how: "replace", node, text: `${text === "false"}` }] : [];
  }
  const other =
    kind === "number"
      ? text.replace(/^0x[\da-f_]+|^[\d_]+/i, (digits) => (Number(digits) === 0 ? "1" : "0"))
      : text.replace(/(["'`])([\s\S]*)\1/, (_, quote, inner) => `${quote}${otherText(inner)}${quote}`);
  return other === text ? [] : [{ how: "replace", node, text: other }];
}

/** One letter, since the quotes may hold a character. A format keeps its placeholders, which the compiler counts. */
function otherText(text: string): string {
  return (text === "Q" ? "Z" : "Q") + (text.match(/%[-+#\d.*[\]]*[a-zA-Z]/g) ?? []).join("");
}

/** Faults in the statement as a whole. */
export function wholeFaults(statement: Node): Way[] {
  const node = bare(statement);
  const literal = otherLiteral(ownNodes(statement).find(isLiteral));
  const skip: Fault = { how: "skip", node: statement };
  const condition = conditionOf(node);
  switch (node.kind) {
    case "if": {
      if (!condition) return [];
      const negated: Way = { how: "replace", node: condition, text: `!(${condition.text})` };
      return [{ how: "negate", node: condition }, ...(condition.type.startsWith("let_") ? [skip] : [negated])];
    }
    case "loop":
      // Held at false, a loop cannot run for ever.
      return condition && !isLiteral(condition)
        ? [{ how: "false", node: condition }]
        : [skip, ...wrongValue(valueIn(node))];
    case "switch":
      return [skip, ...(node.type === "match_statement" ? wrongValue(field(node, "subject")) : [])];
    case "case":
      return node.type === "switch_case" ? wrongValue(valueIn(node)) : [];
    case "return": {
      const [value] = parts(node);
      return value && holdsStatements(value) && value.type !== "lambda" ? [] : [...wrongValue(value), skip, ...literal];
    }
    case "throw":
    case "jump":
      return [skip];
    case "function":
    case "class":
    case "try":
    case "catch":
    case "decorator":
    case "import":
      return [];
  }
  const assignment = assignmentIn(statement);
  if (assignment) {
    const value = valueIn(assignment);
    const isDeclared = !/assignment/.test(assignment.type) || assignment.type === "enum_assignment";
    return !value || holdsStatements(value) ? [] : [...wrongValue(value), ...(isDeclared ? [] : [skip]), ...literal];
  }
  if (node.type.startsWith("yield")) return wrongValue(parts(node)[0]);
  const resource =
    node.type === "with_statement" ? ownNodes(node).find(({ type }) => type === "as_pattern") : undefined;
  if (resource) return wrongValue(parts(resource)[0]);
  if (/^(with|labeled|synchronized)_|declaration|definition|initializer|_item$|^enum_|^explicit_/.test(statement.type))
    return literal;
  // What is left is run for its effect, or is the value of a short function or of a block.
  if (statement.type.endsWith("_statement")) return [skip];
  return [...wrongValue(statement), ...(statement.parent?.kind === "function" ? [] : [skip]), ...literal];
}

export function assignmentIn(statement: Node): Node | undefined {
  const node = bare(statement);
  return (node.kind ? [node] : parts(node)).findLast(({ kind }) => kind === "assign");
}

export function conditionOf(node: Node): Node | undefined {
  // Python has no name for the condition of `a if b else c`, nor for that of a comprehension.
  const unnamed = parts(node.type === "if_clause" || node.type === "conditional_expression" ? node : undefined);
  if (unnamed.length > 0) return bare(unnamed[1] ?? unnamed[0] ?? node);
  // Go has a loop's parts in a clause, or else the condition alone.
  const head = node.type === "for_statement" ? parts(node).find((part) => !part.field) : undefined;
  const written = field(node, "condition") ?? (head?.type.endsWith("_clause") ? field(head, "condition") : head);
  return written && written.type !== "empty_statement" ? bare(written) : undefined;
}
