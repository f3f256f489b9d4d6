// What the file system tells of a file without reading it. Paths are one character a byte.
import { lstatSync, type Stats } from "node:fs";
import type { Location } from "./repository.ts";

export type Stat = (path: string) => Stats | undefined;

/** It asks once for each path of the worktree. As for git, nothing lies behind a symbolic link. */
export function statsIn(repo: Location): Stat {
  const known = new Map<string, Stats | undefined>();
  const stat: Stat = (path) => {
    if (!known.has(path)) {
      const slash = path.lastIndexOf("/");
      known.set(path, slash === -1 || stat(path.slice(0, slash))?.isDirectory() ? statOf(repo, path) : undefined);
    }
    return known.get(path);
  };
  return stat;
}

/** Undefined for a folder, and for a file so fresh that another edit could get the same time from the file system. */
function stampOf(stats: Stats | undefined): string | undefined {
  if (!stats) return "none";
  if (stats.isDirectory() || Date.now() - stats.ctimeMs < (stats.ctimeMs % 1000 === 0 ? 2000 : 20)) return undefined;
  return `${stats.ino} ${stats.size} ${stats.mtimeMs} ${stats.ctimeMs}`;
}

/** One text for all these files, unless one has no stamp. */
export function stampsOf(paths: readonly string[], stat: Stat): string | undefined {
  const stamps: string[] = [];
  for (const path of paths) {
    const stamp = stampOf(stat(path));
    if (stamp === undefined) return undefined;
    stamps.push(`${stamp} ${path}`);
  }
  return stamps.join("\0");
}

function statOf(repo: Location, path: string): Stats | undefined {
  const file = /^[ -~]*$/.test(path)
    ? `${repo.root}/${path}`
    : Buffer.concat([Buffer.from(`${repo.root}/`), Buffer.from(path, "latin1")]);
  return lstatSync(file, { throwIfNoEntry: false });
}
