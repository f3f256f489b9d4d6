import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { decodeText } from "../system/files.ts";

/** A file or folder that cannot be read counts as missing. */
export class ProjectFiles {
  constructor(readonly root: string) {}

  has(...paths: string[]): boolean {
    return paths.some((path) => existsSync(join(this.root, path)));
  }

  names(pattern: RegExp, folder = ".", { recursive = false } = {}): string[] {
    try {
      return readdirSync(join(this.root, folder), { recursive, encoding: "utf8" })
        .filter((name) => pattern.test(name))
        .sort();
    } catch {
      return [];
    }
  }

  text(path: string): string {
    try {
      return decodeText(readFileSync(join(this.root, path)));
    } catch {
      return "";
    }
  }
}
