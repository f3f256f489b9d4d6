import { readdirSync, readFileSync, statSync } from "node:fs";
import { type ErrorCode, TgpError } from "../run/errors.ts";
import { assertWithin } from "../run/limits.ts";
import { decodeText, errorCode } from "../system/files.ts";

/** The text of a workflow or config file. Its size is checked before it is read. */
export function readDefinition(file: string, code: ErrorCode): string {
  try {
    const stats = statSync(file);
    if (!stats.isFile()) throw new TgpError(code, `${file} is not a file.`, "Put a YAML file there.");
    assertWithin("workflowBytes", stats.size, file, "Make the file smaller.");
    return decodeText(readFileSync(file));
  } catch (error) {
    if (error instanceof TgpError) throw error;
    throw new TgpError(code, `${file} cannot be read (${errorCode(error)}).`, "Check its permissions, or its link.");
  }
}

/** The names in a folder, in order; none if there is no such folder. */
export function namesIn(folder: string, code: ErrorCode): string[] {
  try {
    return readdirSync(folder).sort();
  } catch (error) {
    if (["ENOENT", "ENOTDIR"].includes(errorCode(error) ?? "")) return [];
    throw new TgpError(code, `${folder} cannot be read (${errorCode(error)}).`, "Check its permissions.");
  }
}
