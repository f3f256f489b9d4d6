// One mutant for each changed statement, and the files with all of them written in behind a switch.
import { grouped } from "../../run/maps.ts";
import { newDetails } from "./details.ts";
import { coverIn, functionIn, isQuiet } from "./effects.ts";
import { assignmentIn, narrowFaults, type Way, wholeFaults } from "./faults.ts";
import type { Wrap } from "./grammar.ts";
import { ancestors, bare, calleeOf, edited, field, type Node, parts, type TextEdit, targetIn } from "./node.ts";
import type { Source } from "./parse.ts";
import { type Changed, changedStatements, type Statement, statementsOf } from "./statements.ts";

export interface Spot {
  file: string;
  line: number;
}

export interface Mutant extends Spot {
  id: number;
  how: Way["how"];
  source: Source;
  node: Node;
  /** Behind the switch, or else in place of a node's text, and then only while it is tried. */
  edit: Wrap | { node: Node; text: string };
}

export interface MutantPlan {
  /** Those that matter most come first. */
  mutants: Mutant[];
  /** Further ways to break the changed code, which are never listed. A proof that notices only these is still one. */
  spares: Mutant[];
  /** Changed code that does something, and has no mutant. */
  unbreakable: Spot[];
}

/** Makes a mutant of the first of the ways that can be written, and gives whether there was one. */
type Add = (list: Mutant[], source: Source, ways: Way[]) => boolean;

function numbering(count = 0): Add {
  return (list, source, ways) =>
    ways.some((way) => {
      const edit = "text" in way ? way : source.grammar.wrap(way, count + 1, tagOf(source));
      return (
        edit &&
        list.push({ id: ++count, how: way.how, source, file: source.path, line: way.node.line, node: way.node, edit })
      );
    });
}

function differences(before: Source[], after: Source[]): Record<"all" | "gone", Statement[]> & { changed: Changed[] } {
  const [old, all] = [before.flatMap(statementsOf), after.flatMap(statementsOf)];
  return { all, changed: changedStatements(old, all), gone: changedStatements(all, old) };
}

export function planMutants(before: Source[], after: Source[], keep = (_: Changed): boolean => true): MutantPlan {
  const { all, changed, gone } = differences(before, after);
  const plan: MutantPlan = { mutants: [], spares: [], unbreakable: [] };
  const [add, isCovered] = [numbering(), coverIn(changed)];
  const addSpare = (source: Source, ways: Way[]): boolean =>
    add(
      plan.spares,
      source,
      ways.filter((way) => !("text" in way)),
    );

  const broken = new Set<Node>();
  for (const statement of ranked(changed.filter(keep))) {
    const { node, source } = statement;
    const addFirst = (ways: Way[]): boolean => !isQuiet(statement) && add(plan.mutants, source, ways);
    if (addFirst(narrowFaults(statement))) addSpare(source, wholeFaults(node));
    else if (!addFirst(wholeFaults(node))) {
      if (!isCovered(statement) && !addFirst(reachFaults(node)))
        plan.unbreakable.push({ file: source.path, line: node.line });
      continue;
    }
    broken.add(node);
  }

  // What a function gives back shows a change in it that has no mutant of its own, such as a deleted statement.
  const touched = new Set([...changed, ...gone].map(({ scope }) => scope));
  const isChanged = new Set(changed.map(({ node }) => node));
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
    if (!broken.has(node) && (isNear || isChanged.has(node))) addSpare(source, wholeFaults(node));
  }
  return plan;
}

/** Where nothing can be broken, it can still be seen whether any test runs the statement. */
function reachFaults(statement: Node): Way[] {
  const { kind = "", type } = statement;
  const body = kind === "catch" ? parts(statement).at(-1) : undefined;
  const isRun = !["function", "class", "case", "decorator"].includes(kind) && !/_item$|^enum_/.test(type);
  return isRun ? [{ how: "reach", node: parts(body).find(({ text }) => text === "pass") ?? body ?? statement }] : [];
}

/** Mutants of what is new inside the changed statements. They decide only whether a change may pass unasked. */
export function planDetails(before: Source[], after: Source[], add = numbering()): MutantPlan {
  const { changed, gone } = differences(before, after);
  const plan: MutantPlan = { mutants: [], spares: [], unbreakable: [] };
  const telling = changed.filter((statement) => !isQuiet(statement));
  for (const { source, node, ways } of newDetails(telling, gone)) {
    if (ways.length > 0) add(plan.mutants, source, ways);
    else plan.unbreakable.push({ file: source.path, line: node.line });
  }
  return plan;
}

/** Mutants in the old code, of what the change took out: whole statements, and details of those that it kept. */
export function planRemoved(before: Source[], after: Source[]): MutantPlan {
  // `save(a)` may look like `check(a)`, but it is no new form of it.
  const subjectOf = ({ node }: Statement): string | undefined =>
    bare(node).kind === "call" ? calleeOf(bare(node)) : targetIn(assignmentIn(node))?.text;
  const isGone = (old: Changed): boolean => !old.twin || isQuiet(old.twin) || subjectOf(old) !== subjectOf(old.twin);
  const whole = planMutants(after, before, isGone);
  const details = planDetails(after, before, numbering(whole.mutants.length + whole.spares.length));
  return {
    mutants: [...whole.mutants, ...details.mutants],
    spares: [],
    unbreakable: [...whole.unbreakable, ...details.unbreakable],
  };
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
    const edits: TextEdit[] = [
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
