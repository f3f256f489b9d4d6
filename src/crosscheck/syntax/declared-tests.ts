// The tests that a file declares, and which of them a runner means by a name.
import { ancestors, field, type Node, walk } from "./node.ts";
import { parse, perSource, type Source } from "./parse.ts";
import { decoratedBy } from "./statements.ts";

export interface DeclaredTest {
  /** Those of its groups, then its own. */
  titles: string[];
  node: Node;
}

/** The titles of the test that a node is in, or decorates. */
export function titlesAt(source: Source, node: Node): string[] {
  const chain = new Set([
    decoratedBy(node),
    node,
    ...ancestors(node),
    ...ancestors(node).map((above) => field(above, "definition")),
  ]);
  return declaredTests(source).findLast((test) => chain.has(test.node))?.titles ?? [];
}

/** Groups of tests are listed too, before their members. */
export const declaredTests = perSource(({ root, grammar }): DeclaredTest[] => {
  const titles = new Map<Node, string>();
  for (const node of walk(root)) {
    const title = node.named ? grammar.titleOf(node) : undefined;
    if (title !== undefined) titles.set(node, title);
  }
  return [...titles.keys()].map((node) => ({
    node,
    titles: [node, ...ancestors(node)].flatMap((above) => titles.get(above) ?? []).reverse(),
  }));
});

/** The line that declares a test, or else its nearest group. `titles` is its name as the runner reports it. */
export async function lineOfTest(path: string, text: string, titles: string[]): Promise<number | undefined> {
  const source = await parse(path, text);
  const node = source && findTest(declaredTests(source), titles)?.node;
  return node && (node.children.find((child) => child.field === "name") ?? node).line;
}

/** Whether the test that a runner reports with `reported` is the one that is declared with `titles`, or a case of it. */
export function isNamed(titles: string[], reported: string[]): boolean {
  return (
    titles.length > 0 &&
    titles
      .slice(-2)
      .every(
        (title, index, last) =>
          findTest([{ titles: [title] }], reported) || (index === 0 && last.length > 1 && reported.length === 1),
      )
  );
}

export function findTest<Test extends { titles: string[] }>(declared: Test[], titles: string[]): Test | undefined {
  // Runners join titles in many ways, and add a test's arguments to its name.
  const names = titles.flatMap((title) => [title, ...title.replace(/[[(].*/s, "").split(/::|[/.$]| > /)]);
  const whole = ` ${titles.join(" ")} `;
  const fit = (title: string): number => {
    if (names.includes(title) || names.includes(title.replaceAll(" ", "_"))) return 4;
    const pieces = title.split(/%[a-z#]|\$\{[^}]*\}|\$[\w.]+/);
    if (pieces.length > 1) return titles.some((name) => holdsInOrder(name, pieces)) ? 2 : 0;
    return whole.includes(` ${title} `) ? 1 + title.length / whole.length : 0;
  };
  const scored = declared
    .filter((test) => fit(test.titles.at(-1) ?? "") > 0)
    .map((test) => ({ test, score: test.titles.reduce((sum, title) => sum + (fit(title) || -1), 0) }));
  return scored.sort((a, b) => b.score - a.score)[0]?.test;
}

function holdsInOrder(text: string, pieces: string[]): boolean {
  let at = 0;
  return pieces.every((piece) => {
    const found = text.indexOf(piece, at);
    at = found + piece.length;
    return found !== -1;
  });
}
