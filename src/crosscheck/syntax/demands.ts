import { conditionOf } from "./faults.ts";
import { ancestors, bare, field, type Node, operatorOf, parts, walk } from "./node.ts";

const EQUALITY: [name: RegExp, strictness: number][] = [
  [/(^|\.)(toBe|toStrictEqual|(deepS|s)trictEqual|is|strictSame|assertIs|assertSame)$/, 2],
  [/(^|\.)(toEqual|(deep)?[eE]quals?|eql|same|isEqualTo|assert_eq!)$/, 1],
  [/(^|\.)assert(Array|Iterable|List|Dict|Set|Tuple|Sequence|MultiLine)?Equals?$/, 1],
];
const UNITTEST: Record<string, string> = {
  assertTrue: "",
  assert: "",
  "assert!": "",
  "assert.ok": "",
  assertFalse: "not",
  assertIn: "in",
  assertNotIn: "not in",
  assertNotEqual: "!=",
  assertIsNot: "is not",
  assertLess: "<",
  assertLessEqual: "<=",
  assertGreater: ">",
  assertGreaterEqual: ">=",
};

/** The names of a chain of calls, such as `expect.not.toBe`. */
export function chainOf(node: Node): string {
  return walk(node, ({ kind, field }) => kind !== "arguments" && kind !== "type" && field !== "arguments")
    .filter(({ type, children }) => children.length === 0 && /identifier$|^(this|!)$/.test(type))
    .map(({ text }) => text)
    .join(".")
    .replace(".!", "!");
}

export interface Demand {
  verb: string;
  /** In a macro, an operand is a run of tokens. */
  operands: Node[][];
  strictness?: number;
}

/** Leaves out the message, and spells a comparison alike in every library. */
export function demandOf(node: Node): Demand {
  if (node.kind === "decorator") return { verb: "", operands: [[node]] };
  if (node.type === "assert_statement" || node.kind === "if") {
    return claimOf(conditionOf(node) ?? parts(node)[0] ?? node, node.kind === "if" ? "if " : "");
  }
  const chain = chainOf(node).replace(/^(self|cls|this|t|tt|Assert|Assertions|pytest|chai)\./, "");
  const lists = walk(node, ({ kind }) => kind !== "arguments").filter(({ kind }) => kind === "arguments");
  let operands = lists.flatMap((list, index) =>
    itemsOf(list).slice(0, chain.startsWith("expect.") && index === 0 ? 1 : undefined),
  );
  // The assertions in a callback of supertest count by themselves, so that adding one there changes no other.
  if (chain.includes(".expect")) operands = operands.filter(([first]) => first?.kind !== "function");
  // testify takes the test as its first argument, except after `assert := assert.New(t)`.
  const testify = /^(require|assert)\.[A-Z]/.exec(chain)?.[1];
  const hasBound = ({ kind, text }: Node): boolean => kind === "function" && text.includes(`${testify} := `);
  if (testify && !ancestors(node).some(hasBound)) operands = operands.slice(1);
  const isText = (operand: Node[] | undefined): boolean =>
    operand?.[0]?.kind === "string" || /^(f?"|msg=)/.test(operand?.[0]?.text ?? "");
  const trimmed = (count: number): Node[][] => {
    if (operands.length <= count) return operands;
    if (node.type === "method_invocation" && isText(operands[0]) && (!isText(operands.at(-1)) || isText(operands[1])))
      return operands.slice(1);
    return node.type !== "method_invocation" || isText(operands[count]) ? operands.slice(0, count) : operands;
  };
  // A longer chain, as in `expect(a).to.have.property("b").that.equals(1)`, has more than two operands.
  const isPlain =
    lists.filter((list) => parts(list).length > 0).length <= 2 &&
    !/\b(not|resolves|rejects|should|must)\b/i.test(chain);
  const strictness = isPlain ? EQUALITY.find(([name]) => name.test(chain))?.[1] : undefined;
  if (strictness) return { verb: "==", operands: trimmed(2), strictness: node.type === "call" ? 1 : strictness };
  const verb = UNITTEST[chain];
  const [only, ...more] = operands[0] ?? [];
  if (verb === "" && only && more.length === 0 && node.type !== "method_invocation") return claimOf(only);
  if (verb !== undefined) return { verb, operands: trimmed(verb === "" || verb === "not" ? 1 : 2) };
  if (chain === "assertIsNone" || chain === "assertIsNotNone") return { verb: chain, operands: trimmed(1) };
  // What should raise is the last thing that the block does.
  const block =
    node.parent?.type === "with_item" || node.parent?.type === "as_pattern"
      ? ancestors(node).find(({ type }) => type === "with_statement")
      : undefined;
  operands.push(
    ...parts(field(block, "body"))
      .slice(-1)
      .map((last) => [last]),
  );
  // `toThrow` and `toThrowError`, or `toBeCalled` and `toHaveBeenCalled`, are one thing.
  const name = chain
    .replace("toThrowError", "toThrow")
    .replace("toBeCalled", "toHaveBeenCalled")
    .replace("assertRaises", "raises");
  return { verb: name, operands: lists.length > 0 ? operands : [[node]] };
}

function claimOf(written: Node, prefix = ""): Demand {
  const claim = bare(written);
  const operator = claim.type === "not_operator" ? "not" : operatorOf(claim);
  if (!operator || /^(and|or|&&|\|\|)$/.test(operator)) return { verb: prefix, operands: [[claim]] };
  const [left, right] = parts(claim);
  if (left && right?.type === "none" && operator.startsWith("is")) {
    return { verb: operator === "is" ? "assertIsNone" : "assertIsNotNone", operands: [[left]] };
  }
  const isEquality = /^(===?|is)$/.test(operator);
  const operands = parts(claim).map((part) => [part]);
  return {
    verb: prefix + (isEquality ? "==" : operator),
    operands,
    strictness: operator === "===" ? 2 : Number(isEquality),
  };
}

/** What stands between the commas. */
function itemsOf(list: Node): Node[][] {
  if (list.type !== "token_tree") return parts(list).map((part) => [part]);
  const items: Node[][] = [[]];
  for (const token of list.children.slice(1, -1).filter(({ type }) => !type.endsWith("comment"))) {
    if (token.type === ",") items.push([]);
    else items.at(-1)?.push(token);
  }
  return items.filter((item) => item.length > 0);
}
