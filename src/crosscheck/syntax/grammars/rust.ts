import type { Grammar, InlineSlot, InlineTest, Wrap } from "../grammar.ts";
import { ancestors, field, isComment, type Node, parts, walk } from "../node.ts";
import switchSource from "../switches/switch.rs.txt?raw" with { type: "text" };

const IS_TEST = /^#\[\s*(\w+::)*(test|rstest|test_case|quickcheck)\b/;
const ONLY_FOR_TESTS = /^#\[\s*cfg\(\s*(all\((?:[^()]*,\s*)?)?(doc)?test\b/;

const isDecoration = (node: Node): boolean => node.type === "attribute_item" || isComment(node);
const isInnerDoc = (node: Node): boolean => /^\/[/*]!/.test(node.text);
const isDoc = (node: Node): boolean => /^\/(\/\/(?!\/)|\*\*(?![*/]))/.test(node.text);

/** The attributes and comments that stand before an item. */
function decorationsOf(item: Node): Node[] {
  const siblings = item.parent?.children ?? [];
  const index = siblings.indexOf(item);
  const last = siblings.findLastIndex((node, at) => at < index && (!isDecoration(node) || isInnerDoc(node)));
  return siblings.slice(last + 1, index);
}

function headerOf(item: Node): string {
  const name = field(item, "name")?.text;
  return name ? `${item.type} ${name}` : (item.text.split(/[{;]/)[0] ?? "").replace(/\s+/g, " ").trim();
}

/** What becomes of an expression's value. The last one in a block is the value of that block. */
function useOf(node: Node): "returned" | "dropped" | "used" {
  const { parent } = node;
  if (!parent || node.text.endsWith(";") || parent.kind === "loop") return "dropped";
  if (parent.type === "function_item") return field(parent, "return_type") ? "returned" : "dropped";
  if (parent.kind === "return") return "returned";
  if (parent.type === "block" && parts(parent).at(-1) !== node) return "dropped";
  const isTail = /^(block|match_block|match_arm|else_clause|expression_statement|unsafe_block)$/.test(parent.type);
  return isTail || node.field === "consequence" || /^(else_clause|match_block)$/.test(node.type)
    ? useOf(parent)
    : "used";
}

function wrong(node: Node, tgp: string, id: number): Wrap | undefined {
  const use = useOf(node);
  const owner = ancestors(node).find(({ kind }) => kind === "function");
  // Nothing is known of a struct, so one of its fields gets the wrong value.
  const isStruct = /^((Ok|Some)\()?[A-Z][\w:]* \{/.test(node.text);
  const inner = isStruct
    ? field(
        walk(node).find(({ kind }) => kind === "pair"),
        "value",
      )
    : undefined;
  if (inner) return wrong(inner, tgp, id);
  // A temporary that is borrowed would end too soon, and an error or `None` has no other value of its type.
  if (use === "dropped" || isStruct || /^(&|Err\(|None$|(panic|todo|unimplemented)!)/.test(node.text)) return undefined;
  const type = use === "returned" ? field(owner, "return_type") : field(node.parent, "type");
  const typed = type && !/\bimpl\b/.test(type.text) ? `: ${type.text.replace(/\s+/g, " ")}` : "";
  // The type of such a call is worked out from what is done with it, which comes too late.
  if (!typed && /(into|collect|parse|default|sum|::new)\(\)(\?|\.unwrap\(\))?$/.test(node.text)) return undefined;
  return [` ${tgp}::same({ let tgp${typed} = `, node, `; ${tgp}::of(&tgp).wrong(${id}, tgp) })`];
}

export const rust: Grammar = {
  files: [[/\.rs$/, "rust"]],
  kinds: {
    block: "source_file block declaration_list match_block field_declaration_list enum_variant_list",
    function: "function_item closure_expression",
    class: "impl_item trait_item mod_item struct_item enum_item field_declaration",
    import: "use_declaration extern_crate_declaration",
    type: "associated_type function_signature_item type_parameters where_clause visibility_modifier lifetime",
    decorator: "attribute_item inner_attribute_item",
    if: "if_expression",
    switch: "match_expression",
    case: "match_arm",
    loop: "for_expression while_expression loop_expression",
    return: "return_expression",
    jump: "break_expression continue_expression",
    assign: "let_declaration assignment_expression compound_assignment_expr const_item static_item",
    call: "call_expression macro_invocation",
    arguments: "arguments token_tree",
    binary: "binary_expression",
    member: "field_expression index_expression",
    name: "identifier",
    list: "array_expression tuple_expression field_initializer_list",
    pair: "field_initializer",
    string: "string_literal raw_string_literal char_literal",
    number: "integer_literal float_literal",
    constant: "boolean_literal",
  },
  optional: [],
  isProse: isComment,

  titleOf(node) {
    const isTest = node.type === "function_item" && decorationsOf(node).some(({ text }) => IS_TEST.test(text));
    return isTest || node.type === "mod_item" ? field(node, "name")?.text : undefined;
  },

  inline(root) {
    const [tests, places]: [InlineTest[], InlineSlot[]] = [[], []];
    const addDocs = (key: string, comments: Node[], start: number): void => {
      const [first, last] = [comments[0], comments.at(-1)];
      const hasCode = comments.some(({ text }) => /```|~~~/.test(text));
      if (first && last && hasCode) tests.push({ key, start: first.start, end: last.end, place: key });
      else places.push({ key, start, end: start, after: last?.text.endsWith("\n") === false ? "\n" : "" });
    };
    const visit = (body: Node, path: string): void => {
      const [start, end] = body === root ? [body.start, body.end] : [body.start + 1, body.end - 1];
      addDocs(`${path} //!`, body.children.filter(isInnerDoc), start);
      places.push({ key: path, start: end, end, before: "\n", after: "\n" });
      for (const item of body.children.filter((node) => node.named && !isDecoration(node))) {
        const key = `${path}/${headerOf(item)}`;
        const decorations = decorationsOf(item).filter((node) => !isComment(node) || isDoc(node));
        const from = decorations[0]?.start ?? item.start;
        if (decorations.some(({ text }) => IS_TEST.test(text) || ONLY_FOR_TESTS.test(text))) {
          tests.push({ key, start: from, end: item.end, place: path });
          continue;
        }
        addDocs(`${key} ///`, decorations.filter(isDoc), from);
        const inner = field(item, "body");
        if (inner?.type === "declaration_list") visit(inner, key);
      }
    };
    visit(root, "");
    return { tests: tests.sort((a, b) => a.start - b.start), places };
  },

  inert:
    /^(#!?\[(allow|expect|doc|inline|must_use|deprecated|cold|track_caller|cfg_attr\(docs)|(Ok\(\(\)\)|\(\)|(pub\S* )?mod \w+;)$)/,
  quiet: /^(#!?\[(warn|deny|forbid|derive|non_exhaustive)|debug_assert|unreachable!)/,
  mayImportForEffect: () => false,

  wrap({ how, node }, id) {
    const above = ancestors(node);
    const owner = above.find(({ type }) => /^(function|const|static)_item$/.test(type));
    const isConstant = owner?.type !== "function_item" || /^[^(]*\bconst\b/.test(owner.text.replace(/^pub\(\w+\)/, ""));
    if (isConstant || above.some(({ type }) => type === "token_tree")) return undefined;
    const tgp = `${"super::".repeat(above.filter(({ type }) => type === "mod_item").length)}tgp`;
    const on = `${tgp}::on(${id})`;
    if (node.type === "let_condition") {
      // Only an option can be made not to match, and that is most of them.
      const value = field(node, "value");
      const isOwned = value && /^(call|try)_expression$/.test(value.type);
      return isOwned && /^let Some\b/.test(node.text) ? wrong(value, tgp, id) : undefined;
    }
    if (node.type === "let_chain" || how === "return") return undefined;
    if (how === "negate") return [`${tgp}::same(${on} != ${tgp}::same(`, node, "))"];
    if (how === "true") return [`${tgp}::same(${on} || ${tgp}::same(`, node, "))"];
    if (how === "false") return [`${tgp}::same(!${on} && ${tgp}::same(`, node, "))"];
    if (how === "reach") return node.type === "let_declaration" ? [`${on}; `, node, ""] : [`{ ${on}; `, node, " }"];
    if (how === "wrong") return wrong(node, tgp, id);
    const leaves = /^(return|break|continue|panic!|todo!|unimplemented!|bail!)/.test(node.text);
    const branch = node.parent?.parent;
    const isGuarded = branch?.kind === "if" && !field(branch, "alternative");
    if (node.type === "let_declaration" || node.parent?.type === "else_clause") return undefined;
    if (leaves ? !isGuarded : useOf(node) !== "dropped") return undefined;
    return [`if !${on} { `, node, node.text.endsWith(";") ? " }" : "; }"];
  },

  switchSource,
  addSwitch: (root, source) => [{ start: root.end, end: root.end, text: `\n${source}` }],
};
