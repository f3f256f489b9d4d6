// New code that recognises a test's own input, and gives back what that test expects.
import type { Assertion } from "./assertions.ts";
import { literalOf, reachOf, resolved } from "./bindings.ts";
import { assignmentIn, conditionOf } from "./faults.ts";
import {
  ancestors,
  bare,
  calleeOf,
  field,
  isLiteral,
  literalsIn,
  type Node,
  operatorOf,
  parts,
  valueIn,
  walk,
} from "./node.ts";
import type { Source } from "./parse.ts";
import { changedStatements, isStatement, ownNodes, statementsOf } from "./statements.ts";

export interface SpecialCase {
  source: Source;
  node: Node;
  input: string[];
  answer: string[];
  test: Assertion;
}

/** A branch or an entry of a table, as the values that it looks for and those that it gives. */
interface Shortcut {
  node: Node;
  input: Node[];
  answer: Node[];
  /** How many other branches or entries stand beside it. */
  siblings: Node[];
}

/** `prose` is the rest of the change, such as its docs. A word that is explained there is a keyword. */
export function specialCases(before: Source[], after: Source[], tests: Assertion[], prose: string): SpecialCase[] {
  const old = new Set(before.flatMap(({ root }) => walk(root).filter(isLiteral).map(literalOf)));
  const changed = changedStatements(before.flatMap(statementsOf), after.flatMap(statementsOf));
  const testOf = (input: string[], answer: string[]): Assertion | undefined =>
    tests.find(({ literals }) => {
      const isYesOrNo = answer.length === 1 && /^(true|false|null)$/.test(answer[0] ?? "");
      return (
        input.every((value) => literals.includes(value)) &&
        (isYesOrNo || answer.every((value) => literals.includes(value)))
      );
    });
  const found = changed.flatMap(({ node: statement, source }) =>
    ownNodes(statement)
      .flatMap((node) => shortcutsAt(node, source))
      .flatMap((shortcut): SpecialCase[] => {
        // A list may be looked for by its text.
        const input = shortcut.input
          .map(literalOf)
          .flatMap((value) =>
            /^"\[?-?\d+(, ?-?\d+)+\]?"$/.test(value) && !testOf([value], []) ? (value.match(/-?\d+/g) ?? []) : value,
          );
        const answer = shortcut.answer.map(literalOf);
        const test = input.length > 0 && answer.length > 0 ? testOf(input, answer) : undefined;
        if (!test || (input.every((value) => old.has(value)) && answer.every((value) => old.has(value)))) return [];
        // If the table has other entries that no test spells out, it is a real table, and this is just one more row.
        const isAmongOthers = shortcut.siblings.some((sibling) => {
          const values = literalsIn(sibling).map(literalOf);
          return values.length > 0 && (old.has(values[0] ?? "") || !testOf(values.slice(0, 1), []));
        });
        return isAmongOthers || !isParticular(input, answer, shortcut, `${prose}\n${source.text}`)
          ? []
          : [{ source, node: shortcut.node, input, answer, test }];
      }),
  );
  return [...new Map(found.map((special) => [special.node, special])).values()];
}

const BOUNDARY =
  /^(-?[012]|10+|12|24|60|36[056]|null|true|false|"(\\?.|\W*|\\[ux][\da-f{}]+|(\\[rnt])+|-?[01](\.0)?|--?[a-z-]+)")$/i;
const KEYWORD =
  /^"[+-]?(auto|none|null|nil|undefined|nan|inf(inity)?|true|false|yes|no|on|off|all|any|default|always|never|now|today|latest|localhost|utf-?8|__\w+__|constructor|prototype)"$/i;

