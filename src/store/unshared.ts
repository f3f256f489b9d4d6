// A run is shared when a tracking ref says so. This note only saves asking git about one that is not:
// without it, git is asked again.
import { existsSync, rmSync } from "node:fs";
import type { Location } from "../git/repository.ts";
import { writeDisposable } from "../system/files.ts";
import { runFolder } from "./local.ts";

export function isKnownUnshared(repo: Location, id: string): boolean {
  return existsSync(noteFile(repo, id));
}

export function noteUnshared(repo: Location, id: string): void {
  writeDisposable(noteFile(repo, id), "");
}

export function forgetUnshared(repo: Location, id: string): void {
  rmSync(noteFile(repo, id), { force: true });
}

function noteFile(repo: Location, id: string): string {
  return runFolder(repo, id, "unshared");
}
