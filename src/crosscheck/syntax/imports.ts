// An import gets no mutant. Yet one that takes an old name from another module changes every use of that name.
import { grouped } from "../../run/maps.ts";
import { field, type Node, parts, unquoted, walk } from "./node.ts";
import type { Source } from "./parse.ts";

/** A name that follows its code to another of the changed files is not among them. */
export function reboundImports(before: Source[], after: Source[]): { file: string; line: number }[] {
  const homes = new Set(
    after.flatMap(({ path }) =>
      path
        .replace(/\.\w+$/, "")
        .split("/")
        .slice(-2),
    ),
  );
  return after.flatMap((source) => {
    const old = grouped(before.filter(({ path }) => path === source.path).flatMap(importsIn), ({ name }) => name);
    return importsIn(source)
      .filter(({ name, origin }) => old.get(name)?.every((other) => other.origin !== origin) && !isOf(origin, homes))
      .map(({ node }) => ({ file: source.path, line: node.line }));
  });
}

const isOf = (origin: string, homes: Set<string>): boolean =>
  origin
    .replace(/\.[cm]?[jt]sx?\b/, "")
    .split(/[^\w-]+/)
    .filter(Boolean)
    .slice(-2)
    .some((word) => homes.has(word));

function importsIn({ root }: Source): { name: string; origin: string; node: Node }[] {
  const isRequire = (node: Node): boolean =>
    node.kind === "assign" && /^require\(/.test(field(node, "value")?.text ?? "");
  const isImport = (node: Node): boolean =>
    (node.kind === "import" && !/^(import|export) type|^package/.test(node.text)) || isRequire(node);
  return walk(root, (node) => !isImport(node))
    .filter(isImport)
    .flatMap((statement) => {
      const from = field(statement, "source", "module_name", "value") ?? field(statement.parent, "source");
      const isItem = (node: Node): boolean =>
        /^(\w+_specifier|aliased_import|dotted_name|scoped_identifier|use_as_clause|import_spec|\w*identifier\w*)$/.test(
          node.type,
        );
      const items = walk(statement, (node) => !isItem(node) && node !== from).filter(
        (node) => isItem(node) && node !== from && node.field !== "path",
      );
      return items.map((node) => {
        const written = field(node, "path", "name") ?? node;
        const whole =
          node.type === "scoped_identifier" || node.type === "dotted_name" ? node.text : unquoted(written.text);
        const alias =
          field(node, "alias") ?? (node.type === "import_spec" && parts(node).length > 1 ? parts(node)[0] : undefined);
        const prefix = from?.text ?? field(node.parent?.parent, "path")?.text ?? "";
        const origin = `${unquoted(prefix)} ${alias && node.type === "import_spec" ? unquoted(field(node, "path")?.text ?? "") : whole}`;
        return {
          name: alias?.text ?? whole.split(/\W+/).at(-1) ?? "",
          origin: origin
            .replace(/^node:/, "")
            .replace(/\W+/g, " ")
            .trim(),
          node,
        };
      });
    });
}
