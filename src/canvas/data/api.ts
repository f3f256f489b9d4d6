// Calls to the server: the token, refusals, and streams that reconnect by themselves.
import type { Refusal } from "../../run/errors.ts";
import { recall, remember } from "./storage.ts";

// Behind a proxy the canvas may live below a path.
const [, base = "", runId, stats] = /^(.*?)(?:\/r\/([^/]+)|\/(stats))?\/*$/.exec(location.pathname) ?? [];
export const ROUTE = { base, runId, isStats: stats !== undefined };

const TOKEN_KEY = "tgp.token";
export const RETRY_MS = 1000;
const POLL_MS = 3000;
const HIDDEN_POLL_MS = 10_000;
/** The server pings every 2 s. */
const SILENT_MS = 7000;

export type ApiProblem = Omit<Refusal, "code"> & { code: Refusal["code"] | "OFFLINE" };

const OFFLINE: ApiProblem = {
  code: "OFFLINE",
  message: "The server does not answer.",
  hint: "To start it again: tgp open",
};

export class ApiError extends Error {
  constructor(readonly problem: ApiProblem) {
    super(problem.message);
  }
}

export function problemOf(error: unknown): ApiProblem {
  return error instanceof ApiError ? error.problem : OFFLINE;
}

/** A token from a link. It takes the place of the kept one only once the server has accepted it. */
let offered: string | undefined;

/** Moves the token out of the address bar, so that a copied link or a screenshot does not hold it. */
export function keepToken(): void {
  const take = (): void => {
    const token = new URLSearchParams(location.hash.slice(1)).get("token");
    if (!token || !/^[\x21-\x7e]+$/.test(token)) return;
    offered = token;
    history.replaceState(null, "", location.pathname + location.search);
  };
  take();
  addEventListener("hashchange", take);
}

export async function call(path: string, init: RequestInit = {}): Promise<Response> {
  const tried = offered;
  const token = tried ?? recall(TOKEN_KEY);
  const headers = { ...(token && { Authorization: `Bearer ${token}` }), ...init.headers };
  const response = await fetch(`${base}/api/v1/${path}`, { ...init, headers });
  if (tried && response.status === 401) {
    if (offered === tried) offered = undefined;
    return call(path, init);
  }
  // After a proxy's error or a refused host, it is still unknown whether the token is good.
  if (tried && response.status < 500 && response.status !== 403) remember(TOKEN_KEY, tried);
  if (response.ok) return response;
  const { error }: { error?: Refusal } = await response.json();
  throw error ? new ApiError(error) : new Error(response.statusText);
}

export async function get<Body>(path: string): Promise<Body> {
  return (await call(path)).json();
}

export async function post<Body>(path: string, body: object): Promise<Body> {
  const headers = { "Content-Type": "application/json" };
  return (await call(path, { method: "POST", headers, body: JSON.stringify(body) })).json();
}

export function serverAnswers(): Promise<boolean> {
  return fetch(`${base}/health`).then(
    ({ ok }) => ok,
    () => false,
  );
}

export interface Listener<Data> {
  data: (data: Data) => void;
  problem: (problem: ApiProblem) => void;
}

/** Streams until the returned function is called, and polls for as long as the stream brings nothing. */
export function follow<Data>(streamPath: string, pollPath: string, listener: Listener<Data>): () => void {
  let connection: AbortController | undefined;
  let [stopped, streaming, polling] = [false, false, false];
  let [streamed, polled, answered] = [0, 0, Date.now()];
  const failed = (error: unknown): void => {
    if (error instanceof ApiError) answered = Date.now();
    if (!stopped) listener.problem(problemOf(error));
  };

  async function stream(): Promise<void> {
    connection = new AbortController();
    const { signal } = connection;
    streamed = polled = Date.now();
    try {
      for await (const message of messages(await call(streamPath, { signal }))) {
        streamed = answered = Date.now();
        streaming = true;
        if (message) listener.data(JSON.parse(message));
      }
    } catch (error) {
      if (!signal.aborted) failed(error);
    }
    connection = undefined;
    streaming = false;
  }

  async function poll(): Promise<void> {
    polling = true;
    await get<Data>(pollPath).then((data) => {
      answered = Date.now();
      if (!stopped && !streaming) listener.data(data);
    }, failed);
    polled = Date.now();
    polling = false;
  }

  function tick(): void {
    if (document.hidden) answered = Date.now();
    // A server that hangs keeps its connections open, so nothing fails.
    else if (Date.now() - answered > SILENT_MS) failed(undefined);
    // A browser opens six connections to a host, so a tab that nobody looks at gives its stream up.
    if (document.hidden || Date.now() - streamed > SILENT_MS) connection?.abort();
    if (!document.hidden && !connection) void stream();
    else if (!streaming && !polling && Date.now() - polled > (document.hidden ? HIDDEN_POLL_MS : POLL_MS)) void poll();
  }

  tick();
  const timer = setInterval(tick, RETRY_MS);
  document.addEventListener("visibilitychange", tick);
  return () => {
    stopped = true;
    clearInterval(timer);
    document.removeEventListener("visibilitychange", tick);
    connection?.abort();
  };
}

/** The data of each event, and "" for a ping. EventSource cannot send the token. */
async function* messages(response: Response): AsyncGenerator<string> {
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  let pending = "";
  for (let chunk = await reader?.read(); chunk && !chunk.done; chunk = await reader?.read()) {
    pending += chunk.value;
    if (!chunk.value.includes("\n")) continue;
    const blocks = pending.split("\n\n");
    pending = blocks.pop() ?? "";
    for (const block of blocks) yield block.split("\ndata: ")[1] ?? "";
  }
}
