// What an edit did to the tests of a file, which says how few of them have to run again.
import { escapeRegex } from "../../system/regex.ts";
import { meaningOf, resolved } from "./bindings.ts";
import { type DeclaredTest, declaredTests } from "./declared-tests.ts";
import {
  ancestors,
  argumentsOf,
  calleeOf,
  edited,
  field,
  isComment,
  type Node,
  parts,
  targetIn,
  walk,
} from "./node.ts";
import { parse } from "./parse.ts";

const SETS = /^(setattr|Object\.(assign|definePropert(y|ies))|Reflect\.set)$/;
const MOST_STEPS = 10;

/** The titles of the tests whose own text is new. Undefined where tgp cannot read the file. */
export async function editedTests(path: string, before: string, after: string): Promise<string[][] | undefined> {
  const [old, current] = [await parse(path, before), await parse(path, after)];
  if (!old || !current || current.errors.length > 0) return undefined;
  const texts = new Set(declaredTests(old).map(({ node }) => node.text));
  const holders = new Set(declaredTests(current).flatMap(({ node }) => ancestors(node)));
  return declaredTests(current)
    .filter(({ node }) => !texts.has(node.text) && (node.kind === "function" || !holders.has(node)))
    .map(({ titles }) => titles);
}

/** Whether the edit did nothing but add tests, of which no part acts before its turn comes. */
export async function onlyAddsTests(path: string, before: string, after: string): Promise<boolean> {
  const source = await parse(path, after);
  if (!source || source.errors.length > 0) return false;
  // A function with a name that is in use would take the other's place.
  const isNew = ({ titles }: DeclaredTest): boolean =>
    !new RegExp(`(?<!\\w)${escapeRegex(titles.at(-1) ?? "")}(?!\\w)`).test(before);
  const added = declaredTests(source)
    .filter((test) => isInert(test.node) && isNew(test))
    .map(({ node }) => (node.kind === "call" ? (node.parent ?? node) : node));
  const cuts = added
    .filter(({ parent }) => parent?.kind === "block" && parent.type !== "decorated_definition")
    .filter((node) => !ancestors(node).some((above) => added.includes(above)))
    .map((node) => ({ start: endOfCodeBefore(node, before), end: node.end, text: "" }));
  return cuts.length > 0 && edited(after, cuts).trimEnd() === before.trimEnd();
}

/** Whether new lines set a part of something that other files can see, such as a module or the environment. */
export async function setsSharedState(path: string, before: string, after: string): Promise<boolean> {
  const source = await parse(path, after);
  if (!source) return false;
  const isShared = (node: Node | undefined, depth = 0): boolean => {
    const value = node && resolved(node, source);
    if (value?.kind === "member") return depth < MOST_STEPS && isShared(parts(value)[0], depth + 1);
    if (value?.kind === "call") return /^(require|import|__import__|importlib\.import_module)$/.test(calleeOf(value));
    return (
      value?.kind === "name" &&
      !/^(self|cls|exports|module)$/.test(value.text) &&
      meaningOf(value, source, 0) === value.text
    );
  };
  const ownerIn = (node: Node): Node | undefined => {
    if (node.kind === "call") return SETS.test(calleeOf(node)) ? argumentsOf(node)[0] : undefined;
    const target = node.kind === "assign" ? targetIn(node) : undefined;
    return target?.kind === "member" ? parts(target)[0] : undefined;
  };
  const isNew = ({ text }: Node): boolean => after.split(text).length > before.split(text).length;
  return walk(source.root).some((node) => isShared(ownerIn(node)) && isNew(node));
}

/** A group's body, a decorator, a default value and an option all run as the file loads. */
function isInert(test: Node): boolean {
  if (test.kind === "function")
    return walk(test, (node) => node !== field(test, "body")).every(
      ({ kind }) => kind !== "call" && kind !== "decorator",
    );
  const [title, body, ...more] = argumentsOf(test);
  const isPlain = /^(it|test)$/.test(calleeOf(test)) && test.parent?.type === "expression_statement";
  return isPlain && title?.type === "string" && body?.kind === "function" && more.length === 0;
}

/** The blank lines and the new comments above a test belong to it. */
function endOfCodeBefore(test: Node, before: string): number {
  const isOld = (node: Node): boolean => node.end <= test.start && (!isComment(node) || before.includes(node.text));
  const previous = test.parent?.children.findLast(isOld);
  return previous ? previous.start + previous.text.trimEnd().length : test.start;
}
