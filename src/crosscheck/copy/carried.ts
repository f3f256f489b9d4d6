// What tests need that is in no tree: installed packages, local settings, generated files and build output.
import { existsSync, mkdirSync, type Stats } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { Repository } from "../../git/repository.ts";
import { tempFolder } from "../../system/environment.ts";
import { isInside, realPath } from "../../system/paths.ts";
import { pathsBeside } from "./checkout.ts";
import { isSmall, type Mirror } from "./mirror.ts";
import { holdsPackages } from "./packages.ts";

const CACHE = /^(\.git|__pycache__|\.(cache|vite.*|turbo|nx|gradle|tox|nox|nyc_output|\w+_cache)|.*\.tsbuildinfo)$/;
/** Build tools that make this folder anew, and would take what is in it for up to date. */
const REBUILT = { target: ["pom.xml", "Cargo.toml"], build: ["build.gradle", "build.gradle.kts"] };
const BUILT_CODE = /\.([cm]?js|d\.[cm]?ts|map|node|wasm|so(\.\d+)*|dylib|dll|pyd|exe|o|obj|a|lib|class|jar|beam)$/;
const BUILD_FOLDER = /^(dist|build|out|cmake-build-.*)$/;
/** A package manager's own program and state, and reports that hold scripts for a browser. */
const NOT_BUILT = /(^|[\\/])(\.yarn|\.pnp\.[\w.]+|\.husky|\.mvn|coverage|htmlcov|\.\w+rc\.[cm]?js)([\\/]|$)/;

export class Carried {
  /** Folders of installed packages. */
  readonly packages: string[] = [];
  /** Whether any of it looks like the output of a build. */
  hasOutputs = false;
  private readonly paths: string[];
  private readonly worktree: string;

  /** `tree` is the worktree's snapshot. */
  constructor(repo: Repository, tree: string) {
    this.worktree = repo.root;
    const temporary = realPath(tempFolder());
    const others = pathsBeside(repo, tree).filter((path) => !isInside(path, temporary));
    this.paths = others.filter((top) => {
      let hasOutputs = false;
      const fits = isSmall(top, (path, stats) => {
        if (!stats.isFile() && existsSync(path) && holdsPackages(path)) return this.packages.push(path) < 0;
        if (isOfNoUse(path, stats)) return false;
        hasOutputs ||= this.isOutput(path, stats);
        return true;
      });
      this.hasOutputs ||= hasOutputs;
      return fits && !this.packages.includes(top);
    });
  }

  /** The paths in the copy that a checkout must leave alone. */
  keptIn(copy: string): string[] {
    return [...this.paths, ...this.packages].map((path) => this.twinOf(path, copy));
  }

  twinOf(path: string, copy: string): string {
    return copy + path.slice(this.worktree.length);
  }

  /** Files keep their times, so that a build tool takes the tree's files, which are written now, for newer. */
  sync(
    copy: string,
    mirror: Mirror,
    isTracked: (to: string) => boolean,
    leavesOut: (from: string, stats: Stats) => boolean,
  ): void {
    const packages = new Set(this.packages.map((path) => this.twinOf(path, copy)));
    for (const from of this.paths) {
      const to = this.twinOf(from, copy);
      // The tree may have a file or a link where the worktree has a folder.
      if (!isInside(copy, realPath(dirname(to))) || !makeFolder(dirname(to))) continue;
      mirror.sync(from, to, {
        spares: (path) => packages.has(path) || isTracked(path),
        leavesOut: (path, stats) => isOfNoUse(path, stats) || leavesOut(path, stats),
      });
    }
  }

  /** It was made from the worktree's code, so it must not stand in for another version of that. */
  isOutput(path: string, stats: Stats): boolean {
    if (NOT_BUILT.test(path.slice(this.worktree.length))) return false;
    if (stats.isDirectory()) return BUILD_FOLDER.test(basename(path)) || existsSync(join(path, "CMakeCache.txt"));
    const isProgram = stats.isFile() && (stats.mode & 0o100) !== 0 && !basename(path).includes(".");
    return isProgram || BUILT_CODE.test(path);
  }
}

/** A tool's cache, or another worktree. */
function isOfNoUse(path: string, stats: Stats): boolean {
  if (CACHE.test(basename(path))) return true;
  if (!stats.isDirectory()) return false;
  const beside = Object.entries(REBUILT).find(([name]) => name === basename(path))?.[1] ?? [];
  return [".git", "CACHEDIR.TAG", ...beside.map((name) => `../${name}`)].some((sign) => existsSync(join(path, sign)));
}

function makeFolder(path: string): boolean {
  try {
    mkdirSync(path, { recursive: true });
    return true;
  } catch {
    return false;
  }
}
