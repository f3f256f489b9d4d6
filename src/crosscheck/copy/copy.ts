// A copy of the project outside the repository, in which any tree can be run without harm to the user's files.
import { mkdirSync, type Stats } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { listTree } from "../../git/objects.ts";
import type { Repository } from "../../git/repository.ts";
import { TgpError } from "../../run/errors.ts";
import { isDiskFull } from "../../store/local.ts";
import { type Env, homeFolder, tempFolder } from "../../system/environment.ts";
import { isInside, realPath } from "../../system/paths.ts";
import { claimCargoBuilds } from "./cargo.ts";
import { Carried } from "./carried.ts";
import { Checkout } from "./checkout.ts";
import { isSmall, Mirror, walk } from "./mirror.ts";
import { holdsPackages, Packages } from "./packages.ts";
import { claimPlace, type Place } from "./place.ts";
import { activeEnvironments, withNewEnvironment } from "./python.ts";
import { surroundingsOf } from "./surroundings.ts";

export interface CopyOptions {
  /** The worktree's snapshot. What the worktree holds besides is carried into the copy. */
  tree: string;
  /** The commit that git, asked inside the copy, gives as HEAD. */
  head: string | null;
  env: Env;
}

export interface Holding {
  /** Leaves out what looks like build output, and the ignored files that were written since this time. */
  withoutOutputsSince?: number;
  /** The packages that a command has installed in the copy are to stay. */
  keepsPackages?: boolean;
}

const UNUSED_IN_SIBLING = /^(\.git|target|node_modules)$/;

export class Copy {
  readonly root: string;
  /** A private folder around the copy, for scripts and the like. */
  readonly folder: string;
  /** The times of the files that were left out for being newly written. */
  readonly writtenAt = new Set<number>();
  private readonly place: Place;
  private readonly mirror: Mirror;
  readonly packages: Packages;
  private readonly checkout: Checkout;
  private readonly siblings: [from: string, to: string][] = [];
  private readonly cargo: ReturnType<typeof claimCargoBuilds>;

  /** `repo` must be able to read the trees. Call `remove` when done; after a kill, a process left waiting does so. */
  constructor(
    repo: Repository,
    private readonly options: CopyOptions,
    private readonly carried = new Carried(repo, options.tree),
  ) {
    const { tree, env } = options;
    const paths = [...listTree(repo, tree).keys()];
    const { top, found } = surroundingsOf(repo, tree, paths, homeFolder(env));
    this.place = claimPlace(repo.commonDir);
    this.folder = this.place.folder;
    try {
      // Some tools take the project's name from its folder.
      this.root = join(this.folder, "copy", relative(top, repo.root));
      this.mirror = new Mirror(join(this.folder, "outside"));
      this.mirror.pair(repo.root, this.root);
      this.packages = new Packages(repo, this.mirror, join(this.folder, "synced"));
      this.checkout = new Checkout(repo, this.root, tree);
    } catch (error) {
      this.place.remove();
      throw error;
    }
    for (const path of this.carried.packages)
      this.packages.add(realPath(path), this.carried.twinOf(path, this.root), relative(repo.root, path));
    const environments = paths.some((path) => path.endsWith(".py")) ? activeEnvironments(env) : [];
    for (const path of environments.filter((folder) => !isInside(repo.root, folder)))
      this.packages.add(realPath(path), this.mirror.pair(path), path);
    for (const { path, route } of found) {
      const twin = join(this.folder, "copy", route);
      if (holdsPackages(path)) this.packages.add(realPath(path), twin, path);
      // What is too large to copy is missing there, and is still not the user's.
      else if (
        this.mirror.pair(path, twin) &&
        isSmall(realPath(path), (inner) => !UNUSED_IN_SIBLING.test(basename(inner)))
      )
        this.siblings.push([realPath(path), twin]);
    }
    this.cargo = paths.some((path) => basename(path) === "Cargo.toml") ? claimCargoBuilds(repo) : undefined;
  }

  /** Makes the copy hold `tree` and the carried files, and nothing that an earlier command left. */
  hold(tree: string, { withoutOutputsSince: since, keepsPackages }: Holding = {}): void {
    const { mirror, checkout, carried } = this;
    const isFresh = (_: string, stats: Stats): boolean => {
      const isSo = since !== undefined && stats.isFile() && stats.mtimeMs >= since;
      if (isSo) this.writtenAt.add(stats.mtimeMs);
      return isSo;
    };
    try {
      mirror.restoreLinked();
      checkout.hold(tree, this.options.head, carried.keptIn(this.root), mirror);
      if (!keepsPackages) this.packages.sync(isFresh, String(since));
      carried.sync(
        this.root,
        mirror,
        (path) => checkout.tracks(path),
        (path, stats) => {
          if (since === undefined || !carried.isOutput(path, stats)) return isFresh(path, stats);
          walk(path, (inner, found) => !isFresh(inner, found));
          return true;
        },
      );
      for (const [from, to] of this.siblings) {
        mkdirSync(dirname(to), { recursive: true });
        mirror.sync(from, to, { leavesOut: (path) => UNUSED_IN_SIBLING.test(basename(path)) });
      }
    } catch (error) {
      if (!isDiskFull(error) && !/unable to (write|create)|No space left/.test(String(error))) throw error;
      const hint = "Free some space there, or set TMPDIR to a folder on a larger disk.";
      throw new TgpError("DISK_FULL", `There is no room in ${tempFolder()} for a copy of the project.`, hint);
    }
  }

  /** The environment for `script` in the copy, with each mention of the user's folders turned to their twins. */
  env(script: string, { installs = false, env = this.options.env } = {}): Env {
    const builds = this.cargo?.folder ?? join(this.folder, "cargo");
    const moved: Env = {
      ...this.mirror.relocatedEnv(env),
      // Cargo goes by file times, so a folder shared with another tree would hand over that tree's build.
      CARGO_TARGET_DIR: builds,
      CARGO_BUILD_BUILD_DIR: builds,
      // Python takes a cached module for fresh if its source has the same size and second.
      PYTHONDONTWRITEBYTECODE: "1",
      // Without a command that installs, the packages are the worktree's, whatever the tree's lock file says.
      ...(!installs && { UV_NO_SYNC: "1", pnpm_config_verify_deps_before_run: "false" }),
    };
    const needsOwnPython = /\bpip3?\b/.test(script) && activeEnvironments(env).length === 0;
    return needsOwnPython ? withNewEnvironment(moved, join(this.folder, "python")) : moved;
  }

  relocated(text: string): string {
    return this.mirror.relocated(text);
  }

  /** The tracked files that a command has changed in the copy. */
  edited(): string[] {
    return this.checkout.edited();
  }

  remove(): void {
    this.cargo?.release();
    this.packages.park();
    this.place.remove();
  }
}
