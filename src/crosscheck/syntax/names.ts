// Imports and exports get no mutant. Yet an import runs its module, and a name that now means something else, or is
// gone, changes things for all who use it.
import { ancestors, field, type Node, parts, unquoted, walk } from "./node.ts";
import type { Source } from "./parse.ts";

export interface Named {
  file: string;
  name: string;
}

interface Import {
  name: string;
  /** The module, and what the name is called there. */
  origin: string;
  module: string;
  node: Node;
}

/**
 * The new imports for which no changed statement stands: those of a name that the file used already, and those that
 * load a module and never use it. A name that only follows its code to another file is not among them.
 */
export function doubtfulImports(before: Source[], after: Source[]): (Named & { line: number })[] {
  const arrived = new Set(
    after.flatMap((source) => {
      const old = versionOf(source, before);
      const known = definedIn(old);
      return [...definedIn(source), ...(old ? [] : source.path.split(/[/.]/).slice(-3, -1))].filter(
        (name) => !known.has(name),
      );
    }),
  );
  return after.flatMap((source) => {
    const old = versionOf(source, before);
    const [earlier, wasUsed, isIdle] = [importsIn(old), usedIn(old), idleIn(source, old)];
    return importsIn(source)
      .filter(
        ({ name, origin }) =>
          !arrived.has(name) && !earlier.some((other) => other.name === name && other.origin === origin),
      )
      .filter((added) => wasUsed.has(added.name) || earlier.some(({ name }) => name === added.name) || isIdle(added))
      .map(({ name, node }) => ({ file: source.path, line: node.line, name }));
  });
}

/** The imports that a file had only for what their modules do, and has no more. */
export function droppedImports(before: Source[], after: Source[]): Named[] {
  return after.flatMap((source) => {
    const old = versionOf(source, before);
    const kept = new Set(importsIn(source).map(({ name }) => name));
    const dropped = old ? importsIn(old).filter(idleIn(old, source)) : [];
    return dropped
      .filter(({ name }) => name === "_" || !kept.has(name))
      .map(({ name }) => ({ file: source.path, name }));
  });
}

/** Whether an import of `source` loads a module that `other` does not, for a name that nothing uses. */
function idleIn(source: Source, other: Source | undefined): (found: Import) => boolean {
  const used = usedIn(source);
  const loaded = new Set(
    [...importsIn(other), ...importsIn(source).filter(({ name }) => used.has(name))].map(({ module }) => module),
  );
  return ({ name, module }) => source.grammar.isIdleImport(name, module) && !loaded.has(module);
}

/** The names that a file no longer offers to others, though their code is still there, or never was in it. */
export function hiddenExports(before: Source[], after: Source[]): Named[] {
  const isDefined = new Set(after.flatMap((source) => [...definedIn(source)]));
  const anywhere = new Set(after.flatMap(exportsIn));
  return before.flatMap((source) => {
    const heir = versionOf(source, after);
    const [offered, had, has] = [heir ? new Set(exportsIn(heir)) : anywhere, definedIn(source), definedIn(heir)];
    const isMoved = (name: string): boolean =>
      had.has(name) && !has.has(name) && (!isDefined.has(name) || anywhere.has(name));
    return exportsIn(source).flatMap((name) => (offered.has(name) || isMoved(name) ? [] : { file: source.path, name }));
  });
}

/**
 * The names that a file no longer defines, and that code still asks it for. `usersOf` gives the texts of the unchanged
 * files that import it. Where there is a compiler, that finds them.
 */
export function missedNames(before: Source[], after: Source[], usersOf: (path: string) => string[]): Named[] {
  const isDefined = new Set(after.flatMap((source) => [...definedIn(source)]));
  return before.flatMap((source) => {
    const heir = versionOf(source, after);
    const has = new Set([...definedIn(heir), ...importsIn(heir).map(({ name }) => name)]);
    const [imported, wasUsed] = [importsIn(source).map(({ name }) => name), usedIn(source)];
    const gone = [...definedIn(source), ...imported].filter((name) => !has.has(name));
    if (gone.length === 0 || /\.(go|rs|java)$/.test(source.path)) return [];
    const [own, near] = [usedIn(heir), new Set(after.flatMap((other) => [...usedIn(other, true)]))];
    const far = new Set(usersOf(source.path).flatMap((text) => text.match(/[\w$]+/g) ?? []));
    const isMissed = (name: string): boolean =>
      own.has(name) ||
      (imported.includes(name)
        ? !wasUsed.has(name) && far.has(name)
        : far.has(name) || (near.has(name) && !isDefined.has(name)));
    return gone.filter(isMissed).map((name) => ({ file: source.path, name }));
  });
}

const versionOf = ({ path }: Source, others: Source[]): Source | undefined =>
  others.find((other) => other.path === path);

