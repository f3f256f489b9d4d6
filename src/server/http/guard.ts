// Who may call: the checks on Host, Origin and token.
import { createHash, randomBytes, timingSafeEqual } from "node:crypto";
import { chmodSync, mkdirSync, writeFileSync } from "node:fs";
import type { IncomingMessage } from "node:http";
import { isIP } from "node:net";
import { hostname } from "node:os";
import { join } from "node:path";
import { bracketed } from "../../app/call/canvas-url.ts";
import { TgpError } from "../../run/errors.ts";
import { block } from "../../system/clock.ts";
import { type Env, tgpHome } from "../../system/environment.ts";
import { errorCode, readIfThere } from "../../system/files.ts";
import { HttpError } from "./refusals.ts";

export interface Door {
  host: string;
  port: number;
  publicUrl: string | undefined;
  token: string;
}

export function isLoopback(host: string): boolean {
  return /^(localhost|127(\.\d+){3}|::1)$/.test(host);
}

/** Another site can point its own name at this address, and its pages can call any address. */
export function assertOwnSite({ headers: { host = "", origin } }: IncomingMessage, door: Door): void {
  const outside = door.publicUrl ? new URL(door.publicUrl) : undefined;
  const called = /^[\w.:[\]-]+$/.test(host) ? URL.parse(`http://${host}`) : null;
  if (!called || !(host.toLowerCase() === outside?.host || isOwnName(called, door))) {
    throw new HttpError(
      403,
      "FORBIDDEN",
      "This server does not answer to that host name.",
      "To reach it through a proxy or a tunnel, start it with TGP_PUBLIC_URL set to the address that you open.",
    );
  }
  if (origin !== undefined && origin !== called.origin && origin !== outside?.origin) {
    throw new HttpError(403, "FORBIDDEN", "A page from another origin may not call this server.", "Use: tgp open");
  }
}

function isOwnName(called: URL, { host, port }: Door): boolean {
  const isLocal = ["localhost", "127.0.0.1", "[::1]", bracketed(host).toLowerCase()].includes(called.hostname);
  if (isLoopback(host)) return isLocal && Number(called.port || 80) === port;
  // The port is not compared, since a container or a router may map it. An IP address is safe: DNS rebinding needs a name.
  return isLocal || called.hostname === hostname().toLowerCase() || isIP(called.hostname.replace(/[[\]]/g, "")) > 0;
}

export function assertToken({ headers }: IncomingMessage, { token }: Door): void {
  if (bearsToken(headers.authorization, token)) return;
  throw new HttpError(
    401,
    "UNAUTHORIZED",
    `The request has ${headers.authorization ? "the wrong" : "no"} token.`,
    "In a browser, use: tgp open. A script sends the header Authorization: Bearer <token>.",
  );
}

/**
 * The one secret that opens the API: TGP_TOKEN, or else the one in $TGP_HOME, which is made on first use.
 * It must not appear in a reply, a command line or a log.
 */
export function readToken(env: Env): string {
  const file = join(tgpHome(env), "token");
  const given = env.TGP_TOKEN?.trim();
  const token = given || keptToken(env, file);
  if (/^[\x21-\x7e]+$/.test(token)) return token;
  throw new TgpError(
    "CONFIG_INVALID",
    `${given ? "TGP_TOKEN" : file} cannot be a token: that is one word of ASCII letters, digits and signs.`,
    given ? "Set it to such a word, or unset it." : "Delete the file, and tgp makes a new one.",
  );
}

function keptToken(env: Env, file: string): string {
  mkdirSync(tgpHome(env), { recursive: true });
  try {
    writeFileSync(file, `${randomBytes(32).toString("base64url")}\n`, { flag: "wx", mode: 0o600 });
  } catch (error) {
    if (errorCode(error) !== "EEXIST") throw error;
    restrict(file);
    // Another server may have made the file this instant, and be about to fill it.
    if (!readIfThere(file)) block(100);
  }
  return readIfThere(file)?.trim() ?? "";
}

function restrict(file: string): void {
  try {
    chmodSync(file, 0o600);
  } catch {
    // A secret mounted into a container is read-only.
  }
}

export function bearsToken(authorization: string | undefined, token: string): boolean {
  const digest = (text: string): Buffer => createHash("sha256").update(text).digest();
  return timingSafeEqual(digest(/^Bearer +(\S+)$/i.exec(authorization ?? "")?.[1] ?? ""), digest(token));
}
