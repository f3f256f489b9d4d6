import type { Assertion } from "./assertions.ts";
import { casesFor, meaningOf, resolved, tableOf } from "./bindings.ts";
import { chainOf } from "./demands.ts";
import { conditionOf } from "./faults.ts";
import { ancestors, bare, field, type Node, parts, walk } from "./node.ts";
import type { Source } from "./parse.ts";
import { isStatement, nameOf } from "./statements.ts";

const LEAVES = /(^|\.)(skip\w*|xfail|exit|todo)$|^assum(e[A-Z]|ing)/i;

/** What can keep an assertion from running, or its failure from failing the test. */
export function guardsOf({ node, source }: Assertion, files: Source[]): string[] {
  const guards: string[] = [];
  const conditionIn = (branch: Node): string =>
    meaningOf(conditionOf(branch) ?? field(branch, "value", "subject") ?? branch, source, 0);
  const chain = [node, ...ancestors(node)];
  for (const [index, above] of chain.slice(1).entries()) {
    const below = chain[index] ?? node;
    const isInside = below.field !== "condition" && below.field !== "initializer";
    if ((above.kind === "if" || above.kind === "ternary") && isInside)
      guards.push(`${below.field} ${conditionIn(above)}`);
    if (above.kind === "binary" && below.field === "right") guards.push("operand");
    if (above.kind === "catch" || above.type === "switch_case") guards.push(above.type);
    if (above.kind === "try" && below.field === "body" && swallows(above)) guards.push("try");
    if (
      above.type === "with_statement" &&
      below.field === "body" &&
      /suppress\(|[rR]aises\((Assertion|Base)?E/.test(parts(above)[0]?.text ?? "")
    )
      guards.push("try");
    if (above.kind === "loop" || (above.kind === "call" && below.kind === "arguments"))
      guards.push(...loopGuard(above, source));
    if (above.kind === "call" && /(^|\.)(setTimeout|setImmediate|nextTick|catch)$/.test(chainOf(above)))
      guards.push("later");
    if (above.kind === "function" && source.grammar.titleOf(above) === undefined && isUnused(above, files))
      guards.push("unused");
    if (above.kind === "block" && above.parent) guards.push(...exitsBefore(below, conditionIn));
    if (above.kind === "function" || above.kind === "class" || above.kind === "call")
      guards.push(...conditionsOn(above));
  }
  // Unless it is awaited, the test is over before it fails.
  const isAwaited = chain
    .slice(1, 3)
    .some(({ type, kind }) => type.startsWith("await") || kind === "return" || kind === "function");
  return /\.(rejects|resolves|throwsAsync)\b/.test(chainOf(node)) && !isAwaited ? [...guards, "later"] : guards;
}

function swallows(attempt: Node): boolean {
  const handlers = parts(attempt).filter(({ kind }) => kind === "catch");
  const catchesAll = ({ children, text }: Node): boolean =>
    children.length <= 3 ||
    !/^(except|catch \(\w+ )/.test(text) ||
    /^[^:{]*\b(AssertionError|Throwable|Error|(except |\(|, )(Base)?Exception)\b/.test(text);
  return handlers.some(
    (handler) =>
      catchesAll(handler) &&
      !parts(parts(handler).at(-1)).some((last) => last.kind === "throw" || /\bfail\(/.test(last.text)),
  );
}

/** The rows of a table are counted as cases. What is left to see is a loop that leaves some out, or never runs. */
function loopGuard(loop: Node, source: Source): string[] {
  const written = casesFor(loop) ?? (loop.kind === "loop" ? conditionOf(loop) : undefined);
  if (!written) return [];
  const [table, { text }] = [tableOf(written, source), resolved(written, source)];
  if (table) return parts(table).length > 0 || written.kind === "name" ? [] : ["never"];
  return /^(false|False|0|range\(0\))$|\[[^\]]*(:|\.\.)[^\]]*\]$|\b(i?slice|filter|take|skip|limit|subList)\(/.test(
    text,
  )
    ? ["some"]
    : [];
}

function exitsBefore(statement: Node, conditionIn: (branch: Node) => string): string[] {
  const earlier = parts(statement.parent).filter(({ start }) => start < statement.start);
  const leaves = (node: Node): boolean =>
    bare(node).kind === "return" ||
    bare(node).kind === "jump" ||
    (bare(node).kind === "call" && LEAVES.test(chainOf(bare(node))) && !/^(it|test|describe)\./.test(node.text));
  return earlier.flatMap((node) => {
    if (leaves(node)) return "exit";
    if (bare(node).kind !== "if") return [];
    const inner = walk(bare(node), ({ kind }) => kind !== "function" && kind !== "loop").filter(isStatement);
    // A branch that fails the test before it leaves hides nothing.
    return inner.some(leaves) && !/\.(Error|Fatal|Fail)|\bfail\(/.test(node.text)
      ? `exit ${conditionIn(bare(node))}`
      : [];
  });
}

/** Conditions under which a test or group is not run. An outright skip is seen when the tests run. */
function conditionsOn(test: Node): string[] {
  const marks =
    test.kind === "call"
      ? [field(test, "function")]
      : [...parts(test.parent?.type === "decorated_definition" ? test.parent : undefined), ...parts(parts(test)[0])];
  return marks.flatMap(
    (mark) =>
      (mark?.kind !== "function" &&
        /^[@\w.]*(skip_?If|skipUnless|runIf|(En|Dis)abled(On|If|For))/i.exec(mark?.text ?? "")?.[0]) ||
      [],
  );
}

const mentions = new WeakMap<Source[], Map<string, number>>();
function isUnused(helper: Node, files: Source[]): boolean {
  const name = nameOf(helper);
  const isCalledForUs =
    /^(set_?up|tear_?down|before|after|main|init|__)/i.test(name ?? "") ||
    /^\s*(@|export|pub|func [A-Z(])/.test(
      helper.parent?.kind === "block" && helper.parent.children.length <= 3 && helper.parent.parent
        ? helper.parent.text
        : helper.text,
    );
  if (!name || isCalledForUs || helper.parent?.kind === "pair") return false;
  const counts = mentions.get(files) ?? new Map<string, number>();
  if (!mentions.has(files))
    for (const { text } of files)
      for (const [word] of text.matchAll(/[\w$]+/g)) counts.set(word, (counts.get(word) ?? 0) + 1);
  mentions.set(files, counts);
  return counts.get(name) === 1;
}
