// Git tells its hooks neither of --amend nor of --dry-run. Its command line does.
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { systemProgram } from "../../system/programs.ts";

interface Ancestor {
  parent: number;
  words: string[];
}

// A hook manager puts a few processes in between.
const FARTHEST = 16;
const WINDOWS_TABLE =
  "Get-CimInstance Win32_Process | % { $_.ProcessId, $_.ParentProcessId, $_.CommandLine -join ' ' }";

/** The words after `command` in the git that runs this hook. Undefined where that cannot be told. */
export function gitArguments(command: string): string[] | undefined {
  return process.platform === "linux"
    ? nearestGit(command, process.ppid, fromProc)
    : gitInTable(command, process.ppid, processTable());
}

/**
 * Under Git Bash, a parent process may be gone from the table, so the chain of parents can end before it reaches git.
 * The git that is wanted is still running: if only one line has this command, it is that one's.
 */
export function gitInTable(command: string, parent: number, table: Map<number, Ancestor>): string[] | undefined {
  const running = [...table.values()]
    .map(({ words }) => wordsAfter(command, words))
    .filter((words) => words !== undefined);
  const isOnly = new Set(running.map((words) => words.join(" "))).size === 1;
  return nearestGit(command, parent, (pid) => table.get(pid)) ?? (isOnly ? running[0] : undefined);
}

function nearestGit(
  command: string,
  parent: number,
  lookUp: (pid: number) => Ancestor | undefined,
): string[] | undefined {
  let ancestor = lookUp(parent);
  for (let depth = 0; ancestor && depth < FARTHEST; depth++, ancestor = lookUp(ancestor.parent)) {
    const words = wordsAfter(command, ancestor.words);
    if (words) return words;
  }
  return undefined;
}

function wordsAfter(command: string, words: string[]): string[] | undefined {
  const start = words.indexOf(command);
  const isGit = words.slice(0, Math.max(start, 0)).some((word) => /(^|[\\/"])git(\.exe)?"?$/i.test(word));
  return isGit ? words.slice(start + 1) : undefined;
}

function fromProc(pid: number): Ancestor | undefined {
  try {
    const parent = /^PPid:\s*(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1];
    return { parent: Number(parent), words: readFileSync(`/proc/${pid}/cmdline`, "utf8").split("\0") };
  } catch {
    return undefined;
  }
}

function processTable(): Map<number, Ancestor> {
  const options = { encoding: "utf8", windowsHide: true, maxBuffer: 2 ** 26 } as const;
  const { stdout } =
    process.platform === "win32"
      ? spawnSync(systemProgram("powershell"), ["-NoProfile", "-NonInteractive", "-Command", WINDOWS_TABLE], options)
      : spawnSync("ps", ["-A", "-ww", "-o", "pid=", "-o", "ppid=", "-o", "args="], options);
  const rows = (stdout ?? "").split("\n").map((line) => line.trim().split(/\s+/));
  return new Map(rows.map(([pid, parent, ...words]) => [Number(pid), { parent: Number(parent), words }]));
}