const isRequire = (node: Node): boolean =>
  node.kind === "assign" && /^require\(/.test(field(node, "value")?.text ?? "");
const isImport = (node: Node): boolean =>
  isRequire(node) ||
  (node.kind === "import" && (node.type !== "export_clause" || field(node.parent, "source") !== undefined));
const isProperty = (node: Node): boolean => ["attribute", "property", "field", "key"].includes(node.field ?? "");

/** The functions, classes and variables that can be reached from outside a function. */
function definedIn(source: Source | undefined): Set<string> {
  const nodes = source
    ? walk(source.root, (node) => !isImport(node) && (node.field !== "body" || node.parent?.kind !== "function"))
    : [];
  const isDefinition = (node: Node): boolean =>
    node.field === "name"
      ? node.parent?.kind !== "pair" && node.parent?.kind !== "call"
      : node.field === "left" && node.parent?.kind === "assign";
  return new Set(nodes.filter(isDefinition).map(({ text }) => text.replace(/^(module\.)?exports\./, "")));
}

/** The names that a file mentions apart from its imports, unless they are its functions' own variables. */
function usedIn(source: Source | undefined, withProperties = false): Set<string> {
  const names = (source ? walk(source.root, (node) => !isImport(node)) : []).filter(({ type }) =>
    /identifier/.test(type),
  );
  const isLocal = (node: Node): boolean =>
    /param/.test(node.parent?.type ?? "") ||
    (/^(name|left)$/.test(node.field ?? "") &&
      node.parent?.kind === "assign" &&
      ancestors(node).some(({ kind }) => kind === "function"));
  const locals = new Set(
    names.filter((node) => node.kind === "name" && node.field !== "value" && isLocal(node)).map(({ text }) => text),
  );
  return new Set(
    names.flatMap((node) => ((isProperty(node) ? withProperties : !locals.has(node.text)) ? node.text : [])),
  );
}

function exportsIn(source: Source): string[] {
  if (source.path.endsWith("__init__.py") && !source.text.includes("__all__"))
    return importsIn(source).flatMap(({ name, module }) => (module.startsWith(".") ? name : []));
  return walk(source.root).flatMap((node) => {
    if (node.type === "export_specifier") return (field(node, "alias") ?? node).text;
    if (/^(module\.exports|__all__) = [[{]/.test(node.text) && node.kind === "assign") {
      return parts(field(node, "right")).map((entry) => unquoted((field(entry, "key", "name") ?? entry).text));
    }
    if (node.kind === "assign" && /^(module\.)?exports\./.test(node.text))
      return field(field(node, "left"), "property")?.text ?? [];
    const holder = node.kind === "assign" ? node.parent : node;
    const isOffered = holder?.parent?.type === "export_statement" || /^(pub|public) /.test(node.text);
    return isOffered && node.kind && node.kind !== "type" ? (field(node, "name")?.text ?? []) : [];
  });
}

const ITEM = /^(\w+_specifier|aliased_import|dotted_name|use_as_clause|import_spec|wildcard_import|\w*identifier\w*)$/;

function importsIn(source: Source | undefined): Import[] {
  const statements = source ? walk(source.root, (node) => !isImport(node)).filter(isImport) : [];
  return statements
    .filter(({ text, parent }) => !/^import type|^package/.test(text) && !parent?.text.startsWith("export type"))
    .flatMap((statement) => {
      const from = field(statement, "source", "module_name", "value") ?? field(statement.parent, "source");
      const items = walk(statement, (node) => !ITEM.test(node.type) && node !== from);
      return items
        .filter(
          (node) => ITEM.test(node.type) && node !== from && node.field !== "path" && !node.text.startsWith("type "),
        )
        .map((node) => {
          const whole = unquoted(
            (/^(scoped_identifier|dotted_name)$/.test(node.type)
              ? node
              : (field(node, "path") ?? field(node, "name") ?? node)
            ).text,
          );
          const alias = field(node, "alias") ?? (node.type === "import_spec" ? field(node, "name") : undefined);
          const prefix = unquoted(from?.text ?? field(node.parent?.parent, "path")?.text ?? "");
          const steps = whole.replace(/[/.]v\d+$/, "").split(/[^\w$*]+/);
          const plainly = (text: string): string =>
            text
              .replace(/\bnode:|^require\b/g, "")
              .replace(/[^\w.]+/g, " ")
              .trim();
          // Python's `import a.b` binds `a`.
          const name = alias?.text ?? (node.type === "dotted_name" ? steps[0] : steps.at(-1)) ?? "";
          return {
            name,
            origin: plainly(`${prefix} ${whole}`),
            module: plainly(/^\.*$/.test(prefix) ? prefix + whole : prefix),
            node,
          };
        });
    });
}