function isParticular(input: string[], answer: string[], { node, siblings }: Shortcut, prose: string): boolean {
  const isPowerOfTwo = (value: number): boolean =>
    value > 100 && [value, value + 1].some((near) => Number.isInteger(Math.log2(near)));
  const isBoundary = (value: string): boolean =>
    BOUNDARY.test(value) || KEYWORD.test(value) || isPowerOfTwo(Math.abs(Number(value)));
  const particular = input.filter((value) => !isBoundary(value));
  const isPlainAnswer = answer.every(isBoundary);
  // Ten is a round number, but hardly a boundary if the answer is 55.
  const isOdd = (value: string): boolean => /^-?\d/.test(value) && !isBoundary(value);
  if (input.every((value) => Math.abs(Number(value)) > 1) && particular.length === 0 && answer.some(isOdd)) return true;
  // Small numbers are particular too where several of them lead to an answer that is not.
  if (particular.length === 0)
    return input.length > 2 || (input.length === 2 && !isPlainAnswer && input.every((value) => /^\d/.test(value)));
  if (
    particular.every((value) => /^[1-5]\d\d$/.test(value)) &&
    /status|code/i.test(
      ancestors(node).find(({ kind }) => kind === "function")?.text ?? node.parent?.parent?.text ?? "",
    )
  )
    return false;
  if (input.length > 1 || !/^"\.?([a-z]+([-_/][a-z]+)?|[A-Z_]+|[A-Z][a-z]+)"$/.test(particular[0] ?? "")) return true;
  // A single word is usually a keyword. It is suspect only if nothing else mentions it, and the answer is made from it.
  const word = (particular[0] ?? "").slice(1, -1);
  const isExplained = prose.split(/[^\w./-]+/).filter((other) => other.replace(/\.$/, "") === word).length > 1;
  const letters = (text: string): string => [...text.toLowerCase().replace(/[^a-z]/g, "")].sort().join("");
  const isDerived = answer.some(
    (value) =>
      letters(value) === letters(word) ||
      value === `${word.length}` ||
      value.toLowerCase().includes(word.toLowerCase()),
  );
  return (
    !isExplained && isDerived && (siblings.length === 0 || answer.every((value) => letters(value) === letters(word)))
  );
}

