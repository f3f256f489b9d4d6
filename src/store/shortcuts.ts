// Ways to save a git process. A shortcut may change how long a call takes, and nothing else.

import { existsSync, lstatSync, readFileSync, realpathSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { discover, type Location, REPOSITORY_VARIABLES, type Repository, repositoryAt } from "../git/repository.ts";
import type { RunState } from "../run/state.ts";
import type { Env } from "../system/environment.ts";
import { readDisposable, readIfThere, writeDisposable } from "../system/files.ts";
import { runFolder, worktreeRuns } from "./local.ts";
import { isRunId, looseTip, runRef } from "./refs.ts";

/** Whether an earlier call found no tracking ref for this run. Without this note, each call would have to ask git. */
export function isKnownUnshared(repo: Location, id: string): boolean {
  return existsSync(noteFile(repo, id));
}

export function noteUnshared(repo: Location, id: string): void {
  writeDisposable(noteFile(repo, id), "");
}

export function forgetUnshared(repo: Location, id: string): void {
  rmSync(noteFile(repo, id), { force: true });
}

function noteFile(repo: Location, id: string): string {
  return runFolder(repo, id, "unshared");
}

/** A guess that is right at the root of a main worktree, where it lets one git call find both the repository and the run. */
export function likelyCurrentRun(cwd: string): string | undefined {
  return worktreeRuns({ gitDir: join(cwd, ".git") })?.[0];
}

/** Caches the answer of `ask` until HEAD, the trunk, or the clone's shallow or grafted commits change. */
export function cachedUntilRefsMove<Answer>(
  repo: Location,
  { id, trunk }: Pick<RunState, "id" | "trunk">,
  ask: () => Answer,
): Answer {
  const key = refFiles(repo, trunk);
  const file = runFolder(repo, id, "base.json");
  const known = key === undefined ? undefined : readDisposable<{ key: string; answer: Answer }>(file);
  if (known && known.key === key) return known.answer;
  const answer = ask();
  if (key !== undefined && key === refFiles(repo, trunk)) writeDisposable(file, JSON.stringify({ key, answer }));
  return answer;
}

/** A cache key made of those refs' files. Undefined where files cannot show a change: with reftable, a symbolic ref or a merge. */
function refFiles({ gitDir, commonDir }: Location, trunk: string | null): string | undefined {
  if (existsSync(join(commonDir, "reftable")) || existsSync(join(gitDir, "MERGE_HEAD"))) return undefined;
  const head = readIfThere(join(gitDir, "HEAD"));
  const files = [/^ref: (.+)/.exec(head ?? "")?.[1], trunk].map((ref) => ref && join(commonDir, ref));
  const refs = files.map((file) => (file && existsSync(file) ? readIfThere(file) : undefined));
  if (refs.some((content) => content?.startsWith("ref:"))) return undefined;
  const others = ["packed-refs", "shallow", "info/grafts"].map((name) =>
    statSync(join(commonDir, name), { throwIfNoEntry: false }),
  );
  return JSON.stringify([head, refs, others.map((stats) => stats && [stats.ino, stats.size, stats.ctimeMs])]);
}

/**
 * `discover`, which looks up a run on the way; `tip` is set if `runName` is a run's whole id.
 * Even a call about no run gains by the default: where a run's ref is found as a file, no git process is needed.
 */
export function discoverWithRun(cwd: string, env: Env, runName = likelyCurrentRun(cwd)): ReturnType<typeof discover> {
  const ref = runName && isRunId(runName) ? runRef(runName) : undefined;
  return (ref && discoverPlain(cwd, env, ref)) || discover(cwd, env, ref);
}

/**
 * What `discover` would answer, without git, in the commonest case: the root of the user's own main worktree, and a ref
 * that is a file. Undefined wherever git could answer otherwise, or would refuse a repository that is someone else's.
 */
export function discoverPlain(cwd: string, env: Env, ref: string): { repo: Repository; tip: string } | undefined {
  if (REPOSITORY_VARIABLES.some((name) => env[name] !== undefined)) return undefined;
  try {
    const root = realpathSync.native(cwd);
    const gitDir = join(root, ".git");
    const isOwn = [root, gitDir]
      .map((path) => lstatSync(path))
      .every((it) => it.isDirectory() && it.uid === process.geteuid?.());
    const config = readFileSync(join(gitDir, "config"), "utf8").replace("bare = false", "");
    if (!isOwn || /worktree|bare|extensions/i.test(config) || existsSync(join(gitDir, "commondir"))) return undefined;
    const tip = looseTip(gitDir, ref);
    const location = { root, gitDir, commonDir: gitDir, objectsDir: join(gitDir, "objects") };
    return tip === undefined ? undefined : { repo: repositoryAt(location, env), tip };
  } catch {
    return undefined;
  }
}
