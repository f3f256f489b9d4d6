import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod/mini";
import { counted } from "../../run/text.ts";
import { kindOf, locate } from "../files.ts";
import { defineGate, failed, passed } from "../gate.ts";
import { numberOf, optional, required, shown, text, wholeNumber } from "../keys.ts";

export const fileExists = defineGate({
  name: "file_exists",
  summary: "The path exists, is of the right kind, and is large enough.",
  config: () =>
    z.strictObject({
      path: required(text(), "The file or folder."),
      min_bytes: optional(wholeNumber(), "Its least size. A folder's size is that of all the files in it."),
      kind: optional(z.enum(["file", "dir", "any"]), "What it must be. Default: `file` with `min_bytes`, else `any`."),
    }),
  label: ({ path, min_bytes }) => `${shown(path)} exists${min_bytes ? ` with at least ${min_bytes} bytes` : ""}`,
  check: ({ path, min_bytes, kind = min_bytes === undefined ? "any" : "file" }, { workdir }) => {
    const { item, stats, path: absolute } = locate(workdir, path);
    if (!stats) return { checks: [failed(item, "does not exist")] };
    if ((kind === "file" && !stats.isFile()) || (kind === "dir" && !stats.isDirectory())) {
      return { checks: [failed(item, `is ${kindOf(stats)}, not ${kind === "file" ? "a file" : "a folder"}`)] };
    }
    const least = numberOf(min_bytes, 0);
    if (stats.isDirectory() && least === 0) return { checks: [passed(item, "is a folder")] };
    const size = stats.isDirectory() ? sizeOfFolder(absolute) : stats.size;
    const found = `is ${kindOf(stats)} of ${counted(size, "byte")}`;
    return { checks: [size >= least ? passed(item, found) : failed(item, `${found}, expected at least ${least}`)] };
  },
});

function sizeOfFolder(folder: string): number {
  return readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .reduce((sum, entry) => sum + statSync(join(entry.parentPath, entry.name)).size, 0);
}
