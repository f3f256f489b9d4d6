// Personal settings, from $TGP_HOME/config.json. Environment variables win over it.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { type Env, tgpHome } from "./environment.ts";
import { decodeText, errorCode } from "./files.ts";

const DEFAULT_PORT = 8787;

export interface Settings {
  port: number;
  publicUrl: string | undefined;
  /** As written; the notifier reads it. */
  notify: unknown;
  /** What is wrong with the file, if anything. A personal setting never stops a run. */
  problem: string | undefined;
}

export function readSettings(env: Env): Settings {
  const file = join(tgpHome(env), "config.json");
  let written: Record<string, unknown> = {};
  let problem: string | undefined;
  try {
    if (existsSync(file)) written = { ...JSON.parse(decodeText(readFileSync(file))) };
  } catch (error) {
    if (errorCode(error) === undefined) problem = `${file} is not valid JSON, so it is ignored.`;
  }
  const url = env.TGP_PUBLIC_URL || written.public_url;
  const port = Number(env.TGP_PORT || written.port || DEFAULT_PORT);
  return {
    port: Number.isInteger(port) && port >= 0 && port < 65536 ? port : DEFAULT_PORT,
    publicUrl: typeof url === "string" && url !== "" ? url.replace(/\/+$/, "") : undefined,
    notify: written.notify,
    problem,
  };
}
