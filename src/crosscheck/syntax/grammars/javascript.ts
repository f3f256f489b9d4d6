import type { Grammar } from "../grammar.ts";
import { field, isComment, parts, unquoted } from "../node.ts";

const DECLARES_TEST = /^(?:\w+\.)?[xf]?(?:it|test|describe|suite|context|specify)\b/;

export const javascript: Grammar = {
  files: [
    [/\.[cm]?jsx?$/i, "javascript"],
    [/\.[cm]?ts$/i, "typescript"],
    [/\.tsx$/i, "tsx"],
  ],
  strings: ["string", "template_string"],
  optional: [";"],
  isProse: isComment,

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
};
