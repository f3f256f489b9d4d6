// Where a repository's canvas is, or will be. Every reply asks, so this reads two small files and calls no server.

import { join } from "node:path";
import { type Location, localFolder } from "../../git/repository.ts";
import { isAlive } from "../../system/background.ts";
import { type Env, tgpHome } from "../../system/environment.ts";
import { quickHash } from "../../system/fast/ids.ts";
import { readDisposable } from "../../system/files.ts";
import { readSettings, type Settings } from "../../system/settings.ts";
import type { Context } from "./context.ts";

/** What a server leaves for others to find it by. */
export interface ServerRecord {
  /** Its git folder. A copy of a repository brings the record along, and must not take it for its own. */
  repository: string;
  host: string;
  port: number;
  /** The port that it wanted and found taken. */
  instead_of?: number;
  /** The port in the user's settings when it started. While that stays, the next server takes this one's port. */
  configured?: number;
  /** These two are dropped when it stops. `/health` proves that it knows the secret. */
  pid?: number;
  secret?: string;
}

export type Address = Pick<ServerRecord, "host" | "port" | "instead_of" | "configured" | "pid">;

export const LOOPBACK = "127.0.0.1";

/** Where a person watches this run, and while no server runs, the command that starts one. Neither holds the token. */
export function canvasOf(
  { repo, env, warnings }: Context,
  runId: string,
): { canvasUrl: string; canvasCommand?: string } {
  const settings = readSettings(env);
  if (settings.problem) warnings.push(settings.problem);
  const address = addressOf(repo, env, settings);
  return {
    canvasUrl: `${baseUrl(address, settings)}/r/${runId}`,
    canvasCommand: isServing(address) ? undefined : `tgp open ${runId}`,
  };
}

/** A public URL leads to the configured port, so it is not this server's if another program has that port. */
export function baseUrl({ host, port, instead_of }: Address, { publicUrl }: Settings): string {
  if (publicUrl && instead_of === undefined) return publicUrl;
  return `http://${[LOOPBACK, "0.0.0.0", "::"].includes(host) ? "localhost" : bracketed(host)}:${port}`;
}

export function bracketed(host: string): string {
  return host.includes(":") ? `[${host}]` : host;
}

/** The address of the running server, or else the one that it will try first. */
export function addressOf(repo: Location, env: Env, { port }: Settings): Address {
  const own = readServerRecord(repo);
  if (own && isServing(own)) return own;
  const isTaken = (wanted: number): boolean => {
    const holder = readDisposable<ServerRecord>(portClaimFile(env, wanted));
    return holder !== undefined && holder.repository !== repo.commonDir && isServing(holder);
  };
  if (own?.configured === port && !isTaken(own.port)) return { ...own, host: LOOPBACK };
  return isTaken(port) ? { host: LOOPBACK, port: sparePort(repo), instead_of: port } : { host: LOOPBACK, port };
}

/** Always the same for a repository, so that a link given out before its server starts is right. */
export function sparePort(repo: Location): number {
  return 20_000 + (quickHash(repo.commonDir) % 10_000);
}

export function readServerRecord(repo: Location): ServerRecord | undefined {
  const record = readDisposable<ServerRecord>(serverRecordFile(repo));
  const isOwn = record?.repository === repo.commonDir;
  return isOwn && Number.isInteger(record.port) && typeof record.host === "string" ? record : undefined;
}

export function isServing({ pid }: Address): boolean {
  return typeof pid === "number" && pid > 0 && isAlive(pid);
}

export function serverRecordFile(repo: Location): string {
  return localFolder(repo, "server.json");
}

/** Tells this user's other repositories who has a port. */
export function portClaimFile(env: Env, port: number): string {
  return join(tgpHome(env), "ports", `${port}.json`);
}
