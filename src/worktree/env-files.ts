// The values in the worktree's untracked .env files, which a failing test may print and an agent then quote.

import { existsSync, readdirSync, statSync } from "node:fs";
import { basename, dirname, join, posix } from "node:path";
import { parseEnv } from "node:util";
import { decodePath, records } from "../git/objects.ts";
import type { GitOptions, Repository } from "../git/repository.ts";
import { remembered } from "../run/maps.ts";
import { checkoutOf } from "../store/local.ts";
import { decodeText, readUpTo } from "../system/files.ts";
import { isSecretVariable, SHORTEST_SECRET } from "../system/masking.ts";

const ENV_FILE = /(^|\/)(\.env[^/]*|[^/]*\.env|\.dev\.vars)$/i;
const TEMPLATE = /[.-](example|sample|template|dist|defaults)$/i;
const MOST_BYTES = 1024 * 1024;
/** A word, a version, an address on this machine or a relative path. */
const SETTING =
  /^([A-Za-z]{1,15}|v?\d+(\.\d+)+([-+][\w.]+)?|(\w+:\/\/)?(localhost|127\.0\.0\.1)[\w:/.-]*|\.\/[\w/.-]*)$/;
const SHORTEST = 8;

/** An example of a secret file, such as .env.example, is meant to be committed. */
export function isTemplate(path: string): boolean {
  return TEMPLATE.test(path);
}

/**
 * Gives the function that finds these values in a text. A value that is committed anyway is no secret.
 * With the `listing` of a snapshot that was just taken, a worktree that has no such file costs no git process.
 */
export function envFileSecrets(repo: Repository, listing?: Buffer): (text: string) => string[] {
  let values: string[] | undefined;
  const committed = new Map<string, boolean>();
  return (text) => {
    if (text.length < SHORTEST_SECRET) return [];
    values ??= [
      ...(listing && !mayHaveEnvFile(repo, listing) ? [] : valuesIn(repo.root, untracked(repo))),
      ...valuesOfCheckouts(repo),
    ];
    return values
      .filter((value) => text.includes(value))
      .filter((value) => !remembered(committed, value, () => isCommitted(repo, value)));
  };
}

/** Looks where `untracked` does: in each folder that holds a tracked file, at any depth. */
function mayHaveEnvFile({ root }: Repository, listing: Buffer): boolean {
  const folders = new Set(["."]);
  for (const [, folder = ""] of listing.toString().matchAll(/\t([^\0]*)\//g)) folders.add(folder);
  for (const folder of folders) folders.add(posix.dirname(folder));
  try {
    return [...folders].some((folder) => readdirSync(`${root}/${folder}`).some(isEnvFile));
  } catch {
    return true;
  }
}

function isEnvFile(path: string): boolean {
  return ENV_FILE.test(path) && !isTemplate(path);
}

/** From a linked worktree, an agent or a test can read the files of the checkout that it was made from. */
function valuesOfCheckouts(repo: Repository): string[] {
  if (repo.gitDir === repo.commonDir) return [];
  const main = basename(repo.commonDir) === ".git" ? dirname(repo.commonDir) : undefined;
  return [...new Set([main, checkoutOf(repo)])].flatMap((cwd) => {
    if (cwd === undefined || !existsSync(join(cwd, ".git"))) return [];
    return valuesIn(cwd, untracked(repo, { cwd, env: { GIT_DIR: undefined, GIT_WORK_TREE: undefined } }));
  });
}

/** Ignored files too, but not those inside a folder of which git tracks nothing, such as node_modules. */
function untracked(repo: Repository, options?: GitOptions): string[] {
  return records(repo.bytes(["ls-files", "-z", "--others", "--directory"], options)).map(decodePath);
}

function valuesIn(root: string, paths: string[]): string[] {
  return paths
    .filter(isEnvFile)
    .flatMap((path) => variablesOf(join(root, path)))
    .filter(([name, value]) => isSecretVariable(name, value) || (value.length >= SHORTEST && !SETTING.test(value)))
    .map(([, value]) => value);
}

function variablesOf(file: string): [name: string, value: string][] {
  try {
    // A secrets manager may put a pipe there, and reading that would hang.
    if (!statSync(file).isFile()) return [];
    const text = decodeText(readUpTo(file, MOST_BYTES)).replaceAll("\r\n", "\n");
    return Object.entries(parseEnv(text)).map(([name, value]) => [name, String(value).trim()]);
  } catch {
    return [];
  }
}

function isCommitted(repo: Repository, value: string): boolean {
  // Git would take each line for a pattern of its own.
  if (value.includes("\n")) return false;
  const options = { input: value, env: { GIT_NO_LAZY_FETCH: "1" } };
  return repo.attempt(["grep", "-q", "-F", "-f", "-", "HEAD", "--"], options).status === 0;
}
