import type { Grammar } from "../grammar.ts";
import { field, isComment, parts, unquoted } from "../node.ts";

/** The compiler obeys these comments, and `go test` compares an example's output with the last. */
const DIRECTIVE = /^\/\/(go:|export | \+build|\s*(unordered )?output:)|#include|#cgo/i;

export const go: Grammar = {
  files: [[/\.go$/, "go"]],
  strings: ["interpreted_string_literal", "raw_string_literal"],
  optional: [";", "\n"],
  isProse: (node) => isComment(node) && !DIRECTIVE.test(node.text),

  titleOf(node) {
    if (node.type === "function_declaration" || node.type === "method_declaration") {
      const name = field(node, "name")?.text ?? "";
      return /^(Test|Example|Fuzz)/.test(name) && name !== "TestMain" ? name : undefined;
    }
    if (node.type !== "call_expression" || !/^\w+\.Run$/.test(field(node, "function")?.text ?? "")) return undefined;
    const [title, body] = parts(field(node, "arguments"));
    return title && body?.type === "func_literal" ? unquoted(title.text) : undefined;
  },
};
