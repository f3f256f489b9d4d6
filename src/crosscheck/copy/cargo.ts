// Where cargo builds for a copy. One copy at a time builds where earlier ones did, which spares it the dependencies.
import { existsSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { localFolder, type Repository } from "../../git/repository.ts";
import { readDisposable } from "../../system/files.ts";
import { hasEnded } from "../../system/temp-folder.ts";

const lockOf = (repo: Repository): string => localFolder(repo, "cargo.lock");

/** The folder of cargo's kept builds, unless a copy holds it. */
export function unheldCargoBuilds(repo: Repository): string[] {
  return existsSync(lockOf(repo)) && !isAbandoned(repo) ? [] : [localFolder(repo, "cargo")];
}

/** Cargo goes by file times, and a new copy's files are always newer than the builds. Undefined if another holds them. */
export function claimCargoBuilds(repo: Repository): { folder: string; release: () => void } | undefined {
  const lock = lockOf(repo);
  const release = (): void => rmSync(lock, { force: true });
  try {
    if (isAbandoned(repo)) release();
    mkdirSync(dirname(lock), { recursive: true });
    writeFileSync(lock, String(process.pid), { flag: "wx" });
  } catch {
    return undefined;
  }
  return { folder: localFolder(repo, "cargo"), release };
}

function isAbandoned(repo: Repository): boolean {
  const holder = readDisposable<number>(lockOf(repo));
  return typeof holder !== "number" || hasEnded(holder);
}
