// The files that a gate is pointed at.
import { readFileSync, type Stats, statSync } from "node:fs";
import { resolve } from "node:path";
import { assertWithin } from "../run/limits.ts";
import { oneLine } from "../run/text.ts";
import { decodeText, errorCode } from "../system/files.ts";
import { parseKeepingNumbers } from "../system/json.ts";
import { isInside, realPath, routeFrom } from "../system/paths.ts";
import { type GateContext, Unverified } from "./gate.ts";

export interface GateFile {
  /** Absolute. */
  path: string;
  /** How a check names it. */
  item: string;
  /** Undefined where nothing is there. Links are followed. */
  stats: Stats | undefined;
}

export function locate(workdir: string, written: string): GateFile {
  const path = resolve(workdir, written);
  const item = isInside(workdir, path) ? routeFrom(workdir, path) : written;
  try {
    return { path, item, stats: statSync(path) };
  } catch (error) {
    if (["ENOENT", "ENOTDIR"].includes(errorCode(error) ?? "")) return { path, item, stats: undefined };
    throw unreadable(item, error);
  }
}

/** Each artifact once, however it was spelled. No gate reads one that is `outside` both the worktree and the workdir. */
export function declaredArtifacts({ workdir, report, change }: GateContext): (GateFile & { outside: boolean })[] {
  const homes = [workdir, change?.repo.root ?? workdir];
  const targets = report.artifacts.map((path) => locate(workdir, path));
  return [...new Map(targets.map((target) => [target.path, target])).values()].map((target) => ({
    ...target,
    outside: !homes.some((home) => isInside(realPath(home), realPath(target.path))),
  }));
}

export const OUTSIDE = "lies outside the workdir";

export function kindOf(stats: Stats): string {
  if (stats.isFile()) return "a file";
  return stats.isDirectory() ? "a folder" : "a pipe, socket or device";
}

/** Reading a pipe or a device might never end. */
export function regularFile({ item, stats }: GateFile): Stats {
  if (!stats) throw new Unverified(item, "does not exist");
  if (!stats.isFile()) throw new Unverified(item, `is ${kindOf(stats)}, not a file`);
  return stats;
}

export function existingFolder(workdir: string, written = "."): string {
  const { path, item, stats } = locate(workdir, written);
  if (!stats?.isDirectory()) throw new Unverified(item === "." ? "workdir" : item, "is not an existing folder");
  return path;
}

/** The file's text, with no byte order mark and with LF line ends. */
export function readText(target: GateFile): string {
  assertWithin("gateFileBytes", regularFile(target).size, target.item, "Make it smaller, or check it with a command.");
  try {
    return decodeText(readFileSync(target.path)).replaceAll("\r\n", "\n");
  } catch (error) {
    throw unreadable(target.item, error);
  }
}

export function readJson(target: GateFile): unknown {
  const content = readText(target);
  if (content.trim() === "") throw new Unverified(target.item, "is empty, not JSON");
  try {
    JSON.parse(content);
    // Two long ids may round to the same double.
    return parseKeepingNumbers(content, (written) => /^-?\d+$/.test(written) && !Number.isSafeInteger(Number(written)));
  } catch (error) {
    const said = String(error);
    const position = /in JSON at position (\d+)/.exec(said)?.[1];
    const where = position ? ` at line ${content.slice(0, Number(position)).split("\n").length}` : "";
    const note = `is not valid JSON${where}${encodingRemark(content)}`;
    throw new Unverified(target.item, note, `${target.item}: ${oneLine(said, 300)}`);
  }
}

/** Added to a failure that the file's encoding may explain. */
export function encodingRemark(content: string): string {
  return /[\0\ufffd]/.test(content) ? "; it is not UTF-8 text, so save it as UTF-8" : "";
}

function unreadable(item: string, error: unknown): Unverified {
  return new Unverified(item, `cannot be read (${errorCode(error)})`);
}
