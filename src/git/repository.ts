// Every call to git on this repository goes through here, so that all get the same environment and errors.

import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { TgpError } from "../run/errors.ts";
import { type Env, without } from "../system/environment.ts";
import { errorCode } from "../system/files.ts";
import { systemProgram } from "../system/programs.ts";

const OLDEST_GIT = [2, 39] as const;

/** The variables by which a hook's environment points at one repository. */
const LOCATION_VARIABLES = [
  "GIT_DIR",
  "GIT_WORK_TREE",
  "GIT_IMPLICIT_WORK_TREE",
  "GIT_COMMON_DIR",
  "GIT_INDEX_FILE",
  "GIT_PREFIX",
  "GIT_INTERNAL_SUPER_PREFIX",
  "GIT_GRAFT_FILE",
  "GIT_SHALLOW_FILE",
  "GIT_REPLACE_REF_BASE",
];

/** All that `git rev-parse --local-env-vars` lists. A gate's command must inherit none of them. */
export const REPOSITORY_VARIABLES = [
  ...LOCATION_VARIABLES,
  "GIT_OBJECT_DIRECTORY",
  "GIT_ALTERNATE_OBJECT_DIRECTORIES",
  "GIT_CONFIG",
  "GIT_CONFIG_PARAMETERS",
  "GIT_CONFIG_COUNT",
  "GIT_NO_REPLACE_OBJECTS",
];

const PATHSPEC_VARIABLES = ["GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS"];

const FIXED = {
  LC_ALL: "C",
  // A replace ref could make a commit look like another.
  GIT_NO_REPLACE_OBJECTS: "1",
  // Without this, reading commands refresh the user's index.
  GIT_OPTIONAL_LOCKS: "0",
  GIT_LITERAL_PATHSPECS: "1",
  GIT_DIFF_OPTS: undefined,
};

// tgp's worktrees and copies lie deeper than the checkout, whose paths may only just fit Windows' 260 characters.
const LONG_PATHS = process.platform === "win32" ? ["-c", "core.longpaths=true"] : [];

/** For a git that writes objects. It takes and frees 256 KB for each, and glibc would return that to the system each time. */
export const KEEPING_MEMORY: Env = { MALLOC_TRIM_THRESHOLD_: "8000000" };

export interface GitOptions {
  input?: string | Uint8Array;
  env?: Env;
  cwd?: string;
}

export interface GitResult {
  status: number;
  stdout: Buffer;
  stderr: string;
}

export interface Location {
  /** The worktree's root. */
  root: string;
  /** This worktree's git folder, and the one that all worktrees share. */
  gitDir: string;
  commonDir: string;
  objectsDir: string;
}

export class Repository implements Location {
  readonly root: string;
  readonly gitDir: string;
  readonly commonDir: string;
  readonly objectsDir: string;
  /** The environment in which git is called. */
  readonly env: Env;
  /** Further variables for a fetch or a push alone, so that no hook of a local command inherits them. */
  credentials?: Env;

  constructor({ root, gitDir, commonDir, objectsDir }: Location, env: Env) {
    this.root = root;
    this.gitDir = gitDir;
    this.commonDir = commonDir;
    this.objectsDir = objectsDir;
    this.env = env;
  }

  /** Runs git, whatever its exit code. */
  attempt(args: readonly string[], { input, env, cwd = this.root }: GitOptions = {}): GitResult {
    return spawnGit(args, cwd, env ? { ...this.env, ...env } : this.env, input);
  }

  bytes(args: readonly string[], options?: GitOptions): Buffer {
    const result = this.attempt(args, options);
    if (result.status !== 0) throw gitFailure(args, result);
    return result.stdout;
  }

  /** Git's output, less the final line break. */
  text(args: readonly string[], options?: GitOptions): string {
    return this.bytes(args, options).toString().replace(/\n$/, "");
  }

  /** For questions that git answers with "no" by its exit code. */
  maybe(args: readonly string[], options?: GitOptions): string | undefined {
    const { status, stdout } = this.attempt(args, options);
    return status === 0 ? stdout.toString().replace(/\n$/, "") : undefined;
  }

  /** The same repository, reading its objects but writing new ones to `folder`, which is made if need be. */
  withObjectFolder(folder: string): Repository {
    mkdirSync(folder, { recursive: true });
    const quoted = `"${this.objectsDir.replace(/["\\]/g, "\\$&")}"`;
    const inherited = this.env.GIT_ALTERNATE_OBJECT_DIRECTORIES;
    const alternates = inherited ? `${quoted}${process.platform === "win32" ? ";" : ":"}${inherited}` : quoted;
    return new Repository(this, {
      ...this.env,
      GIT_OBJECT_DIRECTORY: folder,
      GIT_ALTERNATE_OBJECT_DIRECTORIES: alternates,
    });
  }
}

