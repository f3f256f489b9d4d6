import { accessSync, constants, statSync } from "node:fs";
import { resolve } from "node:path";
import { type Env, pathList, variableInAnyCase } from "./environment.ts";

/** Whether a shell in `cwd` would find a program by this name or path. */
export function hasProgram(name: string, env: Env, cwd: string): boolean {
  const endings =
    process.platform === "win32" ? ["", ...pathList(variableInAnyCase(env, "PATHEXT") ?? ".EXE;.CMD;.BAT")] : [""];
  const folders = /[\\/]/.test(name) ? [cwd] : pathList(variableInAnyCase(env, "PATH"));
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
