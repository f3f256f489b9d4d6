// Globs as gates take them: relative to a folder, or absolute, as after `{{workdir}}/`.
import { resolve, sep } from "node:path";

const WILD = /[*?[\]{}()|]/;

/** A glob that matches exactly this text. */
export function literalGlob(text: string): string {
  return text.replaceAll(sep, "/").replace(/[\\*?[\]{}()|!+@,^$"]/g, "\\$&");
}

/** A test for workdir-relative paths. A folder's name, with or without a slash, stands for all that is in it. */
export async function pathMatcher(
  globs: string | string[] | undefined,
  workdir: string,
): Promise<(path: string) => boolean> {
  const entries = [globs ?? []].flat();
  const [included, excluded] = await Promise.all([
    anyOf(entries.filter(isIncluding), workdir),
    exclusion(entries, workdir),
  ]);
  const onlyExcludes = entries.length > 0 && !entries.some(isIncluding);
  return (path) => {
    const absolute = resolve(workdir, path);
    return (onlyExcludes || included(absolute)) && !excluded(absolute);
  };
}

/** The absolute paths on disk that match. Git's own folder is left out, unless the glob starts in it. */
export async function findMatches(globs: string | string[], cwd: string, withFolders: boolean): Promise<string[]> {
  const { globSync } = await import("tinyglobby");
  const entries = [globs ?? []].flat();
  const found = entries.filter(isIncluding).flatMap((glob) => {
    const { folder, rest } = anchored(glob, cwd);
    const options = { dot: true, expandDirectories: false, onlyFiles: !withFolders, ignore: ["**/.git/**"] };
    return globSync(rest, { ...options, cwd: folder })
      .map((path) => resolve(folder, path))
      .filter((path) => path !== folder);
  });
  const excluded = await exclusion(entries, cwd);
  return [...new Set(found)].filter((path) => !excluded(path)).sort();
}

function isIncluding(glob: string): boolean {
  return !glob.startsWith("!");
}

/** `!{{test_files}}` turns that list's own exceptions into `!!` entries, which are not taken out. */
async function exclusion(globs: string[], cwd: string): Promise<(absolute: string) => boolean> {
  const negated = globs.filter((glob) => !isIncluding(glob)).map((glob) => glob.slice(1));
  if (negated.length === 0) return () => false;
  const [out, spared] = await Promise.all([anyOf(negated.filter(isIncluding), cwd), exclusion(negated, cwd)]);
  return (path) => out(path) && !spared(path);
}

async function anyOf(globs: string[], cwd: string): Promise<(absolute: string) => boolean> {
  const { matchGlobs } = await import("./globs.ts");
  const tests = globs.map((glob): ((path: string) => boolean) => {
    if (isPlain(glob)) {
      const named = resolve(cwd, unescaped(glob));
      return (path) => isWithin(named, path);
    }
    const { folder, rest } = anchored(glob.replace(/\/$/, "/**"), cwd);
    const matches = matchGlobs([rest.replace(/^!/, "\\!")]);
    const start = folder.endsWith(sep) ? folder.length : folder.length + 1;
    return (path) => path !== folder && isWithin(folder, path) && matches(path.slice(start).replaceAll(sep, "/"));
  });
  return (path) => tests.some((test) => test(path));
}

function isWithin(folder: string, path: string): boolean {
  return path === folder || path.startsWith(folder.endsWith(sep) ? folder : folder + sep);
}

/** Takes the leading folders without wildcards off a glob, so that no odd character in them meets a glob parser. */
function anchored(glob: string, cwd: string): { folder: string; rest: string } {
  const parts = glob.replace(/(?<=.)\/+$/, "").split("/");
  const wild = parts.findIndex((part) => !isPlain(part));
  const plain = parts.splice(0, wild === -1 ? parts.length - 1 : wild);
  return { folder: resolve(cwd, unescaped(plain.map((part) => `${part}/`).join(""))), rest: parts.join("/") };
}

function isPlain(glob: string): boolean {
  return !WILD.test(glob.replace(/\\./gs, ""));
}

function unescaped(glob: string): string {
  return glob.replace(/\\(.)/gs, "$1");
}
