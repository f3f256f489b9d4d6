// What tgp needs to know of a language's syntax. Each language is a file in grammars/ and a line in parse.ts.
import type { Kind, Node, TextEdit } from "./node.ts";

export interface Grammar {
  /** The tree-sitter grammar for each kind of file. */
  files: [path: RegExp, wasm: string][];
  /** The node types of each kind, parted by spaces. */
  kinds: Partial<Record<Kind, string>>;
  /** Punctuation that a formatter may add or drop. */
  optional: string[];
  /** Whether the node only documents the code, as a comment does. */
  isProse(node: Node): boolean;
  /** The name, if the node declares a test or a group of tests. */
  titleOf(node: Node): string | undefined;
  /** The tests inside a source file, and the places where another version's could go. */
  inline?(root: Node): { tests: InlineTest[]; places: InlineSlot[] };
  /** Matches a statement that does nothing when the program runs, and nor does any inside it. */
  inert: RegExp;
  /** Matches a statement that does something, but nothing that a test should have to notice. Logging is known already. */
  quiet: RegExp;
  /** Whether the running program reads this type. */
  readsType?(type: Node): boolean;
  /** Whether such an import may be there only for what its module does as it loads. */
  mayImportForEffect(name: string, module: string): boolean;
  /** The text around a node that makes the fault happen while mutant `id` is switched on, if it can be written. */
  wrap(fault: Fault, id: number, tag: string): Wrap | undefined;
  /** The code that wraps call, from switches/, and how to add it to a file. */
  switchSource: string;
  addSwitch(root: Node, source: string): TextEdit[];
}

export interface Fault {
  /**
   * A condition is negated or held at one value, a value is replaced by a wrong one of its type, a statement is
   * skipped, or a function that does nothing gives back a value. Where none of these can be, "reach" breaks nothing,
   * and only shows whether any test runs the statement.
   */
  how: "negate" | "true" | "false" | "wrong" | "skip" | "return" | "reach";
  node: Node;
}

export type Wrap = [before: string, node: Node, after: string];

/** A stretch of a source file that belongs to the tests. */
export interface InlineTest {
  /** Finds the same stretch in another version of the file. */
  key: string;
  start: number;
  end: number;
  /** The key of the place where it goes in a version that lacks it. */
  place: string;
  /** What must stand in its stead when it is taken out. */
  filler?: string;
}

export interface InlineSlot {
  key: string;
  start: number;
  end: number;
  before?: string;
  after?: string;
}
