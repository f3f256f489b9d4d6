import type { Grammar } from "../grammar.ts";
import { ancestors, endsFunction, field, isComment, type Node, parts, unquoted } from "../node.ts";
import switchSource from "../switches/switch.go.txt?raw" with { type: "text" };

/** The compiler obeys these comments, and `go test` compares an example's output with the last. */
const DIRECTIVE = /^\/\/(go:|export | \+build|\s*(unordered )?output:)|#include|#cgo/i;

function resultTypes(statement: Node): string[] {
  const result = field(
    ancestors(statement).find(({ kind }) => kind === "function"),
    "result",
  );
  if (result?.type !== "parameter_list") return result ? [result.text] : [];
  return parts(result).flatMap((group) => {
    const names = group.children.filter((child) => child.field === "name" && child.named);
    return Array<string>(names.length || 1).fill(field(group, "type")?.text ?? "");
  });
}

/** A declaration, or what may end a function that gives a result. */
function isNeededToBuild(node: Node): boolean {
  if (/declaration|_spec|label|fallthrough/.test(node.type)) return true;
  const leaves = ["return", "loop", "switch"].includes(node.kind ?? "") || node.text.startsWith("panic(");
  return leaves && resultTypes(node).length > 0 && endsFunction(node);
}

export const go: Grammar = {
  files: [[/\.go$/, "go"]],
  kinds: {
    block: "source_file block statement_list var_declaration var_spec_list const_declaration field_declaration_list",
    function: "function_declaration method_declaration func_literal",
    class: "type_declaration field_declaration",
    import: "import_declaration package_clause",
    if: "if_statement",
    switch: "expression_switch_statement type_switch_statement select_statement",
    case: "expression_case default_case type_case communication_case",
    loop: "for_statement",
    return: "return_statement",
    jump: "break_statement continue_statement",
    assign: "short_var_declaration assignment_statement var_spec const_spec",
    call: "call_expression",
    arguments: "argument_list",
    binary: "binary_expression",
    member: "selector_expression index_expression",
    name: "identifier",
    list: "literal_value",
    pair: "keyed_element",
    string: "interpreted_string_literal raw_string_literal rune_literal",
    number: "int_literal float_literal",
    constant: "true false nil",
  },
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

  inert: /^(var )?_ [^=]*= (\w+|\(\*\w+\)\(nil\)|&?\w+\{\})$/,
  quiet: /^\/[/*]/,
  // The compiler refuses any other import that is not used.
  mayImportForEffect: (name) => name === "_",

  wrap({ how, node }, id, tag) {
    const on = `tgpOn${tag}(${id})`;
    if (ancestors(node).some(({ type }) => type === "const_spec")) return undefined;
    if (how === "negate") return [` (${on} != bool(`, node, "))"];
    if (how === "true") return [` (${on} || (`, node, "))"];
    if (how === "false") return [` (!${on} && (`, node, "))"];
    if (how === "reach") return node.parent?.type === "statement_list" ? [`${on}; `, node, ""] : undefined;
    if (how === "skip") return isNeededToBuild(node) ? undefined : [`if !${on} { `, node, " }"];
    const spoil = (names: string[]): string => `tgpWrong${tag}(${id}, ${names.map((name) => `&${name}`).join(", ")})`;
    const statement = how === "wrong" ? node.parent : undefined;
    if (statement?.kind === "return") {
      const types = resultTypes(statement);
      const names = types.map((_, index) => `tgp${index}`);
      const head = `func(${types.map((type, index) => `tgp${index} ${type}`).join(", ")}) (${types.join(", ")})`;
      return [` ${head} { ${spoil(names)}; return ${names.join(", ")} }(`, node, ")"];
    }
    if (statement?.kind !== "assign") return undefined;
    const targets = statement.children.filter((child) => child.field === "name" && child.named);
    const names = [...targets, ...parts(field(statement, "left"))]
      .map(({ text }) => text)
      .filter((name) => name !== "_");
    // An element of a map has no address.
    if (names.length === 0 || names.some((name) => name.includes("["))) return undefined;
    const declaration = ancestors(node).find(({ type }) => type === "var_declaration");
    if (statement.type !== "var_spec" || !declaration) return ["", statement, `; ${spoil(names)}`];
    return ["", declaration, declaration.parent?.parent ? `; ${spoil(names)}` : `; func init() { ${spoil(names)} }`];
  },

  switchSource,
  addSwitch(root, source) {
    const start = root.children.find(({ type }) => type === "package_clause")?.end ?? 0;
    const imports = ["errors", "fmt", "os", "reflect", "strings", "sync"].map((name) => `tgp${name} "${name}"`);
    return [
      { start, end: start, text: `; import (${imports.join("; ")})` },
      { start: root.end, end: root.end, text: `\n${source}` },
    ];
  },
};