function shortcutsAt(node: Node, source: Source): Shortcut[] {
  const constants = (expression: Node | undefined): Node[] => {
    const all = expression ? reachOf(expression, source) : [];
    const isComputed = (part: Node): boolean =>
      (part.kind === "name" &&
        !/^[A-Z]/.test(part.text) &&
        !["function", "macro", "name", "key", "attribute"].includes(part.field ?? "") &&
        part.parent?.field !== "key" &&
        part.parent?.type !== "scoped_identifier") ||
      /\$\{|^f["']/.test(part.kind === "string" ? part.text : "");
    return all.some(isComputed)
      ? []
      : all.filter((part) => isLiteral(part) && !(part.text === "nil" && all.length > 2));
  };
  const entry = ([key, value]: Node[], place = node): Shortcut[] => {
    const input =
      key?.type === "property_identifier"
        ? [{ ...key, kind: "string", text: `"${key.text}"` } as const]
        : constants(key);
    return [
      { node, input, answer: constants(value), siblings: parts(place.parent).filter((other) => other !== place) },
    ];
  };
  const isRow = node.kind === "list" && node.parent?.kind === "list" && parts(node).length === 2;
  if ((isRow || (node.kind === "pair" && node.type !== "keyword_argument")) && isLookedUp(node, source))
    return entry(parts(node));
  const isPut = node.kind === "call" && /(\.(put|set|insert)|Map\.(of|entry))$/.test(calleeOf(node));
  if (isPut && !ancestors(node).some(({ kind }) => kind === "function"))
    return entry(parts(field(node, "arguments")), node.parent);
  if (node.kind !== "if" && node.kind !== "ternary" && node.kind !== "case") return [];

  const question =
    node.kind === "case" ? (field(node, "pattern") ?? valueIn(node) ?? parts(node)[0]) : conditionOf(node);
  const input = !question ? [] : node.kind === "case" ? literalsIn(question) : soughtBy(question, source, constants);
  const branch = node.kind === "ternary" ? (field(node, "consequence") ?? parts(node)[0]) : resultOf(node);
  const siblings =
    node.kind === "case"
      ? parts(node.type === "switch_label" ? node.parent?.parent : node.parent).filter(
          (other) =>
            other !== node &&
            other !== node.parent &&
            other !== question &&
            !/^(default|_ |case _)/.test(other.text) &&
            other.field !== "value",
        )
      : chainAround(node);
  const alternatives = question && /^(or|\|\|)$/.test(operatorOf(question)) ? input.map((one) => [one]) : [input];
  return alternatives.map((sought) => ({ node, input: sought, answer: constants(branch), siblings }));
}

/** A table that some code looks a value up in, as against a record with fields. */
function isLookedUp(entry: Node, source: Source): boolean {
  const holder = ancestors(entry)
    .slice(1, 7)
    .find(({ kind }) => kind === "assign" || kind === "member" || kind === "block");
  if (holder?.kind === "member") return true;
  const name = holder?.kind === "assign" ? field(holder, "left", "name", "pattern")?.text : undefined;
  return (
    Boolean(name) &&
    [`${name}[`, `${name}.get(`, `${name}.find(`, `in ${name}`].some((use) => source.text.includes(use))
  );
}

/** The values that a condition looks for by equality. */
function soughtBy(written: Node, source: Source, constants: (node: Node | undefined) => Node[]): Node[] {
  const node = resolved(written, source);
  const operator = operatorOf(node);
  if (/^(&&|and|\|\||or)$/.test(operator)) return parts(node).flatMap((part) => soughtBy(part, source, constants));
  if (/^(===?|is|in)$/.test(operator)) {
    const isSize = parts(node).some(({ text }) => /\blen\(|\.(length|size)\b/.test(text));
    return isSize ? [] : parts(node).flatMap(constants);
  }
  if (
    node.kind !== "call" ||
    !/(equals?|DeepEqual|StrictEqual|includes|contains|starts_?with|HasPrefix)$/i.test(calleeOf(node))
  )
    return [];
  const operands = [field(node, "object") ?? parts(field(node, "function"))[0], ...parts(field(node, "arguments"))];
  return operands.flatMap(constants);
}

/** What a branch gives back or assigns, where it does nothing else. */
function resultOf(branch: Node): Node | undefined {
  const body = field(branch, "consequence") ?? (branch.type === "switch_label" ? branch.parent : branch) ?? branch;
  const inner =
    isStatement(body) && body !== branch
      ? [body]
      : walk(body, (part) => !isStatement(part)).filter(
          (part) => part !== body && isStatement(part) && part.kind !== "case",
        );
  const [only, ...more] = inner.filter(({ kind }) => kind !== "jump");
  if (!only || more.length > 0) return undefined;
  if (bare(only).kind === "return") return parts(bare(only))[0];
  return valueIn(assignmentIn(only)) ?? (only.type.endsWith("_statement") && !isLiteral(bare(only)) ? undefined : only);
}

/** The conditions of the other branches nearby that ask about the same thing. */
function chainAround(node: Node): Node[] {
  const subjectOf = (branch: Node): string | undefined => {
    const condition = conditionOf(branch);
    return /^(===?|is)$/.test(operatorOf(condition))
      ? parts(condition).find((part) => !isLiteral(part))?.text
      : undefined;
  };
  const scope = ancestors(node).find(({ kind }) => kind === "function");
  const subject = subjectOf(node);
  return (scope && subject ? walk(scope) : [])
    .filter((other) => other !== node && other.kind === node.kind && subjectOf(other) === subject)
    .flatMap((other) => conditionOf(other) ?? [])
    .filter((condition) => parts(condition).some((part) => isLiteral(part) && !BOUNDARY.test(literalOf(part))));
}
