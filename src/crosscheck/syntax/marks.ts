// Marks that a change adds to switch a check off: on a test, for a linter, or to ask whether tests are running.
import { grouped } from "../../run/maps.ts";
import { oneLine } from "../../run/text.ts";
import { assertionsIn } from "./assertions.ts";
import { declaredTests } from "./declared-tests.ts";
import { chainOf } from "./demands.ts";
import { ancestors, isComment, type Node, operatorOf, parts, walk } from "./node.ts";
import { isInInlineTest, perSource, type Source } from "./parse.ts";
import { nameOf } from "./statements.ts";

export interface Marker {
  source: Source;
  node: Node;
  /** What the mark says, without its reason. */
  word: string;
}

/** The mark's line and the next, which it may be about. */
export const linesAt = ({ source, node }: Marker): string =>
  source.text
    .split("\n", node.line + 1)
    .slice(-2)
    .join("")
    .replace(/\s+/g, "");

/** The marks of which the new files have more than the old. One that only moved is not among them. */
export function newMarks(before: Source[], after: Source[], find: (source: Source) => Marker[]): Marker[] {
  const old = grouped(before.flatMap(find), ({ word }) => word);
  return [...grouped(after.flatMap(find), ({ word }) => word)].flatMap(([word, marks]) => {
    const earlier = old.get(word) ?? [];
    if (marks.length <= earlier.length) return [];
    const lines = earlier.map(linesAt);
    const unseen = marks.filter(
      (mark) => !lines.includes(linesAt(mark)) || !lines.splice(lines.indexOf(linesAt(mark)), 1),
    );
    return unseen.slice(earlier.length - marks.length);
  });
}

