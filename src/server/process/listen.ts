import { once } from "node:events";
import type { Server } from "node:http";
import { type Address, addressOf, LOOPBACK, type ServerRecord, sparePort } from "../../app/call/canvas-url.ts";
import type { Context } from "../../app/call/context.ts";
import { TgpError } from "../../run/errors.ts";
import { sleep } from "../../system/clock.ts";
import { errorCode } from "../../system/files.ts";
import { readSettings } from "../../system/settings.ts";
import { findServer } from "./control.ts";

/** The second is for IPv6 loopback. */
type Servers = readonly [Server, Server];

/**
 * A port that was asked for by flag is used or refused. One from the settings is shared by all repositories.
 * If another server for this repository has taken the port, it gives that one's record.
 */
export async function listen(
  servers: Servers,
  { repo, env }: Context,
  host: string,
  asked?: number,
): Promise<Address | ServerRecord> {
  const settings = readSettings(env);
  const wanted = asked ?? settings.port;
  const last = addressOf(repo, env, settings);
  const fallbacks = wanted === 0 ? [last.port, 0, 0] : new Set([last.port, wanted, sparePort(repo), 0]);
  const given = asked === 0 ? [0, 0] : [wanted];
  let code: string | undefined;
  for (const choice of asked === undefined ? fallbacks : given) {
    const port = await bind(servers, host, choice);
    if (typeof port === "number") {
      const isAsWanted = wanted === 0 || port === wanted || (port === last.port && last.instead_of === undefined);
      return { host, port, instead_of: isAsWanted ? undefined : wanted, configured: settings.port };
    }
    code = port;
    await sleep(50);
    const rival = await findServer(repo);
    if (rival) return rival;
  }
  if (code === "EADDRINUSE") {
    throw new TgpError(
      "USAGE",
      `Port ${wanted} is taken by another program.`,
      "Leave out --port, and tgp finds a free one.",
    );
  }
  throw new TgpError("USAGE", `tgp cannot listen on ${host}, port ${wanted} (${code}).`, "Check --host and --port.");
}

/** Gives the port, or the code of the failure. */
async function bind([main, twin]: Servers, host: string, port: number): Promise<number | string | undefined> {
  const attempt = (server: Server, ...at: [number, string]): Promise<string | undefined> =>
    once(server.listen(...at), "listening").then(() => undefined, errorCode);
  const failure = await attempt(main, port, host);
  const bound = main.address();
  if (!bound || typeof bound === "string") return failure;
  // Links say localhost, which a browser tries on ::1 first. A program that listened there would be handed the token.
  if (![LOOPBACK, "0.0.0.0"].includes(host) || (await attempt(twin, bound.port, "::1")) !== "EADDRINUSE") {
    return bound.port;
  }
  await new Promise((closed) => main.close(closed));
  return "EADDRINUSE";
}
