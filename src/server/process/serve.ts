// The server's life: a port, a record by which others find it, and its end.

import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { existsSync, rmSync } from "node:fs";
import { createServer, type Server } from "node:http";
import {
  type Address,
  addressOf,
  isServing,
  LOOPBACK,
  portClaimFile,
  readServerRecord,
  type ServerRecord,
  serverRecordFile,
  sparePort,
} from "../../app/call/canvas-url.ts";
import type { Caller, Context } from "../../app/call/context.ts";
import { TgpError } from "../../run/errors.ts";
import { sleep } from "../../system/clock.ts";
import { withoutAgentMarkers } from "../../system/environment.ts";
import { errorCode, writeWhole } from "../../system/files.ts";
import { readSettings } from "../../system/settings.ts";
import { readToken } from "../http/guard.ts";
import { getRequestListener } from "../http/hono.ts";
import { Live } from "../live/streams.ts";
import { watchRuns } from "../live/watch.ts";
import { Worktrees } from "../live/worktrees.ts";
import { routes } from "../routes/app.ts";
import { findServer, proofOf, type ServerOptions } from "./control.ts";

const UPKEEP_MS = 1000;

/** Serves until it is stopped. If another server for this repository wins the race to start, it gives that one. */
export async function serve(caller: Caller, { host = LOOPBACK, port }: ServerOptions): Promise<ServerRecord> {
  // Whoever started it, it acts for the person who holds the token.
  const worktrees = new Worktrees({
    cwd: caller.cwd,
    env: { ...withoutAgentMarkers(caller.env), TGP_WORKER: undefined },
  });
  const context = worktrees.own;
  const token = readToken(context.env);
  const publicUrl = checkedUrl(readSettings(context.env).publicUrl);
  const servers = [createServer(), createServer()] as const;
  const address = await listen(servers, context, host, port);
  if ("repository" in address) return address;

  try {
    const secret = randomBytes(16).toString("hex");
    const record = { repository: context.repo.commonDir, ...address, pid: process.pid, secret };
    const stop = (): never => process.exit(0);
    const door = { ...address, publicUrl, token };
    const live = new Live(worktrees);
    const app = routes(live, { door, stop, prove: (challenge) => proofOf(record, challenge) });
    for (const server of servers) server.on("request", getRequestListener(app.fetch));
    keepRecord(context, record, stop);
    for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.once(signal, stop);
    await watchRuns(context.repo, () => live.changed());
    return record;
  } catch (error) {
    for (const server of servers) server.close();
    throw error;
  }
}

function checkedUrl(url: string | undefined): string | undefined {
  if (url === undefined || /^https?:$/.test(URL.parse(url)?.protocol ?? "")) return url;
  throw new TgpError(
    "CONFIG_INVALID",
    `The public URL "${url}" is not a web address.`,
    "Begin it with https:// or http://",
  );
}

function keepRecord({ repo, env }: Context, record: ServerRecord, stop: () => void): void {
  const { secret: _secret, pid, ...address } = record;
  const claim = portClaimFile(env, record.port);
  const save = (file: string, content: ServerRecord): void => {
    try {
      writeWhole(file, JSON.stringify(content), 0o600);
    } catch {
      // In a read-only git folder it still serves, to whoever knows its address.
    }
  };
  save(serverRecordFile(repo), record);
  save(claim, { ...address, pid });
  setInterval(() => {
    if (!existsSync(repo.gitDir)) stop();
    // The local folder may be deleted at any time.
    const saved = readServerRecord(repo);
    if (!saved || !isServing(saved)) save(serverRecordFile(repo), record);
  }, UPKEEP_MS).unref();
  process.once("exit", () => {
    if (readServerRecord(repo)?.pid === pid) save(serverRecordFile(repo), address);
    if (existsSync(claim)) rmSync(claim);
  });
}

/** The second is for IPv6 loopback. */
type Servers = readonly [Server, Server];

/**
 * A port that was asked for by flag is used or refused. One from the settings is shared by all repositories.
 * If another server for this repository has taken the port, it gives that one's record.
 */
async function listen(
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
