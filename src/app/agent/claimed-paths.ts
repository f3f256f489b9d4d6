// From the paths that a caller typed to the paths of a report, which are relative to the workdir.

import { basename, dirname, isAbsolute, join, resolve } from "node:path";
import { isThere } from "../../system/files.ts";
import { isInside, realPath, routeFrom } from "../../system/paths.ts";

export interface Whereabouts {
  workdir: string;
  cwd: string;
  /** What the stage has changed. It takes a snapshot, so it is asked only about a path that can be read in two ways. */
  changed: () => ReadonlySet<string>;
}

/** `all` is every path of the report: most of them show from which folder the caller wrote the rest. */
export function pathReader(all: string[], { workdir, cwd, changed }: Whereabouts): (typed: string) => string[] {
  let known: ReadonlySet<string> | undefined;
  const hasChanged = (path: string): boolean => {
    known ??= changed();
    return known.has(path);
  };
  const exists = (path: string): boolean => isThere(resolve(workdir, path));
  const isKnown = (path: string): boolean => exists(path) || hasChanged(path);
  const hits = (folder: string): number => all.filter((typed) => hasChanged(locate(typed, folder, workdir))).length;
  const folders = realPath(cwd) === realPath(workdir) ? [workdir] : [workdir, cwd].sort((a, b) => hits(b) - hits(a));

  const read = (typed: string): string => {
    const [first = typed, ...others] = new Set(folders.map((folder) => locate(typed, folder, workdir)));
    if (others.length === 0) return first;
    return [first, ...others].find(hasChanged) ?? [first, ...others].find(exists) ?? locate(typed, workdir, workdir);
  };
  return (typed) => {
    const whole = read(typed);
    if (!/[,\s]/.test(typed) || isKnown(whole)) return [whole];
    // Agents also give several paths as one word.
    const lists = [/\s*[,\n]\s*/, /[,\s]+/].map((gap) => typed.trim().split(gap).filter(Boolean).map(read));
    return lists.find((paths) => paths.every(isKnown)) ?? lists.find((paths) => paths.some(isKnown)) ?? [whole];
  };
}

function locate(typed: string, folder: string, workdir: string): string {
  const path = resolve(folder, typed);
  if (isInside(workdir, path)) return routeFrom(workdir, path);
  // Either may have been reached through a link. The last name is not followed, since a link is a file to git.
  const realWorkdir = realPath(workdir);
  const real = join(realPath(dirname(path)), basename(path));
  return isInside(realWorkdir, real) || !isAbsolute(typed) ? routeFrom(realWorkdir, real) : typed;
}
