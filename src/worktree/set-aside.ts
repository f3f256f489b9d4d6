// Untracked files that are not the run's work. The ref holds digests of their paths, since even a name can be private.
import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Repository } from "../git/repository.ts";
import type { RunState } from "../run/state.ts";
import { runFolder, worktreeId } from "../store/local.ts";
import { homeFolder } from "../system/environment.ts";
import { readDisposable, readIfThere, writeDisposable, writeWhole } from "../system/files.ts";
import { sha256 } from "../system/hashes.ts";
import { isTemplate } from "./env-files.ts";

const SECRET_FILE =
  /(^|\/)(\.env[^/]*|\.netrc|\.npmrc|\.pypirc|\.pgpass|credentials(\.json)?|id_(rsa|dsa|ecdsa|ed25519)(_sk)?|[^/]*\.(pem|key|p12|pfx|jks|keystore|ppk))$/i;

export function pathDigest(runId: string, path: string): string {
  return sha256(`${runId}\0${path}`).slice(0, 12);
}

export function setAsideTest(repo: Repository, state: RunState): (path: string) => boolean {
  const digests = new Set([...state.set_aside, ...unrecordedAside(repo, state)]);
  const looksSecret = (path: string): boolean => SECRET_FILE.test(path) && !isTemplate(path);
  return (path) => looksSecret(path) || (digests.size > 0 && digests.has(pathDigest(state.id, path)));
}

/** What gates made in this clone that no event has recorded yet, as after `check`. */
export function unrecordedAside(repo: Repository, state: RunState): string[] {
  const digests = readDisposable<unknown>(runFolder(repo, state.id, "aside.json"));
  if (!Array.isArray(digests)) return [];
  const recorded = new Set(state.set_aside);
  return digests.filter((digest) => typeof digest === "string" && !recorded.has(digest));
}

export function setAside(repo: Repository, state: RunState, paths: readonly string[]): void {
  if (paths.length === 0) return;
  const digests = new Set([...unrecordedAside(repo, state), ...paths.map((path) => pathDigest(state.id, path))]);
  writeDisposable(runFolder(repo, state.id, "aside.json"), JSON.stringify([...digests]));
}

/** The ignore rules from outside the tree, as they were at the start: a rule added later must not hide the run's files. */
export function frozenExcludes(repo: Repository, runId: string, atStart?: RunState["ignore_rules"]): string {
  const file = runFolder(repo, runId, "excludes");
  if (existsSync(file)) return file;
  // Where the copy was deleted, the run's digests tell which of today's rules it had.
  const known = atStart?.worktree === worktreeId(repo) ? new Set(atStart.digests) : undefined;
  const rules = rulesIn(outsideExcludes(repo)).filter((rule) => known?.has(pathDigest(runId, rule)) ?? true);
  writeWhole(file, rules.map((rule) => `${rule}\n`).join(""));
  return file;
}

export function ruleDigests(repo: Repository, runId: string): string[] {
  return rulesIn(readIfThere(frozenExcludes(repo, runId)) ?? "").map((rule) => pathDigest(runId, rule));
}

function rulesIn(text: string): string[] {
  return text.split(/\r?\n/).filter((line) => line.trim() !== "" && !line.startsWith("#"));
}

export function outsideExcludes(repo: Repository): string {
  const configHome = repo.env.XDG_CONFIG_HOME || join(homeFolder(repo.env), ".config");
  const personal = repo.maybe(["config", "--type=path", "core.excludesFile"]) ?? join(configHome, "git", "ignore");
  const sources = [resolve(repo.root, personal), join(repo.commonDir, "info", "exclude")];
  return sources.map((source) => `${readIfThere(source)?.replace(/^\uFEFF/, "") ?? ""}\n`).join("");
}

/** Of the paths that a capture left out, those that no event has recorded yet. */
export function newlyAside(state: RunState, leftOut: readonly string[]): string[] {
  const recorded = new Set(state.set_aside);
  return leftOut.filter((path) => !recorded.has(pathDigest(state.id, path)));
}
