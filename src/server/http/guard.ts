// Who may call: the checks on Host, Origin and token.
import type { IncomingMessage } from "node:http";
import { isIP } from "node:net";
import { hostname } from "node:os";
import { bracketed } from "../../app/call/canvas-url.ts";
import { HttpError } from "./refusals.ts";
import { bearsToken } from "./token.ts";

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
  // A container or a router may map the port, and no other site can be known by a bare address.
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
