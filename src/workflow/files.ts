import { readdirSync, readFileSync, statSync } from "node:fs";
import { join, posix } from "node:path";
import type { Repository } from "../git/repository.ts";
import { sparseFiles } from "../git/sparse.ts";
import { type ErrorCode, TgpError } from "../run/errors.ts";
import { assertWithin } from "../run/limits.ts";
import { decodeText, errorCode } from "../system/files.ts";

/** A workflow, the config or the list of signers. */
export interface Definition {
  name: string;
  file: string;
  read: (code: ErrorCode) => string;
}

/** What a folder of the project holds, in order. What a sparse checkout leaves out is read from git. */
export function projectDefinitions(repo: Repository, folder: string, code: ErrorCode): Definition[] {
  const fromGit = [...sparseFiles(repo, [folder])]
    .filter(([path]) => posix.dirname(path) === folder)
    .map(([path, blob]): Definition => {
      const file = join(repo.root, path);
      const read = (): string => {
        const bytes = repo.bytes(["cat-file", "blob", blob]);
        assertSmall(file, bytes.length);
        return decodeText(bytes);
      };
      return { name: posix.basename(path), file, read };
    });
  return [...definitionsIn(join(repo.root, folder), code), ...fromGit].sort((a, b) => (a.name < b.name ? -1 : 1));
}

/** What a folder holds, in order; nothing if there is no such folder. */
export function definitionsIn(folder: string, code: ErrorCode): Definition[] {
  return namesIn(folder, code).map((name) => {
    const file = join(folder, name);
    return { name, file, read: (code) => readDefinition(file, code) };
  });
}

/** Its size is checked before it is read. */
export function readDefinition(file: string, code: ErrorCode): string {
  try {
    const stats = statSync(file);
    if (!stats.isFile()) throw new TgpError(code, `${file} is not a file.`, "Put a YAML file there.");
    assertSmall(file, stats.size);
    return decodeText(readFileSync(file));
  } catch (error) {
    if (error instanceof TgpError) throw error;
    throw new TgpError(code, `${file} cannot be read (${errorCode(error)}).`, "Check its permissions, or its link.");
  }
}

function assertSmall(file: string, bytes: number): void {
  assertWithin("workflowBytes", bytes, file, "Make the file smaller.");
}

function namesIn(folder: string, code: ErrorCode): string[] {
  try {
    return statSync(folder, { throwIfNoEntry: false }) ? readdirSync(folder).sort() : [];
  } catch (error) {
    if (["ENOENT", "ENOTDIR"].includes(errorCode(error) ?? "")) return [];
    throw new TgpError(code, `${folder} cannot be read (${errorCode(error)}).`, "Check its permissions.");
  }
}
