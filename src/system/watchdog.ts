// No handler runs when tgp is killed outright, but its pipes close. A watchdog waits for that, and ends what tgp started.
import { spawn } from "node:child_process";

export interface Watchdog {
  /** Besides the group, it ends each process that has `mark` in its environment, such as a server that left the group. */
  watch: (group: number, mark?: string) => void;
  /** Ends them now, and waits for that. */
  trigger: () => Promise<unknown>;
  dismiss: () => void;
}

const SCRIPT = `read group mark || exit; read end
marked() {
  if [ -z "$mark" ]; then pids=; kill -s 0 -- "-$group" && pids="-$group"
  elif [ -e /proc/self/environ ]; then
    pids=; for file in $(grep -lsF "$mark" /proc/[0-9]*/environ); do file=\${file%/*}; pids="$pids \${file##*/}"; done
  else pids=$(ps -AEww -o pid= -o command= | grep -F "$mark" | grep -v " grep -F " | awk '{print $1}'); fi
}
marked; kill -s TERM -- "-$group" $pids
turns=20
while [ -n "$pids" ] && [ $((turns -= 1)) -ge 0 ]; do sleep 0.1; marked; done
kill -s KILL -- "-$group" $pids`;

/** Windows has none. */
export function startWatchdog(): Watchdog | undefined {
  if (process.platform === "win32") return undefined;
  const shell = spawn("/bin/sh", ["-c", SCRIPT], {
    cwd: "/",
    env: { PATH: process.env.PATH, LC_ALL: "C" },
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  const ended = new Promise((resolve) => shell.on("exit", resolve).on("error", resolve));
  shell.stdin.on("error", () => {});
  return {
    watch: (group, mark = "") => shell.stdin.write(`${group} ${mark}\n`),
    trigger: () => {
      shell.stdin.end();
      return ended;
    },
    dismiss: () => shell.kill("SIGKILL"),
  };
}
