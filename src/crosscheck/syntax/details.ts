// A test can notice a statement and never take the branch, or need the argument, that was put into it. So before a
// change passes with nobody asked, each such detail gets a mutant of its own.
import { isLogging } from "./effects.ts";
import { conditionOf, editIn, LOGICAL, valueFaults, type Way, wrongValue } from "./faults.ts";
import { bare, field, isLiteral, type Node, operatorOf, parts, walk, wrapperOf } from "./node.ts";
import type { Source } from "./parse.ts";
import { type Changed, headOf, ownNodes, type Statement } from "./statements.ts";

export interface Detail {
  source: Source;
  node: Node;
  /** Empty where no test could be expected to notice it. */
  ways: Way[];
}

/** The conditions, arguments and values that the changed statements have, and the removed ones did not. */
export function newDetails(changed: Changed[], gone: Statement[]): Detail[] {
  const nodesOf = ({ node: statement, source }: Statement) =>
    ownNodes(statement)
      .filter((node) => node.named && node.parent?.kind !== "string")
      .map((node) => ({ node, head: headOf(statement, source, node), held: heldAt(node) }));
  const old = gone.flatMap(nodesOf);
  const values = new Set(old.map(({ head }) => head));
  const choices = new Set(old.flatMap(({ head, held }) => held.map((how) => `${how} ${head}`)));
  const detailsOf = (statement: Changed): Detail[] => {
    const nodes = nodesOf(statement);
    // A plain variable gets no mutant of its own, since the statement's mutant tests it.
    const fresh = nodes.filter(
      ({ node, head }) => !values.has(head) && (node.kind !== "name" || node.parent?.kind === "list"),
    );
    const faults = [
      undone(statement),
      ...nodes.flatMap(({ node, head, held }) =>
        held.filter((how) => !choices.has(`${how} ${head}`)).map((how) => [{ how, node }]),
      ),
      ...fresh.map(({ node, held }) => (held.length > 0 ? [] : faultsIn(node))),
    ];
    const { source, node } = statement;
    const isUnseen = fresh.some(({ node }) => isLogging(node) || readsEnvironment(node));
    return [...faults.filter((ways) => ways.length > 0), ...(isUnseen ? [[]] : [])].map((ways) => ({
      source,
      node,
      ways,
    }));
  };
  // A statement that only lost a part has nothing new.
  return changed.filter((statement) => !statement.twin || editIn(statement)).flatMap(detailsOf);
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
  const condition = parent.kind === "loop" ? undefined : conditionOf(parent);
  return condition === node ? ["true", "false"] : [];
}

function faultsIn(node: Node): Way[] {
  if (node.kind === "number") return nextNumber(node);
  const callback = node.kind === "function" && node.parent?.kind === "arguments" ? field(node, "body") : undefined;
  if (callback?.kind === "block") return parts(callback).length === 0 ? [{ how: "reach", node: callback }] : [];
  return callback ? wrongValue(callback) : valueFaults(node);
}

/** A refactor seldom brings a number of its own, so some test must tell it from the next. */
function nextNumber(node: Node): Way[] {
  const next = (digits: string): string => `${BigInt(digits.replaceAll("_", "")) + 1n}`;
  const text = node.text.replace(/^(0x(_*[\da-f])+|0o(_*[0-7])+|0b(_*[01])+|\d[\d_]*)/i, next);
  return text === node.text ? [] : [{ how: "replace", node, text }];
}

/** An edit that only adds, as `escape(name)` for `name`, must be needed. If it is, the old tests fail when it is undone. */
function undone(statement: Changed): Way[] {
  const edit = editIn(statement);
  if (!edit) return [];
  const isToken = (node: Node): boolean =>
    (isLiteral(node) || node.children.length === 0) && !/^[(),;]$|comment/.test(node.type);
  const tokensOf = (part: Node): string[] =>
    walk(part, (node) => node.kind !== "type" && !isLiteral(node)).flatMap((node) => (isToken(node) ? node.text : []));
  const left = tokensOf(edit.old);
  const added = tokensOf(edit.part).filter((token) => token !== left[0] || !left.shift());
  // `a === true` for `a` is a matter of style.
  const isMore = left.length === 0 && added.some((token) => /\w/.test(token) && !/^(true|false|0|is)$/i.test(token));
  return isMore ? [{ how: "restore", node: edit.part, text: edit.old.text }] : [];
}
