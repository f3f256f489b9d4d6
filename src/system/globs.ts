import type { Matcher } from "../run/change.ts";
import { picomatch } from "./fast/lazy.ts";

const WHOLE_FOLDER = /^((?:\.?\w[\w-]*\/)*)\*\*$/;

/**
 * Dot files match, a folder's name stands for all that is in it,
 * and an entry that starts with `!` takes paths out wherever it stands in the list.
 */
export const matchGlobs: Matcher = (globs) => {
  const ignore = globs.filter((glob) => glob.startsWith("!")).flatMap((glob) => spelledOut(glob.slice(1)));
  const include = globs.filter((glob) => !glob.startsWith("!")).flatMap(spelledOut);
  if (include.length === 0 && ignore.length === 0) return () => false;
  const [isIncluded, isIgnored] = [anyOf(include.length > 0 ? include : ["**"]), anyOf(ignore)];
  return (path) => path !== "" && isIncluded(path) && !isIgnored(path);
};

/** A path also matches a glob that spells it, as app/[id].tsx does. */
function anyOf(globs: string[]): (path: string) => boolean {
  // Every report is matched against whole folders, such as .tgp/**, and those need no glob parser loaded.
  const folders = globs.flatMap((glob) => WHOLE_FOLDER.exec(glob)?.[1] ?? []);
  const others = globs.filter((glob) => !WHOLE_FOLDER.test(glob));
  // Flag s lets a wildcard match a line break, which a file name may hold.
  const patterns = others.map((glob) => picomatch().makeRe(glob, { dot: true, windows: false, flags: "s" }));
  return (path) =>
    globs.includes(path) ||
    (folders.some((folder) => `${path}/`.startsWith(folder)) && !/(^|\/)\.\.?(\/|$)/.test(path)) ||
    patterns.some((pattern) => pattern.test(path));
}

/** As in .gitignore, people write /ci, ci/ or ci for a folder at the root. As globs, those would match no file. */
function spelledOut(written: string): string[] {
  const glob = written.replace(/^\.?\/+/, "");
  if (glob === "") return written === "" ? [] : ["**"];
  if (glob.endsWith("/")) return [`${glob}**`];
  return /[*?[{]/.test(glob) ? [glob] : [glob, `${glob}/**`];
}
