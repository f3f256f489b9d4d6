import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { dirname } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { CommandLog } from "../../src/system/command-log.ts";
import { gitBash } from "../../src/system/shells.ts";
import { gate, logFileOf } from "../support/gates.ts";
import { type Folder, sandbox, WINDOWS } from "../support/sandbox.ts";

const folder = () => sandbox().folder("work");
const inNode = (work, run, keys, context) => gate(work, "command", { shell: "node", run, ...keys }, context);
const inBash = (work, run, keys, context) => gate(work, "command", { shell: "bash", run, ...keys }, context);

test.each([
  ["0", {}, []],
  ["process.exit(3)", { expect_exit: "3" }, []],
  ["throw 1", { expect_exit: "nonzero" }, []],
  ["import fs from 'node:fs'; await fs.promises.stat('.')", {}, []],
  ["process.exit(require('fs').readFileSync(0).length)", {}, []],
  [`/*${"x".repeat(200_000)}*/ require("fs"); process.exit(4)`, { expect_exit: 4 }, []],
  ["process.exit(2)", {}, ["command: exit code 2, expected 0"]],
  ["0", { expect_exit: "nonzero" }, ["command: exit code 0, expected it to run and fail"]],
  ["0", { cwd: "absent" }, ["absent: is not an existing folder"]],
  [" ", {}, ["command: its keys are not valid: run must not be empty"]],
])("a node script is judged by its exit code (%#)", async (run, keys, failures) => {
  expect((await inNode(folder(), run, keys)).failures).toEqual(failures);
});

test("command_passes hands over each argument whole, in its cwd", async () => {
  const work = folder().write({ "sub/a.js": "require('fs').writeFileSync('args', process.argv.slice(2).join('|'))" });
  const keys = { argv: [process.execPath, "a.js", "{{v}}", 3], cwd: "sub" };
  expect((await gate(work, "command_passes", keys, { values: { v: "a b; $(c)" } })).failures).toEqual([]);
  expect(work.read("sub/args")).toBe("a b; $(c)|3");
  expect((await gate(work, "command_passes", { argv: ["no-such-program-here"] })).passed).toBe(false);
});

test("output goes to the log and to the agent, never into a check, and no scratch file is left", async () => {
  const work = folder();
  const { checks, output } = await inNode(work, "console.error('\\x1b[31mhush\\x1b[0m'); process.exitCode = 1");
  expect(JSON.stringify(checks)).not.toContain("hush");
  expect(output).toBe("hush");
  expect(readFileSync(logFileOf(work), "utf8")).toContain("hush");
  expect(readdirSync(dirname(logFileOf(work)))).toEqual(["gate.log"]);
});

test.each([
  ['{"item":"a","ok":true}\r\n\n{"item":2,"ok":true,"note":"fine"}', ["a: passed", "2: fine"], true],
  ['{"item":"a","ok":false,"note":"slow"}', ["a: slow"], false],
  ['{"item":"a","ok":"true"}', [expect.stringMatching(/^TGP_CHECKS: line 1 is not JSON of the form/)], false],
  ["\nhush", [expect.stringMatching(/^TGP_CHECKS: line 2 is not JSON of the form/)], false],
])("TGP_CHECKS %j", async (lines, notes, passed) => {
  const run = "require('fs').appendFileSync(process.env.TGP_CHECKS, '{{lines}}')";
  const result = await inNode(folder(), run, {}, { values: { lines } });
  expect(result).toMatchObject({ notes: ["command: exit code 0", ...notes], passed });
});

test("a log past its limit keeps the beginning and the end, and says so", () => {
  const work = folder();
  const log = new CommandLog(work.path("log"), 40);
  for (let index = 0; index < 100; index++) log.write(Buffer.from(`${index},`));
  log.close();
  const gap = "\n[tgp: the log is over its limit; 250 bytes are left out here]\n";
  expect(work.read("log")).toBe(`0,1,2,3,4,5,6,7,8,9,10,11,12,1${gap},97,98,99,`);
});

test("Git Bash is looked for beside git, not on PATH", () => {
  const disk = folder().write({ "System32/bash.exe": "", "Git/cmd/git.exe": "", "Git/bin/bash.exe": "" });
  const env = { ProgramFiles: disk.path("none") };
  expect(gitBash("bash", { ...env, Path: disk.path("System32") })).toBeUndefined();
  expect(gitBash("bash", { ...env, Path: disk.path("Git/cmd") })).toBe(disk.path("Git/bin/bash.exe"));
});

