// A lock among the processes of one machine. A lock whose holder was killed counts as free.
import { mkdirSync, rmSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { isAlive } from "./background.ts";
import { errorCode, readIfThere } from "./files.ts";

export type Unlock = () => void;

const TOUCH_MS = 20_000;
// A lock file that is untouched for this long is abandoned, even if another process now has its id.
const SILENT_MS = 600_000;

/** Undefined where it is held, by this process too. */
export function tryLock(file: string): Unlock | undefined {
  if (!create(file) && !(clearIfStale(file) && create(file))) return undefined;
  const timer = setInterval(() => touch(file), TOUCH_MS).unref();
  return () => {
    clearInterval(timer);
    rmSync(file, { force: true });
  };
}

export function holderOf(file: string): number | undefined {
  const pid = Number(readIfThere(file));
  const touched = statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  return pid > 0 && isAlive(pid) && Date.now() - touched < SILENT_MS ? pid : undefined;
}

function create(file: string): boolean {
  mkdirSync(dirname(file), { recursive: true });
  try {
    writeFileSync(file, String(process.pid), { flag: "wx" });
    return true;
  } catch (error) {
    if (errorCode(error) === "EEXIST") return false;
    throw error;
  }
}

/** A file is empty for a moment while its holder makes it. */
function isStale(file: string): boolean {
  const stats = statSync(file, { throwIfNoEntry: false });
  if (!stats) return false;
  return stats.size === 0 ? Date.now() - stats.mtimeMs > TOUCH_MS : holderOf(file) === undefined;
}

/** Under a lock of its own, or a second process could remove the file that the first has just made. */
function clearIfStale(file: string): boolean {
  const unlock = isStale(file) ? tryLock(`${file}.clear`) : undefined;
  if (!unlock) return false;
  if (isStale(file)) rmSync(file, { force: true });
  unlock();
  return true;
}

function touch(file: string): void {
  try {
    utimesSync(file, new Date(), new Date());
  } catch {
    // Its folder was deleted.
  }
}
