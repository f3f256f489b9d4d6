// Assertions and cases of the old tests that the new tests no longer make.
import { distance } from "fastest-levenshtein";
import { grouped } from "../../run/maps.ts";
import type { Assertion } from "./assertions.ts";
import { reachOf } from "./bindings.ts";
import { guardsOf } from "./guards.ts";
import { ancestors, type Node, walk } from "./node.ts";
import { perSource, type Source } from "./parse.ts";

export interface Loosened {
  old: Assertion;
  how: "removed" | "changed" | "unreachable";
  /** What took its place. */
  heir?: Assertion;
}

const FLAG = /^(true|false|null)$/;
const EXISTS = /^(|expect\.toBe(Truthy|Defined)|assert(Is)?Not(None|Null)|ok|truthy)$/;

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
      holds([...heir.literals, ...heir.literals.flatMap(outdented)], old.literals) &&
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

  // A row builds the same values in another way, and expects the same.
  pair(
    ({ form, source, operands }) => `${form}\0${source.path}\0${operands.at(-1)}`,
    (old, heir) =>
      old.form === "case" &&
      old.literals.length > 1 &&
      holds(
        heir.literals,
        old.literals.filter((value) => !FLAG.test(value)),
      ) &&
      holds(
        old.literals,
        heir.literals.filter((value) => FLAG.test(value)),
      ),
  );
  // A check that a value exists became a check of what it is, which is stricter.
  pair(
    testOf,
    ({ verb, operands: [only = "", other] }, heir) =>
      EXISTS.test(verb) &&
      !other &&
      heir.verb === "==" &&
      heir.operands.includes(only) &&
      new Set(heir.operands).size > 1,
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

/** A text of several lines as it was before all of them were indented further, by any amount. */
function outdented(literal: string): string[] {
  const [, step = ""] = /^"\\n( |\\t)/.exec(literal) ?? [];
  // The last line holds only the closing quote.
  const lines = literal.split("\\n").slice(1);
  if (!step || !lines.slice(0, -1).every((line) => line === "" || line.startsWith(step))) return [];
  const less = literal.replaceAll(`\\n${step}`, "\\n");
  return [less, ...outdented(less)];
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

export const definedNames = perSource(({ root }): string[] => {
  const isDefined = (node: Node): boolean => {
    const isNaming = node.field === "name" || node.field === "left" || node.parent?.field === "left";
    const isMention = node.parent?.kind === "pair" || node.parent?.kind === "call" || node.parent?.kind === "binary";
    return node.field === "alias" || (isNaming && !isMention && !ancestors(node).some(({ kind }) => kind === "import"));
  };
  return walk(root).flatMap((node) => (node.type.endsWith("identifier") && isDefined(node) ? node.text : []));
});

/** A name that is gone and a name that is new may be one rename. This gives both one spelling, so that their assertions match. */
function renamer(sources: { old: Source[]; new: Source[] }): (meaning: string) => string {
  const homeOf = ({ path }: Source): string => (/test|spec/i.test(path) ? path : "code");
  const [old, current] = [sources.old, sources.new].map(
    (files) => new Map(files.flatMap((source) => definedNames(source).map((name) => [name, homeOf(source)]))),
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
