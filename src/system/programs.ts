import { accessSync, constants, statSync } from "node:fs";
import { resolve } from "node:path";
import { type Env, pathList } from "./environment.ts";

/** Whether a shell in `cwd` would find a program by this name or path. */
export function hasProgram(name: string, env: Env, cwd: string): boolean {
  const variable = (wanted: string): string | undefined =>
    env[wanted] ?? Object.entries(env).find(([key]) => key.toUpperCase() === wanted)?.[1];
  const endings = process.platform === "win32" ? ["", ...pathList(variable("PATHEXT") ?? ".EXE;.CMD;.BAT")] : [""];
  const folders = /[\\/]/.test(name) ? [cwd] : pathList(variable("PATH"));
  return folders.some((folder) => endings.some((ending) => isExecutable(resolve(cwd, folder, name + ending))));
}

export function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