test.runIf(WINDOWS).each(["cmd", "powershell", "bash"])("%s runs every line and gives its exit code", async (shell) => {
  expect((await gate(folder(), "command", { shell, run: "echo a\nexit 3", expect_exit: 3 })).failures).toEqual([]);
});

test.skipIf(spawnSync("pwsh", ["-Version"]).error).each([
  ["if ('{{v}}' -ne $env:TGP_VALUE_V) { exit 9 }", 0],
  ["node -e 'process.exit(3)'", 3],
  ["Get-Item absent; 'goes on'", 1],
])("pwsh: %s exits %i", async (run, expect_exit) => {
  const { failures } = await gate(folder(), "command", { shell: "pwsh", run, expect_exit }, { values: { v: "é b" } });
  expect(failures).toEqual([]);
});

describe.skipIf(WINDOWS)("in a POSIX shell", () => {
  /** A child that ignores TERM, so that only KILL sent to the whole group ends it. */
  const STUBBORN = "(trap '' TERM; exec sleep 600) & echo $! > pid";

  function expectEnded(work: Folder) {
    const state = () => work.exec("ps", ["-o", "stat=", "-p", work.read("pid").trim()]).stdout.trim();
    return vi.waitFor(() => expect(state()).toMatch(/^(Z.*)?$/), { timeout: 60_000 });
  }

  test("TGP_SHELL chooses the default, by name or by path", async () => {
    const run = (env, keys) => gate(folder().with(env), "command", keys);
    expect((await run({}, { run: "[[ -n $BASH_VERSION ]]" })).failures).toEqual([]);
    expect((await run({ TGP_SHELL: "node" }, { run: "process.exit(0)", shell: "default" })).failures).toEqual([]);
    expect((await run({ TGP_SHELL: "/bin/sh" }, { run: '[ "$0" = /bin/sh ]' })).failures).toEqual([]);
    await expect(run({ TGP_SHELL: "fish" }, { run: "true" })).rejects.toThrow("check TGP_SHELL");
  });

  test.each([
    ["no-such-program-here", "exit code 127 (command not found), expected it to run and fail"],
    ["touch a; ./a", "exit code 126 (not executable), expected it to run and fail"],
    ["kill -KILL $$", "was killed by SIGKILL"],
    ["sh -c 'kill -KILL $$'; exit $?", "exit code 137 (killed by SIGKILL), expected it to run and fail"],
  ])("%s is not a failure by itself", async (run, note) => {
    expect((await inBash(folder(), run, { expect_exit: "nonzero" })).failures).toEqual([`command: ${note}`]);
  });

  test("/dev/stderr can be written to", async () => {
    const { output } = await inBash(folder(), "echo a > /dev/stderr && exit 1");
    expect(output).toBe("a");
  });

  test("a time-out is no failure by itself either", async () => {
    const { failures } = await inBash(folder(), "sleep 600", { timeout_s: 0.2, expect_exit: "nonzero" });
    expect(failures).toEqual(["command: timed out after 0.2 s"]);
  });

  test("the log fills while the command runs, and an interruption ends its whole group", async () => {
    const work = folder();
    const stop = new AbortController();
    const running = inBash(work, `${STUBBORN}; echo ready; wait`, { timeout_s: 600 }, { signal: stop.signal });
    await vi.waitFor(() => expect(readFileSync(logFileOf(work), "utf8")).toBe("ready\n"), { timeout: 60_000 });
    stop.abort();
    await expect(running).rejects.toMatchObject({ code: "INTERRUPTED" });
    await expectEnded(work);
  });

  test("a background child that holds the output open is ended, and does not hold up the gate", async () => {
    const work = folder();
    expect((await inBash(work, STUBBORN)).failures).toEqual([]);
    await expectEnded(work);
  });

  test("the group ends when tgp is killed outright", async () => {
    const work = folder();
    const { buildSync } = await import("esbuild");
    const contents = `import { runProcess } from "./src/system/process.ts";
      runProcess({ file: "sh", args: ["-c", ${JSON.stringify(`${STUBBORN}; echo ready; wait`)}] }, {
        cwd: ".", env: process.env, timeoutMs: 600000, signal: new AbortController().signal,
        onOutput: () => process.kill(process.pid, "SIGKILL"),
      });`;
    buildSync({
      stdin: { contents, resolveDir: process.cwd() },
      bundle: true,
      platform: "node",
      outfile: work.path("a.cjs"),
    });
    expect(work.exec(process.execPath, ["a.cjs"]).code).toBeNull();
    await expectEnded(work);
  });
});
