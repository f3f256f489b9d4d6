// Ways to save a git process. A shortcut may change how long a call takes, and nothing else.

import { existsSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import type { Location } from "../git/repository.ts";
import type { RunState } from "../run/state.ts";
import { readDisposable, readIfThere, writeDisposable } from "../system/files.ts";
import { runFolder, worktreeRuns } from "./local.ts";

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
export function cachedUntilRefsMove<Answer>(repo: Location, { id, trunk }: RunState, ask: () => Answer): Answer {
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
  const refs = [/^ref: (.+)/.exec(head ?? "")?.[1], trunk].map((ref) => ref && readIfThere(join(commonDir, ref)));
  if (refs.some((content) => content?.startsWith("ref:"))) return undefined;
  const others = ["packed-refs", "shallow", "info/grafts"].map((name) =>
    statSync(join(commonDir, name), { throwIfNoEntry: false }),
  );
  return JSON.stringify([head, refs, others.map((stats) => stats && [stats.ino, stats.size, stats.ctimeMs])]);
}
