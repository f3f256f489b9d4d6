import type { Parser, Tree } from "@vscode/tree-sitter-wasm";
import { packagePath } from "../../system/build.ts";
import { withoutWasmOptimiser } from "../../system/fast/wasm.ts";
import type { Grammar } from "./grammar.ts";
import { go } from "./grammars/go.ts";
import { java } from "./grammars/java.ts";
import { javascript } from "./grammars/javascript.ts";
import { python } from "./grammars/python.ts";
import { rust } from "./grammars/rust.ts";
import type { Kind, Node } from "./node.ts";

const GRAMMARS: Grammar[] = [javascript, python, go, rust, java];

/** A longer file is generated or minified, and would take seconds. */
const MAX_LENGTH = 1_000_000;
/** Deeper trees would overflow the stack of the functions that compare them. */
const MAX_DEPTH = 1000;

export interface Source {
  path: string;
  text: string;
  grammar: Grammar;
  root: Node;
  /** The stretches that the parser could not make sense of. */
  errors: Node[];
}

export function grammarOf(path: string): Grammar | undefined {
  return GRAMMARS.find(({ files }) => files.some(([pattern]) => pattern.test(path)));
}

/** Several checks ask the same of a file, so each answer is worked out once. */
export function perSource<Answer>(find: (source: Source) => Answer): (source: Source) => Answer {
  const known = new WeakMap<Source, Answer>();
  return (source) => known.get(source) ?? (known.set(source, find(source)).get(source) as Answer);
}

/** The stretches of a source file that are its own tests, such as doctests. */
export const inlineTestsIn = perSource(({ grammar, root }) => grammar.inline?.(root).tests ?? []);

export function isInInlineTest({ start }: Node, source: Source): boolean {
  return inlineTestsIn(source).some((test) => test.start <= start && start < test.end);
}

const MOST_KEPT_LENGTH = 2 * MAX_LENGTH;
const recent = new Map<string, Source>();

/** Gives nothing for a language that tgp cannot read, or a file past the limits above. */
export async function parse(path: string, text: string): Promise<Source | undefined> {
  const grammar = grammarOf(path);
  const wasm = grammar?.files.find(([pattern]) => pattern.test(path))?.[1];
  if (!grammar || !wasm || text.length > MAX_LENGTH) return undefined;
  const key = `${path}\0${text}`;
  if (recent.has(key)) return recent.get(key);

  // A space in place of a byte order mark would indent Python's first line.
  const skipped = text.startsWith("\uFEFF") ? 1 : 0;
  const tree = (await parserFor(wasm)).parse(text.slice(skipped));
  const copied = tree && plain(tree, text, skipped, grammar);
  tree?.delete();
  if (!copied) return undefined;
  const source = { path, text, grammar, ...copied };
  if ([...recent.keys()].reduce((sum, { length }) => sum + length, 0) > MOST_KEPT_LENGTH) recent.clear();
  recent.set(key, source);
  return source;
}

const parsers = new Map<string, Promise<Parser>>();
let library: Promise<typeof import("@vscode/tree-sitter-wasm")> | undefined;
const wasmFile = (name: string): string => packagePath("dist", "grammars", `${name}.wasm`);

function parserFor(wasm: string): Promise<Parser> {
  library ??= import("@vscode/tree-sitter-wasm").then(async (loaded) => {
    withoutWasmOptimiser();
    await loaded.Parser.init({ locateFile: () => wasmFile("tree-sitter") });
    return loaded;
  });
  const parser =
    parsers.get(wasm) ??
    library.then(async ({ Parser, Language }) =>
      new Parser().setLanguage(await Language.load(wasmFile(`tree-sitter-${wasm}`))),
    );
  parsers.set(wasm, parser);
  return parser;
}

function plain(
  tree: Tree,
  text: string,
  offset: number,
  grammar: Grammar,
): Pick<Source, "root" | "errors"> | undefined {
  const cursor = tree.walk();
  const errors: Node[] = [];
  const kinds = new Map(
    Object.entries(grammar.kinds).flatMap(([kind, types]) => types.split(" ").map((type) => [type, kind as Kind])),
  );
  const hasError = tree.rootNode.hasError;
  const read = (parent: Node | undefined): Node => {
    const [start, end] = [cursor.startIndex + offset, cursor.endIndex + offset];
    const [type, named, last] = [cursor.nodeType, cursor.nodeIsNamed, cursor.endPosition];
    const node: Node = {
      type,
      kind: named ? kinds.get(type) : undefined,
      named,
      field: cursor.currentFieldName ?? undefined,
      text: text.slice(start, end),
      start,
      end,
      line: cursor.startPosition.row + 1,
      endLine: last.row + (last.column === 0 && end > start ? 0 : 1),
      parent,
      children: [],
    };
    parent?.children.push(node);
    if (hasError && (node.type === "ERROR" || cursor.nodeIsMissing)) errors.push(node);
    return node;
  };
  try {
    const root = read(undefined);
    let [node, depth] = [root, 0];
    while (depth < MAX_DEPTH) {
      if (cursor.gotoFirstChild()) {
        node = read(node);
        depth++;
        continue;
      }
      while (!cursor.gotoNextSibling()) {
        if (!node.parent || !cursor.gotoParent()) return { root, errors };
        node = node.parent;
        depth--;
      }
      node = read(node.parent);
    }
    return undefined;
  } finally {
    cursor.delete();
  }
}
