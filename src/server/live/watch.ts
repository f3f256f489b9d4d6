// Notices when a run's ref moves: at once through chokidar, and within seconds where file events do not arrive.
import { statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { watch } from "chokidar";
import type { Location } from "../../git/repository.ts";
import { isRunId, RUNS } from "../../store/refs.ts";
import { elapsed } from "../../system/clock.ts";

const POLL_MS = 500;
const QUIET_MS = 3000;

/** `onChange` may be called when nothing changed. */
export async function watchRuns(repo: Location, onChange: () => void): Promise<void> {
  const { commonDir } = repo;
  const { loose, packed, tables } = refPlaces(repo);
  // Git removes and remakes these as it packs. Only they are tracked: the files in them may be thousands.
  const folders = new Set([commonDir, join(commonDir, "refs"), dirname(loose), loose, dirname(tables)]);
  let lastEventAt = Number.NEGATIVE_INFINITY;
  const notice = (): void => {
    lastEventAt = elapsed();
    onChange();
  };

  const watcher = watch(commonDir, { ignored: (path) => !folders.has(resolve(path)), ignoreInitial: true, depth: 3 });
  watcher.on("raw", (_event, name, details) => {
    const folder = typeof details === "object" && details && "watchedPath" in details ? details.watchedPath : "";
    const path = resolve(String(folder), name ?? "");
    if (path === packed || path === tables || (dirname(path) === loose && isRunId(basename(path)))) notice();
  });
  // A ref may be written into a new folder before that folder is watched.
  watcher.on("addDir", () => {
    notice();
    setTimeout(notice, 50).unref();
  });
  // Too many watches, say. The poll goes on.
  watcher.on("error", () => {});

  let seen = refsStamp(repo);
  setInterval(() => {
    // While events arrive, the look at every ref is put off.
    if (elapsed() - lastEventAt < QUIET_MS) return;
    const stamp = refsStamp(repo);
    if (stamp !== seen) onChange();
    seen = stamp;
  }, POLL_MS).unref();
  await new Promise<void>((ready) => watcher.once("ready", ready).once("error", () => ready()));
}

function refPlaces({ commonDir }: Location): Record<"loose" | "packed" | "tables", string> {
  return {
    loose: resolve(commonDir, RUNS),
    packed: join(commonDir, "packed-refs"),
    tables: join(commonDir, "reftable", "tables.list"),
  };
}

/** Differs once any run's ref has moved: git moves a ref by renaming a file into place, which changes the time of its folder. */
export function refsStamp(repo: Location): string {
  return Object.values(refPlaces(repo))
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