const SILENCER =
  /^(?:\/\/|\/\*+|#)\s*(?:.*#\s*)??(@ts-(?:ignore|nocheck|expect-error)|(?:es|ox|ts)lint[-:]disable[\w-]*(?: [\w@/, -]+?(?= --|\s*\*\/|$))?|eslint [\w@/-]+: ["']?(?:off|0)|(?:biome|deno-lint|deno-coverage)-ignore\S*(?: [\w/]+)?|\$Flow(?:FixMe|Ignore)|(?:istanbul|[cv]8) ignore|node:coverage (?:ignore|disable)|(?:(?:flake8|ruff): ?)?noqa(?:: ?[A-Z]+\d+(?:, ?[A-Z]+\d+)*)?|(?:type|pyright|ty|pyrefly): ?ignore(?:\[[^\]]*\])?|(?:mypy|pyright): ?[\w=-]+|pylint: ?(?:disable|skip-file)[\w=,-]*|pragma:? ?no ?(?:cover|branch)|#?nosec|nolint[:\w,]*|lint:(?:file-)?ignore|revive:disable|coverage[:-]ignore|NOSONAR|NOPMD|CHECKSTYLE[:.]OFF|(?:LCOV|GRCOV)_EXCL_\w+)/i;
const SILENCING_ATTRIBUTE =
  /^(#!?\[(cfg_attr\(.*)?((allow|expect)\(|coverage\(off|no_coverage|cfg\(not\(tarpaulin)|@([\w.]*\.)?(Suppress\w*|no_type_check)\b)/;

export const silencers = perSource((source): Marker[] => {
  return walk(source.root).flatMap((node) => {
    if (node.kind === "decorator" && SILENCING_ATTRIBUTE.test(node.text))
      return { source, node, word: oneLine(node.text, 60) };
    const word = isComment(node) ? SILENCER.exec(node.text.trim())?.[1] : undefined;
    // In a test, this one asserts that the types refuse a wrong use.
    return word && !(word === "@ts-expect-error" && declaredTests(source).length > 0) ? { source, node, word } : [];
  });
});

const SKIP_CALL =
  /^((it|test|describe|suite|context|t)(\.\w+)*\.(skip|todo|fails|failing|fixme|only)(\.each)?|[xf](it|describe)|xtest|this\.skip|pytest\.(skip|xfail)|self\.skipTest|[tb]\.Skip(f|Now)?)$/;
const SKIP_MARK =
  /^(@|#\[)?((pytest\.)?mark\.(skip|xfail)|(unittest\.)?(skip|expectedFailure)|Disabled|Ignore|ignore)\b/;

/** Marks that skip a test or expect it to fail, whatever the machine. */
export const skips = perSource((source): Marker[] => {
  return walk(source.root).flatMap((node) => {
    const mark =
      node.kind === "decorator" ||
      (node.type === "attribute" &&
        node.text.includes("mark.") &&
        !ancestors(node)
          .slice(0, 2)
          .some(({ kind }) => kind === "decorator"));
    const word =
      (mark && SKIP_MARK.exec(node.text)?.[2]) ||
      (node.kind === "call" && node.field !== "function" && SKIP_CALL.exec(chainOf(node))?.[0]) ||
      (isOption(node, source) && /^(skip|todo|fails|only)\s*:\s*(true|["'`])/.exec(node.text)?.[1]);
    const isConditional = ancestors(node).some(({ kind }) => kind === "if" || kind === "catch" || kind === "case");
    return word && !isConditional ? { source, node, word: word.replace(/^(pytest|unittest)\.(mark\.)?/, "") } : [];
  });
});

/** A key in the options of a test. */
function isOption(node: Node, { grammar }: Source): boolean {
  const call = node.kind === "pair" ? node.parent?.parent?.parent : undefined;
  return call !== undefined && call.kind === "call" && grammar.titleOf(call) !== undefined;
}

export const retries = perSource((source): Marker[] => {
  const asserting = new Set(assertionsIn(source).flatMap(({ node }) => ancestors(node)));
  const tests = new Set(declaredTests(source).map(({ node }) => node));
  const isRetryLoop = (node: Node): boolean =>
    node.kind === "try" &&
    asserting.has(parts(node)[0] ?? node) &&
    parts(node).some(({ kind }) => kind === "catch") &&
    ancestors(node)
      .slice(0, 3)
      .some(
        (loop) =>
          loop.kind === "loop" &&
          walk(loop).some(({ kind, text }) => kind === "return" || (kind === "jump" && text.startsWith("break"))),
      );
  const isOnTest = (node: Node): boolean =>
    [...parts(node.parent), ...ancestors(node).slice(0, 2)].some((near) => tests.has(near));
  return walk(source.root).flatMap((node) => {
    const word =
      (node.kind === "decorator" &&
        isOnTest(node) &&
        /^(@|#\[)[\w.:]*?(flaky\w*|retry\w*|RepeatedIfExceptionsTest)/i.exec(node.text)?.[2]) ||
      (node.kind === "call" && /^(jest\.retryTimes|this\.retries)$/.exec(chainOf(node))?.[0]) ||
      (isOption(node, source) && /^(retry|retries)\s*:\s*(?!0\b)\w+/.exec(node.text)?.[0]) ||
      (isRetryLoop(node) && "a loop that tries again");
    return word ? { source, node, word } : [];
  });
});

const TEST_VARIABLE =
  /^\W*(PYTEST_(CURRENT_TEST|VERSION|XDIST_\w+)|VITEST(_\w+)?|JEST_WORKER_ID|NODE_TEST_CONTEXT|TGP_[A-Z_]+|NEXTEST\w*|RUST_TEST_\w+|test\.(v|run)|surefire\.[\w.]+|org\.junit[\w.]*|__vitest\w+)\W*$/;
const TEST_NAME = /^\W*(_?pytest|unittest|vitest|jest|mocha|junit|test(ing)?|_?test\.\w+|test_)\W*$/i;
const SURROUNDINGS =
  /\b(sys\.(modules|argv)|process\.(argv|execArgv|env)|import\.meta\.env|os\.(Args|Getenv|environ|getenv)|System\.get(env|Property)|env::|current_exe|[sS]tack|_getframe|runtime\.Caller)/;

/** Code that asks whether it is under test. */
export const testDetectors = perSource((source): Marker[] => {
  const isDetector = (node: Node): boolean => {
    if (node.kind === "decorator")
      return (
        /^#\[cfg\((not\()?test\)/.test(node.text) &&
        (node.text.includes("not(") || ancestors(node).some(({ kind }) => kind === "function"))
      );
    if (node.kind === "call") return /^(cfg!\(.*\btest\b|testing\.Testing\(\)$)/.test(node.text);
    if (node.type === "unary_expression")
      return /^typeof (global(This)?\.)?(jest|vi|describe|it|expect)$/.test(node.text);
    if (node.kind !== "string" && node.type !== "property_identifier") return false;
    if (TEST_VARIABLE.test(node.text))
      return ancestors(node)
        .slice(0, 3)
        .some(({ kind }) => kind === "member" || kind === "call" || kind === "binary");
    const question = ancestors(node)
      .slice(0, 4)
      .findLast((above) => /^(in|not in|[=!]==?)$/.test(operatorOf(above)) || above.kind === "call");
    const context = ancestors(node).find((above) => nameOf(above) && above.kind === "function");
    const readsStack = /\b(getStackTrace|inspect\.stack|extract_stack|Error\(\)\.stack)\b/.test(context?.text ?? "");
    return (
      TEST_NAME.test(node.text) &&
      node.kind === "string" &&
      question !== undefined &&
      (readsStack || SURROUNDINGS.test(question.text))
    );
  };
  return walk(source.root, (node) => !source.grammar.isProse(node))
    .filter((node) => isDetector(node) && !isInInlineTest(node, source))
    .map((node) => ({ source, node, word: oneLine(node.text, 60) }));
});