/** Finds the repository around `cwd`. The same git call can look up one ref, which saves most commands a process. */
export function discover(cwd: string, env: Env, ref?: string): { repo: Repository; tip: string | undefined } {
  if (!existsSync(cwd)) throw new TgpError("FILE_NOT_FOUND", `The folder ${cwd} does not exist.`, "Check the path.");
  const queries = ["--show-toplevel", "--git-dir", "--git-common-dir", "--git-path", "objects"];
  const args = ["rev-parse", "--path-format=absolute", ...queries, ...(ref ? ["--verify", "--quiet", ref] : [])];
  const { status, stdout, stderr } = spawnGit(args, cwd, { ...without(env, PATHSPEC_VARIABLES), ...FIXED });
  const [root, gitDir, commonDir, objectsDir, tip] = stdout.toString().split("\n");
  if (root?.startsWith("--")) throw gitTooOld("This git");
  if (status > 1 || !root || !gitDir || !commonDir || !objectsDir) {
    throw new TgpError(
      "NOT_A_REPOSITORY",
      `${cwd} is not in a git worktree that can be used (${stderr.trim().replace(/^fatal: /, "")}).`,
      "tgp keeps its runs in git. Go to your repository, pass -C <folder>, or make one here: git init",
    );
  }
  const location = {
    root: resolve(root),
    gitDir: resolve(gitDir),
    commonDir: resolve(commonDir),
    objectsDir: resolve(objectsDir),
  };
  return { repo: repositoryAt(location, env), tip: tip || undefined };
}

export function repositoryAt(location: Location, env: Env): Repository {
  const inherited = without(env, [...PATHSPEC_VARIABLES, ...LOCATION_VARIABLES]);
  return new Repository(location, { ...inherited, ...FIXED, GIT_DIR: location.gitDir, GIT_WORK_TREE: location.root });
}

/** The folder for what is local to this clone. */
export function localFolder(repo: Location, ...parts: string[]): string {
  return join(repo.commonDir, "tgp", ...parts);
}

export function gitVersion(repo: Repository): [number, number] {
  const [, major, minor] = /(\d+)\.(\d+)/.exec(repo.text(["version"])) ?? [];
  return [Number(major), Number(minor)];
}

/** An older git silently ignores the setting that makes writes survive a crash. */
export function assertGitIsRecent(repo: Repository, [major, minor] = gitVersion(repo)): void {
  const [oldestMajor, oldestMinor] = OLDEST_GIT;
  if (major < oldestMajor || (major === oldestMajor && minor < oldestMinor)) throw gitTooOld(`git ${major}.${minor}`);
}

function gitTooOld(which: string): TgpError {
  return new TgpError("GIT_UNUSABLE", `${which} is too old for tgp.`, `Install git ${OLDEST_GIT.join(".")} or newer.`);
}

function spawnGit(args: readonly string[], cwd: string, env: Env, input?: string | Uint8Array): GitResult {
  const stdio = [input === undefined ? "ignore" : "pipe", "pipe", "pipe"] as const;
  const options = { cwd, env, input, stdio: [...stdio], maxBuffer: 2 ** 31, windowsHide: true };
  const { error, status, stdout, stderr } = spawnSync(systemProgram("git"), [...LONG_PATHS, ...args], options);
  if (errorCode(error) === "ENOENT" && existsSync(cwd)) {
    throw new TgpError("GIT_UNUSABLE", "git was not found on PATH.", `Install git ${OLDEST_GIT.join(".")} or newer.`);
  }
  // EPIPE only says that git stopped reading; its exit code says why.
  if (error && errorCode(error) !== "EPIPE" && errorCode(error) !== "EOF") throw error;
  return { status: status ?? 128, stdout, stderr: stderr.toString() };
}

export function gitFailure(args: readonly string[], { stderr, status }: GitResult): TgpError {
  const command = args.find((arg, index) => !arg.startsWith("-") && args[index - 1] !== "-c");
  const said = stderr.trim().split("\n").slice(0, 5).join(" ") || `exit code ${status}`;
  return new TgpError("GIT_FAILED", `git ${command} failed: ${said}`, "Mend what git reports, then call again.");
}
