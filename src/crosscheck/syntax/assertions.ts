// The assertions and cases in a file's tests, each in a form that survives moving, reformatting and renaming.
import { casesFor, literalsOf, meaningOf, reachOf, tableOf } from "./bindings.ts";
import { declaredTests, titlesAt } from "./declared-tests.ts";
import { chainOf, type Demand, demandOf } from "./demands.ts";
import { conditionOf } from "./faults.ts";
import {
  ancestors,
  argumentsOf,
  bare,
  calleeOf,
  field,
  isComment,
  isLiteral,
  type Node,
  parts,
  walk,
  wrapperOf,
} from "./node.ts";
import { inlineTestsIn, isInInlineTest, perSource, type Source } from "./parse.ts";
import { isStatement, nameOf } from "./statements.ts";

export interface Assertion {
  source: Source;
  node: Node;
  /** The test that it stands in. Empty in a helper. */
  titles: string[];
  /** A case is a row of a table. A helper is a call of a function that asserts. */
  form: "assertion" | "case" | "helper";
  /** What it demands, with each variable replaced by its value. */
  meaning: string;
  verb: string;
  operands: string[];
  /** The same, with all variables alike. */
  outline: string;
  /** Of two assertions with one meaning, the stricter may take the other's place. */
  strictness: number;
  literals: string[];
}

/** How each family of libraries spells an assertion, as `chainOf` gives it. */
const ASSERTS = [
  /^((np\.|numpy\.|pd\.)testing\.|\w+\.|prop_)?assert|\.assert_\w+$/i,
  /^(expect|expectTypeOf|require\.[A-Z]\w+|verify|(self\.)?fail|(pytest\.)?(raises|warns|deprecated_call|fail))\b/i,
  /\.(should|must)\b/i,
  // ava, tape and tap.
  /^(t|tt|st|test)\.(is|not|ok|notOk|true|false|truthy|falsy|(not|strict|deep|loose)*(equals?|same)|like|match\w*|has\w*|type|throws\w*|(not|doesNot)Throw\w*|rejects|resolves|regex|notRegex|snapshot|error|plan|fail)$/i,
  // Imported by name from node:assert.
  /^(equal|(not|deep|strict)(Deep)?(Strict)?Equal|ok|throws|rejects)$/,
  // supertest and MockMvc.
  /\.(get|post|put|patch|delete|head)\.(\w+\.)*expect\b|\.andExpect/,
  // A suite of testify.
  /^(s|suite)\.(Require\.[A-Z]\w+|(Not?)?(Equal\w*|Nil|True|False|Len|Contains|Empty)|NoError)$/,
];
const FAILS = /^(\w+\.(Errorf?|Fatalf?|Fail|FailNow)|panic!?|unreachable!)$/;
/** Shows only that something exists or does not crash, whatever it gives. */
const VACUOUS =
  /\b(hasattr|callable|typeof|isinstance|toBeDefined|toBeTypeOf|toBeInstanceOf|assertIsInstance|assert(Is)?Not(None|Null)|is not None|not\.toThrow|not\.toBe(Null|Undefined)|(assertD|d)oesNotThrow|notThrows)\b/;

export const assertsValue = ({ node, source }: Assertion): boolean =>
  !VACUOUS.test(node.text) &&
  reachOf(node, source)
    .filter(({ kind }) => kind === "name" || kind === "member")
    .some(({ text }) => !/^(self|t|expect)$|assert/i.test(text) && !text.startsWith("expect("));

export const assertionsIn = perSource((source) => assertionsAmong(source, false));

/** In a file of code, only those of its inline tests count. */
export const inlineAssertionsIn = perSource((source) => assertionsAmong(source, true));

function assertionsAmong(source: Source, isCode: boolean): Assertion[] {
  const inline = inlineTestsIn(source);
  if (isCode && inline.length === 0) return [];
  const all = walk(source.root).filter((node) => !isCode || isInInlineTest(node, source));
  const tests = new Set(declaredTests(source).map(({ node }) => node));
  const direct = all.filter(isAssertion);
  const holders = new Set(direct.flatMap(ancestors));
  const helpers = new Set(
    [...holders].flatMap((node) => (node.kind === "function" && !tests.has(node) ? (nameOf(node) ?? []) : [])),
  );
  for (const macro of all.filter(({ type }) => type === "macro_definition"))
    helpers.add(`${field(macro, "name")?.text}!`);
  const isHelperCall = (node: Node): boolean =>
    node.kind === "call" &&
    isWhole(node) &&
    !isAssertion(node) &&
    !tests.has(node) &&
    (helpers.has(calleeOf(node).replace(/^(self|this)\./, "")) ||
      /^(self\.)?_?(check|expect|verify|ensure)[A-Z_]/.test(calleeOf(node)));
  const helperCalls = all.filter(isHelperCall);
  for (const node of [...helperCalls.flatMap(ancestors), ...[...tests].flatMap(ancestors)]) holders.add(node);

  const made = (node: Node, form: Assertion["form"], { verb, operands, strictness = 0 }: Demand): Assertion => {
    const spell = (depth?: number): string[] => {
      const all = operands.map((operand) => operand.map((part) => meaningOf(part, source, depth)).join(" "));
      return verb === "==" ? all.sort() : all;
    };
    // Go checks each step of a test's set-up in this way, and the steps are no part of what it demands.
    const isStep = conditionOf(node)?.text === "err != nil";
    const spelled = spell(isStep ? 0 : undefined);
    const [meaning, outline] = [`${verb}(${spelled.join(", ")})`, `${verb}(${spell(0).join(", ")})`];
    const literals = isStep ? [] : operands.flat().flatMap((part) => literalsOf(part, source));
    return {
      source,
      node,
      form,
      titles: titlesAt(source, node),
      meaning,
      verb,
      operands: spelled,
      outline,
      strictness,
      literals,
    };
  };
  const rows = new Set(all.flatMap((node) => casesOf(node, source, holders)));
  return [
    ...direct.map((node) =>
      made(node, helpers.has(chainOf(node).replace(/^(self|this)\./, "")) ? "helper" : "assertion", demandOf(node)),
    ),
    ...helperCalls.map((node) =>
      made(node, "helper", { verb: "helper", operands: argumentsOf(node).map((part) => [part]) }),
    ),
    ...[...rows].map((node) => made(node, "case", { verb: "case", operands: valuesOf(node).map((part) => [part]) })),
    ...inline.flatMap(({ start, end }) => examplesIn(source, start, end)),
  ];
}

