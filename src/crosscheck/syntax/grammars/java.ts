import type { Grammar } from "../grammar.ts";
import { field, isComment } from "../node.ts";

export const java: Grammar = {
  files: [[/\.java$/, "java"]],
  strings: ["string_literal"],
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
};
