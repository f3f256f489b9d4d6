import type { Grammar, InlineTest, Place } from "../grammar.ts";
import { ancestors, field, isComment, type Node, parts, walk } from "../node.ts";

const isDefinition = ({ type }: Node): boolean => type === "function_definition" || type === "class_definition";

function isDocstring(node: Node): boolean {
  const [only, other] = node.type === "expression_statement" ? parts(node) : [];
  return only?.type === "string" && !other && !only.children.some(({ type }) => type === "interpolation");
}

export const python: Grammar = {
  files: [[/\.pyi?$/i, "python"]],
  strings: ["string"],
  optional: [";"],
  isProse: (node) => isComment(node) || isDocstring(node),

  titleOf(node) {
    const name = isDefinition(node) ? field(node, "name")?.text : undefined;
    if (!name || ancestors(node).some(({ type }) => type === "function_definition")) return undefined;
    return node.type === "class_definition" || name.startsWith("test") ? name : undefined;
  },

  inline(root) {
    const [tests, places]: [InlineTest[], Place[]] = [[], []];
    const seen = new Map<string, number>();
    for (const owner of [root, ...walk(root).filter(isDefinition)]) {
      const names = [owner, ...ancestors(owner)].filter(isDefinition).map((node) => field(node, "name")?.text);
      const path = names.reverse().join(".");
      // A property's getter and setter have one name.
      seen.set(path, (seen.get(path) ?? 0) + 1);
      const key = seen.get(path) === 1 ? path : `${path} ${seen.get(path)}`;
      const [first] = parts(owner === root ? root : field(owner, "body"));
      if (!first) continue;
      const { start, end } = first;
      if (!isDocstring(first)) {
        const lead = root.text.slice(root.text.lastIndexOf("\n", start - root.start) + 1, start - root.start);
        places.push({ key, start, end: start, after: lead.trim() ? "; " : `\n${lead}` });
      } else if (first.text.includes(">>>")) tests.push({ key, start, end, place: key, filler: '""' });
      else places.push({ key, start, end });
    }
    return { tests, places };
  },
};
