// Real repositories in a folder of their own, with their own HOME and git config, and the built CLI to run in them.
import { spawn, spawnSync } from "node:child_process";
import {
  chmodSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import { onTestFinished } from "vitest";
import { stringify } from "yaml";

export const PACKAGE = resolve(import.meta.dirname, "../..");
export const TGP = join(PACKAGE, "bin/tgp.js");
export const WINDOWS = process.platform === "win32";

/** Makes a sandbox that is removed when the test ends. */
export function sandbox(): Sandbox {
  const box = new Sandbox();
  onTestFinished(() => box.remove());
  return box;
}

export class Sandbox {
  dir = realpathSync.native(mkdtempSync(join(tmpdir(), "tgp-test-")));
  home = join(this.dir, "home");
  env: Record<string, string | undefined>;

  constructor() {
    for (const folder of ["home", "tmp", "bin"]) mkdirSync(join(this.dir, folder));
    const identity = "[user]\nname = Test Person\nemail = person@example.com\n";
    // Git is to do nothing in the background, where it would race with a test.
    const quiet = "[gc]\nautoDetach = false\n[maintenance]\nauto = false\n";
    writeFileSync(join(this.home, ".gitconfig"), `${identity}[init]\ndefaultBranch = main\n${quiet}`);
    writeFileSync(join(this.dir, "bin/tgp"), `#!/bin/sh\nexec "${process.execPath}" "${TGP}" "$@"\n`, { mode: 0o755 });
    const { PATH, SystemRoot, ComSpec, PATHEXT, PYENV_ROOT } = process.env;
    const tmp = join(this.dir, "tmp");
    this.env = {
      ...{ SystemRoot, ComSpec, PATHEXT, PYENV_ROOT },
      PATH: `${join(this.dir, "bin")}${delimiter}${PATH}`,
      ...{ HOME: this.home, USERPROFILE: this.home, TMPDIR: tmp, TEMP: tmp, TMP: tmp },
      GIT_CONFIG_NOSYSTEM: "1",
      GIT_CEILING_DIRECTORIES: this.dir,
      TGP_NOTIFY: "0",
    };
  }

  /** A folder that need not be a repository. */
  folder(name: string): Folder {
    mkdirSync(join(this.dir, name), { recursive: true });
    return new Folder(this, join(this.dir, name));
  }

  /** A repository on main, with `files` in its first commit. With null it has no commit. */
  repo(files: Record<string, string> | null = { "README.md": "hello\n" }, name = "repo", init: string[] = []): Folder {
    const repo = this.folder(name);
    repo.git("init", "-q", ...init);
    if (files) repo.write(files).commit("first");
    return repo;
  }

  /** A bare repository, made the origin of `repo`, with its main pushed. */
  remoteFor(repo: Folder, name = "origin.git"): Folder {
    const remote = this.folder(name);
    remote.git("init", "-q", "--bare");
    repo.git("remote", "add", "origin", remote.dir);
    repo.git("push", "-q", "--no-verify", "-u", "origin", "main");
    return remote;
  }

  clone(source: Folder, name: string, ...flags: string[]): Folder {
    this.folder(".").git("clone", "-q", ...flags, `file://${source.dir}`, name);
    return this.folder(name);
  }

  remove(): void {
    rmSync(this.dir, { recursive: true, force: true, maxRetries: 20, retryDelay: 100 });
  }
}

export class Folder {
  box: Sandbox;
  dir: string;
  env: Record<string, string | undefined>;

  constructor(box: Sandbox, dir: string, env = box.env) {
    this.box = box;
    this.dir = dir;
    this.env = env;
  }

  with(env: Record<string, string | undefined>): Folder {
    return new Folder(this.box, this.dir, { ...this.env, ...env });
  }

  asAgent(): Folder {
    return this.with({ AI_AGENT: "test" });
  }

  in(path: string): Folder {
    return new Folder(this.box, resolve(this.dir, path), this.env);
  }

  path(path: string): string {
    return join(this.dir, path);
  }

  /** Writes files; null removes one. */
  write(files: Record<string, string | Uint8Array | null>, mode?: number): this {
    for (const [path, content] of Object.entries(files)) {
      if (content === null) {
        rmSync(this.path(path), { recursive: true, force: true });
        continue;
      }
      mkdirSync(dirname(this.path(path)), { recursive: true });
      writeFileSync(this.path(path), content);
      if (mode) chmodSync(this.path(path), mode);
    }
    return this;
  }

  read(path: string): string {
    return readFileSync(this.path(path), "utf8");
  }

  has(path: string): boolean {
    return existsSync(this.path(path));
  }

  exec(program: string, args: string[], input?: string) {
    const { status, stdout, stderr, error } = spawnSync(program, args, {
      cwd: this.dir,
      env: this.env,
      input,
      encoding: "utf8",
      maxBuffer: 2 ** 30,
    });
    if (error && error.code !== "EPIPE") throw error;
    return reply(status, stdout, stderr);
  }

  git(...args: string[]): string {
    const { code, stdout, stderr } = this.exec("git", args);
    if (code !== 0) throw new Error(`git ${args.join(" ")}: ${stderr}`);
    return stdout.trimEnd();
  }

  commit(message: string): string {
    this.git("add", "-A");
    this.git("commit", "-q", "--allow-empty", "-m", message);
    return this.git("rev-parse", "HEAD");
  }

  /** Runs the built CLI. `json` is its parsed output. */
  tgp(...args: string[]) {
    return this.exec(process.execPath, [TGP, ...args]);
  }

  /** Runs the built CLI without waiting for it. */
  spawn(...args: string[]) {
    return this.launch(process.execPath, [TGP, ...args]);
  }

  launch(program: string, args: string[]) {
    const child = spawn(program, args, { cwd: this.dir, env: this.env });
    const output = { stdout: "", stderr: "" };
    for (const name of ["stdout", "stderr"] as const) {
      child[name].setEncoding("utf8").on("data", (chunk) => {
        output[name] += chunk;
      });
    }
    const ended = new Promise<ReturnType<typeof reply>>((done) => {
      child.on("close", (code) => done(reply(code, output.stdout, output.stderr)));
    });
    return { child, output, ended };
  }

  /** Starts a workflow, given by name or as an object that is saved outside the repository. Returns the run's id. */
  start(workflow: string | object, ...flags: string[]): string {
    const name = typeof workflow === "string" ? workflow : this.workflowFile(workflow);
    const { code, stdout, json } = this.tgp("start", name, ...flags);
    if (code !== 0) throw new Error(`tgp start: ${stdout}`);
    return json.run_id;
  }

  workflowFile(workflow: object): string {
    const file = join(mkdtempSync(join(this.box.dir, "tmp/flow-")), "flow.yaml");
    writeFileSync(file, stringify(workflow));
    return file;
  }

  done(run: string, task: string, ...flags: string[]) {
    return this.tgp("done", run, task, "--result", "did it", ...flags);
  }

  /** A run's stored events, read with git alone. */
  events(run: string) {
    const paths = this.git("ls-tree", "-r", "--name-only", `tgp/runs/${run}`, "--full-tree", "events").split("\n");
    const input = paths.map((path) => `tgp/runs/${run}:${path}\n`).join("");
    const { stdout } = this.exec("git", ["cat-file", "--batch=EVENT"], input);
    return stdout
      .split(/^EVENT\n/m)
      .slice(1)
      .map((text) => JSON.parse(text));
  }
}

function reply(code: number | null, stdout: string, stderr: string) {
  return {
    code,
    stdout,
    stderr,
    get json() {
      try {
        return JSON.parse(stdout);
      } catch {
        throw new Error(`Not JSON (exit ${code}):\n${stdout}\n${stderr}`);
      }
    },
  };
}
