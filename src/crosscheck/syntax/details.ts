// A test can notice a statement and never take the branch, or need the argument, that was put into it. So before a
// change passes with nobody asked, each such detail gets a mutant of its own.
import { receiverOf } from "./bindings.ts";
import { isLogging } from "./effects.ts";
import { conditionOf, LOGICAL, type Way, wrongValue } from "./faults.ts";
import { argumentsOf, bare, field, type Node, operatorOf, parts } from "./node.ts";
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
  return changed.flatMap((statement) =>
    nodesOf(statement).flatMap(({ node, head, held }) => {
      const all: Way[][] = [
        ...held.filter((how) => !choices.has(`${how} ${head}`)).map((how) => [{ how, node }]),
        // In a statement that is new as a whole, its own mutant stands for the names that it passes on.
        ...(values.has(head) || (node.kind === "name" && !statement.twin)
          ? []
          : [valueFaults(node), unwrapped(node, statement)]),
      ].filter((ways) => ways.length > 0);
      if (isLogging(node) && !values.has(head)) all.push([]);
      return all.map((ways) => ({ source: statement.source, node, ways }));
    }),
  );
}

/** The values at which a condition, or an operand of `&&` or `||`, is held in turn. */
function heldAt(node: Node): ("true" | "false")[] {
  if (bare(node) !== node || LOGICAL.test(operatorOf(node))) return [];
  let parent = node.parent;
  while (parent && bare(parent) === node) parent = parent.parent;
  if (!parent) return [];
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

/** A call that was put round an old value, as `escape(name)` for `name`, is taken off again. */
function unwrapped(call: Node, { node, source, head, twin }: Changed): Way[] {
  const headAt = (part: Node): string => headOf(node, source, part);
  const inner = call.kind === "call" && twin ? [receiverOf(call) ?? [], argumentsOf(call)].flat() : [];
  const old = inner.find((part) => head.replace(headAt(call), () => headAt(part)) === twin?.head);
  return old ? [{ how: "restore", node: call, text: `(${old.text})` }] : [];
}
