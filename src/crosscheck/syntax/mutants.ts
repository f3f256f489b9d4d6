// One mutant for each changed statement, and the files with all of them written in behind a switch.
import { grouped } from "../../run/maps.ts";
import { oneLine } from "../../run/text.ts";
import { assignmentIn, narrowFaults, type Way, wholeFaults } from "./faults.ts";
import type { Wrap } from "./grammar.ts";
import {
  ancestors,
  bare,
  calleeOf,
  type Edit,
  edited,
  field,
  type Node,
  parts,
  targetIn,
  valueIn,
  walk,
} from "./node.ts";
import type { Source } from "./parse.ts";
import {
  type Changed,
  changedStatements,
  isStatement,
  nameOf,
  ownNodes,
  type Statement,
  statementsOf,
} from "./statements.ts";

export interface Spot {
  file: string;
  line: number;
  note: string;
}

/** `note` says what is done to the statement. */
export interface Mutant extends Spot {
  id: number;
  how: Way["how"];
  source: Source;
  /** Behind the switch, or else in place of a node's text, and then only while it is tried. */
  edit: Wrap | { node: Node; text: string };
}

export interface Plan {
  /** Those that matter most come first. */
  mutants: Mutant[];
  /** Further ways to break the changed code, which are never listed. A proof that notices only these is still one. */
  spares: Mutant[];
  /** Changed code in which there is nothing to break. */
  unbreakable: Spot[];
}

const NOTES: Record<Way["how"], string> = {
  negate: "is negated",
  true: "is always true",
  false: "is always false",
  wrong: "gives a wrong value",
  skip: "is skipped",
  return: "returns something",
  reach: "is reached",
  replace: "is altered",
  restore: "is put back as it was",
};
const LOGGING =
  /^(console\.(log|debug|info|warn|error|trace)|((\w+\.)*_*(\w*[lL]og(ger|ging)?|LOG(GER)?|slog)(\(.*\))?\.|(log|tracing)::)(trace|debug|info|warn|error|exception|critical|log|print|fine|severe)\w*!?|(trace|debug|info|warn|error)!|debug(log)?)$/i;
const VERSION = /^\W*v?\d+\.\d+[\w.+-]*\W*$/;

export function planMutants(before: Source[], after: Source[], keep = (_: Changed): boolean => true): Plan {
  const [old, all] = [before.flatMap(statementsOf), after.flatMap(statementsOf)];
  const changed = changedStatements(old, all).filter(keep);
  const plan: Plan = { mutants: [], spares: [], unbreakable: [] };
  let count = 0;
  const add = (list: Mutant[], source: Source, ways: Way[]): boolean => {
    for (const way of ways) {
      const edit = "text" in way ? way : source.grammar.wrap(way, count + 1, tagOf(source));
      const note = `\`${oneLine(way.node.text, 50)}\` ${NOTES[way.how]}`;
      if (edit)
        return list.push({ id: ++count, how: way.how, source, file: source.path, line: way.node.line, note, edit }) > 0;
    }
    return false;
  };
  const addSpare = (source: Source, ways: Way[]): boolean =>
    add(
      plan.spares,
      source,
      ways.filter((way) => !("text" in way)),
    );

  const telling = changed.filter(({ node, source }) => !isInert(node, source));
  const holders = new Set(telling.flatMap(({ node }) => ancestors(node)));
  for (const statement of ranked(telling)) {
    const { node, source } = statement;
    if (add(plan.mutants, source, narrowFaults(statement))) addSpare(source, wholeFaults(node));
    else if (!add(plan.mutants, source, wholeFaults(node)) && !isCovered(statement, holders.has(node))) {
      const body = node.kind === "catch" ? parts(node).at(-1) : undefined;
      const place = body ? (parts(body).find(({ text }) => text === "pass") ?? body) : node;
      const isRun = body || !["function", "class", "case", "decorator"].includes(node.kind ?? "");
      if (isRun && !/_item$/.test(node.type) && add(plan.mutants, source, [{ how: "reach", node: place }])) continue;
      const note = `there is nothing to break in \`${oneLine(node.text.split("\n")[0] ?? "", 50)}\``;
      plan.unbreakable.push({ file: source.path, line: node.line, note });
    }
  }

  // What a function gives back shows a change in it that has no mutant of its own, such as a deleted statement.
  const touched = new Set([...changed, ...changedStatements(all, old)].map(({ scope }) => scope));
  const [isChanged, isTelling] = [new Set(changed.map(({ node }) => node)), new Set(telling.map(({ node }) => node))];
  for (const { node, source, scope } of all) {
    const body = field(functionIn(node), "body");
    if (isChanged.has(node) && body?.kind === "block") {
      const [only, other] = parts(body).filter((part) => !source.grammar.isProse(part));
      const isStub = !other && (!only || /^(pass|\.\.\.)$/.test(only.text));
      if (isStub) addSpare(source, [{ how: "return", node: only ?? body }]);
    }
    const isResult =
      bare(node).kind === "return" || (node.parent?.field === "body" && parts(node.parent).at(-1) === node);
    const isNear = scope !== "" && touched.has(scope) && isResult;
    if (!isTelling.has(node) && (isNear || isChanged.has(node))) addSpare(source, wholeFaults(node));
  }
  return plan;
}

