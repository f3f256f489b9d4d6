// The names that a file defines, uses, imports and exports.
import { ancestors, field, type Node, parts, unquoted, walk } from "./node.ts";
import { perSource } from "./parse.ts";

export interface Import {
  name: string;
  /** The module, and what the name is called there. */
  origin: string;
  module: string;
  /** The function that it stands in, if any. */
  scope: string | undefined;
  line: number;
}

export interface Names {
  /** The functions, classes and variables that can be reached from outside a function. */
  defined: Set<string>;
  /** Every name that it mentions apart from its imports. */
  mentioned: Set<string>;
  /** Those of them that the running code looks up in the file: not types, properties or a function's own variables. */
  needed: Set<string>;
  imports: Import[];
  exports: string[];
}

export const NO_NAMES: Names = {
  defined: new Set(),
  mentioned: new Set(),
  needed: new Set(),
  imports: [],
  exports: [],
};

const isImport = ({ kind, type, text, parent }: Node): boolean =>
  (kind === "import" && (type !== "export_clause" || field(parent, "source") !== undefined)) ||
  /^(export \* from|\{?[\w\s,:$]+\}? = require\()/.test(kind === "assign" || type === "export_statement" ? text : "");

const isDeclared = ({ field, parent }: Node): boolean =>
  parent?.kind === "assign"
    ? /^(name|left)$/.test(field ?? "")
    : field === "name" && !/pair|call/.test(parent?.kind ?? "");

export const namesIn = perSource((source): Names => {
  const isRun = (node: Node): boolean =>
    node.kind !== "type" && !(node.kind === "if" && source.grammar.inert.test(node.text));
  const run = walk(source.root, (node) => isRun(node) && !isImport(node));
  const isInFunction = (node: Node): boolean =>
    ancestors(node)
      .slice(1)
      .some(({ kind }) => kind === "function");
  const textsOf = (nodes: Node[]): Set<string> =>
    new Set(nodes.map(({ text }) => text.replace(/^(module\.)?exports\./, "")));
  const variables = run.filter(({ kind, field }) => kind === "name" && field !== "attribute" && field !== "value");
  const locals = textsOf(
    variables.filter((node) => /param/.test(node.parent?.type ?? "") || (isDeclared(node) && isInFunction(node))),
  );
  const imports = run.filter(isImport).flatMap(importsOf);
  const isPackage = source.path.endsWith("__init__.py") && !source.text.includes("__all__");
  return {
    defined: textsOf(run.filter((node) => isDeclared(node) && !isInFunction(node))),
    mentioned: textsOf(walk(source.root, (node) => !isImport(node)).filter(({ type }) => type.includes("identifier"))),
    needed: textsOf(
      run.filter(({ kind, field, text }) => kind === "name" && field !== "attribute" && !locals.has(text)),
    ),
    imports,
    exports: isPackage
      ? imports.flatMap(({ name, module }) => (module.startsWith(".") ? name : []))
      : walk(source.root).flatMap(exportsOf),
  };
});

function exportsOf(node: Node): string[] {
  if (node.type === "export_specifier") return [(field(node, "alias") ?? node).text, node.text];
  if (node.type === "default" && node.parent?.type === "export_statement") return ["default"];
  if (node.kind === "assign" && /^(module\.exports|__all__) = [[({]/.test(node.text))
    return parts(field(node, "right")).map((entry) => unquoted((field(entry, "key", "name") ?? entry).text));
  if (node.kind === "assign" && /^(module\.)?exports\./.test(node.text))
    return [parts(field(node, "left")).at(-1)?.text ?? ""];
  const holder = node.kind === "assign" ? node.parent : node;
  const isOffered = holder?.parent?.type === "export_statement" || /^(pub|public) /.test(node.text);
  const name = isOffered && node.kind !== "type" ? field(node, "name") : undefined;
  return name ? [name.text] : [];
}

const ITEM =
  /^(\w+_specifier|aliased_import|dotted_name|use_as_clause|import_spec|wildcard_import|pair_pattern|\w*identifier\w*)$/;
const plainly = (text: string): string =>
  text
    .replace(/\bnode:|^require\b/g, "")
    .replace(/[^\w.-]+/g, " ")
    .trim();

function importsOf(statement: Node): Import[] {
  if (/^import type|^package/.test(statement.text) || statement.parent?.text.startsWith("export type")) return [];
  const from = field(statement, "source", "module_name", "value") ?? field(statement.parent, "source");
  const scope = field(
    ancestors(statement).find(({ kind }) => kind === "function"),
    "name",
  )?.text;
  const isItem = ({ type, parent }: Node): boolean => ITEM.test(type) || (type === "*" && parent === statement);
  return walk(statement, (node) => !isItem(node) && node !== from)
    .filter((node) => isItem(node) && node !== from && node.field !== "path" && !node.text.startsWith("type "))
    .map((node) => {
      const isWhole = /^(scoped_identifier|dotted_name)$/.test(node.type);
      const written = unquoted((isWhole ? node : (field(node, "path") ?? field(node, "name", "key") ?? node)).text);
      const alias = node.type === "import_spec" ? field(node, "name") : field(node, "alias", "value");
      const prefix = unquoted(from?.text ?? field(node.parent?.parent, "path")?.text ?? "");
      const steps = written.replace(/[/.]v\d+$/, "").split(/[^\w$*]+/);
      // Python's `import a.b` binds `a`.
      const name = alias?.text ?? steps.at(node.type === "dotted_name" ? 0 : -1) ?? "";
      const module = plainly(/^\.*$/.test(prefix) ? prefix + written : prefix);
      // `import a from` binds the module, and `import { a } from` one of its members.
      const isModule = /^(import_clause|namespace_import|variable_declarator)$/.test(node.parent?.type ?? "");
      return { name, origin: plainly(isModule ? prefix : `${prefix} ${written}`), module, scope, line: node.line };
    });
}
