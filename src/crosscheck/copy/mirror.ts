// Copies the user's files so that nothing in the copy leads back to them: no link, and no path written in a file.
import {
  chmodSync,
  constants,
  copyFileSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  type Stats,
  statSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { dirname, isAbsolute, join, parse, relative, resolve, sep } from "node:path";
import { isDiskFull } from "../../store/local.ts";
import type { Env } from "../../system/environment.ts";
import { isInside, realPath } from "../../system/paths.ts";
import { escapeRegex } from "../../system/regex.ts";
import { removeFolder } from "../../system/temp-folder.ts";

export interface Rules {
  /** What is left out is also removed from the copy. */
  leavesOut?: (from: string, stats: Stats) => boolean;
  /** What is neither copied nor removed. */
  spares?: (to: string) => boolean;
  /** The files that may name the user's folders, and are always written anew. Without it, any small file is searched. */
  mayNamePaths?: (from: string) => boolean;
}

/** An ignored or linked folder beyond either is left out. A control tells whether a test needed it. */
const MOST = { files: 20_000, bytes: 512 * 1024 * 1024 };
const MOST_TEXT_BYTES = 1024 * 1024;

export class Mirror {
  /** Each of the user's folders that has a twin in the copy. */
  private readonly twins = new Map<string, string>();
  /** What links lead to outside those folders. */
  private readonly linked = new Set<string>();

  /** `outside` takes what links lead to outside the folders that `pair` names. */
  constructor(private readonly outside: string) {}

  pair(original: string, twin = this.placeOutside(original)): string {
    this.twins.set(original, twin);
    return twin;
  }

  /** The text, with each mention of a folder of the user's turned to its twin. */
  relocated(text: string): string {
    if (![...this.twins.keys()].some((original) => text.includes(original))) return text;
    // A twin's path may hold its original's, so twins are matched too, and left as they are.
    const paths = [...this.twins].flat().sort((a, b) => b.length - a.length);
    const pattern = new RegExp(`(?<![\\w.])(${paths.map(escapeRegex).join("|")})(?![\\w.-])`, "g");
    return text.replace(pattern, (path) => this.twins.get(path) ?? path);
  }

  relocatedEnv(env: Env): Env {
    return Object.fromEntries(Object.entries(env).map(([name, value]) => [name, value && this.relocated(value)]));
  }

  /** A command has run in the copy, so what links lead to may have changed there. */
  restoreLinked(): void {
    for (const target of [...this.linked]) this.copyTarget(target);
  }

  /** Makes `to` the same as `from`, and writes only what differs. Files keep their times. */
  sync(from: string, to: string, rules: Rules = {}): void {
    if (rules.spares?.(to)) return;
    try {
      const [source, held] = [statsOf(from), statsOf(to)];
      if (!source || rules.leavesOut?.(from, source)) {
        if (held) removeFolder(to);
      } else if (source.isSymbolicLink()) this.link(from, readlinkSync(from), to);
      else if (source.isDirectory()) this.syncFolder(from, to, held, rules);
      else if (
        source.isFile() &&
        (!isCopyOf(source, held) || (source.size <= MOST_TEXT_BYTES && rules.mayNamePaths?.(from)))
      ) {
        if (held) removeFolder(to);
        copyFileSync(from, to, constants.COPYFILE_FICLONE);
        if (source.size <= MOST_TEXT_BYTES && (rules.mayNamePaths?.(from) ?? true)) this.relocateIn(to);
        utimesSync(to, source.atimeMs / 1000, source.mtimeMs / 1000);
      }
    } catch (error) {
      // A file that is gone or unreadable is left out.
      if (isDiskFull(error)) throw error;
    }
  }

  /** Makes `to` the twin of the link at `from`, which says `written`. */
  link(from: string, written: string, to: string): void {
    const target = resolve(dirname(from), written);
    const twin = this.twinOf(target) ?? this.twinOf(realPath(target)) ?? this.copyTarget(realPath(target));
    const text = isAbsolute(written) || twin === target ? twin : relative(dirname(to), twin) || ".";
    if (statsOf(to)?.isSymbolicLink() && readlinkSync(to) === text) return;
    removeFolder(to);
    // Windows lets anyone make a junction, which is a link to a folder.
    const isFolder = process.platform === "win32" && statSync(target, { throwIfNoEntry: false })?.isDirectory();
    symlinkSync(isFolder ? twin : text, to, isFolder ? "junction" : "file");
  }

  relocateIn(file: string): void {
    const bytes = readFileSync(file);
    if (![...this.twins.keys()].some((original) => bytes.includes(original)) || bytes.includes(0)) return;
    chmodSync(file, statSync(file).mode | 0o200);
    writeFileSync(file, this.relocated(bytes.toString()));
  }

  private syncFolder(from: string, to: string, held: Stats | undefined, rules: Rules): void {
    const names = new Set(readdirSync(from));
    if (held?.isDirectory()) for (const name of readdirSync(to)) names.add(name);
    else {
      if (held) removeFolder(to);
      mkdirSync(to);
    }
    for (const name of names) this.sync(from + sep + name, to + sep + name, rules);
  }

  private twinOf(path: string): string | undefined {
    const [original, twin] =
      [...this.twins].filter(([folder]) => isInside(folder, path)).sort(([a], [b]) => b.length - a.length)[0] ?? [];
    if (original === undefined || twin === undefined) return undefined;
    return join(twin, relative(original, path));
  }

  /** Where the target is too large to copy, the link leads nowhere. */
  private copyTarget(target: string): string {
    if (isSystemPath(target)) return target;
    const twin = this.placeOutside(target);
    const holdsCopy = isInside(target, this.outside);
    if (holdsCopy || !isSmall(target)) return twin;
    this.pair(target, twin);
    this.linked.add(target);
    mkdirSync(dirname(twin), { recursive: true });
    this.sync(target, twin);
    return twin;
  }

  private placeOutside(path: string): string {
    return join(this.outside, path.slice(parse(path).root.length));
  }
}

/** Some package managers give every file the same time, so the copy must also be younger than the source's last change. */
function isCopyOf(source: Stats, held: Stats | undefined): boolean {
  if (!held?.isFile() || held.size !== source.size || held.mode !== source.mode) return false;
  return Math.abs(held.mtimeMs - source.mtimeMs) < 1 && held.ctimeMs > source.ctimeMs;
}

export function statsOf(path: string): Stats | undefined {
  try {
    return lstatSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

/** Calls `visit` for all that is at or in `path`, without following links. It does not enter where that gives false. */
export function walk(path: string, visit: (path: string, stats: Stats) => boolean): void {
  const stats = statsOf(path);
  if (!stats || !visit(path, stats) || !stats.isDirectory()) return;
  try {
    for (const name of readdirSync(path)) walk(path + sep + name, visit);
  } catch {
    // It is gone or unreadable.
  }
}

/** Whether what `enters` lets by is within the limits of what is copied. */
export function isSmall(path: string, enters: (path: string, stats: Stats) => boolean = () => true): boolean {
  const left = { ...MOST };
  const fits = (): boolean => left.files >= 0 && left.bytes >= 0;
  walk(path, (inner, stats) => {
    if (!fits() || !enters(inner, stats)) return false;
    left.files -= 1;
    left.bytes -= stats.size;
    return true;
  });
  return fits();
}

/** Programs and devices, which the copy may go on using. */
export function isSystemPath(path: string): boolean {
  return /^\/(usr|bin|sbin|lib\w*|dev|etc|proc|run|sys|nix|snap|System|opt\/homebrew)(\/|$)/.test(path);
}