/** Mutants in the old code, of what the change took out: whole statements, and parts of those that it kept. */
export function planRemoved(before: Source[], after: Source[]): Plan {
  return planMutants(
    after,
    before,
    (statement) => !statement.twin || isInert(statement.twin.node, statement.twin.source) || isShortened(statement),
  );
}

/** Whether its twin is the same but for a part of a condition, an argument or an entry. */
function isShortened(statement: Changed): boolean {
  const [first] = narrowFaults(statement);
  const count = (node: Node | undefined): number =>
    node ? ownNodes(node).filter(({ parent }) => parent?.kind === "arguments" || parent?.kind === "list").length : 0;
  return (
    first !== undefined && (/^(true|false)$/.test(first.how) || count(statement.node) > count(statement.twin?.node))
  );
}

/** The function that a statement declares. */
const functionIn = (statement: Node): Node | undefined =>
  ownNodes(statement).find((node) => node.kind === "function" && nameOf(node));

/** Logging, types, version strings and the like, which no test should have to notice. */
function isInert(statement: Node, source: Source): boolean {
  const node = bare(statement);
  if (source.grammar.inert.test(node.text) && !functionIn(node)) return true;
  if (ancestors(node).some((above) => above.kind === "if" && source.grammar.inert.test(above.text))) return true;
  if (node.kind === "try" || /^(pass|\.\.\.)$/.test(node.text)) return true;
  if (node.kind === "call") return LOGGING.test(calleeOf(node));
  if (node.kind === "if" || node.kind === "loop") {
    const inner = walk(node, (below) => !isStatement(below)).filter((below) => below !== node && isStatement(below));
    return inner.some((below) => bare(below).kind === "call") && inner.every((below) => isInert(below, source));
  }
  const assignment = assignmentIn(statement);
  if (!assignment) return false;
  const [name, value] = [targetIn(assignment)?.text ?? "", valueIn(assignment)];
  // A name that is only declared, to be given its value later.
  if (!value) return assignment.type !== "const_spec";
  if (/^(null|undefined|None)$/.test(value.text) && assignment.type !== "assignment_expression") {
    const scope = ancestors(node).find(({ kind }) => kind === "function" || kind === "class") ?? source.root;
    const isFirstMention = !walk(scope).some(({ text, start }) => start < node.start && text === name);
    return isFirstMention && (!/[.[]/.test(name) || nameOf(scope) === "__init__");
  }
  return (/version/i.test(name) && VERSION.test(value.text)) || /^[\w.]*getLogger\(/i.test(value.text);
}

/** Whether a statement with nothing to break needs no mutant, since those inside it or its users stand for it. */
function isCovered(statement: Changed, holdsChanges: boolean): boolean {
  const { node, twin } = statement;
  const unnamed = ({ node: declared, head }: Statement): string => {
    const name = nameOf(functionIn(declared) ?? declared);
    return head
      .split(/[ ()]+/)
      .filter((word) => word !== name && !/^(modifiers|public|protected|private)$/.test(word))
      .join();
  };
  const isOnlyRenamed = !twin || unnamed(statement) === unnamed(twin);
  if (node.kind === "class") {
    // A field's tag is read at run time, and so is a class's parent.
    const hasTag = ownNodes(node).some(({ kind }) => kind === "string");
    return !hasTag && (isOnlyRenamed || !/^class_/.test(node.type));
  }
  if (/^(enum_variant|enum_constant|const_spec)$/.test(node.type)) return !twin;
  if (node.kind === "case" && !twin) return true;
  if (functionIn(node)) return holdsChanges || isOnlyRenamed;
  return holdsChanges && !twin;
}

/** Decisions and results first, and one statement of each function before a second of any. */
function ranked(statements: Changed[]): Changed[] {
  const weight = ({ node, twin, scope }: Changed): number =>
    (["if", "return", "throw"].includes(bare(node).kind ?? "") ? 0 : 2) + (twin ? 0 : 1) + (scope ? 0 : 1);
  return [...grouped(statements, ({ source, scope }) => `${source.path}\0${scope}`).values()]
    .flatMap((group) => group.toSorted((a, b) => weight(a) - weight(b)).map((statement, turn) => ({ statement, turn })))
    .sort((a, b) => a.turn - b.turn || weight(a.statement) - weight(b.statement))
    .map(({ statement }) => statement);
}

/** Files of one package share their names in Go and Java. */
const tagOf = ({ path }: Source): string => path.replace(/^.*\//, "").replace(/[^a-zA-Z0-9]/g, "X");

export const isSwitched = ({ edit }: Mutant): boolean => Array.isArray(edit);

/**
 * The text of each file that has mutants. Those behind the switch are all written in, and no line moves but in Python
 * and JavaScript. Of the others, just those in `on` are. `forced` are on whatever the environment says.
 */
export function mutatedFiles(mutants: Mutant[], on: Mutant[] = [], forced: Mutant[] = []): Map<string, string> {
  const files = new Map<string, string>();
  for (const [path, own] of grouped(mutants, ({ file }) => file)) {
    const source = own[0]?.source;
    if (!source) continue;
    const replaced = on.flatMap(({ file, edit }) => (file === path && !Array.isArray(edit) ? [edit] : []));
    const isInside = (node: Node): boolean => replaced.some((outer) => ancestors(node).includes(outer.node));
    const wraps = own.flatMap(({ edit }) => (Array.isArray(edit) && !isInside(edit[1]) ? [edit] : []));
    const outerFirst = wraps.toSorted(([, a], [, b]) => ancestors(a).length - ancestors(b).length);
    const code = source.grammar.switchSource
      .replaceAll("TGP_TAG", tagOf(source))
      .replaceAll("TGP_FORCED", forced.map(({ id }) => id).join());
    const frame = wraps.length > 0 ? source.grammar.addSwitch(source.root, code) : [];
    const edits: Edit[] = [
      ...outerFirst.toReversed().map(([, { end }, text]) => ({ start: end, end, text })),
      ...frame,
      ...outerFirst.map(([text, { start }]) => ({ start, end: start, text })),
      ...replaced.filter(({ node }) => !isInside(node)).map(({ node, text }) => ({ ...node, text })),
    ];
    // A test that only looks for the new lines in the source still finds them.
    const lines = replaced.flatMap(({ node }) => source.text.split("\n").slice(node.line - 1, node.endLine));
    const comments = lines.map((line) => `\n${path.endsWith(".py") ? "#" : "//"} ${line}`);
    files.set(path, edited(source.text, edits) + comments.join(""));
  }
  return files;
}
