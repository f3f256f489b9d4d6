// The folder that holds a copy. It has the same path in each call, since Go's and other build caches are keyed by path.
import { type ChildProcess, spawn } from "node:child_process";
import { readdirSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { tempFolder } from "../../system/environment.ts";
import { readDisposable } from "../../system/files.ts";
import { sha256 } from "../../system/hashes.ts";
import { realPath } from "../../system/paths.ts";
import { hasEnded, makeTempFolder, removeAbandoned, removeFolder } from "../../system/temp-folder.ts";

export interface Place {
  folder: string;
  remove: () => void;
}

const PLACE = /^tgp-copy-\w{8}\.\d+$/;
const MOST_AT_ONCE = 32;

/**
 * Its input ends when tgp does. It moves the folder away first, since the next call may want that path at once.
 * A command in the copy may outlive tgp by two seconds, and make the folder anew.
 */
const SWEEPER = `read end; gone=$(dirname "$1")/tgp-copy-$2-killed
[ "$(cat "$1/owner")" = "$2" ] && mv "$1" "$gone"; rm -rf "$gone"
sleep 3; chmod -R u+rwX "$gone"; rm -rf "$gone"; [ -e "$1/owner" ] || rm -rf "$1"`;

/** `project` is any text that tells one repository from another. Calls that run at the same time get different places. */
export function claimPlace(project: string): Place {
  removeLeftovers();
  const draft = realPath(makeTempFolder("copy"));
  writeFileSync(join(draft, "owner"), String(process.pid));
  const folder = moved(draft, join(dirname(draft), `tgp-copy-${sha256(project).slice(0, 8)}`));
  const sweeper = process.platform === "win32" ? undefined : startSweeper(folder);
  const remove = (): void => {
    const isGone = removeFolder(tryRename(folder, draft) ? draft : folder);
    if (isGone) sweeper?.kill("SIGKILL");
    else sweeper?.stdin?.end();
    sweeper?.unref();
  };
  return { folder, remove };
}

/** Removes what calls left in the temporary folder that were killed together with their sweeper, as by a power cut. */
export function removeLeftovers(): void {
  removeAbandoned();
  for (const name of readdirSync(tempFolder()).filter((name) => PLACE.test(name))) {
    const owner = readDisposable<number>(join(tempFolder(), name, "owner"));
    if (typeof owner !== "number" || hasEnded(owner)) removeFolder(join(tempFolder(), name));
  }
}

/** A rename fails where the path is taken, so no two calls get the same one. */
function moved(draft: string, stem: string): string {
  for (let number = 0; number < MOST_AT_ONCE; number++) {
    if (tryRename(draft, `${stem}.${number}`)) return `${stem}.${number}`;
  }
  return draft;
}

export function tryRename(from: string, to: string): boolean {
  try {
    renameSync(from, to);
    return true;
  } catch {
    return false;
  }
}

function startSweeper(folder: string): ChildProcess {
  const sweeper = spawn("/bin/sh", ["-c", SWEEPER, "sh", folder, String(process.pid)], {
    cwd: "/",
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  sweeper.on("error", () => {}).stdin.on("error", () => {});
  return sweeper;
}
