import { existsSync, statSync } from "node:fs";
import { stripVTControlCharacters } from "node:util";
import type { Context } from "../../app/call/context.ts";
import { readObjects } from "../../git/objects.ts";
import { TgpError } from "../../run/errors.ts";
import type { RunHistory } from "../../run/views/human-view.ts";
import { excerptFile, logFile } from "../../store/local.ts";
import { tailOf } from "../../system/files.ts";
import { masker } from "../../system/masking.ts";

export interface Log {
  text: string;
  /** The size of the whole log. Undefined where only its excerpt is here. */
  size?: number;
}

/** The last `bytes` of a gate's log: this clone's, or else the copy that `share_logs` put in the run. */
export function readLog({ repo, env }: Context, { state, commit }: RunHistory, name: string, bytes: number): Log {
  // One plain name, so that it cannot lead out of the run's folder of logs.
  if (/^[\w.-]{1,200}\.log$/.test(name)) {
    const whole = logFile(repo, state.id, name);
    const file = [whole, excerptFile(repo, state.id, name)].find(existsSync);
    const shared = (): Buffer | undefined => readObjects(repo, [`${commit}:logs/${name}`])[0];
    const text = file ? tailOf(file, bytes) : shared()?.subarray(-bytes).toString();
    if (text !== undefined)
      return { text: plainLog(masker(env)(text)), size: file === whole ? statSync(file).size : undefined };
  }
  throw new TgpError(
    "NOT_FOUND",
    "This clone has no such log.",
    "Logs stay in the clone where the gate ran, until tgp prune. share_logs: true puts them in the run.",
  );
}

/** As a terminal would leave it: no colour codes, and of a line that was redrawn only the last form. */
export function plainLog(text: string): string {
  const lastForm = (line: string): string => line.split("\r").findLast(Boolean) ?? "";
  return stripVTControlCharacters(text).split("\n").map(lastForm).join("\n");
}
