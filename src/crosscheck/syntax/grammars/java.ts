import type { Grammar } from "../grammar.ts";
import { ancestors, endsFunction, field, isComment, isLiteral, type Node, walk } from "../node.ts";
import switchSource from "../switches/switch.java.txt?raw" with { type: "text" };

export const java: Grammar = {
  files: [[/\.java$/, "java"]],
  kinds: {
    block:
      "program block class_body interface_body constructor_body enum_body enum_body_declarations switch_block switch_block_statement_group",
    function: "method_declaration constructor_declaration compact_constructor_declaration lambda_expression",
    class: "class_declaration interface_declaration enum_declaration record_declaration",
    import: "import_declaration package_declaration",
    type: "type_arguments type_parameters throws",
    decorator: "annotation marker_annotation",
    if: "if_statement",
    ternary: "ternary_expression",
    switch: "switch_expression",
    case: "switch_label switch_rule",
    loop: "for_statement enhanced_for_statement while_statement do_statement",
    try: "try_statement try_with_resources_statement",
    catch: "catch_clause",
    return: "return_statement yield_statement",
    throw: "throw_statement",
    jump: "break_statement continue_statement",
    assign: "variable_declarator assignment_expression",
    call: "method_invocation object_creation_expression",
    arguments: "argument_list",
    binary: "binary_expression",
    member: "field_access array_access",
    name: "identifier",
    list: "array_initializer element_value_array_initializer",
    pair: "element_value_pair",
    string: "string_literal character_literal",
    number: "decimal_integer_literal hex_integer_literal decimal_floating_point_literal",
    constant: "true false null_literal",
  },
  optional: [],
  isProse: isComment,

  titleOf(node) {
    const name = field(node, "name")?.text;
    if (node.type === "class_declaration") return name;
    if (node.type !== "method_declaration") return undefined;
    const modifiers = node.children.find(({ type }) => type === "modifiers")?.text ?? "";
    const isJUnit3 = name?.startsWith("test") && modifiers.includes("public");
    return isJUnit3 || /@[\w.]*Test(Factory|Template)?\b/.test(modifiers) ? name : undefined;
  },

  inert: /^@(Override|Deprecated|Suppress\w+|SafeVarargs|FunctionalInterface|Nullable)(\([^()]*\))?$/,
  quiet: /^(@(NonNull|Nonnull|NotNull)$|assert |[\w ]+ serialVersionUID\b)/,
  mayImportForEffect: () => false,

  wrap({ how, node }, id, tag) {
    const on = `Tgp${tag}.on(${id})`;
    const owner = ancestors(node).find(({ kind, type }) => kind === "function" || /^(field|constant)_decl/.test(type));
    // The compiler needs the value of a constant, as the label of a case for one.
    const isConstant = owner?.kind !== "function" && isLiteral(node) && /\bfinal\b/.test(owner?.text ?? "");
    if (isConstant || ancestors(node).some(({ kind, type }) => kind === "decorator" || type === "switch_label")) {
      return undefined;
    }
    if (how === "negate") return [`(${on} != (`, node, "))"];
    if (how === "true") return [`(${on} || (`, node, "))"];
    if (how === "false") return [`(!${on} && (`, node, "))"];
    if (how === "wrong") {
      const hasNoType = node.kind === "list" || /^(null_literal|method_reference)$/.test(node.type);
      return hasNoType ? undefined : [` Tgp${tag}.wrong(${id}, `, node, ")"];
    }
    if (how === "reach") return node.kind === "block" || node.kind === "return" ? [`{ ${on}; `, node, " }"] : undefined;
    if (how !== "skip" || /declaration|constructor|yield/.test(node.type) || node.parent?.kind === "case")
      return undefined;
    // Skipping a `throw` could leave a method with no result, which does not compile. So it throws another error instead.
    if (node.kind === "throw") return [`{ if (${on}) throw new Error("tgp"); `, node, " }"];
    const gives = ({ kind, children }: Node): boolean => kind === "return" && children.length > 2;
    return endsFunction(node) && walk(node).some(gives) ? undefined : [`{ if (!${on}) { `, node, " } }"];
  },

  switchSource,
  addSwitch: (root, source) => [{ start: root.end, end: root.end, text: `\n${source}` }],
};