/** Whether the expression is a statement of its own, or a short function's body, and not a part of a longer one. */
function isWhole(node: Node): boolean {
  const holder = wrapperOf(node);
  return (
    isStatement(holder) ||
    holder.parent?.kind === "return" ||
    holder.parent?.kind === "function" ||
    /^(with_item|as_pattern)$/.test(holder.parent?.type ?? "")
  );
}

function isAssertion(node: Node): boolean {
  if (node.type === "assert_statement") return true;
  if (node.kind === "decorator") return /should_panic|\bexpected\s*=/.test(node.text);
  // Go has no assertions, but an `if` whose branch fails the test.
  if (node.kind === "if") {
    const branch = field(node, "consequence");
    const inner = branch ? walk(branch, (part) => part.kind === "block").map(bare) : [];
    return inner.some(
      (part) => part.kind === "call" && FAILS.test(calleeOf(part)) && !calleeOf(part).startsWith("fmt."),
    );
  }
  if (node.kind !== "call" && node.kind !== "member") return false;
  const isCaught = node.parent?.kind === "assign" && /throws|raises/i.test(calleeOf(node));
  const chain = isWhole(node) || isCaught ? chainOf(node) : "";
  return ASSERTS.some((spelling) => spelling.test(chain)) && !FAILS.test(chain);
}

/** The rows that this node feeds to a test, if it is a loop over a table or parametrises one. */
function casesOf(node: Node, source: Source, holders: Set<Node>): Node[] {
  if (node.kind === "decorator" && /^#\[(test_)?case\b/.test(node.text)) return [node];
  if (node.kind === "decorator" && /^@\w+Source\b/.test(node.text))
    return parts(walk(node).find(({ kind }) => kind === "list"));
  if (node.kind === "call" && /^(Arguments\.(of|arguments)|arguments)$/.test(calleeOf(node))) return [node];
  const isLoop = node.kind === "loop" || (node.kind === "call" && /for_?each$/i.test(calleeOf(node)));
  const written = isLoop && !holders.has(node) ? undefined : casesFor(node);
  return parts(written ? tableOf(written, source) : undefined).filter(
    ({ type, kind, parent }) => !/spread|splat/.test(type) && (parent?.type !== "token_tree" || kind !== "name"),
  );
}

const LABEL = /^["']?(name|desc|description|title|id|label|msg|message|comment|reason|marks)["']?$/i;

/** The values in a row, without its name. */
function valuesOf(row: Node): Node[] {
  if (isLiteral(row)) return [row];
  const keyOf = (pair: Node | undefined): Node | undefined =>
    pair?.kind === "pair" && pair !== row ? parts(pair)[0] : undefined;
  const isLeaf = (node: Node): boolean => isLiteral(node) || node.kind === "member" || node.children.length === 0;
  const isValue = (node: Node): boolean =>
    node.named &&
    node.kind !== "type" &&
    !isComment(node) &&
    !LABEL.test(keyOf(node)?.text ?? "") &&
    !(node === keyOf(node.parent) && /^["']?[a-z_]\w*["']?$/i.test(node.text)) &&
    !/^(pytest\.param|String\.raw)$/.test(node.text);
  return walk(row, (node) => !isLeaf(node) && isValue(node)).filter((node) => isLeaf(node) && isValue(node));
}

/** A doctest is text to the parser, so each line of it that checks something is taken as it stands. */
function examplesIn(source: Source, start: number, end: number): Assertion[] {
  const text = source.text.slice(start, end);
  const examples = /^[a-z]*["']/.test(text)
    ? />>> .*(\r?\n[ \t]*(?!>>>|"""|''')\S.*)+/g
    : /(?<=^[ \t]*\/\/[/!].*)\bassert\w*!.*/gm;
  return [...text.matchAll(examples)].map(({ 0: example, index }) => {
    const line = source.text.slice(0, start + index).split("\n").length;
    const node: Node = {
      ...source.root,
      text: example,
      start: start + index,
      end: start + index,
      line,
      endLine: line,
      children: [],
    };
    const meaning = example.replace(/\s+/g, "").replaceAll("'", '"');
    return {
      source,
      node,
      titles: [],
      form: "assertion",
      meaning,
      verb: "",
      operands: [],
      outline: meaning,
      strictness: 0,
      literals: [],
    };
  });
}
