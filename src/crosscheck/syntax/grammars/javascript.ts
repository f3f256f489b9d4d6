import type { Grammar } from "../grammar.ts";
import { ancestors, field, isComment, type Node, parts, unquoted, walk } from "../node.ts";
import switchSource from "../switches/switch.js?raw" with { type: "text" };

const DECLARES_TEST = /^(?:\w+\.)?[xf]?(?:it|test|describe|suite|context|specify)\b/;

const JSX_PRAGMA = /@jsx(Frag|ImportSource|Runtime)?\s/;

function readsType(node: Node): boolean {
  // `private` makes a parameter a field.
  if (node.type === "accessibility_modifier") return node.parent?.type.endsWith("_parameter") === true;
  // Libraries such as Angular, NestJS and TypeORM act on the types of a decorated member, or of a decorated class's constructor.
  const member = ancestors(node).find(({ type }) => /^(method|public_field)_definition$|^statement_block$/.test(type));
  if (node.type !== "type_annotation" || !member || member.kind === "block") return false;
  const siblings = parts(member.parent);
  const owner = field(member, "name")?.text === "constructor" ? member.parent?.parent : undefined;
  const near = [
    siblings[siblings.indexOf(member) - 1],
    ...walk(member, ({ kind }) => kind !== "block"),
    ...parts(owner),
    ...parts(owner?.parent),
  ];
  return near.some((other) => other?.kind === "decorator");
}

export const javascript: Grammar = {
  files: [
    [/\.[cm]?jsx?$/i, "javascript"],
    [/\.[cm]?ts$/i, "typescript"],
    [/\.tsx$/i, "tsx"],
  ],
  kinds: {
    block: "program statement_block class_static_block class_body switch_body export_statement",
    function:
      "function_declaration function_expression generator_function generator_function_declaration arrow_function method_definition",
    class: "class_declaration abstract_class_declaration class internal_module",
    import: "import_statement import_alias export_clause namespace_export",
    type: "type_annotation type_arguments type_parameters type_alias_declaration interface_declaration ambient_declaration function_signature method_signature abstract_method_signature index_signature implements_clause accessibility_modifier override_modifier type_predicate_annotation asserts_annotation",
    decorator: "decorator",
    if: "if_statement",
    ternary: "ternary_expression",
    switch: "switch_statement",
    case: "switch_case switch_default",
    loop: "for_statement for_in_statement while_statement do_statement",
    try: "try_statement",
    catch: "catch_clause",
    return: "return_statement",
    throw: "throw_statement",
    jump: "break_statement continue_statement",
    assign:
      "variable_declarator assignment_expression augmented_assignment_expression field_definition public_field_definition enum_assignment",
    call: "call_expression new_expression",
    arguments: "arguments",
    binary: "binary_expression",
    member: "member_expression subscript_expression",
    name: "identifier shorthand_property_identifier shorthand_property_identifier_pattern",
    list: "array object",
    pair: "pair",
    string: "string template_string regex",
    number: "number",
    constant: "true false null undefined",
  },
  optional: [";"],
  isProse: (node) => isComment(node) && !JSX_PRAGMA.test(node.text),

  titleOf(node) {
    const callee = node.type === "call_expression" ? field(node, "function")?.text : undefined;
    if (!callee || !DECLARES_TEST.test(callee)) return undefined;
    const [title, ...rest] = parts(field(node, "arguments"));
    const hasBody = rest.some(({ type }) => type.includes("function"));
    const isNamed = title?.type.endsWith("string") && !/^\w+\.test$|\.(each|for)$/.test(callee);
    return title && (hasBody || isNamed) ? unquoted(title.text) : undefined;
  },

  inline(root) {
    const blocks = root.children.filter(
      (node) =>
        node.type === "if_statement" && /^\(\s*import\.meta\.vitest\s*\)$/.test(field(node, "condition")?.text ?? ""),
    );
    return {
      tests: blocks.map(({ start, end }) => ({ key: "import.meta.vitest", start, end, place: "" })),
      places: [{ key: "", start: root.end, end: root.end, before: "\n", after: "\n" }],
    };
  },

  // names.ts judges what CommonJS imports and exports.
  inert:
    /^((const|let|var) [\w\s{},:$]+= require\(["'][^"']+["']\)[\w.]*|module\.exports = \{[\w\s,]*\}|(module\.)?exports\.(?<name>\w+) = \k<name>);?$/,
  quiet: /^(["']use \w+["']|debugger\b|#!|\/[/*])/,
  readsType,
  mayImportForEffect: () => true,

  wrap({ how, node }, id) {
    const on = `__tgp(${id})`;
    if (how === "negate") return [`(${on} !== !!(`, node, "))"];
    if (how === "true") return [`(${on} || (`, node, "))"];
    if (how === "false") return [`(!${on} && (`, node, "))"];
    if (how === "wrong")
      return node.parent?.type === "enum_assignment" ? undefined : [` __tgpWrong(${id}, (`, node, "))"];
    if (how === "reach") return node.kind === "block" ? [`{ ${on}; `, node, " }"] : undefined;
    if (how === "return") return ["{", node, ` if (${on}) return "tgp"; }`];
    return /^super\s*\(/.test(node.text) ? undefined : [`{ if (!${on}) { `, node, " } }"];
  },

  switchSource,
  addSwitch(root, source) {
    const start = root.children[0]?.type === "hash_bang_line" ? root.children[0].end + 1 : root.start;
    return [
      // A condition behind a switch no longer narrows a type.
      { start, end: start, text: "// @ts-nocheck\n" },
      { start: root.end, end: root.end, text: `\n${source}` },
    ];
  },
};
