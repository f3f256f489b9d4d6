// Notices when a run's ref moves: at once through chokidar, and within seconds where file events do not arrive.
import { statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { watch } from "chokidar";
import type { Location } from "../git/repository.ts";
import { isRunId, RUNS } from "../store/refs.ts";
import { elapsed } from "../system/clock.ts";

const POLL_MS = 500;
const QUIET_MS = 3000;

/** `onChange` is given the run's id where the ref format tells it. It may be called when nothing changed. */
export async function watchRuns({ commonDir }: Location, onChange: (id?: string) => void): Promise<void> {
  const loose = resolve(commonDir, RUNS);
  const tables = join(commonDir, "reftable", "tables.list");
  const shared = [join(commonDir, "packed-refs"), tables];
  // Git removes and remakes these as it packs. Only they are tracked: the files in them may be thousands.
  const folders = new Set([commonDir, join(commonDir, "refs"), dirname(loose), loose, dirname(tables)]);
  let heard = Number.NEGATIVE_INFINITY;
  const notice = (id?: string): void => {
    heard = elapsed();
    onChange(id);
  };

  const watcher = watch(commonDir, { ignored: (path) => !folders.has(resolve(path)), ignoreInitial: true, depth: 3 });
  watcher.on("raw", (_event, name, details) => {
    const folder = typeof details === "object" && details && "watchedPath" in details ? details.watchedPath : "";
    const path = resolve(String(folder), name ?? "");
    if (shared.includes(path)) notice();
    else if (dirname(path) === loose && isRunId(basename(path))) notice(basename(path));
  });
  // A ref may be written into a new folder before that folder is watched.
  watcher.on("addDir", () => {
    notice();
    setTimeout(notice, 50).unref();
  });
  // Too many watches, say. The poll goes on.
  watcher.on("error", () => {});

  let seen = stampOf([loose, ...shared]);
  setInterval(() => {
    // While events arrive, the look at every ref is put off.
    if (elapsed() - heard < QUIET_MS) return;
    const stamp = stampOf([loose, ...shared]);
    if (stamp !== seen) onChange();
    seen = stamp;
  }, POLL_MS).unref();
  await new Promise<void>((ready) => watcher.once("ready", ready).once("error", () => ready()));
}

/** Git moves a ref by renaming a file into place, which changes the time of its folder. */
function stampOf(paths: string[]): string {
  return paths
    .map((path) => {
      try {
        const stats = statSync(path, { throwIfNoEntry: false });
        // Some file systems keep whole seconds, and would hide a second change within one.
        return stats && [stats.ino, stats.size, stats.mtimeMs, Date.now() - stats.mtimeMs < 2000];
      } catch {
        return undefined;
      }
    })
    .join();
}
