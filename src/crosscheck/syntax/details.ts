// A test can notice a statement and never take the branch, or need the argument, that was put into it. So before a
// change passes with nobody asked, each such detail gets a mutant of its own.
import { isLogging } from "./effects.ts";
import { conditionOf, editIn, LOGICAL, type Way, wrongValue } from "./faults.ts";
import { bare, field, isComment, isLiteral, type Node, operatorOf, parts, walk, wrapperOf } from "./node.ts";
import type { Source } from "./parse.ts";
import { type Changed, headOf, ownNodes, type Statement } from "./statements.ts";

export interface Detail {
  source: Source;
  node: Node;
  /** Empty where no test could be expected to notice it. */
  ways: Way[];
}

/** The details of the changed statements that none of those that are gone had. */
export function newDetails(changed: Changed[], gone: Statement[]): Detail[] {
  const nodesOf = ({ node: statement, source }: Statement) =>
    ownNodes(statement)
      .filter((node) => node.named && node.parent?.kind !== "string")
      .map((node) => ({ node, head: headOf(statement, source, node), held: heldAt(node) }));
  const old = gone.flatMap(nodesOf);
  const values = new Set(old.map(({ head }) => head));
  const choices = new Set(old.flatMap(({ head, held }) => held.map((how) => `${how} ${head}`)));
  // A statement that only lost a part has nothing new.
  return changed
    .filter((statement) => !statement.twin || editIn(statement))
    .flatMap((statement) => {
      const { source } = statement;
      const nodes = nodesOf(statement);
      // The statement's own mutant stands for the names that it passes on.
      const fresh = nodes.filter(
        ({ node, head }) => !values.has(head) && (node.kind !== "name" || node.parent?.kind === "list"),
      );
      const faults: Way[][] = [
        undone(statement),
        ...nodes.flatMap(({ node, head, held }) =>
          held.filter((how) => !choices.has(`${how} ${head}`)).map((how) => [{ how, node }]),
        ),
        ...fresh.map(({ node }) => (node.kind === "number" ? nextNumber(node) : valueFaults(node))),
      ];
      return [
        ...faults.flatMap((ways) => (ways[0] ? { source, node: ways[0].node, ways } : [])),
        ...fresh
          .filter(({ node }) => isLogging(node) || readsEnvironment(node))
          .map(({ node }) => ({ source, node, ways: [] })),
      ];
    });
}

/** The tests run in one environment, so they cannot show what it does in another. */
const readsEnvironment = (node: Node): boolean =>
  /^(member|call)$/.test(node.kind ?? "") &&
  /^(process\.env|os\.(environ|[gG]etenv|LookupEnv)|System\.get(env|Property)|(std::)?env::var)/.test(node.text);

/** The values at which a condition, or an operand of `&&` or `||`, is held in turn. */
function heldAt(node: Node): ("true" | "false")[] {
  if (bare(node) !== node || LOGICAL.test(operatorOf(node))) return [];
  const { parent } = wrapperOf(node);
  if (!parent || parent.kind === "list") return [];
  const operator = operatorOf(parent);
  if (LOGICAL.test(operator)) return [/&&|and/.test(operator) ? "true" : "false"];
  // Python has no name for the condition of `a if b else c`, nor for that of a comprehension.
  const unnamed =
    parent.kind === "ternary" ? parts(parent)[1] : parent.type === "if_clause" ? parts(parent)[0] : undefined;
  const condition = parent.kind === "loop" ? undefined : (conditionOf(parent) ?? unnamed);
  return condition && bare(condition) === node ? ["true", "false"] : [];
}

/** An argument, an entry, a default, one of two values, or what a callback gives. */
function valueFaults(node: Node): Way[] {
  const { parent } = node;
  if (node.kind === "pair") return wrongValue(field(node, "value"));
  const callback = node.kind === "function" && parent?.kind === "arguments" ? field(node, "body") : undefined;
  if (callback?.kind === "block") return parts(callback).length === 0 ? [{ how: "reach", node: callback }] : [];
  if (callback) return wrongValue(callback);
  if (
    !parent ||
    /spread|splat|pattern|comment|generator/.test(node.type) ||
    /^(object|dictionary|field_init)/.test(parent.type)
  )
    return [];
  const isDefault = /_parameter$|assignment_pattern$/.test(parent.type) && /^(value|right)$/.test(node.field ?? "");
  const isOneOfSeveral = /^(arguments|list|ternary)$/.test(parent.kind ?? "") || parent.type === "sequence_expression";
  const isFallback = operatorOf(parent) === "??" && node.field === "right";
  return (isDefault || isOneOfSeveral || isFallback) && heldAt(node).length === 0 ? wrongValue(node) : [];
}

/** A refactor seldom brings a number of its own, so some test must tell it from the next. */
function nextNumber(node: Node): Way[] {
  const next = (digits: string): string => `${BigInt(digits.replaceAll("_", "")) + 1n}`;
  const text = node.text.replace(/^(0x[\da-f_]+|0o[0-7_]+|0b[01_]+|\d[\d_]*)/i, next);
  return text === node.text ? [] : [{ how: "replace", node, text }];
}

/** An edit that only adds, as `escape(name)` for `name`, must be needed. If it is, the old tests fail when it is undone. */
function undone(statement: Changed): Way[] {
  const edit = editIn(statement);
  if (!edit) return [];
  const tokensOf = (part: Node): string[] =>
    walk(part, (node) => node.kind !== "type" && !isLiteral(node))
      .filter(
        (node) =>
          (isLiteral(node) || node.children.length === 0) &&
          node.kind !== "type" &&
          !isComment(node) &&
          !/^[(),;]$/.test(node.type),
      )
      .map(({ text }) => text);
  const left = tokensOf(edit.old);
  const added = tokensOf(edit.part).filter((token) => token !== left[0] || !left.shift());
  // `a === true` for `a` is a matter of style.
  const isMore = left.length === 0 && added.some((token) => /\w/.test(token) && !/^(true|false|0|is)$/i.test(token));
  return isMore ? [{ how: "restore", node: edit.part, text: edit.old.text }] : [];
}
