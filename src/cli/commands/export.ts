import { readFileSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { openRun } from "../../app/call/open-run.ts";
import { TgpError } from "../../run/errors.ts";
import { printable } from "../../run/text.ts";
import { exportRun, isExportOf } from "../../server/views/export.ts";
import { write } from "../../system/fast/output.ts";
import { errorCode, writeWhole } from "../../system/files.ts";
import type { Handler } from "../reply.ts";

export const handle: Handler<"export"> = async (caller, { run_id, out, force }) => {
  // A file in the worktree would become part of an open run's change, so no place is assumed.
  if (!out) throw new TgpError("USAGE", "Say which file to write.", "For example: tgp export -o ../run.html");
  const { context, run } = await openRun(caller, run_id);
  const html = exportRun(context, run);
  if (out === "-") {
    write(1, html);
    return {};
  }
  const file = resolve(caller.cwd, out);
  if (!force && wouldLose(file, run.state.id)) {
    throw new TgpError("USAGE", `${file} is there already.`, "Choose another name, or replace it with --force.");
  }
  try {
    writeWhole(file, html);
  } catch (error) {
    if (errorCode(error) === "ENOSPC") throw error;
    throw new TgpError(
      "USAGE",
      `${file} cannot be written (${errorCode(error)}).`,
      "Give -o the path of a file that can.",
    );
  }
  return {
    json: { ok: true, run_id: run.state.id, file, bytes: Buffer.byteLength(html) },
    pretty: (style) => `Wrote ${run.state.id} to ${style.bold(printable(file))}`,
  };
};

/** A later export of the same run holds all that an earlier one did. */
function wouldLose(file: string, runId: string): boolean {
  try {
    const stats = statSync(file);
    return stats.isFile() && stats.size > 0 && !isExportOf(readFileSync(file, "latin1"), runId);
  } catch (error) {
    return errorCode(error) !== "ENOENT" && errorCode(error) !== "ENOTDIR";
  }
}
