// The oldest tgp that can work on a project, which its config names.
import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { TgpError } from "../run/errors.ts";
import { LIMITS } from "../run/limits.ts";
import { VERSION } from "../system/build.ts";
import { CONFIG_PATH } from "./config-defaults.ts";

/** It is a sentence because 0.1.0 answers only `Unknown key "..."`, and that must tell its user what to do. */
export const VERSION_KEY = "upgrade_tgp_if_older_than";

/** As `tgp --version` prints it, or less of it. The build's id after the "+" does not count. */
export const VERSION_PATTERN = /^v?\d+(\.\d+){0,2}(\+\w+)?$/;

/** The key outside a comment, and then its version. */
export const VERSION_ENTRY = new RegExp(`^([^#\\n]*?\\b${VERSION_KEY}["']?\\s*:\\s*["']?)(v?\\d[\\w.+]*)`, "m");

/** Negative if `a` is the older. */
export function compareVersions(a: string, b: string): number {
  const numbers = (version: string): number[] =>
    version
      .replace(/^v|\+.*/g, "")
      .split(".")
      .map(Number);
  const [first, second] = [numbers(a), numbers(b)];
  return [0, 1, 2].map((index) => (first[index] ?? 0) - (second[index] ?? 0)).find(Boolean) ?? 0;
}

/** Searches the text, since this build may be unable to parse what a newer one accepts. */
export function assertNewEnough(configText: string): void {
  const needed = VERSION_ENTRY.exec(configText)?.[2];
  if (needed === undefined || !VERSION_PATTERN.test(needed) || compareVersions(VERSION, needed) >= 0) return;
  throw new TgpError(
    "TGP_TOO_OLD",
    `Upgrade tgp: this project's ${CONFIG_PATH} asks for ${needed} or newer, and this is ${VERSION}.`,
    "Install a newer tgp from where you got this one. In a CI job, point TGP_SOURCE at it.",
  );
}

/** Every call does this first, so that none blames a workflow or a run for what only a newer tgp knows. */
export function assertNewEnoughFor(root: string): void {
  const file = join(root, CONFIG_PATH);
  let text = "";
  try {
    const stats = statSync(file, { throwIfNoEntry: false });
    if (stats?.isFile() && stats.size <= LIMITS.workflowBytes) text = readFileSync(file, "utf8");
  } catch {
    // The commands that need the config say why it cannot be read.
  }
  assertNewEnough(text);
}
