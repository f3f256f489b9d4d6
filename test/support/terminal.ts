import { spawn } from "node:child_process";
import { onTestFinished, vi } from "vitest";
import type { Folder } from "./sandbox.ts";
import { lacks } from "./tools.ts";

/** util-linux's `script` gives a command a terminal. Other systems' take other flags. */
export const NO_TERMINAL = process.platform !== "linux" || lacks("script", "-V");

/** Runs a shell command on a terminal of its own. */
export function onTerminal(folder: Folder, command: string) {
  const child = spawn("script", ["-qec", command, "/dev/null"], {
    cwd: folder.dir,
    env: { ...folder.env, NO_COLOR: "1" },
  });
  onTestFinished(() => void child.kill());
  let screen = "";
  child.stdout.setEncoding("utf8").on("data", (chunk) => {
    screen += chunk;
  });
  return {
    shows: (text: string | RegExp, times = 1) =>
      vi.waitUntil(
        () => (typeof text === "string" ? screen.split(text).length - 1 : (screen.match(text)?.length ?? 0)) >= times,
        { timeout: 60_000 },
      ),
    type: (keys: string) => child.stdin.write(keys),
    /** As when its window is closed. */
    close: () => child.kill("SIGKILL"),
    ended: new Promise((done) => child.on("close", (code) => done({ code, screen: screen.replaceAll("\r\n", "\n") }))),
  };
}
