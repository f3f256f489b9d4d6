// The server's life: a port, a record by which others find it, and its end.

import { randomBytes } from "node:crypto";
import { existsSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import {
  isServing,
  LOOPBACK,
  portClaimFile,
  readServerRecord,
  type ServerRecord,
  serverRecordFile,
} from "../../app/call/canvas-url.ts";
import type { Caller, Context } from "../../app/call/context.ts";
import { TgpError } from "../../run/errors.ts";
import { withoutAgentMarkers } from "../../system/environment.ts";
import { writeWhole } from "../../system/files.ts";
import { readSettings } from "../../system/settings.ts";
import { getRequestListener } from "../http/hono.ts";
import { readToken } from "../http/token.ts";
import { watchRuns } from "../live/watch.ts";
import { Worktrees } from "../live/worktrees.ts";
import { routes } from "../routes/app.ts";
import { proofOf, type ServerOptions } from "./control.ts";
import { listen } from "./listen.ts";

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
    const { app, live } = routes({ worktrees, door, stop, prove: (challenge) => proofOf(record, challenge) });
    for (const server of servers) server.on("request", getRequestListener(app.fetch));
    keepRecord(context, record, stop);
    for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.once(signal, stop);
    await watchRuns(context.repo, (id) => live.changed(id));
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
