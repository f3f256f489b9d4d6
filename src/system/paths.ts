import { existsSync, realpathSync } from "node:fs";
import { basename, dirname, isAbsolute, join, relative, sep } from "node:path";

/** Follows links in the part of a path that exists. */
export function realPath(path: string): string {
  if (existsSync(path)) return realpathSync.native(path);
  return dirname(path) === path ? path : join(realPath(dirname(path)), basename(path));
}

export function isInside(folder: string, path: string): boolean {
  const route = relative(folder, path);
  return route.split(sep)[0] !== ".." && !isAbsolute(route);
}

/** The way from a folder to a path, with forward slashes on every system; "." for the folder itself. */
export function routeFrom(folder: string, path: string): string {
  return relative(folder, path).replaceAll(sep, "/") || ".";
}
