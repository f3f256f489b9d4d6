// The tracked files of the copy, and of each submodule in it.
import { cpSync, existsSync, mkdirSync, readlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { decodePath, GITLINK, listTree, objectSizes, readObjects, records } from "../../git/objects.ts";
import { discover, REPOSITORY_VARIABLES, type Repository } from "../../git/repository.ts";
import { editTree, OWN_INDEX } from "../../git/trees.ts";
import { orError, TgpError } from "../../run/errors.ts";
import type { Entry } from "../../run/events.ts";
import { without } from "../../system/environment.ts";
import { readIfThere } from "../../system/files.ts";
import { isInside, routeFrom } from "../../system/paths.ts";
import { removeFolder, withTempFolder } from "../../system/temp-folder.ts";
import { type Mirror, statsOf } from "./mirror.ts";

const LINK = "120000";

/** The paths of what the worktree holds besides `tree`. A folder stands for all that is in it. */
export function pathsBeside(repo: Repository, tree: string): string[] {
  const listed = withTempFolder("beside", (folder) => {
    const env = { GIT_INDEX_FILE: join(folder, "index") };
    repo.bytes([...OWN_INDEX, "read-tree", tree], { env });
    return repo.bytes([...OWN_INDEX, "ls-files", "-z", "--others", "--directory"], { env });
  });
  const own = records(listed).map((path) => join(repo.root, decodePath(path).replace(/\/$/, "")));
  return [...own, ...submodulesOf(repo, tree).flatMap(({ inner, commit }) => pathsBeside(inner, commit))];
}

/** Those that are checked out. */
function submodulesOf(repo: Repository, tree: string): { path: string; inner: Repository; commit: string }[] {
  return [...listTree(repo, tree)].flatMap(([path, { mode, blob }]) => {
    if (mode !== GITLINK || !existsSync(join(repo.root, path, ".git"))) return [];
    const inner = orError(() => discover(join(repo.root, path), without(repo.env, REPOSITORY_VARIABLES)).repo);
    return inner instanceof TgpError ? [] : { path, inner, commit: blob };
  });
}

export class Checkout {
  private listing: ReadonlyMap<string, NonNullable<Entry>> = new Map();
  private readonly submodules = new Map<string, Checkout>();
  /** The tracked files that have the worktree's own path written in them. */
  private readonly namingWorktree: string[];

  /** `own` is the tree that the worktree at `repo.root` holds. */
  constructor(
    private readonly repo: Repository,
    readonly root: string,
    private readonly own: string,
  ) {
    const found = repo.attempt(["grep", "-lzFI", "--no-color", "--no-recurse-submodules", "-e", repo.root, own, "--"]);
    this.namingWorktree = records(found.stdout).map((record) => decodePath(record.slice(own.length + 1)));
    this.makeRepository(null);
    // Some tests, and some builds, ask git for the latest tag.
    const tags = repo.text(["for-each-ref", "--format=%(objectname) %(refname)", "refs/tags"]);
    writeFileSync(join(root, ".git", "packed-refs"), tags && `${tags}\n`);
    const shallow = readIfThere(join(repo.commonDir, "shallow"));
    if (shallow) writeFileSync(join(root, ".git", "shallow"), shallow);
    for (const { path, inner, commit } of submodulesOf(repo, own))
      this.submodules.set(path, new Checkout(inner, join(root, path), commit));
  }

  /** Removes all that `tree` lacks, but for the paths in `kept`. `head` is what git, asked in the copy, gives as HEAD. */
  hold(tree: string, head: string | null, kept: string[], mirror: Mirror): void {
    this.makeRepository(head);
    const spared = [...kept, ...[...this.submodules.values()].map(({ root }) => root)]
      .filter((path) => isInside(this.root, path))
      .map((path) => `/${routeFrom(this.root, path).replace(/[\\*?[ ]/g, "\\$&")}\n`);
    const excludes = join(this.root, ".git", "spared");
    writeFileSync(excludes, spared.join(""));
    const left = this.git(["ls-files", "-z", "--others", "--directory", `--exclude-from=${excludes}`]);
    for (const path of records(left).map((record) => join(this.root, decodePath(record)))) this.clear(path, kept);
    this.listing = listTree(this.repo, tree);
    const checkedOut = orError(() => this.git(["read-tree", "--reset", "-u", tree]));
    if (checkedOut instanceof TgpError) this.holdWithUnstored(tree, checkedOut);

    for (const [path, { mode, blob }] of this.listing) {
      if (mode === GITLINK) this.holdSubmodule(path, blob, kept, mirror);
      const file = join(this.root, path);
      if (mode === LINK && statsOf(file)?.isSymbolicLink())
        mirror.link(join(this.repo.root, path), readlinkSync(file), file);
    }
    for (const path of this.namingWorktree)
      if (statsOf(join(this.root, path))?.isFile()) mirror.relocateIn(join(this.root, path));
  }

  /** Whether the tree that it holds has a file at this path of the copy. */
  tracks(file: string): boolean {
    if (this.listing.has(routeFrom(this.root, file))) return true;
    return [...this.submodules.values()].some((inner) => isInside(inner.root, file) && inner.tracks(file));
  }

  /** The tracked files that a command has changed in the copy. */
  edited(): string[] {
    return records(this.git(["ls-files", "-z", "--modified"])).map(decodePath);
  }

  /** Git lists a folder as a whole where it tracks nothing in it, even if it holds something that is kept. */
  private clear(path: string, kept: string[]): void {
    const bare = path.replace(/[\\/]$/, "");
    if (!kept.some((inner) => isInside(bare, inner))) removeFolder(bare);
  }

  private holdSubmodule(path: string, commit: string, kept: string[], mirror: Mirror): void {
    const inner = this.submodules.get(path);
    if (!inner) return;
    if (!readObjects(inner.repo, [commit])[0]) {
      const hint = `Fetch it: git -C ${path} fetch origin ${commit}`;
      throw new TgpError("NOT_FOUND", `The submodule ${path} lacks the commit ${commit.slice(0, 12)}.`, hint);
    }
    inner.hold(commit, commit, kept, mirror);
  }

  /** A repository of its own, which only reads the user's objects, serves tests that ask git for the root or HEAD. */
  private makeRepository(head: string | null): void {
    const git = (...parts: string[]): string => join(this.root, ".git", ...parts);
    for (const folder of [git("objects", "info"), git("refs")]) mkdirSync(folder, { recursive: true });
    writeFileSync(git("HEAD"), `${head ?? "ref: refs/heads/main"}\n`);
    writeFileSync(git("objects", "info", "alternates"), `${this.repo.objectsDir}\n`);
    const sha256 = "[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = sha256\n";
    writeFileSync(git("config"), this.own.length > 40 ? sha256 : "");
  }

  /** A snapshot knows a very large file by its id alone, so the content has to come from the worktree. */
  private holdWithUnstored(tree: string, failure: TgpError): void {
    const own = listTree(this.repo, this.own);
    const entries = [...this.listing].filter(
      ([path, { mode, blob }]) => mode !== GITLINK && own.get(path)?.blob === blob,
    );
    const stored = objectSizes(
      this.repo,
      entries.map(([, { blob }]) => blob),
    );
    const unstored = entries.filter(([, { blob }]) => !stored.has(blob)).map(([path]) => path);
    if (unstored.length === 0 || !unstored.every((path) => statsOf(join(this.repo.root, path)))) throw failure;
    this.git(["read-tree", "--reset", "-u", editTree(this.repo, tree, new Map(unstored.map((path) => [path, null])))]);
    for (const path of unstored) {
      mkdirSync(dirname(join(this.root, path)), { recursive: true });
      cpSync(join(this.repo.root, path), join(this.root, path));
    }
  }

  /** With the user's settings, so that line ends and filters give the files as the worktree has them. */
  private git(args: string[]): Buffer {
    const env = { GIT_WORK_TREE: this.root, GIT_INDEX_FILE: join(this.root, ".git", "index") };
    return this.repo.bytes([...OWN_INDEX, "-c", "core.longpaths=true", ...args], { env, cwd: this.root });
  }
}
