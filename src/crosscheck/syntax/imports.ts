// Imports and exports get no mutant. Yet an old name that now comes from another module, or is no longer offered,
// changes things for all who use it.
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

/** The files that no longer offer a name to others, though its code is still there, or never was in them. */
export function hiddenExports(before: Source[], after: Source[]): { file: string }[] {
  const defined = (sources: Source[]): Set<string> =>
    new Set(
      sources.flatMap(({ root }) =>
        walk(root).flatMap((node) => (node.field === "name" && node.parent?.kind ? node.text : [])),
      ),
    );
  const [wasDefined, isDefined] = [defined(before), defined(after)];
  return before.flatMap((source) => {
    const heirs = after.filter(({ path }) => path === source.path);
    const offered = new Set((heirs.length > 0 ? heirs : after).flatMap(exportsIn));
    const isMoved = (name: string): boolean =>
      wasDefined.has(name) &&
      !defined(heirs).has(name) &&
      (!isDefined.has(name) || after.flatMap(exportsIn).includes(name));
    return exportsIn(source).some((name) => !offered.has(name) && !isMoved(name)) ? { file: source.path } : [];
  });
}

function exportsIn({ root }: Source): string[] {
  return walk(root).flatMap((node) => {
    if (node.type === "export_specifier") return (field(node, "alias") ?? node).text;
    if (node.type === "export_statement" && /^export \* from/.test(node.text))
      return unquoted(field(node, "source")?.text ?? "");
    if (/^(module\.exports|__all__) = [[{]/.test(node.text) && node.kind === "assign") {
      return parts(field(node, "right")).map((entry) => unquoted((field(entry, "key", "name") ?? entry).text));
    }
    const holder = node.kind === "assign" ? node.parent : node;
    const isOffered = holder?.parent?.type === "export_statement" || /^(pub|public) /.test(node.text);
    return isOffered && node.kind && node.kind !== "type" ? (field(node, "name")?.text ?? []) : [];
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
