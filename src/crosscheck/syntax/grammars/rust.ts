import type { Grammar, InlineTest, Place } from "../grammar.ts";
import { field, isComment, type Node } from "../node.ts";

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

export const rust: Grammar = {
  files: [[/\.rs$/, "rust"]],
  strings: ["string_literal", "raw_string_literal"],
  optional: [],
  isProse: isComment,

  titleOf(node) {
    const isTest = node.type === "function_item" && decorationsOf(node).some(({ text }) => IS_TEST.test(text));
    return isTest || node.type === "mod_item" ? field(node, "name")?.text : undefined;
  },

  inline(root) {
    const [tests, places]: [InlineTest[], Place[]] = [[], []];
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
};
