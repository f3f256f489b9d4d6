// Installed packages. The copy has its own, since tests and builds write into them. They are slow to copy and to delete,
// so between calls they wait in TGP_HOME, and are then only compared with the user's.
// In the git folder, a runner that searches the whole project would find their tests.
import { execFile } from "node:child_process";
import { existsSync, mkdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { Repository } from "../../git/repository.ts";
import { tgpHome } from "../../system/environment.ts";
import { readIfThere } from "../../system/files.ts";
import { sha256 } from "../../system/hashes.ts";
import { isInside, realPath } from "../../system/paths.ts";
import { runProcess } from "../../system/process.ts";
import { keepNewest, makeTempFolder, removeFolder } from "../../system/temp-folder.ts";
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

/**
 * Begins to copy node_modules while the tests run in the worktree, where no earlier call has left one.
 * What it copies is not believed: `sync` compares each file, and turns each link, before anything runs there.
 */
export function fetchPackages(
  repo: Repository,
  signal: AbortSignal,
): { done: Promise<void>; stop: () => Promise<void> } | undefined {
  const [from, parked] = [join(repo.root, "node_modules"), parkingOf(repo, "node_modules")];
  if (process.platform === "win32" || !existsSync(from) || existsSync(parked) || !makeParking(repo)) return undefined;
  const [folder, stopping] = [makeTempFolder("packages"), new AbortController()];
  const options = {
    cwd: folder,
    env: repo.env,
    timeoutMs: 600_000,
    signal: AbortSignal.any([signal, stopping.signal]),
    onOutput: () => {},
  };
  const isSameDisk = statSync(folder).dev === statSync(dirname(parked)).dev;
  const copying = isSameDisk
    ? runProcess({ file: "cp", args: ["-a", realPath(from), "packages"] }, options)
    : Promise.resolve();
  const done = copying.then(() => {
    tryRename(join(folder, "packages"), parked);
    removeFolder(folder);
  });
  const stop = (): Promise<void> => {
    stopping.abort();
    return done;
  };
  return { done, stop };
}

function parkingOf(repo: Repository, name: string): string {
  return join(parkedPackages(repo), sha256(name).slice(0, 16));
}

/** False where TGP_HOME is read-only, or lies in the project. */
function makeParking(repo: Repository): boolean {
  try {
    if (isInside(repo.root, parkedPackages(repo))) return false;
    mkdirSync(parkedPackages(repo), { recursive: true, mode: 0o700 });
    keepNewest(dirname(parkedPackages(repo)), MOST_PROJECTS);
    return true;
  } catch {
    return false;
  }
}

export class Packages {
  private readonly folders: { from: string; to: string; parked: string }[] = [];

  constructor(
    private readonly repo: Repository,
    private readonly mirror: Mirror,
    /** A file that is written after each `sync`. */
    private readonly stamp: string,
  ) {}

  /** `name` is the same for the same folder in every worktree. */
  add(from: string, to: string, name: string): void {
    this.mirror.pair(from, to);
    this.folders.push({ from, to, parked: parkingOf(this.repo, name) });
  }

  /** `rule` tells one `leavesOut` from another. Under the same rule it does nothing, until `areUntouched` has said no. */
  sync(leavesOut: Rules["leavesOut"], rule: string): void {
    if (this.folders.length === 0 || readIfThere(this.stamp) === rule) return;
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
    writeFileSync(this.stamp, rule);
  }

  /** Whether nothing but caches has changed in them since the last `sync`. find takes a fraction of the time that comparing does. */
  async areUntouched(): Promise<boolean> {
    if (!existsSync(this.stamp)) return true;
    const caches = ["(", "-name", ".cache", "-o", "-name", ".vite*", ")", "-prune", "-o"];
    const args = [...this.folders.map(({ to }) => to), "-mindepth", "1", ...caches, "-cnewer", this.stamp, "-print"];
    const isSo =
      process.platform !== "win32" &&
      (await new Promise<boolean>((resolve) => execFile("find", args, (error, found) => resolve(!error && !found))));
    if (!isSo) rmSync(this.stamp);
    return isSo;
  }

  /** Where TGP_HOME is on another disk or is read-only, they go with the copy. */
  park(): void {
    if (this.folders.length > 0 && makeParking(this.repo))
      for (const { to, parked } of this.folders) tryRename(to, parked);
  }
}
