// From what was typed after `tgp why` to one commit.

import { realpathSync } from "node:fs";
import { resolve } from "node:path";
import { gitFailure, type Repository } from "../../git/repository.ts";
import { resolveCommit } from "../../git/trunk.ts";
import { TgpError } from "../../run/errors.ts";
import { oneLine } from "../../run/text.ts";
import { isThere } from "../../system/files.ts";
import { isInside, routeFrom } from "../../system/paths.ts";

export interface Commit {
  id: string;
  /** The first one. */
  parent: string | null;
  at: string;
  author: string;
  subject: string;
}

export interface Subject {
  /** Undefined where what was asked about is not committed. */
  commit: Commit | undefined;
  path?: string;
  line?: number;
  /** What the path was called in that commit. */
  pathThen?: string;
}

/** A file that is there comes before a commit of the same name, and that before a file that is gone. */
export function commitFor(repo: Repository, cwd: string, typed: string): Subject {
  const exists = (name: string): boolean => name !== "" && isThere(resolve(cwd, name));
  if (exists(typed)) return lastChange(repo, pathOf(repo, cwd, typed));
  // Compilers and editors add a column.
  const [, file = "", line] = /^(.+?):(\d{1,9})(?::\d+)?:?$/.exec(typed) ?? [];
  if (exists(file)) return blamed(repo, pathOf(repo, cwd, file), Number(line));
  const id = resolveCommit(repo, typed);
  if (id) return { commit: readCommit(repo, [id, "--"]) };
  const gone = typed === "" ? undefined : lastChange(repo, pathOf(repo, cwd, typed));
  if (gone?.commit) return gone;
  throw new TgpError(
    "NOT_FOUND",
    `"${oneLine(typed, 200)}" is no file and no commit here.`,
    "Give a path, a path and a line, or a commit: tgp why src/total.js:42",
  );
}

function pathOf(repo: Repository, cwd: string, name: string): string {
  const path = resolve(realpathSync(cwd), name);
  if (isInside(repo.root, path)) return routeFrom(repo.root, path).replace(/^\.$/, "");
  throw new TgpError(
    "USAGE",
    `${oneLine(name, 200)} is outside this repository.`,
    "Go to its repository, or pass -C <folder>.",
  );
}

function lastChange(repo: Repository, path: string): Subject {
  return { commit: readCommit(repo, ["HEAD", "--", path || "."]), path: path || ".", pathThen: path };
}

function blamed(repo: Repository, path: string, line: number): Subject {
  const args = ["-c", "core.quotePath=false", "blame", "--porcelain", "--no-textconv", `-L${line},${line}`, "--", path];
  const result = repo.attempt(args);
  if (result.status !== 0) {
    if (line === 0 || /has only \d+ line/.test(result.stderr)) {
      throw new TgpError(
        "NOT_FOUND",
        `${oneLine(path)} has no line ${line}.`,
        "Lines are counted from 1, in the file as it is now.",
      );
    }
    if (/no such (path|ref)/.test(result.stderr)) return { commit: undefined, path, line };
    throw gitFailure(args, result);
  }
  const output = result.stdout.toString();
  const id = output.slice(0, output.indexOf(" "));
  // Git quotes a name that has odd characters, and then a rename is not followed.
  const pathThen = /^filename ([^"].*)$/m.exec(output)?.[1] ?? path;
  return { commit: /^0+$/.test(id) ? undefined : readCommit(repo, [id, "--"]), path, line, pathThen };
}

function readCommit(repo: Repository, what: string[]): Commit | undefined {
  const format = ["--no-commit-header", "--encoding=UTF-8", "--format=%H%n%P%n%ct%n%an%n%s"];
  const [id, parents = "", time, author = "", subject = ""] =
    repo.maybe(["rev-list", "-1", ...format, ...what])?.split("\n") ?? [];
  if (!id) return undefined;
  return {
    id,
    parent: parents.split(" ")[0] || null,
    at: new Date(Number(time) * 1000).toISOString(),
    author,
    subject,
  };
}
