// Imports and exports get no mutant. Yet an import runs its module, and a name that now means something else, or is
// gone, changes things for all who use it.
import { type Import, type Names, NO_NAMES, namesIn } from "./bound-names.ts";
import type { Grammar } from "./grammar.ts";
import type { Source } from "./parse.ts";

interface File {
  path: string;
  grammar: Grammar;
  old: Names;
  now: Names;
}

/** `usersOf` gives the texts of the unchanged files that import a file. */
export function riskyNameChanges(
  before: Source[],
  after: Source[],
  usersOf: (path: string) => string[],
): { file: string; note: string }[] {
  const namesAt = (path: string, sources: Source[]): Names =>
    sources.filter((source) => source.path === path).map(namesIn)[0] ?? NO_NAMES;
  const files = [...new Map([...before, ...after].map(({ path, grammar }) => [path, grammar]))].map(
    ([path, grammar]): File => ({ path, grammar, old: namesAt(path, before), now: namesAt(path, after) }),
  );
  const anywhere = (find: (file: File) => Iterable<string>): Set<string> =>
    new Set(files.flatMap((file) => [...find(file)]));
  const [isDefined, isExported, isMentioned] = [
    anywhere(({ now }) => now.defined),
    anywhere(({ now }) => now.exports),
    anywhere(({ now }) => now.mentioned),
  ];
  // Code that moved to another file, and new modules. An import of one of these changes no meaning.
  const arrived = anywhere(({ path, old, now }) =>
    [...now.defined, ...(old === NO_NAMES ? path.split(/[/.]/).slice(-3, -1) : [])].filter(
      (name) => !old.defined.has(name),
    ),
  );

  return files.flatMap(({ path, grammar, old, now }) => {
    // It loads a module that the other version does not, for a name that nothing uses.
    const isForEffect = ({ name, module }: Import, own: Names, other: Names): boolean =>
      grammar.mayImportForEffect(name, module) &&
      ![...other.imports, ...own.imports.filter((each) => own.mentioned.has(each.name))].some(
        (each) => each.module === module,
      );
    const binds = ({ imports }: Names, name: string): boolean => imports.some((each) => each.name === name);
    const added = now.imports
      .filter(
        ({ name, origin }) =>
          !arrived.has(name) && !old.imports.some((each) => each.name === name && each.origin === origin),
      )
      .filter((each) => old.needed.has(each.name) || binds(old, each.name) || isForEffect(each, now, old));
    const isDropped = (each: Import): boolean =>
      isForEffect(each, old, now) && (/^[_*]$/.test(each.name) || !binds(now, each.name));

    const isMoved = (name: string): boolean =>
      (now === NO_NAMES || (old.defined.has(name) && !now.defined.has(name))) &&
      (isExported.has(name) || (old.defined.has(name) && !isDefined.has(name)));

    // Where there is a compiler, that finds what still asks for a name that is gone.
    const had = /\.(go|rs|java)$/.test(path)
      ? []
      : [...[...old.defined].map((name) => ({ name, scope: undefined })), ...old.imports];
    const gone = had
      .filter(
        ({ name, scope }) => !now.imports.some((each) => each.name === name && (!each.scope || each.scope === scope)),
      )
      .flatMap(({ name }) => (now.defined.has(name) ? [] : name));
    const far = new Set((gone.length > 0 ? usersOf(path) : []).flatMap((text) => text.match(/[\w$]+/g) ?? []));
    const isMissed = (name: string): boolean =>
      now.needed.has(name) ||
      (old.defined.has(name)
        ? far.has(name) || (isMentioned.has(name) && !isDefined.has(name))
        : far.has(name) && !old.mentioned.has(name));

    const risks: [applies: boolean, note: string][] = [
      [added.length > 0, `line ${added[0]?.line}: a new import is not used, or gives an old name another meaning`],
      [
        now !== NO_NAMES && old.imports.some(isDropped),
        "it no longer loads a module that it may have needed for its side effects",
      ],
      [old.exports.some((name) => !now.exports.includes(name) && !isMoved(name)), "it no longer exports a name"],
      [gone.some(isMissed), "it no longer has a name that is still mentioned"],
    ];
    return risks.flatMap(([applies, note]) => (applies ? { file: path, note } : []));
  });
}
