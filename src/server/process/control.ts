// Finding, starting and stopping this repository's server from another process.
import { spawn } from "node:child_process";
import { createHmac, randomUUID } from "node:crypto";
import { request } from "node:http";
import { createInterface } from "node:readline";
import { json } from "node:stream/consumers";
import { bracketed, isServing, LOOPBACK, readServerRecord, type ServerRecord } from "../../app/call/canvas-url.ts";
import type { Context } from "../../app/call/context.ts";
import type { Failure } from "../../app/call/failures.ts";
import type { Location } from "../../git/repository.ts";
import { TgpError } from "../../run/errors.ts";
import { packagePath } from "../../system/build.ts";
import { elapsed, sleep } from "../../system/clock.ts";
import { readToken } from "../http/guard.ts";

export interface ServerOptions {
  host?: string;
  port?: number;
}

// A server that is reading thousands of runs for the first time is slow to answer.
const ANSWER_TIMEOUT_MS = 20_000;

/** The record of the running server. Whatever has taken over its port or its process id fails the challenge. */
export async function findServer(repo: Location): Promise<ServerRecord | undefined> {
  const record = readServerRecord(repo);
  if (!record?.secret || !isServing(record)) return undefined;
  const challenge = randomUUID();
  const health = await call(record, "GET", `/health?challenge=${challenge}`);
  return health?.proof === proofOf(record, challenge) ? record : undefined;
}

export function proofOf({ secret = "", repository }: ServerRecord, challenge: string): string {
  return createHmac("sha256", secret).update(`${repository}\n${challenge}`).digest("hex");
}

/** Starts `tgp serve` in the background, and waits for its first word. */
export async function detach({ repo, env }: Context, { host, port }: ServerOptions): Promise<ServerRecord> {
  const flags = [...(host ? [`--host=${host}`] : []), ...(port === undefined ? [] : [`--port=${port}`])];
  const args = [packagePath("bin", "tgp.js"), "serve", "-C", repo.root, "--json", ...flags];
  const child = spawn(process.execPath, args, {
    env,
    detached: true,
    stdio: ["ignore", "pipe", "ignore"],
    windowsHide: true,
  });
  const line = await new Promise<string>((settle) => {
    child.once("error", () => settle(""));
    createInterface(child.stdout)
      .once("line", settle)
      .once("close", () => settle(""));
  });
  child.stdout.destroy();
  child.unref();
  const { error }: Partial<Failure> = line ? JSON.parse(line) : {};
  if (error) throw TgpError.from(error);
  const record = await findServer(repo);
  if (record) return record;
  // Nothing could find it again to stop it.
  child.kill();
  throw new TgpError("INTERNAL", "The server did not start in the background.", "Run it in the foreground: tgp serve");
}

/** Asks the server to end. No process is signalled, so no other can be hit. */
export async function stopServer({ env }: Context, record: ServerRecord): Promise<void> {
  if ((await call(record, "POST", "/api/v1/shutdown", readToken(env)))?.error) throw otherToken(record);
  const deadline = elapsed() + ANSWER_TIMEOUT_MS;
  while (isServing(record)) {
    if (elapsed() > deadline) throw new TgpError("INTERNAL", "The server did not stop.", `End process ${record.pid}.`);
    await sleep(20);
  }
}

/** This user's token, if the server takes it. */
export async function tokenFor({ env }: Context, record: ServerRecord): Promise<string> {
  const token = readToken(env);
  if ((await call(record, "GET", "/health", token))?.repository === undefined) throw otherToken(record);
  return token;
}

function otherToken({ pid }: ServerRecord): TgpError {
  return new TgpError(
    "UNAUTHORIZED",
    "This repository's server was started with another token.",
    `Use the TGP_TOKEN or TGP_HOME that it was started with, or end process ${pid}.`,
  );
}

/** Undefined where nothing answers in JSON. It is not fetch, which refuses some ports and may use a proxy. */
function call(
  { host, port }: ServerRecord,
  method: string,
  path: string,
  token?: string,
): Promise<Record<string, unknown> | undefined> {
  const url = `http://${reachable(host)}:${port}${path}`;
  const headers = token ? { Authorization: `Bearer ${token}` } : {};
  return new Promise((answer) => {
    const fail = (): void => answer(undefined);
    request(url, { method, headers, agent: false, signal: AbortSignal.timeout(ANSWER_TIMEOUT_MS) }, (response) => {
      json(response).then((body) => answer(typeof body === "object" ? { ...body } : undefined), fail);
    })
      .on("error", fail)
      .end();
  });
}

/** A server that listens on every address is called on loopback. */
function reachable(host: string): string {
  if (host === "0.0.0.0") return LOOPBACK;
  return bracketed(host === "::" ? "::1" : host);
}
