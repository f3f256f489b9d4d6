// The copy's own Python environments, so that `pip install -e .` there cannot point the user's at a folder that will go.
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { basename, delimiter, dirname, join } from "node:path";
import { type Env, pathList } from "../../system/environment.ts";
import { isThere } from "../../system/files.ts";
import { realPath } from "../../system/paths.ts";
import { isSmall, Mirror } from "./mirror.ts";

const INTERPRETER = /[\\/]bin[\\/](python|pypy)[\d.t]*$/;
const NAMES_PATHS = /[\\/](bin|Scripts)[\\/][^\\/]+$|\.(pth|egg-link|cfg)$|__editable__[^\\/]*\.py$|direct_url\.json$/;

export function isVirtualEnvironment(folder: string): boolean {
  return existsSync(join(folder, "pyvenv.cfg"));
}

/** Those that the variables lead to. */
export function activeEnvironments(env: Env): string[] {
  const named = [env.VIRTUAL_ENV, env.UV_PROJECT_ENVIRONMENT, ...pathList(env.PATH).map(dirname)];
  return [...new Set(named.flatMap((folder) => (folder && isVirtualEnvironment(folder) ? folder : [])))];
}

/**
 * One that is too large to copy gets an empty site-packages, behind which Python reads the user's.
 * Installers then write to the empty one, and uninstall nothing outside it.
 */
export function syncEnvironment(mirror: Mirror, from: string, to: string, isWhole = isSmall(from)): void {
  const behind: [original: string, twin: string][] = [];
  mkdirSync(dirname(to), { recursive: true });
  mirror.sync(from, to, {
    mayNamePaths: (path) => NAMES_PATHS.test(path),
    // The interpreter finds its standard library beside the file that it is a link to.
    spares: (path) => INTERPRETER.test(path),
    leavesOut: (path) =>
      !isWhole && basename(path) === "site-packages" && behind.push([path, to + path.slice(from.length)]) > 0,
  });
  for (const name of existsSync(join(from, "bin")) ? readdirSync(join(from, "bin")) : []) {
    const [original, twin] = [join(from, "bin", name), join(to, "bin", name)];
    if (INTERPRETER.test(twin) && !isThere(twin)) symlinkSync(realPath(original), twin);
  }
  for (const [original, twin] of behind) {
    mkdirSync(twin);
    writeFileSync(join(twin, "zz_tgp.pth"), `import site; site.addsitedir(${JSON.stringify(original)})\n`);
  }
}

/** For a command that installs with pip where no virtual environment is active: one in `folder` that sees the user's packages. */
export function withNewEnvironment(env: Env, folder: string): Env {
  const bin = join(folder, process.platform === "win32" ? "Scripts" : "bin");
  if (!isVirtualEnvironment(folder)) {
    const flags = ["-m", "venv", "--system-site-packages", "--without-pip", folder];
    if (!["python3", "python"].some((name) => spawnSync(name, flags, { env }).status === 0)) return env;
    const script = '#!/bin/sh\nexec "$(dirname "$0")/python" -m pip "$@"\n';
    for (const name of ["pip", "pip3"]) writeFileSync(join(bin, name), script, { mode: 0o755 });
  }
  return { ...env, VIRTUAL_ENV: folder, PATH: [bin, env.PATH].join(delimiter) };
}

/** For another worktree: `env`, in which each active virtual environment is one in `folder` that lies over the user's. */
export function ownPython(env: Env, folder: string): Env {
  const mirror = new Mirror(folder);
  for (const active of activeEnvironments(env)) {
    const twin = mirror.pair(active);
    if (!isVirtualEnvironment(twin)) syncEnvironment(mirror, active, twin, false);
  }
  return mirror.relocatedEnv(env);
}
