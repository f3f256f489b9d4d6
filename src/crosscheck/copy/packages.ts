// Installed packages. The copy has its own, since tests and builds write into them. They are slow to copy and to delete,
// so between calls they wait in TGP_HOME, and are then only compared with the user's.
// In the git folder, a runner that searches the whole project would find their tests.
import { mkdirSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { Repository } from "../../git/repository.ts";
import { tgpHome } from "../../system/environment.ts";
import { sha256 } from "../../system/hashes.ts";
import { isInside } from "../../system/paths.ts";
import { keepNewest } from "../../system/temp-folder.ts";
import type { Mirror, Rules } from "./mirror.ts";
import { tryRename } from "./place.ts";
import { isVirtualEnvironment, syncEnvironment } from "./python.ts";

const CACHE = /[\\/]node_modules[\\/]\.(cache|vite[\w-]*|tmp)$/;
const NAMES_PATHS = /[\\/]node_modules[\\/](\.bin[\\/][^\\/]+|\.[^\\/]+)$/;

export function holdsPackages(path: string): boolean {
  return basename(path) === "node_modules" || isVirtualEnvironment(path);
}

const MOST_PROJECTS = 5;

export function parkedPackages(repo: Repository): string {
  return join(tgpHome(repo.env), "packages", sha256(repo.commonDir).slice(0, 16));
}

export class Packages {
  private readonly folders: { from: string; to: string; parked: string }[] = [];

  constructor(
    private readonly repo: Repository,
    private readonly mirror: Mirror,
  ) {}

  /** `name` is the same for the same folder in every worktree. */
  add(from: string, to: string, name: string): void {
    this.mirror.pair(from, to);
    this.folders.push({ from, to, parked: join(parkedPackages(this.repo), sha256(name).slice(0, 16)) });
  }

  sync(leavesOut: Rules["leavesOut"]): void {
    for (const { from, to, parked } of this.folders) {
      mkdirSync(dirname(to), { recursive: true });
      tryRename(parked, to);
      if (isVirtualEnvironment(from)) syncEnvironment(this.mirror, from, to);
      else
        this.mirror.sync(from, to, {
          leavesOut: (path, stats) => (stats.isDirectory() ? CACHE.test(path) : (leavesOut?.(path, stats) ?? false)),
          mayNamePaths: (path) => NAMES_PATHS.test(path),
        });
    }
  }

  /** Where TGP_HOME is on another disk or is read-only, they go with the copy. */
  park(): void {
    const home = parkedPackages(this.repo);
    if (this.folders.length === 0 || isInside(this.repo.root, home)) return;
    try {
      mkdirSync(home, { recursive: true, mode: 0o700 });
    } catch {
      return;
    }
    for (const { to, parked } of this.folders) tryRename(to, parked);
    keepNewest(dirname(home), MOST_PROJECTS);
  }
}
