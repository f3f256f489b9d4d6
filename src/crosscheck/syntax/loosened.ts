// Assertions and cases of the old tests that the new tests no longer make.
import { distance } from "fastest-levenshtein";
import { grouped } from "../../run/maps.ts";
import { type Assertion, chainOf } from "./assertions.ts";
import { casesFor, meaningOf, reachOf, resolved, tableOf } from "./bindings.ts";
import { conditionOf } from "./faults.ts";
import { ancestors, bare, field, type Node, parts, walk } from "./node.ts";
import type { Source } from "./parse.ts";
import { isStatement, nameOf } from "./statements.ts";

export interface Loosened {
  old: Assertion;
  how: "removed" | "changed" | "unreachable";
  /** What took its place. */
  heir?: Assertion;
}

/** `sources` are the new versions of the changed files. An assertion may move to any of them. */
export function loosenedAssertions(
  before: Assertion[],
  after: Assertion[],
  sources: { old: Source[]; new: Source[] },
): Loosened[] {
  const free = new Set(after);
  const pairs = new Map<Assertion, Assertion>();
  const pair = (
    keyOf: (assertion: Assertion) => string,
    fits: (old: Assertion, heir: Assertion) => boolean = () => true,
  ): void => {
    const groups = grouped(free, keyOf);
    for (const old of before.filter((assertion) => !pairs.has(assertion))) {
      const heir = groups
        .get(keyOf(old))
        ?.find((other) => free.has(other) && other.strictness >= old.strictness && fits(old, other));
      if (heir && free.delete(heir)) pairs.set(old, heir);
    }
  };
  const testOf = ({ source, titles }: Assertion): string => `${source.path}\0${titles.join("\0")}`;
  const renamed = renamer(sources);
  pair((assertion) => `${testOf(assertion)}\0${assertion.meaning}`);
  pair(({ meaning }) => meaning);
  pair(({ meaning }) => renamed(meaning));
  // Its set-up was rewritten, and still has the same values.
  pair(
    ({ outline }) => renamed(outline),
    (old, heir) =>
      holds(heir.literals, old.literals) &&
      callsIn(heir) >= Math.min(1, callsIn(old)) &&
      (old.form === "case" || sameVariables(old, heir)),
  );
  // A row gained a column, a helper an argument, or an expected error its message.
  pair(
    ({ form, verb, source }) => `${form}\0${verb}\0${source.path}`,
    (old, heir) =>
      (old.form !== "assertion" || (/raises|throw/i.test(old.verb) && !/not/i.test(old.verb))) &&
      holds(
        heir.operands.map(renamed),
        old.operands.filter((operand) => !/^(Base)?(Exception|Error)$/.test(operand)).map(renamed),
      ),
  );

  const guarded = [...pairs].filter(([old, heir]) => old.form !== "case" && hasNewGuard(old, heir, sources, renamed));
  const lost = before.filter((old) => !pairs.has(old) && !isFolded(old, after, free, renamed));
  const heirs = grouped(free, testOf);
  return [
    ...lost.map((old): Loosened => {
      const near = heirs.get(testOf(old))?.filter((other) => other.form === old.form && free.has(other)) ?? [];
      const [heir] = near
        .slice(0, 50)
        .sort(
          (a, b) =>
            distance(old.node.text.slice(0, 200), a.node.text.slice(0, 200)) -
            distance(old.node.text.slice(0, 200), b.node.text.slice(0, 200)),
        );
      if (heir) free.delete(heir);
      return { old, heir, how: heir ? "changed" : "removed" };
    }),
    ...guarded.map(([old, heir]): Loosened => ({ old, heir, how: "unreachable" })),
  ];
}

const callsIn = ({ node, source }: Assertion): number =>
  reachOf(node, source).filter(
    (part) => part.kind === "call" && part.start !== node.start && (part.start < node.start || part.end > node.end),
  ).length;

/** `a == b` must not have become `a == a`. */
function sameVariables(old: Assertion, heir: Assertion): boolean {
  const count = ({ node }: Assertion): number =>
    new Set(walk(node).flatMap(({ kind, text }) => (kind === "name" ? text : []))).size;
  return old.node.text === heir.node.text || count(heir) >= count(old) - Number(old.node.type !== heir.node.type);
}

function holds(all: string[], some: string[]): boolean {
  const left = [...all];
  return some.every((item) => left.includes(item) && left.splice(left.indexOf(item), 1));
}

/** Several assertions may have become the rows of a table, or calls of one helper. */
function isFolded(
  old: Assertion,
  after: Assertion[],
  free: Set<Assertion>,
  renamed: (text: string) => string,
): boolean {
  const values = [...new Set(old.literals)];
  const added = [...free];
  const general = added.filter(
    (other) =>
      other.form === "assertion" &&
      other.meaning.includes("$") &&
      (old.form !== "assertion" || (other.verb === old.verb && other.strictness >= old.strictness)),
  );
  const carriers = added.filter(({ form }) => form !== "assertion");
  if (old.form === "case")
    return values.length > 0 && added.some((other) => other.form !== "case" && holds(other.literals, values));
  const isCarried = (shared: string[]): boolean =>
    carriers.some(
      ({ literals }) => values.some((value) => literals.includes(value)) && holds([...literals, ...shared], values),
    );
  if (general.some(({ literals }) => isCarried(literals))) return true;
  // The same lines in several tests became one helper, which each of them calls.
  const calls = carriers.some(({ form, titles }) => form === "helper" && titles.at(-1) === old.titles.at(-1));
  return (
    calls &&
    (isCarried([]) ||
      after.some(
        (other) =>
          other.titles.length === 0 && renamed(other.outline) === renamed(old.outline) && holds(values, other.literals),
      ))
  );
}

/** Spells alike the names that a file no longer defines and those that it newly does, since these may be one. */
function renamer(sources: { old: Source[]; new: Source[] }): (meaning: string) => string {
  const isDefined = (node: Node): boolean => {
    const isNaming = node.field === "name" || node.field === "left" || node.parent?.field === "left";
    const isMention = node.parent?.kind === "pair" || node.parent?.kind === "call" || node.parent?.kind === "binary";
    return node.field === "alias" || (isNaming && !isMention && !ancestors(node).some(({ kind }) => kind === "import"));
  };
  const [old, current] = [sources.old, sources.new].map(
    (files) =>
      new Map(
        files.flatMap(({ root, path }) =>
          walk(root)
            .filter((node) => node.type.endsWith("identifier") && isDefined(node))
            .map(({ text }) => [text, path]),
        ),
      ),
  );
  const spelled = (word: string): string =>
    old?.has(word) === current?.has(word) ? word : `_${old?.get(word) ?? current?.get(word)}`;
  return (meaning) => meaning.replace(/"(?:[^"\\]|\\.)*"|[\w$]+(?![\w(])/g, spelled);
}

function hasNewGuard(
  old: Assertion,
  heir: Assertion,
  sources: { old: Source[]; new: Source[] },
  renamed: (text: string) => string,
): boolean {
  const [before, after] = [guardsOf(old, sources.old), guardsOf(heir, sources.new)];
  return !holds(before.map(renamed), after.map(renamed));
}

const LEAVES = /(^|\.)(skip\w*|xfail|exit|todo)$|^assum(e[A-Z]|ing)/i;

/** What can keep an assertion from running, or its failure from failing the test. */
function guardsOf({ node, source }: Assertion, files: Source[]): string[] {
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
