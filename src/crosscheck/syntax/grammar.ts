// What tgp needs to know of a language's syntax. Each language is a file in grammars/ and a line in parse.ts.
import type { Node } from "./node.ts";

export interface Grammar {
  /** The tree-sitter grammar for each kind of file. */
  files: [path: RegExp, wasm: string][];
  /** The node types of string literals. */
  strings: string[];
  /** Punctuation that a formatter may add or drop. */
  optional: string[];
  /** Whether the node only documents the code, as a comment does. */
  isProse(node: Node): boolean;
  /** The name, if the node declares a test or a group of tests. */
  titleOf(node: Node): string | undefined;
  /** The tests inside a source file, and the places where another version's could go. */
  inline?(root: Node): { tests: InlineTest[]; places: Place[] };
}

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

export interface Place {
  key: string;
  start: number;
  end: number;
  before?: string;
  after?: string;
}
