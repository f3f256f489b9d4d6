import { chmodSync, lstatSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { tempFolder } from "./environment.ts";
import { errorCode } from "./files.ts";

const NAMES_ITS_PROCESS = /^tgp-[a-z-]+-(\d+)-\w{6}$/;

/** A new private folder. Its name has this process's id, so that `removeAbandoned` can tell when it is no longer used. */
export function makeTempFolder(purpose: string): string {
  return mkdtempSync(join(tempFolder(), `tgp-${purpose}-${process.pid}-`));
}

/** Gives `use` a new private folder, and removes it when `use` has returned, or its promise has settled. */
export function withTempFolder<Result>(purpose: string, use: (folder: string) => Result): Result {
  const folder = makeTempFolder(purpose);
  const remove = (): boolean => removeFolder(folder);
  let result: Result | undefined;
  try {
    result = use(folder);
    return result instanceof Promise ? (result.finally(remove) as Result) : result;
  } finally {
    if (!(result instanceof Promise)) remove();
  }
}

/** Removes the temporary folders of calls that were killed. */
export function removeAbandoned(): void {
  for (const name of readdirSync(tempFolder())) {
    const pid = NAMES_ITS_PROCESS.exec(name)?.[1];
    if (pid && hasEnded(Number(pid))) removeFolder(join(tempFolder(), name));
  }
}

export function hasEnded(pid: number): boolean {
  try {
    return !process.kill(pid, 0);
  } catch (error) {
    return errorCode(error) === "ESRCH";
  }
}

/** Says whether it is gone. Tests and Go's module cache leave folders that are read-only. */
export function removeFolder(folder: string): boolean {
  const open = (path: string): void => {
    if (!lstatSync(path).isDirectory()) return;
    chmodSync(path, 0o700);
    for (const name of readdirSync(path)) open(join(path, name));
  };
  for (const prepare of [undefined, open]) {
    try {
      prepare?.(folder);
      rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
      return true;
    } catch {
      // It is another user's, or a process still writes there.
    }
  }
  return false;
}

/** For a folder of things that tgp can do without. */
export function keepNewest(folder: string, most: number): void {
  try {
    const entries = readdirSync(folder).map((name) => ({ name, time: lstatSync(join(folder, name)).mtimeMs }));
    for (const { name } of entries.sort((a, b) => b.time - a.time).slice(most)) removeFolder(join(folder, name));
  } catch {
    // Another process is removing them, or the folder is read-only.
  }
}
